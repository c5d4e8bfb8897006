/* SPDX-License-Identifier: GPL-2.0-only */
/* Whose an id is and where it leads, and whether the user has asked for it. */
#ifndef CM_IDENTITY_H
#define CM_IDENTITY_H

#include "bpf/cm.h"
#include "hook.h"
#include "identity.h"

#include <bpf/bpf_endian.h>

#define AF_INET 2
#define AF_IB 27

#define MAX_THREADS 4096

/* What a tracepoint's record says of an id. */
struct cm_record {
	struct cm_endpoint src, dst;
	__u32 idn, qpn, tos;
	__u32 event;
	__s32 status;
};

/* NOLINTBEGIN(misc-definitions-in-headers): a program is a single file. */
const volatile struct cm_settings settings SEC(SETTINGS_SECTION);

/*
 * By thread, and only without BTF. A record does not name the id's address, so it
 * waits here for the hook on the same tracepoint's arguments, which runs next.
 */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, MAX_THREADS);
	__type(key, __u32);
	__type(value, struct cm_record);
} records SEC(".maps");
/* NOLINTEND(misc-definitions-in-headers) */

/* The start of sockaddr_in, sockaddr_in6 and sockaddr_ib, which are ABI. */
struct socket_address {
	__u16 family;
	__be16 port;
	__u8 ipv4[4];
	__u8 ipv6_or_gid[16];
	__be64 service_id;
};

/* A record has room for a sockaddr_in6, which leaves out the port of a sockaddr_ib. */
static __noinline void read_endpoint(struct cm_endpoint *endpoint, const void *source, __u32 size)
{
	struct socket_address from = {};

	if (bpf_probe_read_kernel(&from, size < sizeof(from) ? size : sizeof(from), source) ||
	    !from.family)
		return;
	if (from.family == AF_INET) {
		*endpoint = (struct cm_endpoint){ .address.bytes = { [10] = 0xff, 0xff } };
		__builtin_memcpy(endpoint->address.bytes + 12, from.ipv4, sizeof(from.ipv4));
	} else {
		__builtin_memcpy(endpoint->address.bytes, from.ipv6_or_gid,
				 sizeof(from.ipv6_or_gid));
	}
	endpoint->family = from.family;
	endpoint->port = from.family == AF_IB ? bpf_be64_to_cpu(from.service_id) :
						bpf_ntohs(from.port);
}

#define READ_ENDPOINT(endpoint, object, member) \
	read_endpoint(endpoint, ADDRESS(object, member), layout.member.size)

static __always_inline int keep_record(const struct cm_record *record)
{
	const __u32 thread = current_thread();

	if (gate_is_open && bpf_map_update_elem(&records, &thread, record, BPF_ANY))
		__sync_fetch_and_add(&losses.table_full, 1);
	return KEEP_RECORD;
}

static __always_inline const struct cm_record *current_record(void)
{
	return KNOWS(CM) ? NULL : bpf_map_lookup_elem(&records, &(__u32){ current_thread() });
}

static __always_inline int drop_record(void)
{
	if (!KNOWS(CM))
		bpf_map_delete_elem(&records, &(__u32){ current_thread() });
	return 0;
}

static __noinline void id_read_tracked(struct tracked *tracked, const void *id)
{
	tracked_read(tracked, id, CM, id_res, TRACKED_CM_ID);
}

static __always_inline void describe_by_layout(struct cm_identity *identity, const void *id)
{
	READ_ENDPOINT(&identity->src, id, id_src);
	READ_ENDPOINT(&identity->dst, id, id_dst);
	identity->qpn = NUMBER(id, id_qpn) ?: NO_NUMBER;
	/* The path has the port's default, or what the active side has chosen. */
	identity->tos = NUMBER(id, id_tos) ?: NUMBER(POINTER(id, id_path), route_tos);
}

/* An id has a number once it has a device. A type of service of 0 may mean a default. */
static __always_inline void describe_by_record(struct cm_identity *identity,
					       const struct cm_record *record, bool has_device)
{
	if (record->src.family)
		identity->src = record->src;
	if (record->dst.family)
		identity->dst = record->dst;
	identity->idn = has_device ? record->idn : NO_NUMBER;
	identity->tos = record->tos ?: NO_NUMBER;
}

static __always_inline void identity_init(struct cm_identity *identity)
{
	identity->idn = identity->qpn = identity->tos = NO_NUMBER;
}

/* An id learns these one by one. What cannot be read now stays as it was. */
static __noinline void describe(struct cm_identity *identity, const void *id)
{
	const struct cm_record *record = current_record();
	const void *device = POINTER(id, id_device);
	struct tracked tracked;

	id_read_tracked(&tracked, id);
	owner_read(&identity->owner, &tracked);
	device_read(&identity->device, device);
	if (KNOWS(CM)) {
		identity->idn = tracked.id;
		describe_by_layout(identity, id);
	} else if (record) {
		describe_by_record(identity, record, device);
	}
}

static __always_inline bool is_wanted(const struct cm_identity *identity)
{
	return wants_device(&identity->device) && wants_owner(&identity->owner) &&
	       cm_wants_endpoints(&settings, identity);
}

#endif
