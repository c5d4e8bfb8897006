// SPDX-License-Identifier: GPL-2.0-only
/* Creating and destroying QPs, and deciding in which context their work is done. */
#include "base/compat.h"
#include "qp/qp.h"

#define SMI_QPN 0
#define GSI_QPN 1
/* How long one caller works on a QP before it leaves the rest to a worker. */
#define SLICE_JIFFIES 2

/* Up to 255 ports have a QP 0 and 1 each, so those are filed above the 24 bits of a QP number. */
static u32 table_index(u32 port_num, u32 qpn)
{
	qpn &= SIM_MAX_INDEX;
	return qpn <= GSI_QPN ? port_num << 24 | qpn : qpn;
}

struct sim_qp *sim_qp_get(const struct sim_port *port, u32 qpn)
{
	struct sim_entry *entry = sim_table_get(&port->dev->qps, table_index(port->num, qpn));

	return entry ? container_of(entry, struct sim_qp, entry) : NULL;
}

/* A process can refill its ring for ever, hence the time slice. */
static void run_half(struct sim_qp *qp, struct mutex *lock, bool (*step)(struct sim_qp *))
{
	unsigned long deadline = jiffies + SLICE_JIFFIES;

	mutex_lock(lock);
	while (step(qp)) {
		if (time_after(jiffies, deadline)) {
			sim_qp_schedule(qp);
			break;
		}
		cond_resched();
	}
	mutex_unlock(lock);
}

/* Does what can be done now. Sleeps, and calls consumers' handlers. */
void sim_qp_run(struct sim_qp *qp)
{
	run_half(qp, &qp->req.lock, sim_requester_step);
	if (sim_qp_state(qp) == IB_QPS_ERR)
		run_half(qp, &qp->resp.lock, sim_responder_flush_step);
}

static void run_from_worker(struct work_struct *work)
{
	sim_qp_run(container_of(work, struct sim_qp, work));
}

static enum hrtimer_restart retry_is_due(struct hrtimer *timer)
{
	sim_qp_schedule(container_of(timer, struct sim_qp, req.timer));
	return HRTIMER_NORESTART;
}

static bool accepts_sends(const struct sim_qp *qp)
{
	return sim_qp_state(qp) >= IB_QPS_RTS;
}

/* The process has filled the ring itself. Working in its system call saves a wake-up. */
static int ring_doorbell(struct sim_qp *qp)
{
	if (accepts_sends(qp)) {
		sim_qp_run(qp);
		return 0;
	}
	mutex_lock(&qp->req.lock);
	if (!accepts_sends(qp))
		sim_ring_discard(qp->sq.ring);
	mutex_unlock(&qp->req.lock);
	return -EINVAL;
}

static int sim_post_send(struct ib_qp *ibqp, const struct ib_send_wr *wr,
			 const struct ib_send_wr **bad_wr)
{
	struct sim_qp *qp = to_sim_qp(ibqp);
	int err;

	if (qp->user || !accepts_sends(qp)) {
		*bad_wr = wr;
		return qp->user && !wr ? ring_doorbell(qp) : -EINVAL;
	}
	/* The caller may be atomic, or hold a lock that its completion handler takes. */
	err = sim_sq_post(&qp->sq, wr, sim_qp_state(qp) == IB_QPS_ERR, bad_wr);
	sim_qp_schedule(qp);
	return err;
}

static int sim_post_recv(struct ib_qp *ibqp, const struct ib_recv_wr *wr,
			 const struct ib_recv_wr **bad_wr)
{
	struct sim_qp *qp = to_sim_qp(ibqp);
	int err;

	if (qp->user || ibqp->srq || sim_qp_state(qp) == IB_QPS_RESET) {
		*bad_wr = wr;
		return -EINVAL;
	}
	err = sim_rq_post(&qp->rq, wr, bad_wr);
	/* If a flush took the queue's lock before us, we see its state here. */
	if (sim_qp_state(qp) == IB_QPS_ERR)
		sim_qp_schedule(qp);
	return err;
}

static bool is_management(enum ib_qp_type type)
{
	return type == IB_QPT_SMI || type == IB_QPT_GSI;
}

static int check_init_attr(struct ib_device *ibdev, const struct ib_qp_init_attr *init, bool user)
{
	if (init->create_flags)
		return -EOPNOTSUPP;
	if (is_management(init->qp_type) && !rdma_is_port_valid(ibdev, init->port_num))
		return -EINVAL;

	switch (init->qp_type) {
	case IB_QPT_XRC_TGT:
		return init->xrcd && !init->srq ? 0 : -EINVAL;
	case IB_QPT_XRC_INI:
		/* The kernel's work requests have no place for the remote SRQ. */
		if (!user)
			return -EOPNOTSUPP;
		return init->send_cq && !init->srq ? 0 : -EINVAL;
	case IB_QPT_SMI:
		if (!rdma_cap_ib_smi(ibdev, init->port_num))
			return -EOPNOTSUPP;
		break;
	case IB_QPT_GSI:
		if (!rdma_cap_ib_mad(ibdev, init->port_num))
			return -EOPNOTSUPP;
		break;
	case IB_QPT_RC:
	case IB_QPT_UC:
	case IB_QPT_UD:
		break;
	default:
		return -EOPNOTSUPP;
	}
	return init->send_cq && init->recv_cq ? 0 : -EINVAL;
}

static void init_qp(struct sim_qp *qp, const struct ib_qp_init_attr *init, bool user)
{
	qp->user = user;
	qp->signal_all = init->sq_sig_type == IB_SIGNAL_ALL_WR;
	qp->port = sim_port(qp->ibqp.device, is_management(init->qp_type) ? init->port_num : 1);
	qp->resp.pd = qp->ibqp.pd;
	qp->resp.srq = init->srq;
	qp->resp.cq = init->recv_cq;
	qp->state = IB_QPS_RESET;
	spin_lock_init(&qp->lock);
	mutex_init(&qp->req.lock);
	mutex_init(&qp->resp.lock);
	INIT_WORK(&qp->work, run_from_worker);
	hrtimer_setup(&qp->req.timer, retry_is_due, CLOCK_MONOTONIC, HRTIMER_MODE_ABS);
}

static int create_rq(struct sim_qp *qp, struct ib_qp_cap *cap, struct ib_udata *udata)
{
	int err;

	if (qp->ibqp.srq || sim_qp_is_xrc(qp)) {
		cap->max_recv_wr = 0;
		cap->max_recv_sge = 0;
		return 0;
	}
	err = sim_rq_init(&qp->rq, qp->ibqp.pd, cap->max_recv_wr, cap->max_recv_sge, udata);
	if (!err)
		cap->max_recv_wr = sim_ring_capacity(qp->rq.ring);
	return err;
}

/* Raises @cap to what the queues really hold. */
static int create_queues(struct sim_qp *qp, struct ib_qp_cap *cap, struct ib_udata *udata)
{
	int err;

	err = sim_sq_init(&qp->sq, &qp->ibqp, cap, udata);
	if (err)
		return err;
	err = create_rq(qp, cap, udata);
	if (err) {
		sim_ring_destroy(qp->sq.ring);
		return err;
	}
	cap->max_send_wr = sim_ring_capacity(qp->sq.ring);
	cap->max_send_sge = qp->sq.max_sge;
	cap->max_inline_data = qp->sq.max_inline;
	qp->attr.cap = *cap;
	return 0;
}

static void destroy_queues(struct sim_qp *qp)
{
	sim_ring_destroy(qp->sq.ring);
	if (qp->rq.ring)
		sim_ring_destroy(qp->rq.ring);
}

static int offer_queues(const struct sim_qp *qp, struct ib_udata *udata)
{
	struct rxe_create_qp_resp resp = { .sq_mi = sim_ring_mminfo(qp->sq.ring) };

	if (qp->rq.ring)
		resp.rq_mi = sim_ring_mminfo(qp->rq.ring);
	return sim_respond_to_user(udata, &resp, sizeof(resp));
}

static int publish(struct sim_qp *qp)
{
	u32 fixed_qpn = qp->ibqp.qp_type == IB_QPT_GSI ? GSI_QPN : SMI_QPN;
	struct sim_table *table = &qp->port->dev->qps;
	int err;

	if (is_management(qp->ibqp.qp_type))
		err = sim_table_add_at(table, &qp->entry, table_index(qp->port->num, fixed_qpn));
	else
		err = sim_table_add(table, &qp->entry);
	qp->ibqp.qp_num = qp->entry.index & SIM_MAX_INDEX;
	return err;
}

static int set_up(struct sim_qp *qp, struct ib_qp_cap *cap, struct ib_udata *udata)
{
	int err;

	err = create_queues(qp, cap, udata);
	if (err)
		return err;
	if (udata)
		err = offer_queues(qp, udata);
	if (!err)
		err = publish(qp);
	if (err)
		destroy_queues(qp);
	return err;
}

/*
 * ib_core makes an XRC target as if for the kernel, since processes share it, but only ever
 * on behalf of one. It gets an empty send queue that nobody can post to.
 */
static int set_up_target(struct sim_qp *qp, struct ib_qp_cap *cap)
{
	struct ib_qp_cap nothing = {};
	int err;

	err = sim_ticket_cover(&qp->ticket, SIM_OBJECT_QP, PAGE_SIZE);
	if (!err)
		err = set_up(qp, &nothing, NULL);
	*cap = (struct ib_qp_cap){};
	qp->attr.cap = *cap;
	return err;
}

static int sim_create_qp(struct ib_qp *ibqp, struct ib_qp_init_attr *init, struct ib_udata *udata)
{
	bool target = init->qp_type == IB_QPT_XRC_TGT;
	struct sim_qp *qp = to_sim_qp(ibqp);
	int err;

	if (sim_fault_creation(ibqp->device, SIM_OBJECT_QP))
		return -ENOMEM;
	err = check_init_attr(ibqp->device, init, udata);
	if (err)
		return err;
	init_qp(qp, init, udata || target);
	if (!is_management(init->qp_type))
		err = sim_ticket_take(&qp->ticket, ibqp->device, SIM_OBJECT_QP, qp->user);
	if (!err)
		err = target ? set_up_target(qp, &init->cap) : set_up(qp, &init->cap, udata);
	if (err)
		sim_ticket_return(&qp->ticket);
	else
		sim_qp_dbg(qp, "created with type %d\n", init->qp_type);
	return err;
}

static int sim_destroy_qp(struct ib_qp *ibqp, struct ib_udata *udata)
{
	struct sim_qp *qp = to_sim_qp(ibqp);

	sim_qp_dbg(qp, "destroyed\n");
	/* With no peer inside it and in RESET, nothing starts the timer or the work again. */
	sim_table_remove(&to_sim_device(ibqp->device)->qps, &qp->entry);
	sim_qp_lock_halves(qp);
	sim_qp_reset(qp);
	sim_qp_unlock_halves(qp);
	cancel_work_sync(&qp->work);

	destroy_queues(qp);
	sim_ticket_return(&qp->ticket);
	return 0;
}

const struct ib_device_ops sim_qp_ops = {
	.create_qp = sim_create_qp,
	.destroy_qp = sim_destroy_qp,
	.post_recv = sim_post_recv,
	.post_send = sim_post_send,

	INIT_RDMA_OBJ_SIZE(ib_qp, sim_qp, ibqp),
};
