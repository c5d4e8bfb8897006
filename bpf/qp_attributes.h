/* SPDX-License-Identifier: GPL-2.0-only */
/* What a modification asks for, from a process's command or from the kernel's struct. */
#ifndef QP_ATTRIBUTES_H
#define QP_ATTRIBUTES_H

#include "bpf/qp.h"
#include "common.h"

#include <rdma/ib_user_verbs.h>

#define IB_AH_GRH 1
#define RDMA_AH_ATTR_TYPE_IB 1
#define RDMA_AH_ATTR_TYPE_ROCE 2

static __always_inline void attributes_from_command(struct qp_attributes *asked,
						    const struct ib_uverbs_modify_qp *command)
{
	const struct ib_uverbs_qp_dest *dest = &command->dest;
	struct qp_path *path = &asked->path;

	asked->mask = command->attr_mask;
	asked->state = command->qp_state;
	asked->port = command->port_num;
	asked->peer_qpn = command->dest_qp_num;
	asked->path_mtu = command->path_mtu;
	asked->timeout = command->timeout;
	asked->retry_count = command->retry_cnt;
	asked->rnr_retry = command->rnr_retry;
	asked->rnr_timer = command->min_rnr_timer;
	path->port = dest->port_num;
	path->dlid = dest->dlid;
	path->is_global = dest->is_global;
	path->sgid_index = dest->sgid_index;
	path->traffic_class = dest->traffic_class;
	__builtin_memcpy(path->dgid, dest->dgid, sizeof(path->dgid));
}

/* From the table, because after a failure nothing else holds the entry. */
static __always_inline void read_source_gid(struct qp_path *path, const void *device)
{
	const struct net_device *netdev;
	const void *table, *entries, *entry;

	if (!path->port || path->port > NUMBER(device, device_port_count))
		return;
	table = POINTER(POINTER(device, device_ports) + (__u64)path->port * layout.port_data.size,
			port_gids);
	path->is_looked_up = true;
	path->gid_table_size = NUMBER(table, gids_size);
	if (!path->is_global || path->sgid_index >= path->gid_table_size)
		return;
	/* A pointer to the array, or in later kernels the array itself. */
	entries = layout.gids_entries.size ? POINTER(table, gids_entries) :
					     ADDRESS(table, gids_entries);
	entry = read_pointer(entries + path->sgid_index * sizeof(entry));
	if (!entry)
		return;
	path->has_sgid = true;
	bpf_probe_read_kernel(path->sgid, sizeof(path->sgid), ADDRESS(entry, gid_raw));
	path->gid_type = NUMBER(entry, gid_type);
	netdev = POINTER(entry, gid_netdev);
	path->netdev_mtu = BPF_CORE_READ(netdev, mtu);
	bpf_probe_read_kernel_str(path->netdev, sizeof(path->netdev), netdev->name);
}

static __always_inline void path_from_struct(struct qp_path *path, const void *attr,
					     const void *device)
{
	const __u32 type = NUMBER(attr, path_type);

	*path = (struct qp_path){};
	path->port = NUMBER(attr, path_port);
	path->is_roce = type == RDMA_AH_ATTR_TYPE_ROCE;
	path->is_global = NUMBER(attr, path_flags) & IB_AH_GRH;
	if (type == RDMA_AH_ATTR_TYPE_IB)
		path->dlid = NUMBER(attr, path_dlid);
	bpf_probe_read_kernel(path->dgid, sizeof(path->dgid), ADDRESS(attr, path_dgid));
	path->sgid_index = NUMBER(attr, path_sgid_index);
	path->traffic_class = NUMBER(attr, path_traffic_class);
	if (KNOWS(GID))
		read_source_gid(path, device);
}

static __always_inline void attributes_from_struct(struct qp_attributes *asked, const void *attr,
						   __u32 mask, const void *device)
{
	asked->mask = mask;
	asked->state = NUMBER(attr, attr_state);
	asked->port = NUMBER(attr, attr_port);
	asked->peer_qpn = NUMBER(attr, attr_peer_qpn);
	asked->path_mtu = NUMBER(attr, attr_path_mtu);
	asked->timeout = NUMBER(attr, attr_timeout);
	asked->retry_count = NUMBER(attr, attr_retry_count);
	asked->rnr_retry = NUMBER(attr, attr_rnr_retry);
	asked->rnr_timer = NUMBER(attr, attr_rnr_timer);
	if (mask & QP_PATH)
		path_from_struct(&asked->path, attr, device);
}

/* @new where @mask has @bit, else @old. Branches would multiply the verifier's work. */
static __always_inline __u32 pick(__u32 mask, enum qp_attribute bit, __u32 new, __u32 old)
{
	__u32 select = -(mask / bit & 1);

	asm volatile("" : "+r"(select));
	return (new &select) | (old & ~select);
}

static __always_inline void attributes_apply(struct qp_attributes *qp,
					     const struct qp_attributes *asked)
{
	const __u32 mask = asked->mask;

	qp->mask |= mask;
	qp->state = pick(mask, QP_STATE, asked->state, qp->state);
	qp->port = pick(mask, QP_PORT, asked->port, qp->port);
	qp->peer_qpn = pick(mask, QP_PEER, asked->peer_qpn, qp->peer_qpn);
	qp->path_mtu = pick(mask, QP_PATH_MTU, asked->path_mtu, qp->path_mtu);
	qp->timeout = pick(mask, QP_TIMEOUT, asked->timeout, qp->timeout);
	qp->retry_count = pick(mask, QP_RETRY_COUNT, asked->retry_count, qp->retry_count);
	qp->rnr_retry = pick(mask, QP_RNR_RETRY, asked->rnr_retry, qp->rnr_retry);
	qp->rnr_timer = pick(mask, QP_RNR_TIMER, asked->rnr_timer, qp->rnr_timer);
	if (mask & QP_PATH)
		qp->path = asked->path;
}

#endif
