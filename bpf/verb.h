/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The verbs of processes, decoded where they enter ib_uverbs. A verb is either a
 * command, which comes through write() or wrapped in an ioctl, or an ioctl's own
 * method. All of that is ABI, and the same for every kernel and driver.
 *
 * A program that includes this defines verb_begin() and verb_end(). Both run in the
 * thread that calls; the end comes for every verb, also those that had no beginning.
 */
#ifndef VERB_H
#define VERB_H

#include "bpf/verb_name.h"
#include "hook.h"
#include "identity.h"

#include <linux/ioctl.h>
#include <rdma/rdma_user_ioctl_cmds.h>

#define VERB_MAX_ATTRIBUTES 64

struct verb {
	__u64 name;
	const struct file *file;
	/* In the process's memory: the struct of a write(), or the attributes of an ioctl. */
	const void *request;
	__u32 attribute_count;
	bool is_ioctl;
	bool is_extended; /* a command's struct then lacks the leading `response` */
};

/*
 * It must be inlined. Before Linux 6.8, a function that branches on a constant in its
 * caller's stack may have the other branch removed by the verifier, without a word.
 */
static __always_inline void verb_begin(const struct verb *verb);
static void verb_end(int error);

/* NOLINTBEGIN(misc-definitions-in-headers): a program is a single file. */
/* Where the value of attribute @id lies in the process's memory, or 0. */
__noinline __u64 find_attribute(__u64 attributes, __u32 count, __u32 id)
{
	const struct ib_uverbs_attr *at = (const void *)attributes;

	for (__u32 i = 0; i < VERB_MAX_ATTRIBUTES && i < count; i++, at++) {
		struct ib_uverbs_attr attribute;

		if (!read_user(&attribute, sizeof(attribute), at))
			break;
		if (attribute.attr_id == id)
			return attribute.len > sizeof(attribute.data) ? attribute.data :
									(__u64)&at->data;
	}
	return 0;
}
/* NOLINTEND(misc-definitions-in-headers) */

static __always_inline const void *verb_attribute(const struct verb *verb, __u32 id)
{
	return (const void *)find_attribute((__u64)verb->request, verb->attribute_count, id);
}

/* A method's attribute that is a number, or @absent. */
static __always_inline __u64 verb_number(const struct verb *verb, __u32 id, __u64 absent)
{
	const void *address = verb_attribute(verb, id);
	__u64 value;

	return address && read_user(&value, sizeof(value), address) ? value : absent;
}

/* Where a command's struct lies in the process's memory, or NULL. */
static __always_inline const void *verb_command(const struct verb *verb)
{
	return verb->is_ioctl ? verb_attribute(verb, UVERBS_ATTR_CORE_IN) : verb->request;
}

/* Drivers in software post and poll through the kernel. */
static __always_inline bool verb_is_data_path(const struct verb *verb)
{
	return verb->name == VERB_COMMAND(IB_USER_VERBS_CMD_POST_SEND) ||
	       verb->name == VERB_COMMAND(IB_USER_VERBS_CMD_POST_RECV) ||
	       verb->name == VERB_COMMAND(IB_USER_VERBS_CMD_POST_SRQ_RECV) ||
	       verb->name == VERB_COMMAND(IB_USER_VERBS_CMD_POLL_CQ) ||
	       verb->name == VERB_COMMAND(IB_USER_VERBS_CMD_REQ_NOTIFY_CQ);
}

static __always_inline void verb_read_device(struct traced_device *copy, const struct verb *verb)
{
	const struct file *file = verb->file;
	const void *device = NULL;

	if (KNOWS(UVERBS))
		device = POINTER(POINTER(BPF_CORE_READ(file, private_data), ufile_node),
				 node_device);
	device_read(copy, device);
	copy->node = BPF_CORE_READ(file, f_inode, i_rdev);
}

static __always_inline void name_command(struct verb *verb, __u32 number)
{
	verb->name = VERB_COMMAND(number & IB_USER_VERBS_CMD_COMMAND_MASK);
	verb->is_extended = number & IB_USER_VERBS_CMD_FLAG_EXTENDED;
}

/* libibverbs puts the command's number first, which saves the search. */
static __always_inline void unwrap_command(struct verb *verb, const struct ib_uverbs_attr *first)
{
	__u64 number = first->data;

	if (!verb->attribute_count || first->attr_id != UVERBS_ATTR_WRITE_CMD ||
	    first->len > sizeof(first->data))
		number = verb_number(verb, UVERBS_ATTR_WRITE_CMD, VERB_UNREADABLE);
	if (number == VERB_UNREADABLE)
		verb->name = VERB_UNREADABLE;
	else
		name_command(verb, number);
}

ON_ENTRY(verb_ioctl, "ib_uverbs_ioctl", const struct file *file, __u32 request, const void *message)
{
	struct verb verb = { VERB_UNREADABLE, file, message + sizeof(struct ib_uverbs_ioctl_hdr),
			     .is_ioctl = true };
	/* A read is costly, so try for the header and an attribute at once. */
	__u64 start[(sizeof(struct ib_uverbs_ioctl_hdr) + sizeof(struct ib_uverbs_attr)) / 8];
	const struct ib_uverbs_ioctl_hdr *header = (const void *)start;

	if (request == RDMA_VERBS_IOCTL && (!bpf_probe_read_user(start, sizeof(start), message) ||
					    read_user(start, sizeof(*header), message))) {
		verb.name = VERB_METHOD(header->object_id, header->method_id);
		verb.attribute_count = header->num_attrs;
		if (verb.name == METHOD_OF(DEVICE, INVOKE_WRITE))
			unwrap_command(&verb, header->attrs);
	}
	verb_begin(&verb);
	return 0;
}

ON_ENTRY(verb_write, "ib_uverbs_write", const struct file *file, const void *message)
{
	struct verb verb = { VERB_UNREADABLE, file, message + sizeof(struct ib_uverbs_cmd_hdr) };
	struct ib_uverbs_cmd_hdr header;

	if (read_user(&header, sizeof(header), message)) {
		name_command(&verb, header.command);
		if (verb.is_extended)
			verb.request += sizeof(struct ib_uverbs_ex_cmd_hdr);
	}
	verb_begin(&verb);
	return 0;
}

ON_SYSTEM_RETURN(verb_ioctl_end, "ib_uverbs_ioctl", long result)
{
	verb_end(result);
	return 0;
}

ON_SYSTEM_RETURN(verb_write_end, "ib_uverbs_write", long result)
{
	verb_end(result < 0 ? result : 0);
	return 0;
}

#endif
