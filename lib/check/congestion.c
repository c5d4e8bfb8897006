// SPDX-License-Identifier: GPL-2.0-only
/* Does RoCE travel in a priority that has PFC and ECN? */
#include "base/array.h"
#include "lib/check/checks.h"

#define TRAFFIC_CLASSES 256
#define ECN_BITS 2

/* What says that each is in use, or NULL. */
struct classes {
	const char *sources[TRAFFIC_CLASSES];
};

static void add_class(struct classes *classes, u64 tos, const char *source)
{
	if (tos < TRAFFIC_CLASSES && !classes->sources[tos])
		classes->sources[tos] = source;
}

static void find_classes(const struct port_facts *port, const struct facts *facts,
			 struct classes *classes)
{
	if (port->forced_tos != VALUE_UNKNOWN) {
		add_class(classes, port->forced_tos, "OFED's setting for the port");
		return;
	}
	array_for_each(process, facts->processes, facts->process_count)
		for (enum library i = 0; i < LIBRARIES; i++)
			add_class(classes, process->choices[i].traffic_class,
				  library_variables[i].traffic_class);
	for (size_t i = 0; i < facts->conns.count; i++) {
		const struct conn *conn = facts->conns.list[i];

		if (conn->path.has_tos && conn_is_ours_on(facts, conn, port))
			add_class(classes, conn->path.tos, "a QP of the process");
	}
	/* It is 0 until somebody sets it. */
	if (!facts->process_count && port->default_tos)
		add_class(classes, port->default_tos, "rdma_cm's default_roce_tos");
}

static bool has_vlan(const struct port_facts *port, const struct facts *facts)
{
	array_for_each(netdev, facts->gid_tables.netdevs.list, facts->gid_tables.netdevs.count)
		if (netdev->vlan_parent && port_carries(port, netdev))
			return true;
	return false;
}

/* On a VLAN it follows the service level. Others than mlx5 have tables that we cannot read. */
static u64 priority_of(const struct port_facts *port, const struct facts *facts, unsigned int tos)
{
	if (port->dcb.trusts_dscp)
		return port->dcb.priority[tos >> ECN_BITS];
	if (port->dcb.pfc == VALUE_UNKNOWN || !port->device->driver->reports_dscp_trust ||
	    !port->netdev->index || has_vlan(port, facts))
		return VALUE_UNKNOWN;
	return 0;
}

static void found_lossy(const struct port_facts *port, unsigned int tos, u64 priority,
			const char *source, struct diagnosis *out)
{
	found(out, SEVERITY_WARNING,
	      "traffic class %u (DSCP %u), from %s, goes to priority %llu%s, but PFC is on for the mask 0x%02llx only",
	      tos, tos >> ECN_BITS, source, priority,
	      port->dcb.trusts_dscp ? "" : " since the port does not trust DSCP", port->dcb.pfc);
	figure(out, "tos", tos);
	figure(out, "priority", priority);
	figure(out, "pfc_mask", port->dcb.pfc);
	advise(out,
	       "use the class that the switches keep lossless; 'dcb pfc show dev %s' and 'dcb app show dev %s' tell the port's side",
	       QUOTED(port->now->netdev), QUOTED(port->now->netdev));
}

/* A fabric may be meant to do without PFC. */
bool check_pfc(const struct port_facts *port, struct diagnosis *out)
{
	struct classes classes = {};
	bool has_judged = false;

	if (!port->dcb.pfc || port->dcb.pfc == VALUE_UNKNOWN ||
	    !facts_know(out->facts, TOPIC_FABRIC))
		return false;
	find_classes(port, out->facts, &classes);
	for (unsigned int tos = 0; tos < TRAFFIC_CLASSES; tos++) {
		const u64 priority = classes.sources[tos] ? priority_of(port, out->facts, tos) :
							    VALUE_UNKNOWN;

		if (priority == VALUE_UNKNOWN)
			continue;
		has_judged = true;
		if (!(port->dcb.pfc & BIT(priority)))
			found_lossy(port, tos, priority, classes.sources[tos], out);
	}
	return has_judged;
}

/* With no class known, those with PFC are meant for RoCE. */
static u64 priorities_in_use(const struct port_facts *port, const struct facts *facts)
{
	struct classes classes = {};
	u64 mask = 0;

	find_classes(port, facts, &classes);
	for (unsigned int tos = 0; tos < TRAFFIC_CLASSES; tos++) {
		const u64 priority = classes.sources[tos] ? priority_of(port, facts, tos) :
							    VALUE_UNKNOWN;

		mask |= priority == VALUE_UNKNOWN ? 0 : BIT(priority);
	}
	return mask ?: port->dcb.pfc == VALUE_UNKNOWN ? 0 : port->dcb.pfc;
}

bool check_ecn(const struct port_facts *port, struct diagnosis *out)
{
	u64 lacking;

	if (port->dcb.lacks_ecn == VALUE_UNKNOWN || !facts_know(out->facts, TOPIC_FABRIC))
		return false;
	lacking = port->dcb.lacks_ecn & priorities_in_use(port, out->facts);
	for (unsigned int priority = 0; priority < PRIORITIES; priority++) {
		if (!(lacking & BIT(priority)))
			continue;
		found(out, SEVERITY_WARNING,
		      "ECN is off for priority %u, which RoCE uses, so congestion slows no sender down",
		      priority);
		figure(out, "priority", priority);
		fix(out, "echo 1 | tee /sys/class/net/%s/ecn/roce_[nr]p/enable/%u",
		    QUOTED(port->now->netdev), priority);
		caveat(out, "unless the fabric is meant to do without ECN");
	}
	return true;
}
