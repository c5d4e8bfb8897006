/* SPDX-License-Identifier: GPL-2.0-only */
/* Queue pairs and their two halves, the requester and the responder. */
#ifndef RDMA_SIM_QP_H
#define RDMA_SIM_QP_H

#include <linux/hrtimer.h>
#include <net/inet_dscp.h>

#include "queue/queue.h"
#include "rdma_sim_abi.h"
#include "subnet/subnet.h"

/* An answer that no completion has: a page is on its way, so try again. */
#define SIM_WC_PAGING IB_WC_RESP_TIMEOUT_ERR
#define SIM_WC_NO_ANSWER IB_WC_RETRY_EXC_ERR

#define SIM_GRH_BYTES sizeof(union rdma_network_hdr)

#define sim_qp_dbg(qp, format, ...) \
	sim_dbg(&(qp)->ibqp, "qp %u: " format, (qp)->ibqp.qp_num, ##__VA_ARGS__)

/* What the attempts at a request have done so far, and must not do again. */
struct sim_transfer {
	const struct sim_opcode *op;
	struct sim_progress progress;
	struct sim_qp *last_member; /* of a multicast group; only to compare with */
	bool has_fetched;
	u64 fetched; /* by an atomic */
};

/*
 * A transfer holds the requester lock of its own QP and then the responder lock
 * of the other. Nothing holds two of a kind, or takes them the other way round.
 */
struct sim_requester {
	struct mutex lock;
	u32 psn;
	/* Of the oldest request. */
	u8 retries;
	u8 rnr_retries;
	ktime_t retry_at;
	ktime_t refused_since; /* the first RNR NAK */
	struct sim_transfer transfer;
	struct hrtimer timer;
	bool announce_drained; /* in SQD, once that request is over */
};

struct sim_responder {
	struct mutex lock;
	u32 psn;
	/* The QP's own. An XRC target takes all three from the SRQ that a message names. */
	const struct ib_pd *pd;
	struct ib_srq *srq;
	struct ib_cq *cq;
	struct sim_recv *kept; /* taken for a message that is not through; the next to use */
	bool established;
	bool announced_last_wqe;
};

struct sim_qp {
	struct ib_qp ibqp;
	struct sim_ticket ticket;
	struct sim_entry entry;
	struct sim_sq sq;
	struct sim_rq rq; /* has no ring with an SRQ or XRC */
	struct sim_requester req;
	struct sim_responder resp;
	struct work_struct work;
	bool user;
	bool signal_all;

	/* Written under both halves' locks and @lock, so any of them is enough to read. */
	struct ib_qp_attr attr;
	struct sim_port *port;
	struct sim_path path;

	spinlock_t lock;		   /* all that follows; process context only */
	enum ib_qp_state state;		   /* a writer also holds the lock of one half */
	enum rdma_sim_err_cause err_cause; /* of ERR or SQE */
	enum ib_wc_status err_status;
	struct sim_counter_set *bound;
	struct sim_counter_set *counting; /* @bound once that takes effect */
};

struct sim_sender {
	enum ib_qp_type type;
	u32 qpn;
	u32 psn;
	bool user;
};

/* A request on its way to the responder. */
struct sim_message {
	struct sim_sender from;
	const struct sim_send *send;
	const struct sim_path *path;
	struct sim_transfer *transfer;
	struct sim_buf local; /* the requester's memory */
	u32 length;
	u32 packets;
	u32 qkey;
	u32 marked; /* of the packets that go out, by congestion */
	u32 marked_back;
	u16 vlan_id;
	/* On InfiniBand. */
	u16 slid;
	u16 pkey;
	u16 pkey_index; /* in the responder's table */
	bool switched;
	u8 rnr_timer; /* comes back with an RNR NAK */
};

static inline struct sim_qp *to_sim_qp(struct ib_qp *ibqp)
{
	return container_of(ibqp, struct sim_qp, ibqp);
}

static inline enum ib_qp_state sim_qp_state(const struct sim_qp *qp)
{
	return READ_ONCE(qp->state);
}

static inline bool sim_qp_is_reliable(const struct sim_qp *qp)
{
	return BIT(qp->ibqp.qp_type) & SIM_RELIABLE_TYPES;
}

static inline bool sim_qp_is_xrc(const struct sim_qp *qp)
{
	return qp->ibqp.qp_type == IB_QPT_XRC_INI || qp->ibqp.qp_type == IB_QPT_XRC_TGT;
}

static inline bool sim_qp_is_datagram(const struct sim_qp *qp)
{
	return sim_is_datagram(qp->ibqp.qp_type);
}

/* A request that waits to be retried has begun, so SQD lets it finish. */
static inline bool sim_qp_is_draining(const struct sim_qp *qp)
{
	return sim_qp_state(qp) == IB_QPS_SQD && READ_ONCE(qp->req.retry_at);
}

static inline void sim_qp_lock_halves(struct sim_qp *qp)
{
	mutex_lock(&qp->req.lock);
	mutex_lock(&qp->resp.lock);
}

static inline void sim_qp_unlock_halves(struct sim_qp *qp)
{
	mutex_unlock(&qp->resp.lock);
	mutex_unlock(&qp->req.lock);
}

/* Has sim_qp_run() called from a worker. Any context. */
static inline void sim_qp_schedule(struct sim_qp *qp)
{
	queue_work(qp->user ? sim_user_wq : sim_kernel_wq, &qp->work);
}

static inline void sim_qp_put(struct sim_qp *qp)
{
	sim_entry_put(&qp->entry);
}

/* What goes from requester to responder, and what comes back. */
static inline struct sim_traffic sim_message_outbound(const struct sim_message *msg)
{
	bool fetches = msg->send->op->fetches;

	return (struct sim_traffic){
		.bytes = fetches ? 0 : msg->length,
		.packets = fetches ? 1 : msg->packets,
		.marked = msg->marked,
		.multicast = msg->path->multicast,
		.switched = msg->switched,
	};
}

static inline struct sim_traffic sim_message_inbound(const struct sim_message *msg)
{
	if (!msg->send->op->fetches)
		return (struct sim_traffic){};
	return (struct sim_traffic){
		.bytes = msg->length,
		.packets = msg->packets,
		.marked = msg->marked_back,
		.switched = msg->switched,
	};
}

/* How many of the packets that @port sends along @path meet congestion. */
static inline u32 sim_port_marks(struct sim_port *port, const struct sim_path *path, u32 packets)
{
	if (likely(!READ_ONCE(port->faults.congestion_percent)))
		return 0;
	if (port->cable)
		return sim_fault_marks(&port->faults, path->sl, U8_MAX, packets);
	return sim_fault_marks(&port->faults, path->traffic_class, INET_DSCP_MASK, packets);
}

extern const struct ib_device_ops sim_counter_ops;
extern const struct ib_device_ops sim_mcast_ops;
extern const struct ib_device_ops sim_qp_ops;
extern const struct ib_device_ops sim_qp_state_ops;

struct sim_qp *sim_qp_get(const struct sim_port *port, u32 qpn);
void sim_qp_run(struct sim_qp *qp);

void sim_qp_event(struct sim_qp *qp, enum ib_event_type type);
void sim_qp_fail(struct sim_qp *qp, enum rdma_sim_err_cause cause, enum ib_wc_status status);
void sim_qp_complete(struct sim_qp *qp, struct ib_cq *cq, const struct ib_wc *wc, bool solicited);
void sim_qp_reset(struct sim_qp *qp);

void sim_count(struct sim_qp *qp, enum sim_stat stat);
void sim_count_traffic(struct sim_qp *qp, struct sim_traffic tx, struct sim_traffic rx);
void sim_counter_follow_state(struct sim_qp *qp);

struct sim_qp *sim_mcast_get_next(const union ib_gid *group, struct sim_qp *previous);
enum ib_wc_status sim_deliver(struct sim_qp *qp, struct sim_message *msg);
void sim_deliver_packet(struct sim_packet *packet);

bool sim_admits(const struct sim_qp *qp, struct sim_message *msg);
void sim_build_network_header(const struct sim_qp *qp, const struct sim_message *msg,
			      union rdma_network_hdr *hdr);
void sim_describe_origin(const struct sim_qp *qp, const struct sim_message *msg, struct ib_wc *wc);

bool sim_requester_step(struct sim_qp *qp);
void sim_requester_forget_retries(struct sim_requester *req);

enum ib_wc_status sim_respond(struct sim_qp *qp, struct sim_message *msg);
enum ib_wc_status sim_fetch_mad(const struct sim_message *msg, struct ib_mad *mad);
bool sim_responder_flush_step(struct sim_qp *qp);
void sim_responder_release_kept(struct sim_qp *qp);

#endif
