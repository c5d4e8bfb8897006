// SPDX-License-Identifier: GPL-2.0-only
/*
 * The driver fields and raw dumps of QPs, CQs and SRQs. Anyone may read the
 * fields, so a Q_Key is only in the dump, which needs CAP_NET_ADMIN.
 *
 * Unless it has rdma_restrack_begin_del(), ib_core goes on listing an object until
 * after its destroy verb. Such an object gets no fields and no dump.
 */
#include <linux/inet.h>
#include <net/netlink.h>

#include "base/compat.h"
#include "queue/cq.h"
#include "inspect/inspect.h"
#include "qp/qp.h"
#include "queue/srq.h"

static const char *const cause_names[] = {
	[RDMA_SIM_ERR_NONE] = "none",	      [RDMA_SIM_ERR_MODIFY] = "modify",
	[RDMA_SIM_ERR_SEND] = "send",	      [RDMA_SIM_ERR_RECV] = "recv",
	[RDMA_SIM_ERR_REFUSED] = "refused",   [RDMA_SIM_ERR_CQ] = "cq_overrun",
	[RDMA_SIM_ERR_INJECTED] = "injected",
};

/* One word each, unlike those of ib_wc_status_msg(). */
static const char *const status_names[IB_WC_GENERAL_ERR + 1] = {
	[IB_WC_LOC_LEN_ERR] = "LOC_LEN_ERR",	   [IB_WC_LOC_QP_OP_ERR] = "LOC_QP_OP_ERR",
	[IB_WC_LOC_PROT_ERR] = "LOC_PROT_ERR",	   [IB_WC_MW_BIND_ERR] = "MW_BIND_ERR",
	[IB_WC_LOC_ACCESS_ERR] = "LOC_ACCESS_ERR", [IB_WC_REM_INV_REQ_ERR] = "REM_INV_REQ_ERR",
	[IB_WC_REM_ACCESS_ERR] = "REM_ACCESS_ERR", [IB_WC_REM_OP_ERR] = "REM_OP_ERR",
	[IB_WC_RETRY_EXC_ERR] = "RETRY_EXC_ERR",   [IB_WC_RNR_RETRY_EXC_ERR] = "RNR_RETRY_EXC_ERR",
};

static const char *const armed_names[] = {
	[RDMA_SIM_CQ_UNARMED] = "no",
	[RDMA_SIM_CQ_ARMED_SOLICITED] = "solicited",
	[RDMA_SIM_CQ_ARMED_NEXT] = "next",
};

static u32 ring_used(const struct rdma_sim_raw_ring *ring)
{
	return (ring->producer - ring->consumer) & ring->capacity;
}

/* ib_core takes a record back if it does not fit, and the nest with it. */
static int end_fields(struct sk_buff *msg, struct nlattr *nest, bool full)
{
	if (full)
		return -EMSGSIZE;
	nla_nest_end(msg, nest);
	return 0;
}

static void snapshot_attributes(const struct sim_qp *qp, struct rdma_sim_raw_qp *raw)
{
	const struct ib_qp_attr *attr = &qp->attr;

	*raw = (struct rdma_sim_raw_qp){
		.qpn = qp->ibqp.qp_num,
		.dest_qpn = attr->dest_qp_num,
		.pdn = qp->ibqp.pd ? qp->ibqp.pd->res.id : 0,
		.send_cqn = qp->ibqp.send_cq ? qp->ibqp.send_cq->res.id : 0,
		.recv_cqn = qp->ibqp.recv_cq ? qp->ibqp.recv_cq->res.id : 0,
		.sq_psn = READ_ONCE(qp->req.psn),
		.rq_psn = READ_ONCE(qp->resp.psn),
		.qkey = attr->qkey,
		.access = attr->qp_access_flags,
		.path_mtu = attr->path_mtu ? ib_mtu_enum_to_int(attr->path_mtu) : 0,
		.port = qp->ibqp.port,
		.type = qp->ibqp.qp_type,
		.timeout = attr->timeout,
		.retry_cnt = attr->retry_cnt,
		.rnr_retry = attr->rnr_retry,
		.min_rnr_timer = attr->min_rnr_timer,
		.retries = READ_ONCE(qp->req.retries),
		.rnr_retries = READ_ONCE(qp->req.rnr_retries),
		.has_path = !!(rdma_ah_get_ah_flags(&attr->ah_attr) & IB_AH_GRH),
		.sq = sim_ring_snapshot(qp->sq.ring),
		.dlid = rdma_ah_get_dlid(&attr->ah_attr),
		.pkey = IB_DEFAULT_PKEY_FULL,
	};
	if (qp->port->cable) {
		raw->pkey = sim_pkey_at(&qp->port->cable->endport, attr->pkey_index);
		raw->sl = rdma_ah_get_sl(&attr->ah_attr) & SIM_SL_MASK;
	}
	if (qp->rq.ring)
		raw->rq = sim_ring_snapshot(qp->rq.ring);
	if (raw->has_path) {
		raw->sgid_index = rdma_ah_read_grh(&attr->ah_attr)->sgid_index;
		memcpy(raw->sgid, qp->path.sgid.raw, sizeof(raw->sgid));
		memcpy(raw->dgid, qp->path.dgid.raw, sizeof(raw->dgid));
	}
}

static void snapshot_qp(struct sim_qp *qp, struct rdma_sim_raw_qp *raw)
{
	spin_lock(&qp->lock);
	snapshot_attributes(qp, raw);
	raw->state = qp->state;
	raw->cntn = qp->counting ? qp->counting->entry.index : 0;
	if (qp->state == IB_QPS_ERR || qp->state == IB_QPS_SQE) {
		raw->err_cause = qp->err_cause;
		raw->err_status = qp->err_status;
	}
	spin_unlock(&qp->lock);
}

/* These return true if the message is full. */
static bool put_queues(struct sk_buff *msg, const struct ib_qp *ibqp,
		       const struct rdma_sim_raw_qp *raw)
{
	if (ibqp->qp_type == IB_QPT_XRC_TGT)
		return false;
	if (ibqp->qp_type == IB_QPT_XRC_INI)
		return rdma_nl_put_driver_u32(msg, "send_cqn", raw->send_cqn) ||
		       rdma_nl_put_driver_u32(msg, "sq_used", ring_used(&raw->sq));
	return rdma_nl_put_driver_u32(msg, "send_cqn", raw->send_cqn) ||
	       rdma_nl_put_driver_u32(msg, "recv_cqn", raw->recv_cqn) ||
	       rdma_nl_put_driver_u32(msg, "sq_used", ring_used(&raw->sq)) ||
	       (ibqp->srq ? rdma_nl_put_driver_u32(msg, "srqn", ibqp->srq->res.id) :
			    rdma_nl_put_driver_u32(msg, "rq_used", ring_used(&raw->rq)));
}

static bool put_global_route(struct sk_buff *msg, const struct rdma_sim_raw_qp *raw)
{
	char dgid[INET6_ADDRSTRLEN];

	snprintf(dgid, sizeof(dgid), "%pI6c", raw->dgid);
	return rdma_nl_put_driver_u32(msg, "sgid_index", raw->sgid_index) ||
	       rdma_nl_put_driver_string(msg, "dgid", dgid);
}

static bool put_local_route(struct sk_buff *msg, const struct rdma_sim_raw_qp *raw)
{
	return rdma_nl_put_driver_u32(msg, "dlid", raw->dlid) ||
	       rdma_nl_put_driver_u32(msg, "sl", raw->sl) ||
	       rdma_nl_put_driver_u32_hex(msg, "pkey", raw->pkey);
}

static bool put_retry_limits(struct sk_buff *msg, const struct rdma_sim_raw_qp *raw)
{
	return rdma_nl_put_driver_u32(msg, "timeout", raw->timeout) ||
	       rdma_nl_put_driver_u32(msg, "retry_cnt", raw->retry_cnt) ||
	       rdma_nl_put_driver_u32(msg, "rnr_retry", raw->rnr_retry) ||
	       rdma_nl_put_driver_u32(msg, "min_rnr_timer", raw->min_rnr_timer);
}

static bool put_path(struct sk_buff *msg, const struct rdma_sim_raw_qp *raw)
{
	if (!raw->has_path && !raw->dlid)
		return false;
	return (raw->dlid && put_local_route(msg, raw)) ||
	       (raw->has_path && put_global_route(msg, raw)) ||
	       rdma_nl_put_driver_u32(msg, "path_mtu", raw->path_mtu) ||
	       (BIT(raw->type) & SIM_RELIABLE_TYPES && put_retry_limits(msg, raw));
}

static bool put_error(struct sk_buff *msg, const struct rdma_sim_raw_qp *raw)
{
	const char *status = status_names[raw->err_status] ?: "GENERAL_ERR";

	return rdma_nl_put_driver_string(msg, "err_cause", cause_names[raw->err_cause]) ||
	       (raw->err_status && rdma_nl_put_driver_string(msg, "err_status", status));
}

static int put_qp(struct sk_buff *msg, struct ib_qp *ibqp)
{
	struct nlattr *nest = nla_nest_start_noflag(msg, RDMA_NLDEV_ATTR_DRIVER);
	struct rdma_sim_raw_qp raw;
	bool full;

	snapshot_qp(to_sim_qp(ibqp), &raw);
	full = !nest || put_queues(msg, ibqp, &raw) || put_path(msg, &raw) ||
	       (raw.err_cause && put_error(msg, &raw));
	return end_fields(msg, nest, full);
}

static int put_qp_raw(struct sk_buff *msg, struct ib_qp *ibqp)
{
	struct rdma_sim_raw_qp raw;

	snapshot_qp(to_sim_qp(ibqp), &raw);
	return nla_put(msg, RDMA_NLDEV_ATTR_RES_RAW, sizeof(raw), &raw);
}

/* Holding the QP keeps its rings, and the PD, CQs and SRQ that it names. */
static int put_if_alive(struct sk_buff *msg, struct ib_qp *ibqp,
			int (*put)(struct sk_buff *, struct ib_qp *))
{
	struct sim_qp *qp = to_sim_qp(ibqp);
	int err;

	if (!sim_table_hold(&to_sim_device(ibqp->device)->qps, &qp->entry))
		return 0;
	err = put(msg, ibqp);
	sim_qp_put(qp);
	return err;
}

static int sim_fill_qp(struct sk_buff *msg, struct ib_qp *ibqp)
{
	return put_if_alive(msg, ibqp, put_qp);
}

static int sim_fill_qp_raw(struct sk_buff *msg, struct ib_qp *ibqp)
{
	return put_if_alive(msg, ibqp, put_qp_raw);
}

static int sim_fill_cq(struct sk_buff *msg, struct ib_cq *ibcq)
{
	struct rdma_sim_raw_cq raw;
	struct nlattr *nest;
	bool full;

	if (!sim_cq_snapshot(ibcq, &raw))
		return 0;
	nest = nla_nest_start_noflag(msg, RDMA_NLDEV_ATTR_DRIVER);
	full = !nest || rdma_nl_put_driver_u32(msg, "used", ring_used(&raw.ring)) ||
	       rdma_nl_put_driver_string(msg, "armed", armed_names[raw.armed]) ||
	       rdma_nl_put_driver_u32(msg, "overrun", raw.overrun);
	return end_fields(msg, nest, full);
}

static int sim_fill_cq_raw(struct sk_buff *msg, struct ib_cq *ibcq)
{
	struct rdma_sim_raw_cq raw;

	if (!sim_cq_snapshot(ibcq, &raw))
		return 0;
	return nla_put(msg, RDMA_NLDEV_ATTR_RES_RAW, sizeof(raw), &raw);
}

static int __maybe_unused sim_fill_srq(struct sk_buff *msg, struct ib_srq *ibsrq)
{
	struct rdma_sim_raw_srq raw;
	struct nlattr *nest;
	bool full;

	if (!sim_srq_snapshot(ibsrq, &raw))
		return 0;
	nest = nla_nest_start_noflag(msg, RDMA_NLDEV_ATTR_DRIVER);
	full = !nest || rdma_nl_put_driver_u32(msg, "max_wr", raw.ring.capacity) ||
	       rdma_nl_put_driver_u32(msg, "used", ring_used(&raw.ring)) ||
	       rdma_nl_put_driver_u32(msg, "limit", raw.limit) ||
	       (raw.xrc_srqn && rdma_nl_put_driver_u32(msg, "xrc_srqn", raw.xrc_srqn));
	return end_fields(msg, nest, full);
}

static int __maybe_unused sim_fill_srq_raw(struct sk_buff *msg, struct ib_srq *ibsrq)
{
	struct rdma_sim_raw_srq raw;

	if (!sim_srq_snapshot(ibsrq, &raw))
		return 0;
	return nla_put(msg, RDMA_NLDEV_ATTR_RES_RAW, sizeof(raw), &raw);
}

const struct ib_device_ops sim_queue_inspect_ops = {
	.fill_res_cq_entry = sim_fill_cq,
	.fill_res_cq_entry_raw = sim_fill_cq_raw,
	.fill_res_qp_entry = sim_fill_qp,
	.fill_res_qp_entry_raw = sim_fill_qp_raw,
#ifdef SIM_HAVE_SRQ_FILL
	.fill_res_srq_entry = sim_fill_srq,
	.fill_res_srq_entry_raw = sim_fill_srq_raw,
#endif
};
