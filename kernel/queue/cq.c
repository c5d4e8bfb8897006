// SPDX-License-Identifier: GPL-2.0-only
/* Completion queues. A process's ring holds struct ib_uverbs_wc, the kernel's struct ib_wc. */
#include "base/compat.h"
#include "queue/cq.h"
#include "base/ring.h"
#include "base/sim.h"

/* IBV_WC_WITH_INV, the one flag that libibverbs numbers differently. */
#define USER_WC_WITH_INVALIDATE BIT(3)

struct sim_cq {
	struct ib_cq ibcq;
	struct sim_ticket ticket;
	struct mutex resize_lock; /* nothing is pushed while the ring is copied */
	spinlock_t handler_lock;  /* a consumer's handler never runs twice at once */
	spinlock_t lock;	  /* all that follows */
	struct sim_ring *ring;
	enum ib_cq_notify_flags armed;
	bool overrun;
};

static struct sim_cq *to_sim_cq(struct ib_cq *ibcq)
{
	return container_of(ibcq, struct sim_cq, ibcq);
}

static void write_user_wc(struct ib_uverbs_wc *slot, const struct ib_wc *wc)
{
	u32 flags = wc->wc_flags & (IB_WC_GRH | IB_WC_WITH_IMM);

	if (wc->wc_flags & IB_WC_WITH_INVALIDATE)
		flags |= USER_WC_WITH_INVALIDATE;
	*slot = (struct ib_uverbs_wc){
		.wr_id = wc->wr_id,
		.status = wc->status,
		.opcode = wc->opcode,
		.byte_len = wc->byte_len,
		.ex.imm_data = wc->ex.imm_data,
		.qp_num = wc->qp->qp_num,
		.src_qp = wc->src_qp,
		.wc_flags = flags,
		.pkey_index = wc->pkey_index,
		.slid = wc->slid,
		.sl = wc->sl,
		.dlid_path_bits = wc->dlid_path_bits,
		.port_num = wc->port_num,
	};
}

static bool store_wc(struct sim_ring *ring, const struct ib_wc *wc)
{
	void *slot = sim_ring_reserve(ring);

	if (!slot)
		return false;
	if (ring->user)
		write_user_wc(slot, wc);
	else
		memcpy(slot, wc, sizeof(*wc));
	sim_ring_produce(ring);
	return true;
}

/* Softirqs that the handler raises run as the lock is dropped, as after an interrupt. */
static void interrupt(struct sim_cq *cq)
{
	spin_lock_bh(&cq->handler_lock);
	if (cq->ibcq.comp_handler)
		cq->ibcq.comp_handler(&cq->ibcq, cq->ibcq.cq_context);
	spin_unlock_bh(&cq->handler_lock);
}

static void report_overrun(struct ib_cq *ibcq)
{
	struct ib_event event = {
		.device = ibcq->device,
		.element.cq = ibcq,
		.event = IB_EVENT_CQ_ERR,
	};

	sim_dbg(ibcq, "cq %p: overrun\n", ibcq);
	if (ibcq->event_handler)
		ibcq->event_handler(&event, ibcq->cq_context);
}

/*
 * Returns false if the CQ has overrun. Calls the consumer back, so it must not
 * be reached from a kernel consumer's verb.
 */
bool sim_cq_push(struct ib_cq *ibcq, const struct ib_wc *wc, bool solicited)
{
	struct sim_cq *cq = to_sim_cq(ibcq);
	bool notify = false, overran = false, stored;

	might_sleep();
	if (sim_fault_completion(ibcq->device, wc))
		return true;

	mutex_lock(&cq->resize_lock);
	spin_lock_irq(&cq->lock);
	if (cq->overrun) {
		/* What follows a lost completion would mislead. */
	} else if (!store_wc(cq->ring, wc)) {
		cq->overrun = true;
		overran = true;
	} else if (cq->armed & IB_CQ_NEXT_COMP ||
		   (cq->armed && (solicited || wc->status != IB_WC_SUCCESS))) {
		cq->armed = 0;
		notify = true;
	}
	stored = !cq->overrun;
	spin_unlock_irq(&cq->lock);
	mutex_unlock(&cq->resize_lock);

	if (notify)
		interrupt(cq);
	if (overran)
		report_overrun(ibcq);
	return stored;
}

/* A kernel completion points at its QP, and must not be polled once that is reset or freed. */
void sim_cq_forget_qp(struct ib_cq *ibcq, const struct ib_qp *qp)
{
	struct sim_cq *cq = to_sim_cq(ibcq);
	struct sim_ring *ring;
	u32 kept;

	spin_lock_irq(&cq->lock);
	ring = cq->ring;
	if (!ring->user) {
		/* Those that stay move up towards the tail. */
		kept = ring->tail;
		for (u32 i = ring->tail; (i & ring->mask) != ring->head;) {
			const struct ib_wc *wc = sim_ring_slot(ring, --i);

			if (wc->qp != qp)
				memmove(sim_ring_slot(ring, --kept), wc, sizeof(*wc));
		}
		sim_ring_consume_to(ring, kept);
	}
	spin_unlock_irq(&cq->lock);
}

/* Kernel consumers only: the device does not accept the command from a process. */
static int sim_poll_cq(struct ib_cq *ibcq, int num_entries, struct ib_wc *wc)
{
	struct sim_cq *cq = to_sim_cq(ibcq);
	const struct ib_wc *slot;
	unsigned long flags;
	int polled = 0;

	spin_lock_irqsave(&cq->lock, flags);
	while (polled < num_entries && (slot = sim_ring_peek(cq->ring))) {
		wc[polled++] = *slot;
		sim_ring_consume(cq->ring);
	}
	spin_unlock_irqrestore(&cq->lock, flags);
	return polled;
}

static int sim_req_notify_cq(struct ib_cq *ibcq, enum ib_cq_notify_flags request)
{
	struct sim_cq *cq = to_sim_cq(ibcq);
	unsigned long flags;
	bool pending;

	spin_lock_irqsave(&cq->lock, flags);
	cq->armed |= request & IB_CQ_SOLICITED_MASK;
	pending = sim_ring_consumer(cq->ring) != cq->ring->tail;
	spin_unlock_irqrestore(&cq->lock, flags);
	return (request & IB_CQ_REPORT_MISSED_EVENTS) && pending;
}

static enum rdma_sim_cq_armed armed_for(const struct sim_cq *cq)
{
	if (cq->armed & IB_CQ_NEXT_COMP)
		return RDMA_SIM_CQ_ARMED_NEXT;
	return cq->armed ? RDMA_SIM_CQ_ARMED_SOLICITED : RDMA_SIM_CQ_UNARMED;
}

/* Returns false if the CQ has been destroyed. */
bool sim_cq_snapshot(struct ib_cq *ibcq, struct rdma_sim_raw_cq *raw)
{
	struct sim_cq *cq = to_sim_cq(ibcq);
	bool alive;

	spin_lock_irq(&cq->lock);
	alive = cq->ring;
	if (alive)
		*raw = (struct rdma_sim_raw_cq){
			.cqn = ibcq->res.id,
			.armed = armed_for(cq),
			.overrun = cq->overrun,
			.ring = sim_ring_snapshot(cq->ring),
		};
	spin_unlock_irq(&cq->lock);
	return alive;
}

static struct sim_ring *create_ring(u32 entries, struct ib_udata *udata)
{
	size_t entry_size = udata ? sizeof(struct ib_uverbs_wc) : sizeof(struct ib_wc);

	if (!entries || entries > SIM_MAX_CQE)
		return ERR_PTR(-EINVAL);
	return sim_ring_create(entries, entry_size, udata);
}

static int add_ring(struct sim_cq *cq, u32 entries, struct ib_udata *udata)
{
	struct rxe_create_cq_resp resp;
	int err;

	cq->ring = create_ring(entries, udata);
	if (IS_ERR(cq->ring))
		return PTR_ERR(cq->ring);
	cq->ibcq.cqe = sim_ring_capacity(cq->ring);
	if (!udata)
		return 0;

	resp.mi = sim_ring_mminfo(cq->ring);
	err = sim_respond_to_user(udata, &resp, sizeof(resp));
	if (err)
		sim_ring_destroy(cq->ring);
	return err;
}

static int sim_create_cq(struct ib_cq *ibcq, const struct ib_cq_init_attr *attr,
			 sim_create_cq_arg *arg)
{
	struct ib_udata *udata = sim_create_cq_udata(arg);
	struct sim_cq *cq = to_sim_cq(ibcq);
	int err;

	if (sim_fault_creation(ibcq->device, SIM_OBJECT_CQ))
		return -ENOMEM;
	if (attr->flags)
		return -EOPNOTSUPP;

	mutex_init(&cq->resize_lock);
	spin_lock_init(&cq->lock);
	spin_lock_init(&cq->handler_lock);
	err = sim_ticket_take(&cq->ticket, ibcq->device, SIM_OBJECT_CQ, udata);
	if (!err)
		err = add_ring(cq, attr->cqe, udata);
	if (err)
		sim_ticket_return(&cq->ticket);
	else
		sim_dbg(ibcq, "cq %p: created with %d entries\n", ibcq, ibcq->cqe);
	return err;
}

/* Leaves in @spare the ring that is not in use. */
static int replace_ring(struct sim_cq *cq, struct sim_ring **spare, u32 entries)
{
	int err = -EINVAL;
	u32 oldest;

	mutex_lock(&cq->resize_lock);
	spin_lock_irq(&cq->lock);
	oldest = sim_ring_consumer(cq->ring);
	if (sim_ring_count(cq->ring, oldest, cq->ring->tail) <= entries)
		err = sim_ring_replace(&cq->ring, spare, oldest, cq->ring->tail, &cq->lock);
	cq->ibcq.cqe = sim_ring_capacity(cq->ring);
	spin_unlock_irq(&cq->lock);
	mutex_unlock(&cq->resize_lock);
	return err;
}

static int sim_resize_cq(struct ib_cq *ibcq, sim_resize_cq_count entries, struct ib_udata *udata)
{
	struct sim_ring *spare = create_ring(entries, udata);
	struct rxe_resize_cq_resp resp;
	int err = 0;

	if (IS_ERR(spare))
		return PTR_ERR(spare);
	if (udata) {
		resp.mi = sim_ring_mminfo(spare);
		err = sim_respond_to_user(udata, &resp, sizeof(resp));
	}
	if (!err)
		err = replace_ring(to_sim_cq(ibcq), &spare, entries);
	sim_ring_destroy(spare);
	return err;
}

/* Only QPs push, and ib_core has seen to it that they are gone. */
static int sim_destroy_cq(struct ib_cq *ibcq, struct ib_udata *udata)
{
	struct sim_cq *cq = to_sim_cq(ibcq);

	sim_dbg(ibcq, "cq %p: destroyed\n", ibcq);
	sim_ring_retire(&cq->ring, &cq->lock);
	sim_ticket_return(&cq->ticket);
	return 0;
}

const struct ib_device_ops sim_cq_ops = {
	.create_cq = sim_create_cq,
	.destroy_cq = sim_destroy_cq,
	.poll_cq = sim_poll_cq,
	.req_notify_cq = sim_req_notify_cq,
	.resize_user_cq = sim_resize_cq,

	INIT_RDMA_OBJ_SIZE(ib_cq, sim_cq, ibcq),
};
