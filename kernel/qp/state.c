// SPDX-License-Identifier: GPL-2.0-only
/* The attributes of a QP and its state machine. */
#include "queue/cq.h"
#include "qp/qp.h"

#define CREATE_TRACE_POINTS
#include "qp/trace.h"

#define UNSUPPORTED_ATTRS (IB_QP_ALT_PATH | IB_QP_CAP)
#define MAX_TIMER_CODE 31
#define MAX_RETRY_COUNT 7

void sim_qp_event(struct sim_qp *qp, enum ib_event_type type)
{
	struct ib_event event = {
		.device = qp->ibqp.device,
		.element.qp = &qp->ibqp,
		.event = type,
	};

	if (qp->ibqp.event_handler)
		qp->ibqp.event_handler(&event, qp->ibqp.qp_context);
}

/* What first brought the QP to ERR is kept. */
static void enter_error(struct sim_qp *qp, enum ib_qp_state state, enum rdma_sim_err_cause cause,
			enum ib_wc_status status)
{
	spin_lock(&qp->lock);
	if (qp->state != IB_QPS_ERR) {
		WRITE_ONCE(qp->state, state);
		qp->err_cause = cause;
		qp->err_status = status;
		trace_rdma_sim_qp_error(&qp->ibqp, cause, status, &qp->attr.ah_attr.grh.dgid,
					qp->attr.dest_qp_num);
		sim_qp_dbg(qp, "failed with cause %d: %s\n", cause, ib_wc_status_msg(status));
	}
	spin_unlock(&qp->lock);
}

/*
 * Moves to ERR on behalf of the half whose lock the caller holds. That lock keeps
 * the flush behind the caller's own completion. A failed send on an unreliable QP
 * leads only to SQE, where it still receives.
 */
void sim_qp_fail(struct sim_qp *qp, enum rdma_sim_err_cause cause, enum ib_wc_status status)
{
	bool sends_only = cause == RDMA_SIM_ERR_SEND && !sim_qp_is_reliable(qp);

	enter_error(qp, sends_only ? IB_QPS_SQE : IB_QPS_ERR, cause, status);
	sim_qp_schedule(qp);
}

/* A QP cannot go on once a completion is lost. The caller holds the lock of one half. */
void sim_qp_complete(struct sim_qp *qp, struct ib_cq *cq, const struct ib_wc *wc, bool solicited)
{
	if (sim_cq_push(cq, wc, solicited) || sim_qp_state(qp) == IB_QPS_ERR)
		return;
	sim_qp_fail(qp, RDMA_SIM_ERR_CQ, IB_WC_SUCCESS);
	sim_qp_event(qp, IB_EVENT_QP_FATAL);
}

static void set_state(struct sim_qp *qp, enum ib_qp_state state)
{
	lockdep_assert_held(&qp->req.lock);
	lockdep_assert_held(&qp->resp.lock);

	spin_lock(&qp->lock);
	WRITE_ONCE(qp->state, state);
	sim_counter_follow_state(qp);
	spin_unlock(&qp->lock);
}

/* Drops all requests without completing them. The caller holds the locks of both halves. */
void sim_qp_reset(struct sim_qp *qp)
{
	set_state(qp, IB_QPS_RESET);
	hrtimer_cancel(&qp->req.timer);
	sim_requester_forget_retries(&qp->req);
	sim_responder_release_kept(qp);
	sim_ring_discard(qp->sq.ring);
	if (qp->rq.ring)
		sim_rq_discard(&qp->rq);
	if (!qp->user) {
		sim_cq_forget_qp(qp->ibqp.send_cq, &qp->ibqp);
		sim_cq_forget_qp(qp->ibqp.recv_cq, &qp->ibqp);
	}

	spin_lock(&qp->lock);
	qp->attr = (struct ib_qp_attr){ .cap = qp->attr.cap };
	qp->req.psn = 0;
	qp->resp.psn = 0;
	spin_unlock(&qp->lock);
	qp->resp.established = false;
	qp->resp.announced_last_wqe = false;
}

static bool values_in_range(const struct sim_qp *qp, const struct ib_qp_attr *attr, int mask)
{
	if (mask & IB_QP_PORT && !rdma_is_port_valid(qp->ibqp.device, attr->port_num))
		return false;
	if (mask & IB_QP_PATH_MTU && (attr->path_mtu < IB_MTU_256 || attr->path_mtu > IB_MTU_4096))
		return false;
	return !(mask & IB_QP_PKEY_INDEX && attr->pkey_index >= qp->port->dev->layer->pkeys) &&
	       !(mask & IB_QP_DEST_QPN && attr->dest_qp_num > SIM_MAX_INDEX) &&
	       !(mask & IB_QP_TIMEOUT && attr->timeout > MAX_TIMER_CODE) &&
	       !(mask & IB_QP_MIN_RNR_TIMER && attr->min_rnr_timer > MAX_TIMER_CODE) &&
	       !(mask & IB_QP_RETRY_CNT && attr->retry_cnt > MAX_RETRY_COUNT) &&
	       !(mask & IB_QP_RNR_RETRY && attr->rnr_retry > MAX_RETRY_COUNT) &&
	       !(mask & IB_QP_MAX_QP_RD_ATOMIC && attr->max_rd_atomic > SIM_MAX_RD_ATOMIC) &&
	       !(mask & IB_QP_MAX_DEST_RD_ATOMIC && attr->max_dest_rd_atomic > SIM_MAX_RD_ATOMIC);
}

static void store_addressing(struct sim_qp *qp, const struct ib_qp_attr *attr, int mask)
{
	if (mask & IB_QP_PORT) {
		qp->attr.port_num = attr->port_num;
		WRITE_ONCE(qp->port, sim_port(qp->ibqp.device, attr->port_num));
	}
	if (mask & IB_QP_AV) {
		qp->attr.ah_attr = attr->ah_attr;
		qp->attr.ah_attr.grh.sgid_attr = NULL; /* the reference is ib_core's */
	}
	if (mask & IB_QP_DEST_QPN)
		qp->attr.dest_qp_num = attr->dest_qp_num;
	if (mask & IB_QP_PKEY_INDEX)
		qp->attr.pkey_index = attr->pkey_index;
	if (mask & IB_QP_QKEY)
		qp->attr.qkey = attr->qkey;
	if (mask & IB_QP_PATH_MTU)
		qp->attr.path_mtu = attr->path_mtu;
	if (mask & IB_QP_PATH_MIG_STATE)
		qp->attr.path_mig_state = attr->path_mig_state;
	if (mask & IB_QP_ACCESS_FLAGS)
		qp->attr.qp_access_flags = attr->qp_access_flags;
}

static void store_transport(struct sim_qp *qp, const struct ib_qp_attr *attr, int mask)
{
	if (mask & IB_QP_SQ_PSN)
		qp->req.psn = attr->sq_psn;
	if (mask & IB_QP_RQ_PSN)
		qp->resp.psn = attr->rq_psn;
	if (mask & IB_QP_TIMEOUT)
		qp->attr.timeout = attr->timeout;
	if (mask & IB_QP_RETRY_CNT)
		qp->attr.retry_cnt = attr->retry_cnt;
	if (mask & IB_QP_RNR_RETRY)
		qp->attr.rnr_retry = attr->rnr_retry;
	if (mask & IB_QP_MIN_RNR_TIMER)
		qp->attr.min_rnr_timer = attr->min_rnr_timer;
	if (mask & IB_QP_MAX_QP_RD_ATOMIC)
		qp->attr.max_rd_atomic = attr->max_rd_atomic;
	if (mask & IB_QP_MAX_DEST_RD_ATOMIC)
		qp->attr.max_dest_rd_atomic = attr->max_dest_rd_atomic;
}

static int store_attributes(struct sim_qp *qp, const struct ib_qp_attr *attr, int mask)
{
	int err = 0;

	spin_lock(&qp->lock);
	if (mask & IB_QP_AV)
		err = sim_path_init(&qp->path, &attr->ah_attr);
	if (!err) {
		store_addressing(qp, attr, mask);
		store_transport(qp, attr, mask);
	}
	spin_unlock(&qp->lock);
	return err;
}

static int modify_locked(struct sim_qp *qp, const struct ib_qp_attr *attr, int mask)
{
	enum ib_qp_state from = sim_qp_state(qp);
	enum ib_qp_state to = mask & IB_QP_STATE ? attr->qp_state : from;

	if ((u32)to > IB_QPS_ERR || (mask & IB_QP_CUR_STATE && attr->cur_qp_state != from) ||
	    !ib_modify_qp_is_ok(from, to, qp->ibqp.qp_type, mask) ||
	    !values_in_range(qp, attr, mask))
		return -EINVAL;
	if (sim_qp_is_draining(qp) && to != IB_QPS_ERR && to != IB_QPS_RESET)
		return -EINVAL;
	if (store_attributes(qp, attr, mask))
		return -EINVAL;

	if (from == IB_QPS_RTS && to == IB_QPS_SQD)
		qp->req.announce_drained = mask & IB_QP_EN_SQD_ASYNC_NOTIFY &&
					   attr->en_sqd_async_notify;
	if (to == IB_QPS_RESET)
		sim_qp_reset(qp);
	else if (to == IB_QPS_ERR)
		enter_error(qp, to, RDMA_SIM_ERR_MODIFY, IB_WC_SUCCESS);
	else
		set_state(qp, to);
	return 0;
}

static int sim_modify_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
			 struct ib_udata *udata)
{
	struct sim_qp *qp = to_sim_qp(ibqp);
	int err;

	if (mask & (~IB_QP_ATTR_STANDARD_BITS | UNSUPPORTED_ATTRS))
		return -EOPNOTSUPP;

	sim_qp_lock_halves(qp);
	err = modify_locked(qp, attr, mask);
	sim_qp_unlock_halves(qp);
	sim_qp_dbg(qp, "modified with mask %#x: state %d, error %d\n", mask, sim_qp_state(qp), err);
	if (err)
		return err;

	/* The new state may let requests run, flush them or call for an event. */
	if (qp->user)
		sim_qp_run(qp);
	else
		sim_qp_schedule(qp);
	return 0;
}

/* Every listing calls this, so it waits for no transfer. */
static int sim_query_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
			struct ib_qp_init_attr *init)
{
	struct sim_qp *qp = to_sim_qp(ibqp);

	spin_lock(&qp->lock);
	*attr = qp->attr;
	attr->qp_state = sim_qp_state(qp);
	attr->cur_qp_state = attr->qp_state;
	attr->sq_draining = sim_qp_is_draining(qp);
	attr->sq_psn = READ_ONCE(qp->req.psn);
	attr->rq_psn = READ_ONCE(qp->resp.psn);
	spin_unlock(&qp->lock);

	*init = (struct ib_qp_init_attr){
		.qp_context = ibqp->qp_context,
		.send_cq = ibqp->send_cq,
		.recv_cq = ibqp->recv_cq,
		.srq = ibqp->srq,
		.cap = attr->cap,
		.sq_sig_type = qp->signal_all ? IB_SIGNAL_ALL_WR : IB_SIGNAL_REQ_WR,
		.qp_type = ibqp->qp_type,
		.port_num = attr->port_num,
	};
	return 0;
}

const struct ib_device_ops sim_qp_state_ops = {
	.modify_qp = sim_modify_qp,
	.query_qp = sim_query_qp,
};
