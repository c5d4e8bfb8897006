/* SPDX-License-Identifier: GPL-2.0-only */
/* The kernel types that only qp.bpf.c reads. */
#ifndef QP_TYPES_H
#define QP_TYPES_H

#include "kernel_types.h"

#define IB_AH_GRH 1

enum ib_qp_state {
	IB_QPS_RESET = 0,
	IB_QPS_ERR = 6
};

enum ib_mtu {
	IB_MTU_256 = 1
};

enum ib_gid_type {
	IB_GID_TYPE_IB
};

enum ib_event_type {
	IB_EVENT_CQ_ERR
};

enum rdma_ah_attr_type {
	RDMA_AH_ATTR_TYPE_IB = 1,
	RDMA_AH_ATTR_TYPE_ROCE
};

struct net_device {
	char name[16];
	unsigned int mtu;
} __relocated;

union ib_gid {
	__u8 raw[16];
} __relocated;

struct ib_gid_attr {
	struct net_device *ndev;
	union ib_gid gid;
	enum ib_gid_type gid_type;
} __relocated;

struct ib_gid_table_entry {
	struct ib_gid_attr attr;
} __relocated;

struct ib_gid_table {
	int sz;
	struct ib_gid_table_entry **data_vec;
} __relocated;

struct ib_port_cache {
	struct ib_gid_table *gid;
} __relocated;

struct ib_port_data {
	struct ib_port_cache cache;
} __relocated;

struct ib_global_route {
	union ib_gid dgid;
	__u8 sgid_index, traffic_class;
} __relocated;

struct ib_ah_attr {
	__u16 dlid;
} __relocated;

struct rdma_ah_attr {
	struct ib_global_route grh;
	__u32 port_num;
	__u8 ah_flags;
	enum rdma_ah_attr_type type;
	struct ib_ah_attr ib;
} __relocated;

struct ib_qp_attr {
	enum ib_qp_state qp_state;
	enum ib_mtu path_mtu;
	__u32 dest_qp_num;
	struct rdma_ah_attr ah_attr;
	__u8 min_rnr_timer, timeout, retry_cnt, rnr_retry;
} __relocated;

struct ib_qp {
	struct ib_device *device;
	__u32 qp_num, port;
	enum ib_qp_type qp_type;
	struct rdma_restrack_entry res;
} __relocated;

struct ib_srq {
	struct ib_device *device;
	struct rdma_restrack_entry res;
} __relocated;

struct ib_event {
	struct ib_device *device;
	union {
		struct ib_cq *cq;
		struct ib_qp *qp;
		struct ib_srq *srq;
		__u32 port_num;
	} __relocated element;
	enum ib_event_type event;
} __relocated;

#endif
