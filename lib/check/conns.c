// SPDX-License-Identifier: GPL-2.0-only
/* Are the connections of the processes that were asked about stalled, failed, or led astray? */
#include "lib/check/checks.h"

static bool is_ours(const struct facts *facts, const struct conn *conn)
{
	return facts_process(facts, conn->owner->pid) &&
	       (!facts->device || conn->port->device->index == facts->device->index);
}

static void about_conn(struct diagnosis *out, const struct conn *conn)
{
	about_process(out, conn->owner->pid, conn->owner->name, &conn->owner->job);
}

static void add_ends(struct diagnosis *out, const struct conn *conn)
{
	char peer[ADDRESS_TEXT_SIZE];

	on_device(out, conn->port->device->name, conn->port->number ?: VALUE_UNKNOWN);
	figure(out, "lqpn", conn->lqpn);
	figure(out, "rqpn", conn->rqpn);
	if (*address_text(&conn->peer.address, peer))
		label(out, "peer", peer);
}

static void report(const struct conn *conn, struct diagnosis *out)
{
	struct writer text = WRITER_TO_MEMORY;
	/* A disconnect leaves a QP in ERR too. */
	const bool may_be_routine = conn->status == CONN_FAILED && !conn->failure;

	about_conn(out, conn);
	conn_put_sentence(&text, conn);
	found(out, may_be_routine ? SEVERITY_NOTE : SEVERITY_WARNING, "%s", writer_string(&text));
	writer_free(&text);
	set_apart(out, conn->failure ?: "");
	add_ends(out, conn);
	if (conn->failure)
		label(out, "cause", conn->failure);
	if (conn->status == CONN_STALLED)
		advise(out,
		       "ask about the peer: 'rdma conn query' here, or 'rdma -S FOLDER conn' with a snapshot of each host");
	else
		advise(out,
		       "the program must connect again; 'rdma -d conn pid %u query' shows the path that it had",
		       conn->owner->pid);
}

static bool check_status(const struct facts *facts, enum conn_status status, struct diagnosis *out)
{
	for (size_t i = 0; i < facts->conns.count; i++) {
		const struct conn *conn = facts->conns.list[i];

		if (is_ours(facts, conn) && conn->status == status && !conn_was_closed(conn))
			report(conn, out);
	}
	return facts->process_count;
}

bool check_stalled_qps(const struct facts *facts, struct diagnosis *out)
{
	return check_status(facts, CONN_STALLED, out);
}

bool check_failed_qps(const struct facts *facts, struct diagnosis *out)
{
	return check_status(facts, CONN_FAILED, out);
}

static const struct gid *source_of(const struct port_facts *port, const struct conn *conn)
{
	if (conn->path.is_global)
		return port_gid(port, conn->path.sgid_index);
	for (size_t i = 0; i < port->gid_count; i++)
		if (IN6_ARE_ADDR_EQUAL(&port->gids[i].raw, &conn->local.address))
			return &port->gids[i];
	return NULL;
}

/* rdma_cm connects to this host over any device, from a loopback address. */
static bool is_loopback(const struct in6_addr *address)
{
	return IN6_IS_ADDR_LOOPBACK(address) ||
	       (IN6_IS_ADDR_V4MAPPED(address) && address->s6_addr[12] == 127);
}

/* The port's own MTU is the check mtu's, where the driver's listing tells the QP's. */
static const char *why_stale(const struct facts *facts, const struct port_facts *port,
			     const struct conn *conn)
{
	const struct gid *gid = source_of(port, conn);
	const struct in6_addr *peer = &conn->peer.address;
	const struct netdev *netdev;

	if (!gid)
		return is_loopback(&conn->local.address) ?
			       NULL :
			       "its source GID is no longer in the port's table";
	netdev = netdev_by_name(&facts->gid_tables.netdevs, gid->netdev);
	if (conn->path.mtu > roce_mtu(netdev->mtu) && port->path_mtu <= roce_mtu(port->netdev->mtu))
		return "its path MTU is above what its GID's netdev now carries";
	if (gid->type != GID_ROCE_V2 || address_is_link_local(peer) || !facts->has_routing ||
	    !netdev->index)
		return NULL;
	return routing_leads_to(&facts->routing, netdev->index, peer) ?
		       NULL :
		       "no route leads to that address by its GID's netdev";
}

bool check_paths(const struct facts *facts, struct diagnosis *out)
{
	char peer[ADDRESS_TEXT_SIZE];
	bool has_judged = false;

	for (size_t i = 0; i < facts->conns.count; i++) {
		const struct conn *conn = facts->conns.list[i];
		const struct port_facts *port = facts_port_of_conn(facts, conn);
		const char *fault;

		if (!port || !port->device->is_roce || !port->has_gid_table ||
		    !port_is_active(port) || !conn_is_live(conn) ||
		    !*address_text(&conn->peer.address, peer))
			continue;
		if (facts_process(facts, conn->owner->pid)->is_elsewhere)
			continue;
		has_judged = true;
		fault = why_stale(facts, port, conn);
		if (!fault)
			continue;
		about_conn(out, conn);
		found(out, SEVERITY_WARNING, "QP %u on %s is connected to %s, but %s", conn->lqpn,
		      port->now->device, peer, fault);
		set_apart(out, fault);
		add_ends(out, conn);
		advise(out,
		       "undo what changed the address, route or MTU, or restart the program; 'rdma -d conn pid %u' shows the path",
		       conn->owner->pid);
	}
	return has_judged;
}
