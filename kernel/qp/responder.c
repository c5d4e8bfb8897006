// SPDX-License-Identifier: GPL-2.0-only
/*
 * The receiving half of a QP, which runs in the sender's context. Its answer is
 * the status that a reliable sender would end with if it did not retry.
 */
#include <linux/sched/signal.h>

#include "qp/qp.h"
#include "queue/srq.h"

#define NOT_READY IB_WC_RNR_RETRY_EXC_ERR
/* How long a datagram waits for its receiver's page, and so holds up those for others. */
#define DATAGRAM_PATIENCE_MS 1000

static void complete_with_error(struct sim_qp *qp, u64 wr_id, enum ib_wc_status status)
{
	struct ib_wc wc = {
		.wr_id = wr_id,
		.status = status,
		.opcode = IB_WC_RECV,
		.qp = &qp->ibqp,
		.port_num = qp->port->num,
	};

	sim_count(qp, SIM_RESP_CQE_ERROR);
	if (status == IB_WC_WR_FLUSH_ERR)
		sim_count(qp, SIM_RESP_CQE_FLUSH_ERROR);
	else if (status == IB_WC_LOC_LEN_ERR)
		sim_count(qp, SIM_RESP_LOCAL_LENGTH_ERROR);
	sim_qp_complete(qp, qp->resp.cq, &wc, false);
}

static void complete_recv(struct sim_qp *qp, const struct sim_message *msg, u64 wr_id)
{
	const struct sim_send *send = msg->send;
	struct ib_wc wc = {
		.wr_id = wr_id,
		.opcode = send->op->action == SIM_WRITE ? IB_WC_RECV_RDMA_WITH_IMM : IB_WC_RECV,
		.byte_len = msg->length,
		.qp = &qp->ibqp,
		.src_qp = msg->from.qpn,
		.port_num = qp->port->num,
	};

	if (send->op->immediate) {
		wc.wc_flags |= IB_WC_WITH_IMM;
		wc.ex.imm_data = send->imm_data;
	} else if (send->op->invalidates) {
		wc.wc_flags |= IB_WC_WITH_INVALIDATE;
		wc.ex.invalidate_rkey = send->invalidate_rkey;
	}
	sim_describe_origin(qp, msg, &wc);
	sim_qp_complete(qp, qp->resp.cq, &wc, send->flags & IB_SEND_SOLICITED);
}

/* The other QPs of an SRQ can still use it. */
void sim_responder_release_kept(struct sim_qp *qp)
{
	if (qp->resp.kept && qp->resp.srq)
		sim_srq_give_back(qp->resp.srq, qp->resp.kept);
	else
		kfree(qp->resp.kept);
	qp->resp.kept = NULL;
}

static void keep_recv(struct sim_qp *qp, const struct sim_recv *recv)
{
	qp->resp.kept = kmemdup(recv, sizeof(*recv), GFP_NOIO | __GFP_NOFAIL);
	/* A datagram starts anew each time, so it needs no claim to this one. */
	if (qp->resp.srq && sim_qp_is_datagram(qp))
		sim_responder_release_kept(qp);
}

static bool take_kept(struct sim_qp *qp, struct sim_recv *recv)
{
	if (!qp->resp.kept)
		return false;
	*recv = *qp->resp.kept;
	kfree(qp->resp.kept);
	qp->resp.kept = NULL;
	return true;
}

/* What an SRQ holds is left to its other QPs. This one says that it will take no more. */
static void announce_last_wqe(struct sim_qp *qp)
{
	if (qp->resp.announced_last_wqe)
		return;
	qp->resp.announced_last_wqe = true;
	sim_qp_event(qp, IB_EVENT_QP_LAST_WQE_REACHED);
}

/* Completes one receive request of a QP in ERR. Returns false if there is none. */
bool sim_responder_flush_step(struct sim_qp *qp)
{
	struct sim_recv recv;

	if (sim_qp_state(qp) != IB_QPS_ERR)
		return false;
	if (take_kept(qp, &recv) || (qp->rq.ring && sim_rq_take(&qp->rq, &recv))) {
		complete_with_error(qp, recv.wr_id, IB_WC_WR_FLUSH_ERR);
		return true;
	}
	if (qp->resp.srq)
		announce_last_wqe(qp);
	return false;
}

/* A bad request ends a reliable connection; other transports only drop it. */
static enum ib_wc_status refuse(struct sim_qp *qp, enum ib_wc_status answer)
{
	bool access = answer == IB_WC_REM_ACCESS_ERR;

	if (access)
		sim_count(qp, SIM_RESP_REMOTE_ACCESS_ERRORS);
	if (sim_qp_is_reliable(qp)) {
		sim_qp_fail(qp, RDMA_SIM_ERR_REFUSED, answer);
		sim_qp_event(qp, access ? IB_EVENT_QP_ACCESS_ERR : IB_EVENT_QP_REQ_ERR);
	}
	return answer;
}

static enum ib_wc_status fail_recv(struct sim_qp *qp, const struct sim_recv *recv,
				   enum ib_wc_status status)
{
	bool too_long = status == IB_WC_LOC_LEN_ERR;

	/* Anyone can send a datagram, so its length must not break the QP. */
	if (!too_long || !sim_qp_is_datagram(qp))
		sim_qp_fail(qp, RDMA_SIM_ERR_RECV, status);
	complete_with_error(qp, recv->wr_id, status);
	return too_long ? IB_WC_REM_INV_REQ_ERR : IB_WC_REM_OP_ERR;
}

/*
 * The sender lost its memory in mid-copy. The QP lives on; a connected one loses the
 * request that was taken, which a stranger's datagram must not cost it.
 */
static enum ib_wc_status abort_recv(struct sim_qp *qp, const struct sim_recv *recv)
{
	if (sim_qp_is_datagram(qp))
		keep_recv(qp, recv);
	else
		complete_with_error(qp, recv->wr_id, IB_WC_REM_ABORT_ERR);
	return IB_WC_LOC_PROT_ERR;
}

/* The copy runs in the sender's task. Once that is killed, it can fault in no page on any side. */
static bool is_senders_fault(const struct sim_message *msg, enum sim_copy_fault fault)
{
	enum sim_copy_fault its_side = msg->send->op->fetches ? SIM_COPY_BAD_DEST :
								SIM_COPY_BAD_SOURCE;

	return fault != SIM_COPY_OK && (fault == its_side || fatal_signal_pending(current));
}

static s64 stalled_ms(const struct sim_message *msg)
{
	return ktime_ms_delta(ktime_get(), msg->transfer->progress.stalled_since);
}

/* Was the fault only a page that is on its way? One that takes too long is an error. */
static bool awaits_page(const struct sim_message *msg)
{
	return msg->transfer->progress.absent && stalled_ms(msg) < SIM_PAGE_PATIENCE_MS;
}

/* The kernel's datagrams wait for no process: all connections depend on its QP 1. */
static bool is_dropped(const struct sim_message *msg, enum sim_copy_fault fault)
{
	return sim_is_datagram(msg->from.type) && fault == SIM_COPY_BAD_DEST &&
	       msg->transfer->progress.absent &&
	       (!msg->from.user || stalled_ms(msg) >= DATAGRAM_PATIENCE_MS);
}

/* Goes on where the last attempt ended. */
static enum sim_copy_fault copy_payload(const struct sim_message *msg, const struct sim_buf *dest,
					const struct sim_buf *source)
{
	return sim_buf_copy(dest, 0, source, msg->length, &msg->transfer->progress);
}

/* For what is small, and is copied all again by the next attempt. */
static enum sim_copy_fault copy_whole(const struct sim_message *msg, const struct sim_buf *dest,
				      u32 offset, const struct sim_buf *source, u32 length)
{
	msg->transfer->progress.done = 0;
	return sim_buf_copy(dest, offset, source, length, &msg->transfer->progress);
}

static bool take_recv(struct sim_qp *qp, struct sim_message *msg, struct sim_recv *recv)
{
	if (take_kept(qp, recv))
		return true;
	msg->transfer->progress.done = 0;
	if (qp->resp.srq ? sim_srq_take(qp->resp.srq, recv) : sim_rq_take(&qp->rq, recv))
		return true;
	sim_count(qp, SIM_OUT_OF_BUFFER);
	msg->rnr_timer = qp->attr.min_rnr_timer;
	return false;
}

/* Comes before the completion, so that whoever sees that finds the message counted. */
static void accept(struct sim_qp *qp, const struct sim_message *msg)
{
	WRITE_ONCE(qp->resp.psn, (qp->resp.psn + msg->packets) & SIM_MAX_INDEX);
	sim_count_traffic(qp, sim_message_inbound(msg), sim_message_outbound(msg));
}

static enum sim_copy_fault copy_datagram(const struct sim_qp *qp, const struct sim_buf *dest,
					 const struct sim_message *msg)
{
	union rdma_network_hdr hdr;
	struct sim_buf grh = sim_buf_of_data(&hdr, SIM_GRH_BYTES);

	sim_build_network_header(qp, msg, &hdr);
	return copy_whole(msg, dest, 0, &grh, SIM_GRH_BYTES) ?:
		       copy_whole(msg, dest, SIM_GRH_BYTES, &msg->local, msg->length);
}

static enum ib_wc_status respond_to_send(struct sim_qp *qp, struct sim_message *msg)
{
	bool datagram = sim_qp_is_datagram(qp);
	enum sim_copy_fault fault;
	struct sim_recv recv;
	struct sim_buf dest;

	if (!take_recv(qp, msg, &recv))
		return NOT_READY;
	if (recv.status != IB_WC_SUCCESS)
		return fail_recv(qp, &recv, recv.status);

	dest = sim_buf_of_keys(recv.pd, recv.sge, recv.num_sge, IB_ACCESS_LOCAL_WRITE);
	if (dest.length < msg->length + (datagram ? SIM_GRH_BYTES : 0))
		return fail_recv(qp, &recv, IB_WC_LOC_LEN_ERR);

	fault = datagram ? copy_datagram(qp, &dest, msg) : copy_payload(msg, &dest, &msg->local);
	if (is_dropped(msg, fault) || awaits_page(msg)) {
		keep_recv(qp, &recv);
		return is_dropped(msg, fault) ? SIM_WC_NO_ANSWER : SIM_WC_PAGING;
	}
	if (is_senders_fault(msg, fault))
		return abort_recv(qp, &recv);
	if (fault != SIM_COPY_OK)
		return fail_recv(qp, &recv, IB_WC_LOC_PROT_ERR);
	if (msg->send->op->invalidates &&
	    !sim_key_invalidate(qp->resp.pd, msg->send->invalidate_rkey))
		return fail_recv(qp, &recv, IB_WC_MW_BIND_ERR);

	accept(qp, msg);
	complete_recv(qp, msg, recv.wr_id);
	return IB_WC_SUCCESS;
}

/* Turns the outcome of a one-sided access into the answer. */
static enum ib_wc_status finish_access(struct sim_qp *qp, const struct sim_message *msg,
				       enum sim_copy_fault fault, enum sim_stat stat)
{
	if (awaits_page(msg))
		return SIM_WC_PAGING;
	if (is_senders_fault(msg, fault))
		return IB_WC_LOC_PROT_ERR;
	if (fault != SIM_COPY_OK)
		return refuse(qp, IB_WC_REM_ACCESS_ERR);
	sim_count(qp, stat);
	accept(qp, msg);
	return IB_WC_SUCCESS;
}

static enum ib_wc_status respond_to_write(struct sim_qp *qp, const struct sim_message *msg,
					  const struct sim_buf *target)
{
	return finish_access(qp, msg, copy_payload(msg, target, &msg->local),
			     SIM_RX_WRITE_REQUESTS);
}

static enum ib_wc_status respond_to_write_imm(struct sim_qp *qp, struct sim_message *msg,
					      const struct sim_buf *target)
{
	enum ib_wc_status answer;
	struct sim_recv recv;

	if (!sim_buf_allowed(target))
		return refuse(qp, IB_WC_REM_ACCESS_ERR);
	if (!take_recv(qp, msg, &recv))
		return NOT_READY;

	answer = respond_to_write(qp, msg, target);
	if (answer == IB_WC_LOC_PROT_ERR)
		return abort_recv(qp, &recv);
	if (answer == SIM_WC_PAGING)
		keep_recv(qp, &recv);
	else if (answer == IB_WC_SUCCESS)
		complete_recv(qp, msg, recv.wr_id);
	else
		complete_with_error(qp, recv.wr_id, IB_WC_LOC_ACCESS_ERR);
	return answer;
}

static enum ib_wc_status respond_to_atomic(struct sim_qp *qp, const struct sim_message *msg,
					   const struct sim_buf *target)
{
	const struct sim_send *send = msg->send;
	struct sim_atomic atomic = {
		.action = send->op->action,
		.operand = send->remote.compare_add,
		.swap = send->remote.swap,
	};
	struct sim_transfer *transfer = msg->transfer;
	struct sim_buf result = sim_buf_of_data(&transfer->fetched, sizeof(transfer->fetched));
	enum sim_copy_fault fault = SIM_COPY_BAD_SOURCE;

	if (!IS_ALIGNED(send->remote.addr, sizeof(u64)))
		return refuse(qp, IB_WC_REM_INV_REQ_ERR);
	if (!transfer->has_fetched) {
		transfer->has_fetched = sim_buf_atomic(target, &atomic, &transfer->progress);
		transfer->fetched = atomic.old;
	}
	if (transfer->has_fetched)
		fault = copy_whole(msg, &msg->local, 0, &result, sizeof(u64));
	return finish_access(qp, msg, fault, SIM_RX_ATOMIC_REQUESTS);
}

static enum ib_wc_status respond_to_atomic_write(struct sim_qp *qp, const struct sim_message *msg,
						 const struct sim_buf *target)
{
	struct sim_atomic store = { .action = SIM_ATOMIC_WRITE };
	struct sim_buf word = sim_buf_of_data(&store.operand, sizeof(store.operand));
	enum sim_copy_fault fault;

	if (msg->length != sizeof(u64) || !IS_ALIGNED(msg->send->remote.addr, sizeof(u64)))
		return refuse(qp, IB_WC_REM_INV_REQ_ERR);
	fault = copy_whole(msg, &word, 0, &msg->local, sizeof(u64));
	if (fault == SIM_COPY_OK && !sim_buf_atomic(target, &store, &msg->transfer->progress))
		fault = SIM_COPY_BAD_DEST;
	return finish_access(qp, msg, fault, SIM_RX_WRITE_REQUESTS);
}

static enum ib_wc_status respond_to_access(struct sim_qp *qp, struct sim_message *msg)
{
	const struct sim_opcode *op = msg->send->op;
	struct ib_sge range = {
		.addr = msg->send->remote.addr,
		.length = msg->length,
		.lkey = msg->send->remote.rkey,
	};
	struct sim_buf target = sim_buf_of_keys(qp->resp.pd, &range, 1, op->remote_access);

	target.qpn = qp->ibqp.qp_num;
	if (op->fetches)
		msg->marked_back = sim_port_marks(qp->port, &qp->path, msg->packets);
	if (!(qp->attr.qp_access_flags & op->remote_access))
		return refuse(qp, IB_WC_REM_INV_REQ_ERR);

	switch (op->action) {
	case SIM_WRITE:
		return op->immediate ? respond_to_write_imm(qp, msg, &target) :
				       respond_to_write(qp, msg, &target);
	case SIM_READ:
		return finish_access(qp, msg, copy_payload(msg, &msg->local, &target),
				     SIM_RX_READ_REQUESTS);
	case SIM_ATOMIC_WRITE:
		return respond_to_atomic_write(qp, msg, &target);
	case SIM_FETCH_ADD:
	case SIM_COMPARE_SWAP:
		return respond_to_atomic(qp, msg, &target);
	default:
		return refuse(qp, IB_WC_REM_INV_REQ_ERR);
	}
}

/* For whoever needs all of a MAD before acting on it. */
enum ib_wc_status sim_fetch_mad(const struct sim_message *msg, struct ib_mad *mad)
{
	struct sim_buf dest = sim_buf_of_data(mad, sizeof(*mad));

	if (msg->length != sizeof(*mad))
		return SIM_WC_NO_ANSWER;
	msg->transfer->progress.absent = false;
	if (copy_whole(msg, &dest, 0, &msg->local, sizeof(*mad)) != SIM_COPY_OK)
		return awaits_page(msg) ? SIM_WC_PAGING : IB_WC_LOC_PROT_ERR;
	return IB_WC_SUCCESS;
}

/*
 * The MAD layer never replaces a buffer that completes in error, so none is taken
 * until the whole message is in hand.
 */
static noinline_for_stack enum ib_wc_status respond_to_mad(struct sim_qp *qp,
							   const struct sim_message *msg)
{
	struct sim_message fetched = *msg;
	struct ib_mad mad;

	fetched.local = sim_buf_of_data(&mad, sizeof(mad));
	return sim_fetch_mad(msg, &mad) ?: respond_to_send(qp, &fetched);
}

static enum ib_wc_status respond_to_request(struct sim_qp *qp, struct sim_message *msg)
{
	return msg->send->op->remote_access ? respond_to_access(qp, msg) : respond_to_send(qp, msg);
}

/* Holding the SRQ keeps its PD and its CQ. */
static enum ib_wc_status respond_in_domain(struct sim_qp *qp, struct sim_message *msg)
{
	struct ib_srq *srq = sim_srq_get(qp->ibqp.xrcd, msg->send->remote_srqn);
	enum ib_wc_status answer;

	if (!srq)
		return refuse(qp, IB_WC_REM_INV_REQ_ERR);
	qp->resp.pd = srq->pd;
	qp->resp.srq = srq;
	qp->resp.cq = srq->ext.cq;
	answer = respond_to_request(qp, msg);
	sim_responder_release_kept(qp);
	qp->resp.srq = NULL;
	sim_srq_put(srq);
	return answer;
}

static enum ib_wc_status respond_locked(struct sim_qp *qp, struct sim_message *msg)
{
	enum ib_qp_state state = sim_qp_state(qp);

	if (state < IB_QPS_RTR || state == IB_QPS_ERR || !sim_admits(qp, msg))
		return SIM_WC_NO_ANSWER;
	if (sim_qp_is_datagram(qp))
		return qp->ibqp.qp_type == IB_QPT_UD ? respond_to_send(qp, msg) :
						       respond_to_mad(qp, msg);

	if (sim_qp_is_reliable(qp) && msg->from.psn != qp->resp.psn) {
		sim_count(qp, SIM_OUT_OF_SEQUENCE);
		return SIM_WC_NO_ANSWER;
	}
	if (state == IB_QPS_RTR && !qp->resp.established) {
		qp->resp.established = true;
		sim_qp_event(qp, IB_EVENT_COMM_EST);
	}
	return qp->ibqp.qp_type == IB_QPT_XRC_TGT ? respond_in_domain(qp, msg) :
						    respond_to_request(qp, msg);
}

enum ib_wc_status sim_respond(struct sim_qp *qp, struct sim_message *msg)
{
	enum ib_wc_status answer;

	msg->transfer->progress.absent = false;
	mutex_lock(&qp->resp.lock);
	answer = respond_locked(qp, msg);
	mutex_unlock(&qp->resp.lock);
	return answer;
}
