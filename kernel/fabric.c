// SPDX-License-Identifier: GPL-2.0-only
/* What stands in for the wire: the GIDs of every port on the host, in one hash table. */
#include <linux/etherdevice.h>
#include <linux/hashtable.h>
#include <linux/jhash.h>
#include <rdma/ib_addr.h>

#include "qp.h"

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

static const struct sim_gid *find_source(const struct sim_port *port, const union ib_gid *gid)
{
	const struct sim_gid *entry;

	hash_for_each_possible_rcu(gids, entry, node, hash_gid(gid))
		if (entry->port == port && sim_gid_equal(&entry->gid, gid))
			return entry;
	return NULL;
}

/*
 * In another namespace, a port must have the MAC that the neighbour table gave.
 * A local address resolves to the sender's own MAC, so there the GID is enough.
 */
static const struct sim_gid *find_destination(const struct sim_gid *source,
					      const struct sim_path *path)
{
	const struct sim_gid *entry, *local = NULL;

	if (sim_gid_equal(&source->gid, &path->dgid) &&
	    ether_addr_equal_unaligned(source->netdev->dev_addr, path->dmac))
		return source;

	hash_for_each_possible_rcu(gids, entry, node, hash_gid(&path->dgid)) {
		if (!sim_gid_equal(&entry->gid, &path->dgid))
			continue;
		if (ether_addr_equal_unaligned(entry->netdev->dev_addr, path->dmac))
			return entry;
		if (net_eq(dev_net(entry->netdev), dev_net(source->netdev)))
			local = entry;
	}
	return local;
}

/* Returns the QP, to be released with sim_qp_put(), or NULL where a packet would be lost. */
struct sim_qp *sim_fabric_get_qp(const struct sim_port *from, const struct sim_path *path, u32 qpn,
				 u16 *vlan_id)
{
	const struct sim_gid *source, *dest;
	struct sim_qp *qp = NULL;

	rcu_read_lock();
	source = find_source(from, &path->sgid);
	dest = source ? find_destination(source, path) : NULL;
	if (dest && sim_port_active(from) && sim_port_active(dest->port)) {
		qp = sim_qp_get(dest->port, qpn);
		*vlan_id = rdma_vlan_dev_vlan_id(dest->netdev);
	}
	rcu_read_unlock();
	return qp;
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

const struct ib_device_ops sim_fabric_ops = {
	.add_gid = sim_add_gid,
	.del_gid = sim_del_gid,
};
