// SPDX-License-Identifier: GPL-2.0-only
/* What stands in for the wire: the GIDs of every port on the host, in one hash table. */
#include <linux/etherdevice.h>
#include <linux/hashtable.h>
#include <linux/jhash.h>
#include <rdma/ib_addr.h>

#include "link/link.h"

struct sim_gid {
	struct hlist_node node;
	union ib_gid gid;
	struct sim_port *port;
	/* The port's, or one above it. ib_core holds it for a grace period past del_gid. */
	struct net_device *netdev;
	struct rcu_head rcu;
};

static DEFINE_HASHTABLE(gids, 10);
static DEFINE_SPINLOCK(gids_lock); /* writers; readers use RCU */

static u32 hash_gid(const union ib_gid *gid)
{
	return jhash(gid->raw, sizeof(gid->raw), 0);
}

static const struct sim_gid *find_gid(const struct sim_port *port, const union ib_gid *gid)
{
	const struct sim_gid *entry;

	hash_for_each_possible_rcu(gids, entry, node, hash_gid(gid))
		if (entry->port == port && sim_gid_equal(&entry->gid, gid))
			return entry;
	return NULL;
}

/* The ports of a device have the same GIDs. The CM uses the first of them. */
static const struct sim_gid *first_port(const struct sim_gid *best, const struct sim_gid *entry)
{
	return best && best->port->num <= entry->port->num ? best : entry;
}

/*
 * In another namespace, a port must have the MAC that the neighbour table gave.
 * A local address resolves to the sender's own MAC, so there the GID is enough.
 */
static const struct sim_gid *find_destination(const struct sim_gid *source,
					      const struct sim_path *path)
{
	const struct sim_gid *entry, *exact = NULL, *local = NULL;

	if (sim_gid_equal(&source->gid, &path->dgid) &&
	    ether_addr_equal_unaligned(source->netdev->dev_addr, path->dmac))
		return source;

	hash_for_each_possible_rcu(gids, entry, node, hash_gid(&path->dgid)) {
		if (!sim_gid_equal(&entry->gid, &path->dgid))
			continue;
		if (ether_addr_equal_unaligned(entry->netdev->dev_addr, path->dmac))
			exact = first_port(exact, entry);
		else if (net_eq(dev_net(entry->netdev), dev_net(source->netdev)))
			local = first_port(local, entry);
	}
	return exact ?: local;
}

/* Returns NULL where a packet would be lost. The caller holds the RCU read lock. */
const struct sim_port *sim_roce_route(const struct sim_port *from, const struct sim_path *path,
				      u16 *vlan_id)
{
	const struct sim_gid *source = find_gid(from, &path->sgid);
	const struct sim_gid *dest;

	dest = source && sim_port_has_carrier(from) ? find_destination(source, path) : NULL;
	if (!dest)
		return NULL;
	*vlan_id = rdma_vlan_dev_vlan_id(dest->netdev);
	return dest->port;
}

/* The caller holds the RCU read lock. */
bool sim_roce_has_gid(const struct sim_port *port, const union ib_gid *gid)
{
	return find_gid(port, gid);
}

static bool are_neighbours(struct net_device *a, const struct net_device *b)
{
	const struct net_device_ops *ops = a->netdev_ops;

	return net_eq(dev_net(a), dev_net(b)) ||
	       (ops->ndo_get_peer_dev && ops->ndo_get_peer_dev(a) == b);
}

/* No MAC is resolved for a group, so it spans a namespace and the far ends of its veth pairs. */
bool sim_roce_floods(const struct sim_port *from, const struct sim_path *path,
		     const struct sim_port *to, u16 *vlan_id)
{
	const struct sim_gid *source;
	bool reached;

	rcu_read_lock();
	source = find_gid(from, &path->sgid);
	reached = source && sim_port_has_carrier(from) && sim_port_has_carrier(to) &&
		  are_neighbours(from->netdev, to->netdev);
	if (reached)
		*vlan_id = rdma_vlan_dev_vlan_id(source->netdev);
	rcu_read_unlock();
	return reached;
}

static int sim_add_gid(const struct ib_gid_attr *attr, void **context)
{
	struct sim_gid *entry = kzalloc(sizeof(*entry), GFP_KERNEL);

	if (!entry)
		return -ENOMEM;
	entry->gid = attr->gid;
	entry->port = sim_port(attr->device, attr->port_num);
	entry->netdev = rcu_dereference_protected(attr->ndev, true);
	*context = entry;

	spin_lock(&gids_lock);
	hash_add_rcu(gids, &entry->node, hash_gid(&entry->gid));
	spin_unlock(&gids_lock);
	return 0;
}

static int sim_del_gid(const struct ib_gid_attr *attr, void **context)
{
	struct sim_gid *entry = *context;

	spin_lock(&gids_lock);
	hash_del_rcu(&entry->node);
	spin_unlock(&gids_lock);
	kfree_rcu(entry, rcu);
	return 0;
}

const struct ib_device_ops sim_gid_ops = {
	.add_gid = sim_add_gid,
	.del_gid = sim_del_gid,
};
