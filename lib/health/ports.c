// SPDX-License-Identifier: GPL-2.0-only
/* Gathering the facts about ports: their state, addresses and QPs. */
#include "base/array.h"
#include "base/error.h"
#include "lib/health/gather.h"
#include "obj/kept.h"
#include "obj/listing.h"
#include "port/counter_mode.h"

struct qp_reader {
	struct sink sink;
	const struct facts *facts;
	const struct device_facts *device;
};

static const struct port_facts *port_of_device(const struct device_facts *device, u64 number)
{
	for (size_t i = 0; device && i < device->port_count; i++)
		if (device->ports[i].now->number == number)
			return &device->ports[i];
	return NULL;
}

const struct port_facts *facts_port(const struct facts *facts, const char *device, u64 number)
{
	return port_of_device(facts_device(facts, device), number);
}

static struct port_facts *writable(const struct facts *facts, const struct port_facts *port)
{
	return port ? &facts->ports[port - facts->ports] : NULL;
}

const struct gid *port_gid(const struct port_facts *port, u64 index)
{
	array_for_each(gid, port->gids, port->gid_count)
		if (gid->index == index)
			return gid;
	return NULL;
}

static int note_if_uncounted(struct facts *facts, const struct port *port)
{
	array_for_each(counter, port->counters, port->counter_count)
		if (counter_is_error(counter))
			return 0;
	if (port->gap || port->is_representor || !port->driver->name)
		return 0;
	return facts_note(facts, "%s has no counters of errors", port->driver->name);
}

static int add_port(struct session *session, struct facts *facts, const struct device_facts *device,
		    const struct port *now)
{
	struct port_facts *port = array_add(facts->ports, facts->port_count);
	struct counter_mode mode;
	int err;

	if (!port || note_if_uncounted(facts, now))
		return -ENOMEM;
	err = counter_mode_get(session, device->device, now->number, &mode);
	*port = (struct port_facts){
		.device = device,
		.now = now,
		.before = ports_find(&facts->first_ports, now->device_index, now->number),
		.gsi_state = VALUE_UNKNOWN,
		.is_auto_mode = !err && mode.mode == RDMA_COUNTER_MODE_AUTO,
		.dcb = { VALUE_UNKNOWN, VALUE_UNKNOWN },
		.default_tos = VALUE_UNKNOWN,
		.forced_tos = VALUE_UNKNOWN,
	};
	/* Without counters there is no mode. */
	if (err == -EINVAL || err == -EOPNOTSUPP || err == -ENODEV)
		return 0;
	return facts_tolerate(facts, as_refusal(err, "cannot read the counter mode of %s/%u",
						now->device, now->number));
}

int facts_read_ports(struct session *session, const struct scope *scope, struct facts *facts,
		     struct ports *ports)
{
	const unsigned int topic = facts->topic;
	int err = ports_read_for_data(session, scope, ports);

	facts->topic = TOPIC_COUNTERS | (ports->is_partial ? TOPIC_PORTS : 0);
	err = facts_tolerate_removal(facts, scope, err);
	facts->topic = topic;
	return err;
}

int gather_ports(struct session *session, const struct scope *scope, struct facts *facts)
{
	const struct ports *ports = &facts->last_ports;
	int err = facts_read_ports(session, scope, facts, &facts->last_ports);

	for (size_t i = 0; i < facts->device_count && !err; i++) {
		struct device_facts *device = &facts->devices[i];

		array_for_each(port, ports->list, ports->count) {
			if (port->device_index != device->device->index || err)
				continue;
			err = add_port(session, facts, device, port);
			device->port_count++;
		}
	}
	for (size_t i = 0, first = 0; i < facts->device_count && !err; i++) {
		facts->devices[i].ports = facts->devices[i].port_count ? &facts->ports[first] :
									 NULL;
		first += facts->devices[i].port_count;
	}
	return err;
}

static void take_gids(struct session *session, const struct facts *facts, struct port_facts *port)
{
	const struct gids *tables = &facts->gid_tables;
	const struct device *device = port->device->device;

	array_for_each(gid, tables->list, tables->count) {
		if (gid->device != device || gid->port != port->now->number)
			continue;
		port->gids = port->gids ?: gid;
		port->gid_count++;
	}
	port->netdev = netdev_by_name(&tables->netdevs, port->now->netdev);
	port->has_gid_table = gids_has_table(tables, device, port->now->number);
	port->serves_namespaces = gids_serve_others(tables, device, port->now->number);
	port->has_no_gid_slot = !port->gid_count &&
				port_lacks_gid_table(session, device, port->now->number);
}

/* IPoIB has the port's GUID in its address. A GUID may also be made of another netdev's MAC. */
bool port_carries(const struct port_facts *port, const struct netdev *netdev)
{
	const u32 master = port->netdev->master;

	if (port->device->is_infiniband && port->gid_count)
		return netdev->is_ipoib &&
		       !memcmp(&netdev->default_gid.s6_addr[8], &port->gids->raw.s6_addr[8], 8);
	array_for_each(gid, port->gids, port->gid_count)
		if (*gid->netdev && !strcmp(gid->netdev, netdev->name))
			return true;
	return netdev_carries(port->netdev, netdev) ||
	       (master && (netdev->index == master || netdev->vlan_parent == master));
}

static int add_address(struct facts *facts, const struct netdev_address *address)
{
	struct address_facts *slot = array_add(facts->addresses, facts->address_count);

	if (!slot)
		return -ENOMEM;
	*slot = (struct address_facts){ address, netdev_by_index(&facts->gid_tables.netdevs,
								 address->index) };
	for (size_t i = 0; i < facts->port_count; i++) {
		if (!port_carries(&facts->ports[i], slot->netdev))
			continue;
		facts->ports[i].has_address = true;
		slot->port = &facts->ports[i];
	}
	return 0;
}

int gather_addresses(struct session *session, const struct scope *scope, struct facts *facts)
{
	const struct netdevs *netdevs = &facts->gid_tables.netdevs;
	int err = facts_tolerate_removal(facts, scope,
					 gids_read(session, scope, &facts->gid_tables));

	for (size_t i = 0; i < facts->port_count; i++)
		take_gids(session, facts, &facts->ports[i]);
	array_for_each(address, netdevs->addresses, netdevs->address_count)
		if (!err && !address_is_link_local(&address->address))
			err = add_address(facts, address);
	return err;
}

static void take_path_mtu(struct port_facts *port, const struct record *qp)
{
	const struct value fields = record_attr(qp, RDMA_NLDEV_ATTR_DRIVER);
	const u64 mtu = items_number(&fields, "drv_path_mtu");

	if (mtu != VALUE_UNKNOWN && mtu > port->path_mtu) {
		port->path_mtu = mtu;
		port->path_mtu_qp = object_number(qp->data, RDMA_NLDEV_ATTR_RES_LQPN);
	}
}

/* The core, the driver and IPoIB have other kinds on every port, whether it is used or not. */
static bool is_of_a_user(const struct object *qp)
{
	return !object_attr(qp, RDMA_NLDEV_ATTR_RES_KERN_NAME) ||
	       object_number(qp, RDMA_NLDEV_ATTR_RES_TYPE) == QP_TYPE_RC;
}

static int take_qp(struct sink *sink, const struct record *record)
{
	const struct qp_reader *reader = container_of(sink, struct qp_reader, sink);
	const struct facts *facts = reader->facts;
	const struct object *qp = record->data;
	const u64 type = object_number(qp, RDMA_NLDEV_ATTR_RES_TYPE);
	const bool is_gsi = type == QP_TYPE_GSI;
	/* Linux 5.10 lists only the first port's GSI QP, and without the port. */
	const u64 number = object_number_or(qp, RDMA_NLDEV_ATTR_PORT_INDEX,
					    is_gsi || qp->device->port_count == 1 ? 1 : PORT_NONE);
	const u64 state = object_number(qp, RDMA_NLDEV_ATTR_RES_STATE);
	struct port_facts *port = writable(facts, port_of_device(reader->device, number));
	struct owner owner = {};
	int err;

	if (port && is_gsi)
		port->gsi_state = state;
	if (port && type == QP_TYPE_SMI)
		port->has_smi_qp = true;
	if (!port || is_gsi || !is_of_a_user(qp))
		return 0;
	err = facts->process_count ? owner_find(qp, &owner) : 0;
	if (facts_process(facts, owner.pid))
		port->own_qps++;
	else
		port->other_qps++;
	port->has_connected_qps |= state >= QP_STATE_RTR;
	if (state == QP_STATE_RTS && facts_cover(facts, owner.pid))
		take_path_mtu(port, record);
	return err;
}

/* Device by device, so that a refusal reads as it does in the samples. */
static int read_qps(struct session *session, const struct device *device, void *context)
{
	struct listing qps = listing_of_all(session, &resource_qp, device);
	struct qp_reader reader = { { take_qp }, context, facts_device(context, device->name) };
	int err;

	qps.max_age = reader.facts->reuse == REUSE_ALL ? KEPT_MAX_AGE : 0;
	err = resource_list(session, &qps, &reader.sink);
	return facts_tolerate(context, err == -EAGAIN ? -EREMOTEIO : err);
}

int gather_qps(struct session *session, const struct scope *scope, struct facts *facts)
{
	return for_each_device(session, scope, read_qps, facts);
}
