// SPDX-License-Identifier: GPL-2.0-only
/* Gathering the facts about devices, ports and GIDs. */
#include <stdlib.h>

#include "obj/summary.h"
#include "obj/listing.h"
#include "base/array.h"
#include "base/error.h"
#include "obj/driver.h"
#include "obj/kept.h"
#include "port/counter_mode.h"
#include "obj/system.h"
#include "health/facts.h"
#include "sys/file.h"

struct qp_reader {
	struct sink sink;
	struct facts *facts;
};

/* -ENOENT also if it is no character device. */
static int stat_node(const struct session *session, const char *name, struct stat *node)
{
	const int err = file_status(session->host, node, NODE_FOLDER "%s", name);

	if (err && !file_is_absent(err))
		return is_unread(err) ? err :
					error_errno(-err, "cannot look at " NODE_FOLDER "%s", name);
	return !err && S_ISCHR(node->st_mode) ? 0 : -ENOENT;
}

static int find_node(struct session *session, struct device_facts *facts)
{
	int err = device_uverbs(session, facts->device, &facts->node);
	struct stat node;

	facts->has_uverbs = !err;
	if (!err) {
		err = stat_node(session, facts->node.name, &node);
		facts->node_is_present = !err && node.st_rdev == facts->node.number;
	}
	facts->node_is_unknown = err && err != -ENOENT;
	return facts->node_is_unknown ?
		       as_refusal(err, "cannot find the node of %s", facts->device->name) :
		       0;
}

static int count_objects(struct session *session, struct device_facts *facts)
{
	struct device_limits *used = &facts->used, *limits = &facts->limits;
	const struct {
		const struct resource *resource;
		u64 *count, *max;
	} kinds[] = {
		{ &resource_pd, &used->pd, &limits->pd },
		{ &resource_cq, &used->cq, &limits->cq },
		{ &resource_qp, &used->qp, &limits->qp },
		{ &resource_mr, &used->mr, &limits->mr },
		{ &resource_srq, &used->srq, &limits->srq },
	};
	const bool with_driver_qps = driver_of(session, facts->device)->has_driver_qps;
	struct tally tally;
	int err = 0;

	for (size_t i = 0; i < ARRAY_SIZE(kinds) && !err; i++) {
		err = resource_tally(session, facts->device, kinds[i].resource, with_driver_qps,
				     &tally);
		*kinds[i].count = tally.count;
		if (tally.max != VALUE_UNKNOWN)
			*kinds[i].max = tally.max;
	}
	return err;
}

static int add_device(struct session *session, const struct device *device, void *context)
{
	struct facts *all = context;
	struct device_facts *facts = array_add(all->devices, all->device_count);
	int err;

	if (!facts)
		return -ENOMEM;
	facts->device = device;
	facts->is_roce = device_speaks(device, "roce");
	facts->is_iwarp = device_speaks(device, "iw");
	err = facts_tolerate(all, find_node(session, facts));
	/* After that, so that what is missing because the device has just gone is no finding. */
	err = err ?: facts_tolerate(all, count_objects(session, facts));
	/* A kernel that tells the limits saves opening the device. */
	if (!err && !facts->limits.pd && facts->node_is_present)
		err = facts_tolerate(all, device_read_limits(session, device, &facts->limits));
	if (err == -ENODEV)
		all->device_count--;
	return err;
}

/* The kernel makes a node for every device, whichever namespace it is in; our own root has them. */
static size_t count_hidden(const struct session *session)
{
	char *names = file_text(session->host, SOURCE_FOLDER, "/proc/self/root" NODE_FOLDER);
	size_t nodes = 0;

	for (char *rest = names; rest;)
		nodes += starts_with(strsep(&rest, "/"), "uverbs");
	free(names);
	return nodes - min_u64(nodes, session->device_count);
}

static int find_cm_node(const struct session *session, struct facts *facts)
{
	const int err = stat_node(session, "rdma_cm", &(struct stat){});

	facts->lacks_cm_node = err == -ENOENT;
	return facts->lacks_cm_node ? 0 :
				      as_refusal(err, "cannot find the connection manager's node");
}

/* Without a device, the mode decides what is wrong, so it must be known. */
static int find_hidden_devices(struct session *session, struct facts *facts)
{
	const int err = as_refusal(system_netns_is_shared(session, &facts->netns_is_shared),
				   "cannot read the namespace mode");

	facts->visible_devices = session->device_count;
	if (err)
		return facts->visible_devices ? facts_tolerate(facts, err) : err;
	facts->hidden_devices = facts->netns_is_shared ? 0 : count_hidden(session);
	return 0;
}

int facts_gather_devices(struct session *session, const struct scope *scope, struct facts *facts)
{
	int err = find_hidden_devices(session, facts);

	err = err ?: facts_tolerate(facts, find_cm_node(session, facts));
	if (err)
		return err;
	return facts_tolerate_removal(facts, scope,
				      for_each_device(session, scope, add_device, facts));
}

static struct port_facts *find_port(const struct facts *facts, const struct device *device,
				    u64 number)
{
	for (size_t i = 0; i < facts->port_count; i++)
		if (facts->ports[i].device->device == device &&
		    facts->ports[i].now->number == number)
			return &facts->ports[i];
	return NULL;
}

static bool lacks_address(const struct netdevs *all, const struct netdev *netdev)
{
	array_for_each(own, all->addresses, all->address_count)
		if (!IN6_IS_ADDR_LINKLOCAL(&own->address) &&
		    netdev_carries(netdev, netdev_by_index(all, own->index)))
			return false;
	return netdev->index;
}

static int note_if_uncounted(struct facts *facts, const struct port *port)
{
	array_for_each(counter, port->counters, port->counter_count)
		if (counter_is_error(counter))
			return 0;
	if (port->gap || port->is_representor || !port->driver->name)
		return 0;
	return facts_tolerate(facts, error_set(EOPNOTSUPP, "%s has no counters of errors",
					       port->driver->name));
}

static int add_port(struct session *session, struct facts *facts, const struct device_facts *device,
		    const struct port *now)
{
	struct port_facts *port = array_add(facts->ports, facts->port_count);
	const struct netdevs *netdevs = &facts->gid_tables.netdevs;
	const struct netdev *netdev = netdev_by_name(netdevs, now->netdev);
	struct counter_mode mode;
	int err;

	if (!port || note_if_uncounted(facts, now))
		return -ENOMEM;
	err = counter_mode_get(session, device->device, now->number, &mode);
	*port = (struct port_facts){
		.device = device,
		.now = now,
		.before = ports_find(&facts->first_ports, now->device_index, now->number),
		.netdev_mtu = netdev->mtu,
		.gsi_state = VALUE_UNKNOWN,
		.is_auto_mode = !err && mode.mode == RDMA_COUNTER_MODE_AUTO,
		.has_gid_table = gids_has_table(&facts->gid_tables, device->device, now->number),
		.lacks_address = device->is_iwarp && lacks_address(netdevs, netdev),
	};
	/* Without counters there is no mode. */
	if (err == -EINVAL || err == -EOPNOTSUPP || err == -ENODEV)
		return 0;
	return facts_tolerate(facts, as_refusal(err, "cannot read the counter mode of %s/%u",
						now->device, now->number));
}

static u64 path_mtu(const struct record *qp)
{
	const struct value fields = record_attr(qp, RDMA_NLDEV_ATTR_DRIVER);

	return items_number(&fields, "drv_path_mtu");
}

static int take_qp(struct sink *sink, const struct record *record)
{
	const struct facts *facts = container_of(sink, struct qp_reader, sink)->facts;
	const struct object *qp = record->data;
	const bool is_gsi = object_number(qp, RDMA_NLDEV_ATTR_RES_TYPE) == QP_TYPE_GSI;
	/* Linux 5.10 lists only the first port's GSI QP, and without the port. */
	const u64 number = object_number_or(qp, RDMA_NLDEV_ATTR_PORT_INDEX, is_gsi ? 1 : PORT_NONE);
	const u64 state = object_number(qp, RDMA_NLDEV_ATTR_RES_STATE);
	struct port_facts *port = find_port(facts, qp->device, number);
	const u64 mtu = state == QP_STATE_RTS ? path_mtu(record) : VALUE_UNKNOWN;

	if (!port)
		return 0;
	if (is_gsi) {
		port->gsi_state = state;
	} else if (mtu != VALUE_UNKNOWN && mtu > port->path_mtu) {
		port->path_mtu = mtu;
		port->path_mtu_qp = object_number(qp, RDMA_NLDEV_ATTR_RES_LQPN);
	}
	return 0;
}

static int add_gids(struct facts *facts)
{
	const struct gids *tables = &facts->gid_tables;

	for (size_t i = 0; i < tables->count; i++) {
		const struct gid *gid = &tables->list[i];
		const struct port_facts *port = find_port(facts, gid->device, gid->port);
		struct gid_facts *slot = port ? array_add(facts->gids, facts->gid_count) : NULL;

		if (slot)
			*slot = (struct gid_facts){
				port, gid, netdev_by_name(&tables->netdevs, gid->netdev)->mtu
			};
		else if (port)
			return -ENOMEM;
	}
	return 0;
}

/* Device by device, so that a refusal reads as it does in the samples. */
static int read_qps(struct session *session, const struct device *device, void *context)
{
	struct listing qps = listing_of_all(session, &resource_qp, device);
	struct qp_reader reader = { { take_qp }, context };
	int err;

	qps.max_age = reader.facts->reuse == REUSE_ALL ? KEPT_MAX_AGE : 0;
	err = resource_list(session, &qps, &reader.sink);
	return facts_tolerate(reader.facts, err == -EAGAIN ? -EREMOTEIO : err);
}

int facts_gather_ports(struct session *session, const struct scope *scope, struct facts *facts)
{
	const struct ports *ports = &facts->last_ports;
	int err = facts_tolerate_removal(facts, scope,
					 gids_read(session, scope, &facts->gid_tables));

	for (size_t i = 0; i < facts->device_count; i++)
		for (size_t j = 0; j < ports->count && !err; j++)
			if (ports->list[j].device_index == facts->devices[i].device->index)
				err = add_port(session, facts, &facts->devices[i], &ports->list[j]);
	err = err   ?:
		      facts_tolerate_removal(facts, scope,
					     for_each_device(session, scope, read_qps, facts));
	return err ?: add_gids(facts);
}
