// SPDX-License-Identifier: GPL-2.0-only
/* Can peers reach a port by IP? */
#include "base/array.h"
#include "lib/check/checks.h"

/* What the kernel takes off a netdev's MTU for RoCE's headers, and the MTUs that it then allows. */
#define ROCE_OVERHEAD 96
#define SMALLEST_MTU 256
#define LARGEST_MTU 4096

u64 roce_mtu(u64 netdev_mtu)
{
	u64 mtu = LARGEST_MTU;

	while (mtu >= SMALLEST_MTU && mtu + ROCE_OVERHEAD > netdev_mtu)
		mtu /= 2;
	return mtu >= SMALLEST_MTU ? mtu : 0;
}

void fix_mtu(struct diagnosis *out, const struct netdev *netdev, u64 mtu)
{
	label(out, "netdev", netdev->name);
	figure(out, "netdev_mtu", netdev->mtu);
	fix_in_netns(out, "ip link set dev %s mtu %llu", QUOTED(netdev->name), mtu);
	caveat(out, "the switches and the peers must take that size too");
}

static const struct netdev *netdev_of(const struct gid *gid, const struct port_facts *port,
				      const struct facts *facts)
{
	if (!strcmp(gid->netdev, port->netdev->name))
		return port->netdev;
	return netdev_by_name(&facts->gid_tables.netdevs, gid->netdev);
}

static bool is_routable(const struct gid *gid)
{
	return gid->type == GID_ROCE_V2 && !address_is_link_local(&gid->raw);
}

static bool has_full_size_gid(const struct port_facts *port, const struct facts *facts)
{
	array_for_each(gid, port->gids, port->gid_count)
		if (is_routable(gid) &&
		    roce_mtu(netdev_of(gid, port, facts)->mtu) >= roce_mtu(port->netdev->mtu))
			return true;
	return false;
}

/* A VLAN or the like may have a smaller MTU than the port's netdev, as one for management does. */
static void judge_upper_mtus(const struct port_facts *port, struct diagnosis *out)
{
	const u64 mtu = roce_mtu(port->netdev->mtu);

	array_for_each(gid, port->gids, port->gid_count) {
		const struct netdev *upper = netdev_of(gid, port, out->facts);

		if (roce_mtu(upper->mtu) >= mtu || !is_new(out, upper))
			continue;
		found(out, has_full_size_gid(port, out->facts) ? SEVERITY_NOTE : SEVERITY_WARNING,
		      "the port offers an MTU of %llu, but GID %u is on %s, whose MTU is %llu", mtu,
		      gid->index, gid->netdev, upper->mtu);
		fix_mtu(out, upper, port->netdev->mtu);
	}
}

bool check_mtu(const struct port_facts *port, struct diagnosis *out)
{
	const struct netdev *netdev = port->netdev;
	const u64 mtu = roce_mtu(netdev->mtu);

	if (!port->device->is_roce || netdev->mtu == VALUE_UNKNOWN)
		return false;
	if (!mtu) {
		found(out, SEVERITY_ERROR,
		      "%s has an MTU of %llu, but the smallest RoCE packet needs %d", netdev->name,
		      netdev->mtu, SMALLEST_MTU + ROCE_OVERHEAD);
		fix_mtu(out, netdev, 1500);
	} else if (port->path_mtu > mtu) {
		found(out, SEVERITY_ERROR,
		      "QP %llu has a path MTU of %llu, but the port's is %llu, since %s has an MTU of %llu",
		      port->path_mtu_qp, port->path_mtu, mtu, netdev->name, netdev->mtu);
		spare_node(out);
		figure(out, "lqpn", port->path_mtu_qp);
		figure(out, "path_mtu_bytes", port->path_mtu);
		fix_mtu(out, netdev, port->path_mtu + ROCE_OVERHEAD);
	} else {
		judge_upper_mtus(port, out);
	}
	return true;
}

const struct gid *routable_gid(const struct port_facts *port)
{
	const struct gid *best = NULL;

	array_for_each(gid, port->gids, port->gid_count) {
		if (!is_routable(gid))
			continue;
		if (IN6_IS_ADDR_V4MAPPED(&gid->raw))
			return gid;
		best = best ?: gid;
	}
	return best;
}

static bool has_another_way(const struct facts *facts)
{
	array_for_each(port, facts->ports, facts->port_count)
		if (port->device->is_judged && port_is_active(port) &&
		    (port->device->is_infiniband || routable_gid(port)))
			return true;
	return false;
}

static bool is_alone_without_address(const struct port_facts *port, const struct facts *facts)
{
	size_t with = 0, without = 0;

	array_for_each(other, facts->ports, facts->port_count) {
		if (!port_is_active(other) || !devices_are_alike(other->device, port->device))
			continue;
		with += other->has_address;
		without += !other->has_address;
	}
	return with > 1 && without == 1;
}

static bool has_ipv4_gid(const struct port_facts *port)
{
	array_for_each(gid, port->gids, port->gid_count)
		if (gid->type == GID_ROCE_V2 && IN6_IS_ADDR_V4MAPPED(&gid->raw))
			return true;
	return false;
}

/* A NIC's port may be there for pods, VFs or a bridge. A software device was made to be used. */
static bool needs_address(const struct port_facts *port, const struct facts *facts)
{
	/* Two hosts with a cable between them get by with 169.254/16. */
	if (port->own_qps && has_ipv4_gid(port))
		return false;
	if (port->own_qps || port->is_named || (facts->process_count && !has_another_way(facts)))
		return true;
	if (!*port->now->netdev)
		return !port->serves_namespaces && !has_another_way(facts);
	if (port->has_address && !port->netdev->master)
		return true;
	if (port->baseline && port->baseline->has_gid_table)
		return port->baseline->has_address;
	if (port->serves_namespaces || port->netdev->master)
		return false;
	return port->device->driver->is_software || facts->device ||
	       is_alone_without_address(port, facts);
}

/* It is not idle for a process that has no other port to use. */
static bool is_idle_vf(const struct port_facts *port, const struct facts *facts)
{
	return port->device->is_virtual && !port->own_qps && !port->is_named &&
	       (!facts->process_count || has_another_way(facts));
}

static void found_without_address(const struct port_facts *port, struct diagnosis *out)
{
	const enum severity severity = needs_address(port, out->facts) ? SEVERITY_WARNING :
									 SEVERITY_NOTE;

	if (port->device->is_roce)
		found(out, severity,
		      "in this network namespace it has no RoCE v2 GID but link-local ones");
	else
		found(out, severity,
		      "iWARP connects by IP address, but %s has none other than link-local ones",
		      port->now->netdev);
	if (*port->now->netdev)
		advise(out, "if it is to be used: ip address add ADDRESS/PREFIX dev %s",
		       QUOTED(port->now->netdev));
	else
		advise(out,
		       "give this namespace a VLAN or macvlan of the port's netdev, with an address");
}

bool check_routable_gid(const struct port_facts *port, struct diagnosis *out)
{
	if (!port->has_gid_table || !port->device->is_roce || !port_is_active(port))
		return false;
	if (routable_gid(port) || is_idle_vf(port, out->facts))
		return true;
	if (!port->has_no_gid_slot) {
		found_without_address(port, out);
		return true;
	}
	found(out,
	      port->is_named				     ? SEVERITY_ERROR :
	      port->baseline && routable_gid(port->baseline) ? SEVERITY_WARNING :
							       SEVERITY_NOTE,
	      "it has no GID table: RoCE is switched off, or it is the uplink of a switch of VFs");
	advise(out, "if it is to carry RoCE, see enable_roce in 'devlink dev param'");
	return true;
}

/* An iWARP GID is a MAC address, so it says nothing of this. */
bool check_address(const struct port_facts *port, struct diagnosis *out)
{
	if (!port->device->is_iwarp || !port->netdev->index || !port_is_active(port))
		return false;
	if (!port->has_address && !is_idle_vf(port, out->facts))
		found_without_address(port, out);
	return true;
}

/* A VLAN or macvlan can be down while its port is up. */
static void judge_gid_netdev(const struct port_facts *port, const struct gid *gid,
			     struct diagnosis *out)
{
	const struct netdev *netdev = netdev_of(gid, port, out->facts);

	if (!is_routable(gid) || !netdev->index || netdev->is_up || !is_new(out, netdev))
		return;
	found(out,
	      port->device->is_used && gid == routable_gid(port) ? SEVERITY_WARNING : SEVERITY_NOTE,
	      "GID %u stands for %s on %s, which is down, so peers cannot reach it", gid->index,
	      gid->address, gid->netdev);
	figure(out, "gid_index", gid->index);
	fix_in_netns(out, "ip link set dev %s up", QUOTED(netdev->name));
}

bool check_gid_addresses(const struct port_facts *port, struct diagnosis *out)
{
	if (!port->device->is_roce || !port_is_active(port))
		return false;
	array_for_each(gid, port->gids, port->gid_count) {
		judge_gid_netdev(port, gid, out);
		if (gid->type != GID_ROCE_V2 || gid->netdev_has_address)
			continue;
		/* The kernel makes a link-local GID even where IPv6 is off. */
		found(out, address_is_link_local(&gid->raw) ? SEVERITY_NOTE : SEVERITY_WARNING,
		      "GID %u stands for %s, which %s does not have, so peers cannot reach it",
		      gid->index, gid->address, gid->netdev);
		figure(out, "gid_index", gid->index);
		advise(out,
		       "use the index from 'rdma gid get to PEER', or: ip address add %s/PREFIX dev %s",
		       gid->address, QUOTED(gid->netdev));
	}
	return true;
}
