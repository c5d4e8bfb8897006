// SPDX-License-Identifier: GPL-2.0-only
/* Shared receive queues: a receive queue that can be resized and warns when it runs low. */
#include "queue/srq.h"

struct sim_srq {
	struct ib_srq ibsrq;
	struct sim_ticket ticket;
	struct sim_entry entry;	     /* for XRC, whose messages name their SRQ */
	struct mutex resize_lock;    /* nothing is taken while the ring is copied */
	struct sim_recv *given_back; /* under that mutex; taken before those in the ring */
	struct sim_rq rq;
	u32 limit; /* under the queue's lock; 0 unless armed */
};

static struct sim_srq *to_sim_srq(struct ib_srq *ibsrq)
{
	return container_of(ibsrq, struct sim_srq, ibsrq);
}

/* Returns the SRQ, to be released with sim_srq_put(), if the domain has one of that number. */
struct ib_srq *sim_srq_get(const struct ib_xrcd *xrcd, u32 number)
{
	struct sim_entry *entry = sim_table_get(&to_sim_device(xrcd->device)->xrc_srqs, number);
	struct sim_srq *srq;

	if (!entry)
		return NULL;
	srq = container_of(entry, struct sim_srq, entry);
	if (srq->ibsrq.ext.xrc.xrcd == xrcd)
		return &srq->ibsrq;
	sim_entry_put(entry);
	return NULL;
}

void sim_srq_put(struct ib_srq *ibsrq)
{
	sim_entry_put(&to_sim_srq(ibsrq)->entry);
}

static bool disarm_if_low(struct sim_srq *srq)
{
	bool low;

	spin_lock_irq(&srq->rq.lock);
	low = sim_ring_count(srq->rq.ring, srq->rq.ring->head, sim_ring_producer(srq->rq.ring)) <
	      srq->limit;
	if (low)
		srq->limit = 0;
	spin_unlock_irq(&srq->rq.lock);
	return low;
}

/* Takes over a request that a QP has allocated a copy of, and could not use. */
void sim_srq_give_back(struct ib_srq *ibsrq, struct sim_recv *recv)
{
	struct sim_srq *srq = to_sim_srq(ibsrq);

	mutex_lock(&srq->resize_lock);
	recv->next = srq->given_back;
	srq->given_back = recv;
	mutex_unlock(&srq->resize_lock);
}

static bool take_given_back(struct sim_srq *srq, struct sim_recv *recv)
{
	if (!srq->given_back)
		return false;
	*recv = *srq->given_back;
	kfree(srq->given_back);
	srq->given_back = recv->next;
	return true;
}

/* As sim_rq_take(), but may call the consumer back. */
bool sim_srq_take(struct ib_srq *ibsrq, struct sim_recv *recv)
{
	struct sim_srq *srq = to_sim_srq(ibsrq);
	struct ib_event event = {
		.device = ibsrq->device,
		.element.srq = ibsrq,
		.event = IB_EVENT_SRQ_LIMIT_REACHED,
	};
	bool taken;

	mutex_lock(&srq->resize_lock);
	taken = take_given_back(srq, recv) || sim_rq_take(&srq->rq, recv);
	mutex_unlock(&srq->resize_lock);
	if (!taken)
		return false;
	if (disarm_if_low(srq) && ibsrq->event_handler)
		ibsrq->event_handler(&event, ibsrq->srq_context);
	return true;
}

static int sim_post_srq_recv(struct ib_srq *ibsrq, const struct ib_recv_wr *wr,
			     const struct ib_recv_wr **bad_wr)
{
	/* Kernel consumers only: the device does not accept the command from a process. */
	return sim_rq_post(&to_sim_srq(ibsrq)->rq, wr, bad_wr);
}

static struct sim_table *table_of(const struct sim_srq *srq)
{
	return &to_sim_device(srq->ibsrq.device)->xrc_srqs;
}

static int offer_queue(struct sim_srq *srq, struct ib_udata *udata)
{
	struct rxe_create_srq_resp resp = { .mi = sim_ring_mminfo(srq->rq.ring) };
	int err;

	if (srq->ibsrq.srq_type == IB_SRQT_XRC) {
		err = sim_table_add(table_of(srq), &srq->entry);
		if (err)
			return err;
		srq->ibsrq.ext.xrc.srq_num = srq->entry.index;
		resp.srq_num = srq->entry.index;
	}
	return sim_respond_to_user(udata, &resp, sizeof(resp));
}

/* Waits for XRC messages. ib_core has seen to it that any other QP that used it is gone. */
static void remove_queue(struct sim_srq *srq)
{
	struct sim_recv unused;

	if (srq->entry.index)
		sim_table_remove(table_of(srq), &srq->entry);
	while (take_given_back(srq, &unused))
		;
	sim_ring_retire(&srq->rq.ring, &srq->rq.lock);
}

static int add_queue(struct sim_srq *srq, struct ib_srq_attr *attr, struct ib_udata *udata)
{
	int err;

	err = sim_rq_init(&srq->rq, srq->ibsrq.pd, attr->max_wr, attr->max_sge, udata);
	if (err)
		return err;
	attr->max_wr = sim_ring_capacity(srq->rq.ring);
	err = udata ? offer_queue(srq, udata) : 0;
	if (err)
		remove_queue(srq);
	return err;
}

static int sim_create_srq(struct ib_srq *ibsrq, struct ib_srq_init_attr *init,
			  struct ib_udata *udata)
{
	struct sim_srq *srq = to_sim_srq(ibsrq);
	int err;

	if (sim_fault_creation(ibsrq->device, SIM_OBJECT_SRQ))
		return -ENOMEM;
	if (init->srq_type != IB_SRQT_BASIC && (init->srq_type != IB_SRQT_XRC || !udata))
		return -EOPNOTSUPP;
	if (!init->attr.max_wr)
		return -EINVAL;

	mutex_init(&srq->resize_lock);
	err = sim_ticket_take(&srq->ticket, ibsrq->device, SIM_OBJECT_SRQ, udata);
	if (!err)
		err = add_queue(srq, &init->attr, udata);
	if (err)
		sim_ticket_return(&srq->ticket);
	else
		sim_dbg(ibsrq, "srq %p: created with %u entries\n", ibsrq, init->attr.max_wr);
	return err;
}

/* The command has no response, so the provider says where it wants to be told. */
static int offer_ring(const struct sim_ring *ring, struct ib_udata *udata)
{
	struct mminfo info = sim_ring_mminfo(ring);
	struct rxe_modify_srq_cmd cmd;

	if (udata->inlen < sizeof(cmd))
		return -EINVAL;
	if (ib_copy_from_udata(&cmd, udata, sizeof(cmd)) ||
	    copy_to_user(u64_to_user_ptr(cmd.mmap_info_addr), &info, sizeof(info)))
		return -EFAULT;
	return 0;
}

/* Changes all or nothing. Given a @spare ring, leaves in it the one that is not in use. */
static int apply(struct sim_srq *srq, struct sim_ring **spare, const u32 *limit)
{
	struct sim_rq *rq = &srq->rq;
	int err = 0;

	mutex_lock(&srq->resize_lock);
	spin_lock_irq(&rq->lock);
	if ((limit ? *limit : srq->limit) > sim_ring_capacity(*spare ?: rq->ring))
		err = -EINVAL;
	else if (*spare)
		err = sim_ring_replace(&rq->ring, spare, rq->ring->head,
				       sim_ring_producer(rq->ring), &rq->lock);
	if (!err && limit)
		srq->limit = *limit;
	spin_unlock_irq(&rq->lock);
	mutex_unlock(&srq->resize_lock);
	return err;
}

static int sim_modify_srq(struct ib_srq *ibsrq, struct ib_srq_attr *attr,
			  enum ib_srq_attr_mask mask, struct ib_udata *udata)
{
	struct sim_srq *srq = to_sim_srq(ibsrq);
	const u32 *limit = mask & IB_SRQ_LIMIT ? &attr->srq_limit : NULL;
	struct sim_ring *spare = NULL;
	int err;

	if (mask & ~(IB_SRQ_MAX_WR | IB_SRQ_LIMIT))
		return -EOPNOTSUPP;
	if (!(mask & IB_SRQ_MAX_WR))
		return apply(srq, &spare, limit);

	if (!attr->max_wr)
		return -EINVAL;
	spare = sim_rq_create_ring(attr->max_wr, srq->rq.max_sge, udata);
	if (IS_ERR(spare))
		return PTR_ERR(spare);
	err = udata ? offer_ring(spare, udata) : 0;
	if (!err)
		err = apply(srq, &spare, limit);
	sim_ring_destroy(spare);
	return err;
}

static int sim_query_srq(struct ib_srq *ibsrq, struct ib_srq_attr *attr)
{
	struct sim_srq *srq = to_sim_srq(ibsrq);

	spin_lock_irq(&srq->rq.lock);
	attr->max_wr = sim_ring_capacity(srq->rq.ring);
	attr->max_sge = srq->rq.max_sge;
	attr->srq_limit = srq->limit;
	spin_unlock_irq(&srq->rq.lock);
	return 0;
}

/* Returns false if the SRQ has been destroyed. */
bool sim_srq_snapshot(struct ib_srq *ibsrq, struct rdma_sim_raw_srq *raw)
{
	struct sim_srq *srq = to_sim_srq(ibsrq);
	bool alive;

	spin_lock_irq(&srq->rq.lock);
	alive = srq->rq.ring;
	if (alive)
		*raw = (struct rdma_sim_raw_srq){
			.srqn = ibsrq->res.id,
			.pdn = ibsrq->pd->res.id,
			.max_sge = srq->rq.max_sge,
			.limit = srq->limit,
			.ring = sim_ring_snapshot(srq->rq.ring),
			.xrc_srqn = srq->entry.index,
		};
	spin_unlock_irq(&srq->rq.lock);
	return alive;
}

static int sim_destroy_srq(struct ib_srq *ibsrq, struct ib_udata *udata)
{
	struct sim_srq *srq = to_sim_srq(ibsrq);

	sim_dbg(ibsrq, "srq %p: destroyed\n", ibsrq);
	remove_queue(srq);
	sim_ticket_return(&srq->ticket);
	return 0;
}

const struct ib_device_ops sim_srq_ops = {
	.create_srq = sim_create_srq,
	.destroy_srq = sim_destroy_srq,
	.modify_srq = sim_modify_srq,
	.post_srq_recv = sim_post_srq_recv,
	.query_srq = sim_query_srq,

	INIT_RDMA_OBJ_SIZE(ib_srq, sim_srq, ibsrq),
};
