/* SPDX-License-Identifier: GPL-2.0-only */
/* The kernel types that only cm.bpf.c reads. */
#ifndef CM_TYPES_H
#define CM_TYPES_H

#include "kernel_types.h"

enum rdma_cm_state {
	RDMA_CM_CONNECT = 5
};

enum rdma_cm_event_type {
	RDMA_CM_EVENT_ADDR_RESOLVED
};

struct __kernel_sockaddr_storage {
	unsigned short ss_family;
} __relocated;

struct rdma_addr {
	struct __kernel_sockaddr_storage src_addr, dst_addr;
} __relocated;

struct sa_path_rec {
	__u8 traffic_class;
} __relocated;

struct rdma_route {
	struct rdma_addr addr;
	struct sa_path_rec *path_rec;
} __relocated;

struct rdma_cm_id {
	struct ib_device *device;
	struct rdma_route route;
	enum ib_qp_type qp_type;
} __relocated;

struct rdma_id_private {
	struct rdma_cm_id id;
	enum rdma_cm_state state;
	__u32 qp_num;
	__u8 tos;
	struct rdma_restrack_entry res;
} __relocated;

struct rdma_conn_param {
	__u32 qp_num;
} __relocated;

struct rdma_cm_event {
	enum rdma_cm_event_type event;
	int status;
} __relocated;

#endif
