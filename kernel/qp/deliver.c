// SPDX-License-Identifier: GPL-2.0-only
/* Bringing a message to the QPs that its address leads to, on either link layer. */
#include "qp/qp.h"

/* A QP hears only what is addressed to its own port, and only while that is up. */
static bool is_addressed(const struct sim_qp *qp, const struct sim_port *to,
			 const union ib_gid *gid)
{
	const struct sim_port *port = READ_ONCE(qp->port);

	return sim_port_has_carrier(port) && (port == to || sim_roce_has_gid(port, gid));
}

/* These return the QP, to be released with sim_qp_put(), or NULL where a packet would be lost. */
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

static struct sim_qp *get_at_cable(const struct sim_cable *cable, u32 qpn)
{
	const struct sim_port *to;
	struct sim_qp *qp;

	rcu_read_lock();
	to = rcu_dereference(cable->port);
	qp = to ? sim_qp_get(to, qpn) : NULL;
	if (qp && READ_ONCE(qp->port) != to) {
		sim_qp_put(qp);
		qp = NULL;
	}
	rcu_read_unlock();
	return qp;
}

static struct sim_qp *get_by_lid(const struct sim_port *from, struct sim_message *msg, u32 qpn)
{
	const struct sim_cable *to = sim_switch_forward(from->cable, msg->path);

	msg->switched = to != from->cable && sim_switch_hears(from->cable);
	return to ? get_at_cable(to, qpn) : NULL;
}

static enum ib_wc_status deliver_to_one(struct sim_qp *qp, struct sim_message *msg, u32 qpn)
{
	struct sim_qp *peer = qp->port->cable ? get_by_lid(qp->port, msg, qpn) :
						get_by_gid(qp->port, msg, qpn);
	enum ib_wc_status status;

	if (!peer) {
		sim_qp_dbg(qp, "no way to QP %u\n", qpn);
		return SIM_WC_NO_ANSWER;
	}
	status = sim_respond(peer, msg);
	sim_qp_put(peer);
	return status;
}

static bool floods(const struct sim_port *from, struct sim_message *msg, const struct sim_port *to)
{
	if (!from->cable)
		return !to->cable && sim_roce_floods(from, msg->path, to, &msg->vlan_id);
	msg->switched = to != from;
	return to->cable && sim_switch_floods(from->cable, msg->path->dlid, to->cable);
}

static enum ib_wc_status deliver_to_group(struct sim_qp *qp, struct sim_message *msg)
{
	struct sim_transfer *transfer = msg->transfer;
	struct sim_qp *member;

	while ((member = sim_mcast_get_next(&msg->path->dgid, transfer->last_member))) {
		enum ib_wc_status status = IB_WC_SUCCESS;

		if (floods(qp->port, msg, READ_ONCE(member->port)))
			status = sim_respond(member, msg);
		sim_qp_put(member);
		if (status == IB_WC_LOC_PROT_ERR || status == SIM_WC_PAGING)
			return status;
		transfer->last_member = member;
		cond_resched();
	}
	msg->switched = qp->port->cable && sim_switch_hears(qp->port->cable);
	return IB_WC_SUCCESS;
}

/* For what the switch has relayed or sent. Like all from the kernel, it waits for no page. */
void sim_deliver_packet(struct sim_packet *packet)
{
	const struct sim_path path = { .dlid = packet->dlid, .sl = packet->sl };
	const struct sim_send send = { .op = sim_opcode_find(IB_WR_SEND, IB_QPT_GSI, false) };
	struct sim_transfer transfer = {};
	struct sim_message msg = {
		.from = { packet->src_qpn ? IB_QPT_GSI : IB_QPT_SMI, packet->src_qpn },
		.send = &send,
		.path = &path,
		.transfer = &transfer,
		.local = sim_buf_of_data(&packet->mad, sizeof(packet->mad)),
		.length = sizeof(packet->mad),
		.packets = 1,
		.qkey = IB_QP1_QKEY,
		.slid = packet->slid,
		.pkey = packet->pkey,
		.switched = packet->switched,
	};
	struct sim_qp *qp = get_at_cable(packet->to, packet->dest_qpn);

	if (!qp)
		return;
	sim_respond(qp, &msg);
	sim_qp_put(qp);
}

static noinline_for_stack enum ib_wc_status hand_to_switch(struct sim_qp *qp,
							   struct sim_message *msg)
{
	struct sim_packet packet = {
		.src_qpn = qp->ibqp.qp_num,
		.dest_qpn = msg->send->ud.qpn,
		.slid = msg->slid,
		.dlid = msg->path->dlid,
		.pkey = msg->pkey,
		.sl = msg->path->sl,
	};
	enum ib_wc_status status = sim_fetch_mad(msg, &packet.mad);

	if (status != IB_WC_SUCCESS || (packet.src_qpn && msg->qkey != IB_QP1_QKEY))
		return status;
	if (sim_switch_relay(qp->port->cable, &packet))
		sim_deliver_packet(&packet);
	msg->switched = packet.switched;
	return IB_WC_SUCCESS;
}

/* Only QP 1 may choose a partition for each message. */
static void add_local_route(const struct sim_qp *qp, struct sim_message *msg)
{
	const struct sim_endport *endport = &qp->port->cable->endport;

	msg->slid = sim_source_lid(endport, msg->path->path_bits);
	msg->pkey = sim_pkey_at(endport, qp->ibqp.qp_type == IB_QPT_GSI ? msg->send->ud.pkey_index :
									  qp->attr.pkey_index);
}

/* Returns the status that a reliable sender would end with if it did not retry. */
enum ib_wc_status sim_deliver(struct sim_qp *qp, struct sim_message *msg)
{
	if (qp->port->cable)
		add_local_route(qp, msg);
	if (!sim_qp_is_datagram(qp))
		return deliver_to_one(qp, msg, qp->attr.dest_qp_num);

	if (qp->port->cable &&
	    (qp->ibqp.qp_type == IB_QPT_SMI || sim_switch_has_lid(msg->path->dlid)))
		return hand_to_switch(qp, msg);
	if (msg->path->multicast && msg->send->ud.qpn == IB_MULTICAST_QPN)
		return deliver_to_group(qp, msg);
	return deliver_to_one(qp, msg, msg->send->ud.qpn);
}
