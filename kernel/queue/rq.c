// SPDX-License-Identifier: GPL-2.0-only
/* Receive queues. The ring holds struct rxe_recv_wqe, whoever posts to it. */
#include "queue/queue.h"

struct sim_ring *sim_rq_create_ring(u32 max_wr, u32 max_sge, struct ib_udata *udata)
{
	size_t entry_size = sizeof(struct rxe_recv_wqe) + max_sge * sizeof(struct rxe_sge);

	if (max_wr > SIM_MAX_WR || max_sge > SIM_MAX_SGE)
		return ERR_PTR(-EINVAL);
	return sim_ring_create(max_wr, entry_size, udata);
}

int sim_rq_init(struct sim_rq *rq, const struct ib_pd *pd, u32 max_wr, u32 max_sge,
		struct ib_udata *udata)
{
	spin_lock_init(&rq->lock);
	rq->pd = pd;
	rq->max_sge = max_sge;
	rq->ring = sim_rq_create_ring(max_wr, max_sge, udata);
	return PTR_ERR_OR_ZERO(rq->ring);
}

static int post_one(struct sim_rq *rq, const struct ib_recv_wr *wr)
{
	struct rxe_recv_wqe *slot = sim_ring_reserve(rq->ring);

	if ((u32)wr->num_sge > rq->max_sge)
		return -EINVAL;
	if (!slot)
		return -ENOMEM;
	slot->wr_id = wr->wr_id;
	slot->dma.num_sge = wr->num_sge;
	memcpy(slot->dma.sge, wr->sg_list, wr->num_sge * sizeof(*wr->sg_list));
	sim_ring_produce(rq->ring);
	return 0;
}

/* For kernel consumers, in any context. */
int sim_rq_post(struct sim_rq *rq, const struct ib_recv_wr *wr, const struct ib_recv_wr **bad_wr)
{
	unsigned long flags;
	int err = 0;

	spin_lock_irqsave(&rq->lock, flags);
	for (; wr; wr = wr->next) {
		err = post_one(rq, wr);
		if (err) {
			*bad_wr = wr;
			break;
		}
	}
	spin_unlock_irqrestore(&rq->lock, flags);
	return err;
}

static void decode(const struct sim_rq *rq, const struct rxe_recv_wqe *slot, struct sim_recv *recv)
{
	u32 num_sge = READ_ONCE(slot->dma.num_sge);
	bool fits = num_sge <= rq->max_sge;

	recv->wr_id = READ_ONCE(slot->wr_id);
	recv->pd = rq->pd;
	recv->status = fits ? IB_WC_SUCCESS : IB_WC_LOC_QP_OP_ERR;
	recv->num_sge = fits ? num_sge : 0;
	memcpy(recv->sge, slot->dma.sge, recv->num_sge * sizeof(*recv->sge));
}

/* Removes the oldest request; the caller owes it a completion. */
bool sim_rq_take(struct sim_rq *rq, struct sim_recv *recv)
{
	const struct rxe_recv_wqe *slot;

	spin_lock_irq(&rq->lock);
	slot = sim_ring_peek(rq->ring);
	if (slot) {
		decode(rq, slot, recv);
		sim_ring_consume(rq->ring);
	}
	spin_unlock_irq(&rq->lock);
	return slot;
}

void sim_rq_discard(struct sim_rq *rq)
{
	spin_lock_irq(&rq->lock);
	sim_ring_discard(rq->ring);
	spin_unlock_irq(&rq->lock);
}
