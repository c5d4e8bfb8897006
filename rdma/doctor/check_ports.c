// SPDX-License-Identifier: GPL-2.0-only
/* Can a port carry traffic? */
#include "base/array.h"
#include "rdma/doctor/check.h"

#define PORT_STATE_INIT 2
/* What the kernel takes off a netdev's MTU for RoCE's headers, and the MTUs that it then allows. */
#define ROCE_OVERHEAD 96
#define SMALLEST_MTU 256
#define LARGEST_MTU 4096

static bool is_active(const struct port_facts *port)
{
	return port->now->state >= PORT_STATE_ACTIVE;
}

void check_link(const struct facts *facts, const struct port_facts *port, struct findings *findings)
{
	const struct port *now = port->now;

	/* A representor is down whenever its VF is not in use. */
	if (is_active(port) || now->is_representor)
		return;
	found(findings, SEVERITY_ERROR, "its state is %s, physically %s", now->state_name,
	      now->physical_state_name);
	if (*now->netdev)
		remedy(findings, "ip link set %s up; if it is up, check its cable and switch port",
		       now->netdev);
	else if (now->state == PORT_STATE_INIT)
		remedy(findings, "start a subnet manager, such as opensm, on this fabric");
	else
		remedy(findings, "check its cable and switch port");
}

void check_gsi_qp(const struct facts *facts, const struct port_facts *port,
		  struct findings *findings)
{
	if (!is_active(port) || port->gsi_state == VALUE_UNKNOWN || port->gsi_state == QP_STATE_RTS)
		return;
	found(findings, SEVERITY_ERROR,
	      "its management QP 1 is in state %s, so every connect will hang although the link is up",
	      names_lookup(&qp_state_names, port->gsi_state));
	remedy(findings, "delete the link and add it again, or reload the device's driver");
}

/* 0 if none fits. */
static u64 roce_mtu(u64 netdev_mtu)
{
	u64 mtu = LARGEST_MTU;

	while (mtu >= SMALLEST_MTU && mtu + ROCE_OVERHEAD > netdev_mtu)
		mtu /= 2;
	return mtu >= SMALLEST_MTU ? mtu : 0;
}

/* A VLAN or the like may have a smaller MTU than the netdev that the port goes by. */
static void check_upper_mtus(const struct facts *facts, const struct port_facts *port,
			     struct findings *findings)
{
	const u64 mtu = roce_mtu(port->netdev_mtu);

	array_for_each(gid, facts->gids, facts->gid_count) {
		if (gid->port != port || roce_mtu(gid->netdev_mtu) >= mtu)
			continue;
		found(findings, SEVERITY_WARNING,
		      "the port offers an MTU of %llu, but GID %u is on %s, whose MTU is %llu", mtu,
		      gid->gid->index, gid->gid->netdev, gid->netdev_mtu);
		remedy(findings, "ip link set %s mtu %llu", gid->gid->netdev, port->netdev_mtu);
		return;
	}
}

void check_mtu(const struct facts *facts, const struct port_facts *port, struct findings *findings)
{
	const char *netdev = port->now->netdev;
	const u64 mtu = roce_mtu(port->netdev_mtu);

	if (!port->device->is_roce || port->netdev_mtu == VALUE_UNKNOWN)
		return;
	if (!mtu) {
		found(findings, SEVERITY_ERROR,
		      "%s has an MTU of %llu, but the smallest RoCE packet needs %d", netdev,
		      port->netdev_mtu, SMALLEST_MTU + ROCE_OVERHEAD);
		remedy(findings, "ip link set %s mtu 1500", netdev);
	} else if (port->path_mtu > mtu) {
		found(findings, SEVERITY_ERROR,
		      "QP %llu has a path MTU of %llu, but the port's is %llu, since %s has an MTU of %llu",
		      port->path_mtu_qp, port->path_mtu, mtu, netdev, port->netdev_mtu);
		remedy(findings,
		       "ip link set %s mtu %llu, along the whole path; or have the program use %llu",
		       netdev, port->path_mtu + ROCE_OVERHEAD, mtu);
	} else {
		check_upper_mtus(facts, port, findings);
	}
}

void check_routable_gid(const struct facts *facts, const struct port_facts *port,
			struct findings *findings)
{
	if (!port->has_gid_table || !port->device->is_roce || !is_active(port) ||
	    port->now->is_representor)
		return;
	array_for_each(gid, facts->gids, facts->gid_count)
		if (gid->port == port && gid->gid->type == GID_ROCE_V2 &&
		    !IN6_IS_ADDR_LINKLOCAL(&gid->gid->raw))
			return;
	found(findings, SEVERITY_WARNING,
	      "in this network namespace it has no RoCE v2 GID but link-local ones");
	if (*port->now->netdev)
		remedy(findings, "ip address add ADDRESS/PREFIX dev %s", port->now->netdev);
	else
		remedy(findings,
		       "give this namespace a VLAN or macvlan of the port's netdev, with an address");
}

/* An iWARP GID is a MAC address, so it says nothing of this. */
void check_address(const struct facts *facts, const struct port_facts *port,
		   struct findings *findings)
{
	if (!port->lacks_address || !is_active(port))
		return;
	found(findings, SEVERITY_WARNING,
	      "iWARP connects by IP address, but %s has none other than link-local ones",
	      port->now->netdev);
	remedy(findings, "ip address add ADDRESS/PREFIX dev %s", port->now->netdev);
}

void check_gid_addresses(const struct facts *facts, const struct port_facts *port,
			 struct findings *findings)
{
	array_for_each(each, facts->gids, facts->gid_count) {
		const struct gid *gid = each->gid;

		if (each->port != port || !is_active(port) || gid->type != GID_ROCE_V2 ||
		    gid->netdev_has_address)
			continue;
		/* The kernel makes a link-local GID even where IPv6 is off. */
		found(findings, IN6_IS_ADDR_LINKLOCAL(&gid->raw) ? SEVERITY_NOTE : SEVERITY_WARNING,
		      "GID %u stands for %s, which %s does not have, so peers cannot reach it",
		      gid->index, gid->address, gid->netdev);
		remedy(findings,
		       "use the index from 'rdma gid get to PEER', or: ip address add %s/PREFIX dev %s",
		       gid->address, gid->netdev);
	}
}

/* port_xmit_wait fills up on any busy fabric. */
static void found_full(const struct counter *counter, struct findings *findings)
{
	found(findings,
	      counter_role(counter) == COUNTER_CONGESTION ? SEVERITY_NOTE : SEVERITY_WARNING,
	      "%s stands at its ceiling of %llu, so it counts no more", counter->name,
	      counter->value);
	remedy(findings, "reset the port's counters, as with 'perfquery -R' of infiniband-diags");
}

void check_error_counters(const struct facts *facts, const struct port_facts *port,
			  struct findings *findings)
{
	array_for_each(counter, port->now->counters, port->now->counter_count) {
		const struct symptom *symptom = counter->kind ? counter->kind->symptom : NULL;
		const u64 before = port->before ? port_counter(port->before, counter->name) :
						  VALUE_UNKNOWN;

		if (symptom && counter->value > before && counter->value != VALUE_UNKNOWN) {
			found(findings, symptom->is_routine ? SEVERITY_NOTE : SEVERITY_WARNING,
			      "%s rose by %llu during the check: %s", counter->name,
			      counter->value - before, symptom->meaning);
			remedy(findings, "%s", symptom->remedy);
		}
		if (counter_is_full(counter))
			found_full(counter, findings);
	}
}

void check_auto_mode(const struct facts *facts, const struct port_facts *port,
		     struct findings *findings)
{
	const struct driver *driver = port->now->driver;

	if (!port->is_auto_mode || !driver->name || driver->has_qp_counters)
		return;
	found(findings, SEVERITY_WARNING,
	      "it is in auto mode, but %s has no QP counters, so nothing is counted", driver->name);
	remedy(findings, "rdma statistic qp set link %s/%u auto off", port->now->device,
	       port->now->number);
}
