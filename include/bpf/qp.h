/* SPDX-License-Identifier: GPL-2.0-only */
/* What bpf/qp.bpf.c collects. */
#ifndef BPF_QP_H
#define BPF_QP_H

#include "bpf/histogram.h"
#include "bpf/qp_failure.h"
#include "bpf/tracer.h"

#define QP_TABLE_SIZE 32768

#define IB_QPS_RESET 0
#define IB_QPS_RTR 2
#define IB_QPS_ERR 6

/* Bits of an attribute mask, as in the kernel and in libibverbs. */
enum qp_attribute {
	QP_STATE = 1 << 0,
	QP_PORT = 1 << 5,
	QP_PATH = 1 << 7,
	QP_PATH_MTU = 1 << 8,
	QP_TIMEOUT = 1 << 9,
	QP_RETRY_COUNT = 1 << 10,
	QP_RNR_RETRY = 1 << 11,
	QP_ALTERNATE_PATH = 1 << 14,
	QP_RNR_TIMER = 1 << 15,
	QP_PEER = 1 << 20,
};

struct qp_path {
	__u8 sgid[16], dgid[16];
	char netdev[16]; /* of the source GID */
	__u32 netdev_mtu;
	__u32 gid_table_size;
	__u32 port;
	__u16 dlid;
	__u8 sgid_index, gid_type, traffic_class;
	__u8 is_global;
	__u8 is_looked_up; /* in the port's table; until then only what was asked for is known */
	__u8 is_roce, has_sgid;
};

/* In the kernel's encodings. */
struct qp_attributes {
	__u32 mask; /* of those that are known */
	__u32 peer_qpn;
	__u8 state, port, path_mtu, timeout, retry_count, rnr_retry, rnr_timer;
	struct qp_path path;
};

enum qp_message {
	QP_MODIFIED,
	QP_EVENT_OF_QP,
	QP_EVENT_OF_CQ,
	QP_EVENT_OF_SRQ,
	QP_EVENT_OF_PORT,
	/* Only for a recorder: */
	QP_FAILED,
	QP_DESTROYED,
	QP_PROCESS_ENDED, /* any process; @error has its status, as wait(2) gives it */
};

struct qp_event {
	__u64 time, duration_ns;
	__u32 message;
	__u32 async_event;
	__s32 error;
	__u32 mask;		  /* of this modification */
	__u32 port;		  /* 0 is none */
	__u32 number;		  /* of the QP, CQ or SRQ, or NO_NUMBER */
	__u32 qp_type, old_state; /* each may be NO_NUMBER */
	_Bool has_reached_core;	  /* as far as the hooks can tell */
	struct qp_failure failure;
	struct qp_attributes qp; /* as set during the trace, or as asked for in vain */
	struct traced_owner owner;
	struct traced_device device;
};

struct qp_stats {
	__u64 modifications, failures, errors;
	struct histogram modify_ns;
};

struct qp_settings {
	_Bool only_failed;
	_Bool is_recorder;
};

/* The kernel's enum ib_event_type. */
enum qp_async_event {
	QP_ASYNC_CQ_ERR,
	QP_ASYNC_QP_FATAL,
	QP_ASYNC_QP_REQ_ERR,
	QP_ASYNC_QP_ACCESS_ERR,
	QP_ASYNC_COMM_EST,
	QP_ASYNC_SQ_DRAINED,
	QP_ASYNC_PATH_MIG,
	QP_ASYNC_PATH_MIG_ERR,
	QP_ASYNC_DEVICE_FATAL,
	QP_ASYNC_PORT_ACTIVE,
	QP_ASYNC_PORT_ERR,
	QP_ASYNC_LID_CHANGE,
	QP_ASYNC_PKEY_CHANGE,
	QP_ASYNC_SM_CHANGE,
	QP_ASYNC_SRQ_ERR,
	QP_ASYNC_SRQ_LIMIT_REACHED,
	QP_ASYNC_QP_LAST_WQE_REACHED,
	QP_ASYNC_CLIENT_REREGISTER,
	QP_ASYNC_GID_CHANGE,
	QP_ASYNC_WQ_FATAL,
};

static inline _Bool qp_async_is_error(__u32 event)
{
	return event <= QP_ASYNC_QP_ACCESS_ERR || event == QP_ASYNC_PATH_MIG_ERR ||
	       event == QP_ASYNC_DEVICE_FATAL || event == QP_ASYNC_PORT_ERR ||
	       event == QP_ASYNC_SRQ_ERR || event == QP_ASYNC_WQ_FATAL;
}

static inline _Bool qp_is_trouble(const struct qp_event *event)
{
	return event->message == QP_MODIFIED ? event->error : qp_async_is_error(event->async_event);
}

/* Is it printed even without `events`? */
static inline _Bool qp_is_notable(const struct qp_event *event)
{
	return qp_is_trouble(event) || (event->mask & QP_STATE) ||
	       event->async_event == QP_ASYNC_PORT_ACTIVE;
}

/* Besides trouble, a recorder wants to know of each connection's start and end. */
static inline _Bool qp_is_recorded(const struct qp_event *event)
{
	const __u8 state = event->qp.state;

	if (event->message != QP_MODIFIED || event->error)
		return qp_is_notable(event);
	return (event->mask & QP_STATE) &&
	       (state == IB_QPS_RTR || state == IB_QPS_ERR || state == IB_QPS_RESET);
}

#endif
