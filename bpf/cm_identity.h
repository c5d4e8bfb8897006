/* SPDX-License-Identifier: GPL-2.0-only */
/* Whose an id is and where it leads, and whether the user has asked for it. */
#ifndef CM_IDENTITY_H
#define CM_IDENTITY_H

#include "bpf/cm.h"
#include "cm_types.h"
#include "common.h"

#include <bpf/bpf_endian.h>

#define AF_INET 2
#define AF_IB 27

/* NOLINTNEXTLINE(misc-definitions-in-headers): a program is a single file. */
const volatile struct cm_settings settings SEC(SETTINGS_SECTION);

/* The start of sockaddr_in, sockaddr_in6 and sockaddr_ib, which are ABI. */
struct socket_address {
	__u16 family;
	__be16 port;
	__u8 ipv4[4];
	__u8 ipv6_or_gid[16];
	__be64 service_id;
};

static __always_inline void read_endpoint(struct cm_endpoint *endpoint, const void *source)
{
	struct socket_address from;

	if (bpf_probe_read_kernel(&from, sizeof(from), source) || !from.family)
		return;
	if (from.family == AF_INET) {
		*endpoint = (struct cm_endpoint){ .address = { [10] = 0xff, 0xff } };
		__builtin_memcpy(endpoint->address + 12, from.ipv4, sizeof(from.ipv4));
	} else {
		__builtin_memcpy(endpoint->address, from.ipv6_or_gid, sizeof(from.ipv6_or_gid));
	}
	endpoint->family = from.family;
	endpoint->port = from.family == AF_IB ? bpf_be64_to_cpu(from.service_id) :
						bpf_ntohs(from.port);
}

/* An id learns these one by one. */
static __noinline void describe(struct cm_identity *identity, const struct rdma_id_private *id)
{
	const struct ib_device *device = BPF_CORE_READ(id, id.device);
	const struct sa_path_rec *path = BPF_CORE_READ(id, id.route.path_rec);

	owner_read(&identity->owner, &id->res);
	if (device)
		device_read(&identity->device, device);
	else
		identity->device = (struct traced_device){ .index = NO_NUMBER };
	read_endpoint(&identity->src, &id->id.route.addr.src_addr);
	read_endpoint(&identity->dst, &id->id.route.addr.dst_addr);
	identity->idn = BPF_CORE_READ(id, res.valid) ? BPF_CORE_READ(id, res.id) : NO_NUMBER;
	identity->qpn = BPF_CORE_READ(id, qp_num) ?: NO_NUMBER;
	/* The path has the port's default, or what the active side has chosen. */
	identity->tos = BPF_CORE_READ(id, tos) ?: BPF_CORE_READ(path, traffic_class);
}

static __always_inline bool is_wanted(const struct cm_identity *identity)
{
	return wants_device(identity->device.index) && wants_pid(identity->owner.pid) &&
	       cm_wants_endpoints(&settings, identity);
}

#endif
