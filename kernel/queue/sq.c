// SPDX-License-Identifier: GPL-2.0-only
/*
 * Send queues. A process's ring holds struct rxe_send_wqe, decoded on the way
 * out; the kernel's holds struct sim_send, decoded on the way in.
 */
#include "queue/queue.h"

static_assert(sizeof(struct rxe_sge) == sizeof(struct ib_sge));

int sim_sq_init(struct sim_sq *sq, const struct ib_qp *qp, const struct ib_qp_cap *cap,
		struct ib_udata *udata)
{
	size_t header = udata ? sizeof(struct rxe_send_wqe) : offsetof(struct sim_send, sge);
	size_t payload;

	if (cap->max_send_wr > SIM_MAX_WR || cap->max_send_sge > SIM_MAX_SGE ||
	    cap->max_inline_data > SIM_MAX_INLINE)
		return -EINVAL;

	/* The list and inline data share their room, so each may use all of it. */
	payload = max3(cap->max_send_sge, 1U,
		       (u32)DIV_ROUND_UP(cap->max_inline_data, sizeof(struct ib_sge))) *
		  sizeof(struct ib_sge);
	sq->max_sge = payload / sizeof(struct ib_sge);
	sq->max_inline = payload;
	sq->pd = qp->pd;
	sq->type = qp->qp_type;
	spin_lock_init(&sq->post_lock);
	sq->ring = sim_ring_create(cap->max_send_wr, header + payload, udata);
	return PTR_ERR_OR_ZERO(sq->ring);
}

static size_t send_size(const struct sim_send *send)
{
	return offsetof(struct sim_send, sge) + send->num_sge * sizeof(*send->sge) +
	       send->inline_length;
}

static bool decode_user_target(const struct sim_sq *sq, const struct rxe_send_wr *wr,
			       struct sim_send *send)
{
	if (sim_is_datagram(sq->type)) {
		send->ud.qpn = wr->wr.ud.remote_qpn;
		send->ud.qkey = wr->wr.ud.remote_qkey;
		return sim_ah_lookup(sq->pd, wr->wr.ud.ah_num, &send->ud.path);
	}
	if (sim_opcode_is_atomic(send->op)) {
		send->remote.addr = wr->wr.atomic.remote_addr;
		send->remote.rkey = wr->wr.atomic.rkey;
		send->remote.compare_add = wr->wr.atomic.compare_add;
		send->remote.swap = wr->wr.atomic.swap;
	} else if (send->op->remote_access) {
		send->remote.addr = wr->wr.rdma.remote_addr;
		send->remote.rkey = wr->wr.rdma.rkey;
	} else if (send->op->action == SIM_BIND) {
		send->bind.addr = wr->wr.mw.addr;
		send->bind.length = wr->wr.mw.length;
		send->bind.region = wr->wr.mw.mr_lkey;
		send->bind.window = wr->wr.mw.mw_rkey;
		send->bind.access = wr->wr.mw.access;
		send->bind.tag = wr->wr.mw.rkey;
	}
	return true;
}

static bool decode_user_payload(const struct sim_sq *sq, const struct rxe_dma_info *dma,
				struct sim_send *send)
{
	u32 num_sge = READ_ONCE(dma->num_sge);
	u32 length = READ_ONCE(dma->length);

	/* ibv_wr_set_inline_data() sets no flag: it leaves a length without a list. */
	if (send->flags & IB_SEND_INLINE || (length && !num_sge)) {
		if (length > sq->max_inline || send->op->fetches)
			return false;
		send->inline_length = length;
		memcpy(send->inline_data, dma->inline_data, length);
	} else {
		if (num_sge > sq->max_sge)
			return false;
		send->num_sge = num_sge;
		memcpy(send->sge, dma->sge, num_sge * sizeof(*send->sge));
	}
	return true;
}

static void decode_user(const struct sim_sq *sq, const struct rxe_send_wqe *slot,
			struct sim_send *send)
{
	struct rxe_send_wr wr = slot->wr;

	/* From here on the compiler must use the copy, which the process cannot change. */
	barrier_data(&wr);
	memset(send, 0, offsetof(struct sim_send, sge));
	send->wr_id = wr.wr_id;
	send->flags = wr.send_flags;
	send->imm_data = wr.ex.imm_data;
	send->remote_srqn = READ_ONCE(slot->RDMA_SIM_WQE_REMOTE_SRQN);
	send->op = sim_opcode_find(wr.opcode, sq->type, true);

	if (!send->op || !decode_user_target(sq, &wr, send) ||
	    (!send->op->local && !decode_user_payload(sq, &slot->dma, send)))
		send->status = IB_WC_LOC_QP_OP_ERR;
}

/* Copies the oldest request, which stays in the ring until it completes. */
bool sim_sq_peek(const struct sim_sq *sq, struct sim_send *send)
{
	const void *slot = sim_ring_peek(sq->ring);

	if (!slot)
		return false;
	if (sq->ring->user)
		decode_user(sq, slot, send);
	else
		memcpy(send, slot, send_size(slot));
	return true;
}

static void decode_kernel_target(const struct sim_sq *sq, const struct ib_send_wr *wr,
				 struct sim_send *send)
{
	if (sim_is_datagram(sq->type)) {
		send->ud.qpn = ud_wr(wr)->remote_qpn;
		send->ud.qkey = ud_wr(wr)->remote_qkey;
		send->ud.pkey_index = ud_wr(wr)->pkey_index;
		send->ud.path = *sim_ah_path(ud_wr(wr)->ah);
	} else if (sim_opcode_is_atomic(send->op)) {
		send->remote.addr = atomic_wr(wr)->remote_addr;
		send->remote.rkey = atomic_wr(wr)->rkey;
		send->remote.compare_add = atomic_wr(wr)->compare_add;
		send->remote.swap = atomic_wr(wr)->swap;
	} else if (send->op->remote_access) {
		send->remote.addr = rdma_wr(wr)->remote_addr;
		send->remote.rkey = rdma_wr(wr)->rkey;
	} else if (send->op->action == SIM_REGISTER) {
		send->reg.iova = reg_wr(wr)->mr->iova;
		send->reg.length = reg_wr(wr)->mr->length;
		send->reg.key = reg_wr(wr)->key;
		send->reg.access = reg_wr(wr)->access;
	}
}

static int decode_kernel_payload(const struct sim_sq *sq, const struct ib_send_wr *wr,
				 struct sim_send *send)
{
	if ((u32)wr->num_sge > sq->max_sge)
		return -EINVAL;
	if (!(wr->send_flags & IB_SEND_INLINE) || send->op->fetches) {
		send->num_sge = wr->num_sge;
		memcpy(send->sge, wr->sg_list, send->num_sge * sizeof(*send->sge));
		return 0;
	}

	for (int i = 0; i < wr->num_sge; i++) {
		const struct ib_sge *sge = &wr->sg_list[i];

		if (sge->length > sq->max_inline - send->inline_length)
			return -EINVAL;
		memcpy(send->inline_data + send->inline_length, (void *)(uintptr_t)sge->addr,
		       sge->length);
		send->inline_length += sge->length;
	}
	return 0;
}

static int decode_kernel(const struct sim_sq *sq, const struct ib_send_wr *wr, bool flush,
			 struct sim_send *send)
{
	memset(send, 0, offsetof(struct sim_send, sge));
	send->wr_id = wr->wr_id;
	send->flags = wr->send_flags;
	send->imm_data = wr->ex.imm_data;

	/* ib_drain_sq() posts an RDMA WRITE whatever the type of the QP. */
	if (flush) {
		send->status = IB_WC_WR_FLUSH_ERR;
		return 0;
	}
	send->op = sim_opcode_find(wr->opcode, sq->type, false);
	if (!send->op)
		return -EINVAL;
	decode_kernel_target(sq, wr, send);
	return send->op->local ? 0 : decode_kernel_payload(sq, wr, send);
}

/* For kernel consumers, in any context. With @flush, the requests will not be carried out. */
int sim_sq_post(struct sim_sq *sq, const struct ib_send_wr *wr, bool flush,
		const struct ib_send_wr **bad_wr)
{
	unsigned long flags;
	int err = 0;

	spin_lock_irqsave(&sq->post_lock, flags);
	for (; wr; wr = wr->next) {
		struct sim_send *slot = sim_ring_reserve(sq->ring);

		err = slot ? decode_kernel(sq, wr, flush, slot) : -ENOMEM;
		if (err) {
			*bad_wr = wr;
			break;
		}
		sim_ring_produce(sq->ring);
	}
	spin_unlock_irqrestore(&sq->post_lock, flags);
	return err;
}
