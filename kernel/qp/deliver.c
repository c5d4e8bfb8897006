// SPDX-License-Identifier: GPL-2.0-only
/* Bringing a message to the QPs that its address leads to. */
#include "qp/qp.h"

/* A QP hears only what is addressed to its own port, and only while that is up. */
static bool is_addressed(const struct sim_qp *qp, const struct sim_port *to,
			 const union ib_gid *gid)
{
	const struct sim_port *port = READ_ONCE(qp->port);

	return sim_port_active(port) && (port == to || sim_roce_has_gid(port, gid));
}

/* Returns the QP, to be released with sim_qp_put(), or NULL where a packet would be lost. */
static struct sim_qp *get_by_gid(const struct sim_port *from, struct sim_message *msg, u32 qpn)
{
	const struct sim_port *to;
	struct sim_qp *qp;

	rcu_read_lock();
	to = sim_roce_route(from, msg->path, &msg->vlan_id);
	qp = to ? sim_qp_get(to, qpn) : NULL;
	if (qp && !is_addressed(qp, to, &msg->path->dgid)) {
		sim_qp_put(qp);
		qp = NULL;
	}
	rcu_read_unlock();
	return qp;
}

static enum ib_wc_status deliver_to_group(struct sim_qp *qp, struct sim_message *msg)
{
	struct sim_transfer *transfer = msg->transfer;
	struct sim_qp *member;

	while ((member = sim_mcast_get_next(&msg->path->dgid, transfer->last_member))) {
		enum ib_wc_status status = IB_WC_SUCCESS;

		if (sim_roce_floods(qp->port, msg->path, READ_ONCE(member->port), &msg->vlan_id))
			status = sim_respond(member, msg);
		sim_qp_put(member);
		if (status == IB_WC_LOC_PROT_ERR || status == SIM_WC_PAGING)
			return status;
		transfer->last_member = member;
		cond_resched();
	}
	return IB_WC_SUCCESS;
}

static bool is_multicast(const struct sim_qp *qp, const struct sim_message *msg)
{
	return sim_qp_is_datagram(qp) && msg->send->ud.qpn == IB_MULTICAST_QPN &&
	       rdma_is_multicast_addr((struct in6_addr *)&msg->path->dgid);
}

static enum ib_wc_status deliver_to_one(struct sim_qp *qp, struct sim_message *msg)
{
	u32 qpn = sim_qp_is_datagram(qp) ? msg->send->ud.qpn : qp->attr.dest_qp_num;
	struct sim_qp *peer = get_by_gid(qp->port, msg, qpn);
	enum ib_wc_status status;

	if (!peer)
		return IB_WC_RETRY_EXC_ERR;
	status = sim_respond(peer, msg);
	sim_qp_put(peer);
	return status;
}

enum ib_wc_status sim_deliver(struct sim_qp *qp, struct sim_message *msg)
{
	return is_multicast(qp, msg) ? deliver_to_group(qp, msg) : deliver_to_one(qp, msg);
}
