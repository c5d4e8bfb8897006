// SPDX-License-Identifier: GPL-2.0-only
/* The sending half of a QP: executes requests whole and in order, and retries them. */
#include "qp/qp.h"

#define RNR_RETRY_FOREVER 7
#define CONTROLLED_QKEY BIT(31)
#define ACK_TIMEOUT_UNIT_NS 4096ULL
/* Stands in for a time-out of 0, which means waiting for ever: about 67 ms. */
#define PATIENT_TIMEOUT 14
#define MIN_RETRY_DELAY_NS (100 * NSEC_PER_USEC)
#define MAX_BACKOFF_NS (100 * NSEC_PER_MSEC)

/* Codes 1, 2, 3, 4, 5, 6 ... 31 and 0 mean 1, 2, 3, 4, 6, 8 ... 49152 and 65536 times 10 us. */
static u64 rnr_delay_ns(u8 timer)
{
	u32 code = timer ?: 32;
	u64 units = code == 1 ? 1 : (2ULL + (code & 1)) << (code / 2 - 1);

	return units * 10 * NSEC_PER_USEC;
}

/* For a wait with no limit on its attempts: they thin out, and add an eighth to it at most. */
static u64 backoff_ns(ktime_t since)
{
	return min_t(u64, ktime_sub(ktime_get(), since) / 8, MAX_BACKOFF_NS);
}

static void retry_after(struct sim_requester *req, u64 delay_ns)
{
	req->retry_at = ktime_add_ns(ktime_get(), max_t(u64, delay_ns, MIN_RETRY_DELAY_NS));
	hrtimer_start(&req->timer, req->retry_at, HRTIMER_MODE_ABS);
}

void sim_requester_forget_retries(struct sim_requester *req)
{
	req->retries = 0;
	req->rnr_retries = 0;
	req->retry_at = 0;
	req->refused_since = 0;
	req->transfer = (struct sim_transfer){};
}

/* Even the last attempt waits for its answer, so the limit is checked before the next. */
static void await_timeout(struct sim_qp *qp)
{
	if (qp->attr.timeout)
		qp->req.retries++;
	sim_count(qp, SIM_LOCAL_ACK_TIMEOUT_ERR);
	retry_after(&qp->req, ACK_TIMEOUT_UNIT_NS << (qp->attr.timeout ?: PATIENT_TIMEOUT));
}

static bool await_receiver(struct sim_qp *qp, u8 rnr_timer)
{
	u64 delay_ns = rnr_delay_ns(rnr_timer);

	if (qp->attr.rnr_retry == RNR_RETRY_FOREVER) {
		qp->req.refused_since = qp->req.refused_since ?: ktime_get();
		delay_ns = max(delay_ns, backoff_ns(qp->req.refused_since));
	} else if (qp->req.rnr_retries++ >= qp->attr.rnr_retry) {
		return false;
	}
	qp->req.retries = 0;
	sim_count(qp, SIM_RNR_NAK_RETRY_ERR);
	retry_after(&qp->req, delay_ns);
	return true;
}

static enum ib_wc_status build_message(struct sim_qp *qp, struct sim_send *send,
				       struct sim_message *msg)
{
	bool datagram = sim_qp_is_datagram(qp);
	u32 mtu = ib_mtu_enum_to_int(datagram ? sim_port_mtu(qp->port) : qp->attr.path_mtu);

	if (send->inline_length)
		msg->local = sim_buf_of_data(send->inline_data, send->inline_length);
	else
		msg->local = sim_buf_of_keys(qp->ibqp.pd, send->sge, send->num_sge,
					     send->op->fetches ? IB_ACCESS_LOCAL_WRITE : 0);
	if (msg->local.length > (datagram ? mtu : SIM_MAX_MESSAGE))
		return IB_WC_LOC_LEN_ERR;

	msg->length = sim_opcode_is_atomic(send->op) ? sizeof(u64) : msg->local.length;
	if (msg->length > msg->local.length)
		return IB_WC_LOC_LEN_ERR;
	msg->packets = DIV_ROUND_UP(msg->length, mtu) ?: 1;
	msg->path = datagram ? &send->ud.path : &qp->path;
	if (datagram)
		msg->qkey = send->ud.qkey & CONTROLLED_QKEY ? qp->attr.qkey : send->ud.qkey;
	return sim_buf_allowed(&msg->local) ? IB_WC_SUCCESS : IB_WC_LOC_PROT_ERR;
}

/* Returns false if the request must be tried again; otherwise it has its status. */
static bool transmit(struct sim_qp *qp, struct sim_send *send, u32 *length)
{
	struct sim_message msg = {
		.from = { qp->ibqp.qp_type, qp->ibqp.qp_num, qp->req.psn, qp->user },
		.send = send,
		.transfer = &qp->req.transfer,
	};
	enum ib_wc_status status;

	/* A process that rewrites its request must not leave gaps in the peer's buffer. */
	if (msg.transfer->op != send->op)
		*msg.transfer = (struct sim_transfer){ .op = send->op };
	if (qp->req.retries > qp->attr.retry_cnt)
		send->status = IB_WC_RETRY_EXC_ERR;
	else
		send->status = build_message(qp, send, &msg);
	if (send->status != IB_WC_SUCCESS)
		return true;

	msg.marked = sim_port_marks(qp->port, msg.path, sim_message_outbound(&msg).packets);
	status = sim_deliver(qp, &msg);
	if (status == SIM_WC_PAGING) {
		retry_after(&qp->req, backoff_ns(msg.transfer->progress.stalled_since));
		return false;
	}
	/* Without acknowledgements, only a fault in its own memory gets back to the sender. */
	if (!sim_qp_is_reliable(qp) && status != IB_WC_LOC_PROT_ERR)
		status = IB_WC_SUCCESS;

	if (status == SIM_WC_NO_ANSWER) {
		await_timeout(qp);
		return false;
	}
	if (status == IB_WC_RNR_RETRY_EXC_ERR && await_receiver(qp, msg.rnr_timer))
		return false;
	if (status == IB_WC_SUCCESS) {
		WRITE_ONCE(qp->req.psn, (qp->req.psn + msg.packets) & SIM_MAX_INDEX);
		sim_count_traffic(qp, sim_message_outbound(&msg), sim_message_inbound(&msg));
		*length = msg.length;
	}
	send->status = status;
	return true;
}

static enum ib_wc_status execute_locally(struct sim_qp *qp, const struct sim_send *send)
{
	const struct ib_pd *pd = qp->ibqp.pd;

	switch (send->op->action) {
	case SIM_REGISTER:
		return sim_key_validate(pd, &send->reg) ? IB_WC_SUCCESS : IB_WC_MW_BIND_ERR;
	case SIM_BIND:
		return sim_window_bind(&qp->ibqp, &send->bind) ? IB_WC_SUCCESS : IB_WC_MW_BIND_ERR;
	case SIM_INVALIDATE:
		return sim_key_invalidate(pd, send->invalidate_rkey) ? IB_WC_SUCCESS :
								       IB_WC_MW_BIND_ERR;
	default:
		return IB_WC_LOC_QP_OP_ERR;
	}
}

static void count_error(struct sim_qp *qp, enum ib_wc_status status)
{
	sim_count(qp, SIM_REQ_CQE_ERROR);
	switch (status) {
	case IB_WC_WR_FLUSH_ERR:
		sim_count(qp, SIM_REQ_CQE_FLUSH_ERROR);
		break;
	case IB_WC_REM_ACCESS_ERR:
		sim_count(qp, SIM_REQ_REMOTE_ACCESS_ERRORS);
		break;
	case IB_WC_REM_INV_REQ_ERR:
		sim_count(qp, SIM_REQ_REMOTE_INVALID_REQUEST);
		break;
	case IB_WC_RNR_RETRY_EXC_ERR:
		sim_count(qp, SIM_REQ_RNR_RETRIES_EXCEEDED);
		break;
	case IB_WC_RETRY_EXC_ERR:
		sim_count(qp, SIM_REQ_TRANSPORT_RETRIES_EXCEEDED);
		break;
	default:
		break;
	}
}

static void complete_send(struct sim_qp *qp, const struct sim_send *send, u32 length)
{
	bool failed = send->status != IB_WC_SUCCESS;
	struct ib_wc wc = {
		.wr_id = send->wr_id,
		.status = send->status,
		.opcode = send->op ? send->op->wc_opcode : IB_WC_SEND,
		.byte_len = length,
		.qp = &qp->ibqp,
		.port_num = qp->port->num,
	};

	/* Whoever sees the completion must find the slot free and the state changed. */
	sim_ring_consume(qp->sq.ring);
	sim_requester_forget_retries(&qp->req);
	if (failed) {
		count_error(qp, send->status);
		if (send->status != IB_WC_WR_FLUSH_ERR)
			sim_qp_fail(qp, RDMA_SIM_ERR_SEND, send->status);
	}
	if (failed || qp->signal_all || send->flags & IB_SEND_SIGNALED)
		sim_qp_complete(qp, qp->ibqp.send_cq, &wc, false);
}

static bool may_send(const struct sim_qp *qp, enum ib_qp_state state)
{
	return (state == IB_QPS_RTS || sim_qp_is_draining(qp)) &&
	       (!qp->req.retry_at || !ktime_before(ktime_get(), qp->req.retry_at));
}

static void announce_drained(struct sim_qp *qp)
{
	if (!qp->req.announce_drained || sim_qp_is_draining(qp))
		return;
	qp->req.announce_drained = false;
	sim_qp_event(qp, IB_EVENT_SQ_DRAINED);
}

/* Completes the oldest request. Returns false if there is none, or it has to wait. */
bool sim_requester_step(struct sim_qp *qp)
{
	enum ib_qp_state state = sim_qp_state(qp);
	bool flush = state == IB_QPS_ERR || state == IB_QPS_SQE;
	struct sim_send send;
	u32 length = 0;

	lockdep_assert_held(&qp->req.lock);
	if (state == IB_QPS_SQD)
		announce_drained(qp);
	if ((!flush && !may_send(qp, state)) || !sim_sq_peek(&qp->sq, &send))
		return false;

	if (flush) {
		send.status = IB_WC_WR_FLUSH_ERR;
	} else if (send.status == IB_WC_SUCCESS) {
		if (send.op->local)
			send.status = execute_locally(qp, &send);
		else if (!transmit(qp, &send, &length))
			return false;
	}
	complete_send(qp, &send, length);
	return true;
}
