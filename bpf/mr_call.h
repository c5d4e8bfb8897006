/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What a registration asks for, and where a verb is refused. The errno that a program
 * gets does not say which limit it has met, so we watch the two places that enforce one.
 */
#ifndef MR_CALL_H
#define MR_CALL_H

#include "mr_cgroup.h"
#include "verb.h"

#include <asm-generic/errno.h>
#include <rdma/ib_user_ioctl_verbs.h>

#define CAP_IPC_LOCK 14
#define IB_MR_REREG_TRANS 1
#define MAX_ERRNO 4095

/* Numbers that older uAPI headers lack. */
#define REG_DMABUF_MR_LENGTH 3
#define REG_MR_ADDRESS 4
#define REG_MR_LENGTH 5
#define REG_MR_ACCESS 6
#define REG_MR_FD 7

/* The program defines it: the verb that this thread has under way, or NULL. */
static __always_inline struct mr_call *current_call(void);

static __always_inline void set_range(struct mr_call *call, __u64 address, __u64 bytes,
				      __u32 access)
{
	call->bytes = bytes;
	call->pinning.address = address;
	call->pinning.is_limited = !(access & IB_UVERBS_ACCESS_ON_DEMAND);
}

static __always_inline void decode_reg(struct mr_call *call, const struct verb *verb)
{
	struct ib_uverbs_reg_mr command;

	call->operation = MR_REGISTER;
	if (read_user(&command, sizeof(command), verb_command(verb)))
		set_range(call, command.start, command.length, command.access_flags);
}

/* Whether it pins may depend on the old region, so that is left to pin_end. */
static __always_inline void decode_rereg(struct mr_call *call, const struct verb *verb)
{
	struct ib_uverbs_rereg_mr command;

	call->operation = MR_REREGISTER;
	if (read_user(&command, sizeof(command), verb_command(verb)) &&
	    (command.flags & IB_MR_REREG_TRANS))
		call->bytes = command.length;
}

static __always_inline void decode_dmabuf(struct mr_call *call, const struct verb *verb,
					  __u32 length)
{
	call->operation = MR_REGISTER_DMABUF;
	call->bytes = verb_number(verb, length, MR_UNKNOWN_SIZE);
}

static __always_inline void decode_reg_method(struct mr_call *call, const struct verb *verb)
{
	if (verb_attribute(verb, REG_MR_FD)) {
		decode_dmabuf(call, verb, REG_MR_LENGTH);
		return;
	}
	call->operation = MR_REGISTER;
	set_range(call, verb_number(verb, REG_MR_ADDRESS, 0),
		  verb_number(verb, REG_MR_LENGTH, MR_UNKNOWN_SIZE),
		  verb_number(verb, REG_MR_ACCESS, 0));
}

static __always_inline void mr_decode(struct mr_call *call, const struct verb *verb)
{
	call->operation = MR_OTHER_VERB;
	call->bytes = MR_UNKNOWN_SIZE;
	if (verb->name == VERB_COMMAND(IB_USER_VERBS_CMD_REG_MR))
		decode_reg(call, verb);
	else if (verb->name == VERB_COMMAND(IB_USER_VERBS_CMD_REREG_MR))
		decode_rereg(call, verb);
	else if (verb->name == VERB_REG_DMABUF_MR)
		decode_dmabuf(call, verb, REG_DMABUF_MR_LENGTH);
	else if (verb->name == VERB_REG_MR)
		decode_reg_method(call, verb);
}

static __always_inline bool may_lock_memory(const struct task_struct *task)
{
	const struct cred *cred = BPF_CORE_READ(task, cred);
	/* Two words before Linux 6.3 and one since, which little-endian machines store alike. */
	const __u64 capabilities = read_bytes(&cred->cap_effective, sizeof(capabilities));

	return (capabilities >> CAP_IPC_LOCK & 1) && !BPF_CORE_READ(cred, user_ns, level);
}

static __always_inline void read_memlock(struct mr_call *call)
{
	const struct task_struct *task = current_task();

	call->pinning.pinned_pages = BPF_CORE_READ(task, mm, pinned_vm.counter);
	call->pinning.limit_bytes = BPF_CORE_READ(task, signal, rlim[RLIMIT_MEMLOCK].rlim_cur);
	if (may_lock_memory(task))
		call->pinning.is_limited = false;
}

static __always_inline int pinning_has_ended(__u64 result, const void *device, __u64 address,
					     __u64 bytes)
{
	struct mr_call *call = current_call();

	if (!call)
		return 0;
	device_complete(&call->device, device);
	if (result < (__u64)-MAX_ERRNO)
		return 0;
	if (call->operation == MR_OTHER_VERB)
		call->operation = MR_PIN_QUEUE;
	call->obstacle = MR_IN_PINNING;
	set_range(call, address, bytes, 0);
	read_memlock(call);
	return 0;
}

/* One function by its three names: before Linux 7.3, since, and in modules with peer memory. */
ON_RETURN(pin_end, "ib_umem_get", __u64 result, const void *device, __u64 address, __u64 bytes)
{
	return pinning_has_ended(result, device, address, bytes);
}

ON_RETURN(pin_va_end, "__ib_umem_get_va", __u64 result, const void *device, __u64 address,
	  __u64 bytes)
{
	return pinning_has_ended(result, device, address, bytes);
}

ON_RETURN(pin_peer_end, "ib_umem_get_peer", __u64 result, const void *device, __u64 address,
	  __u64 bytes)
{
	return pinning_has_ended(result, device, address, bytes);
}

ON_RETURN(charge_end, "rdmacg_try_charge", int error, const void *charged, __u64 device, __u32 type)
{
	struct mr_call *call = error == -EAGAIN ? current_call() : NULL;

	if (!call)
		return 0;
	if (call->operation == MR_OTHER_VERB)
		call->operation = type == RDMACG_RESOURCE_HCA_HANDLE ? MR_OPEN_DEVICE :
								       MR_CREATE_OBJECT;
	call->obstacle = MR_IN_CGROUP;
	find_full_cgroup(call, device, type);
	return 0;
}

#endif
