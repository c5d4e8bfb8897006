/* SPDX-License-Identifier: GPL-2.0-only */
/* Tracepoints. `rdma watch` takes their arguments, so those may only be added to. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM rdma_sim

#if !defined(SIM_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define SIM_TRACE_H

#include <linux/tracepoint.h>
#include <rdma/ib_verbs.h>

/* clang-format off */
TRACE_EVENT(rdma_sim_qp_error,
	TP_PROTO(const struct ib_qp *qp, u32 cause, u32 status, const union ib_gid *dgid, u32 rqpn),
	TP_ARGS(qp, cause, status, dgid, rqpn),
	TP_STRUCT__entry(
		__field(u32, device)
		__field(u32, lqpn)
		__field(u32, cause)
		__field(u32, status)
		__field(u32, rqpn)
		__array(u8, dgid, sizeof(union ib_gid))
	),
	TP_fast_assign(
		__entry->device = qp->device->index;
		__entry->lqpn = qp->qp_num;
		__entry->cause = cause;
		__entry->status = status;
		__entry->rqpn = rqpn;
		memcpy(__entry->dgid, dgid->raw, sizeof(dgid->raw));
	),
	TP_printk("device=%u lqpn=%u cause=%u status=%u dgid=%pI6c rqpn=%u", __entry->device,
		  __entry->lqpn, __entry->cause, __entry->status, __entry->dgid, __entry->rqpn)
);
/* clang-format on */

#endif

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH qp
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
