// SPDX-License-Identifier: GPL-2.0-only
/* The addresses of each connection's ends, and those by which others may know this host. */
#include <stdio.h>

#include "base/array.h"
#include "base/error.h"
#include "lib/conn/parts.h"
#include "obj/listing.h"
#include "obj/owner.h"
#include "sys/file.h"

/* A LID is held as an address that no connection can have: a multicast one. */
#define LID_PREFIX 0xff

struct known_gid {
	struct in6_addr address; /* zero if it cannot be read */
	enum gid_type type;
};

struct cm_reader {
	struct sink sink;
	struct conn_device *device;
};

static struct in6_addr lid_address(u16 lid)
{
	return (struct in6_addr){ .s6_addr = { LID_PREFIX, [14] = lid >> 8, lid & 0xff } };
}

struct in6_addr address_of_path(const struct path *path)
{
	return path->is_global || !path->dlid ? path->dgid : lid_address(path->dlid);
}

bool address_is_known(const struct in6_addr *address)
{
	return !IN6_IS_ADDR_UNSPECIFIED(address);
}

bool address_is_lid(const struct in6_addr *address)
{
	return address->s6_addr[0] == LID_PREFIX;
}

const char *address_text(const struct in6_addr *address, char text[ADDRESS_TEXT_SIZE])
{
	*text = '\0';
	if (address_is_lid(address))
		snprintf(text, ADDRESS_TEXT_SIZE, "lid:%u", ntohs(address->s6_addr16[7]));
	else if (address_is_known(address))
		address_format(address, text);
	return text;
}

static int take_cm_id(struct sink *sink, const struct record *record)
{
	const struct conn_device *device = container_of(sink, struct cm_reader, sink)->device;
	const struct object *id = record->data;
	struct conn *conn = map_get(&device->conns, object_number(id, RDMA_NLDEV_ATTR_RES_LQPN));
	struct endpoint local, peer;
	struct owner owner;

	/* An id keeps the number of a QP that has gone, and another may have that now. */
	if (conn && !owner_find(id, &owner) && owner.pid == conn->owner->pid &&
	    cm_id_endpoint(id, RDMA_NLDEV_ATTR_RES_SRC_ADDR, &local) &&
	    cm_id_endpoint(id, RDMA_NLDEV_ATTR_RES_DST_ADDR, &peer)) {
		conn->local = local;
		conn->peer = peer;
	}
	return 0;
}

static int read_cm_ids(struct conn_device *ours, struct session *session,
		       const struct device *device)
{
	const struct listing ids = listing_of_all(session, &resource_cm_id, device);
	struct cm_reader reader = { { take_cm_id }, ours };
	const int err = ours->conns.count ? resource_list(session, &ids, &reader.sink) : 0;

	return unless_refused(err == -EAGAIN ? -EREMOTEIO : err);
}

static int read_lids(struct conns *conns, struct conn_port *port, struct session *session,
		     const struct device *device)
{
	struct object reply;
	int err = object_fetch(&reply, session,
			       &(const struct question){ SOURCE_PORT, device, port->number });
	const u64 count = err ? 0 : BIT(object_number_or(&reply, RDMA_NLDEV_ATTR_LMC, 0) % 8);

	port->device->host->lacks_addresses |= err != 0;
	port->lid = err ? 0 : object_number_or(&reply, RDMA_NLDEV_ATTR_LID, 0);
	err = 0;
	for (u32 i = 0; port->lid && i < count && !err; i++) {
		const struct in6_addr address = lid_address(port->lid + i);

		err = place_add(conns, &address, port->device->host, port->device);
	}
	return err;
}

static const struct known_gid *source_gid(struct conn *conn, const struct session *session,
					  const struct device *device)
{
	struct gid gid = { device, conn->port->number, conn->path.sgid_index };
	struct known_gid *known = map_get(&conn->port->gids, gid.index);

	if (known)
		return known;
	known = map_get_or_add(&conn->port->gids, gid.index, sizeof(*known));
	if (known && !gid_read(session, &gid))
		*known = (struct known_gid){ gid.raw, gid.type };
	return known;
}

u64 conn_gid_type(const struct conn *conn)
{
	const struct known_gid *gid = map_get(&conn->port->gids, conn->path.sgid_index);

	return conn->path.is_global && gid && address_is_known(&gid->address) ? gid->type :
										VALUE_UNKNOWN;
}

/* rdma_cm's addresses come first: they are those that the program used. */
static int complete_ends(struct conns *conns, struct conn *conn, const struct session *session,
			 const struct device *device)
{
	const struct path *path = &conn->path;
	const struct known_gid *gid = path->is_global ? source_gid(conn, session, device) : NULL;

	if (path->is_global && !gid)
		return -ENOMEM;
	if (!conn->peer.port && gid) {
		conn->local.address = gid->address;
		conn->peer.address = path->dgid;
	} else if (!conn->peer.port && path->dlid) {
		conn->local.address = lid_address(conn->port->lid);
		conn->peer.address = lid_address(path->dlid);
	}
	return place_add(conns, &conn->local.address, conn_host(conn), conn->port->device);
}

static int read_ends(struct session *session, const struct device *device, void *context)
{
	struct conns *conns = context;
	struct conn_device *ours = map_get(&conns->hosts->devices, device->index);
	struct conn_port *port;
	struct conn *conn;
	int err;

	if (!ours)
		return 0;
	err = read_cm_ids(ours, session, device);
	map_for_each(port, &ours->ports)
		if (!err && port->number && !ours->is_roce && !ours->is_iwarp)
			err = read_lids(conns, port, session, device);
	map_for_each(conn, &ours->conns)
		err = err ?: complete_ends(conns, conn, session, device);
	return err;
}

/* Also those on the netdevs of other namespaces, which `rdma gid` leaves out. */
static int read_gid_table(struct session *session, const struct device *device, u32 port,
			  void *context)
{
	struct conns *conns = context;
	struct conn_host *host = conns->hosts;
	int err = 0, result = 0;

	for (u32 index = 0; !err && (!result || result == -ENODATA); index++) {
		struct gid gid = { device, port, index };

		result = gid_read(session, &gid);
		if (!result)
			err = place_add(conns, &gid.raw, host,
					map_get(&host->devices, device->index));
	}
	host->lacks_addresses |= result != -ENOENT;
	return err;
}

/* On InfiniBand and iWARP, rdma_cm's addresses are in no GID table. */
static int read_host_addresses(struct conns *conns, struct session *session)
{
	struct netdevs netdevs;
	int err = netdevs_read(session->host, &netdevs);

	if (err && err != -ENOMEM) {
		host_note_gap(session->host, "%s", error_reason());
		conns->hosts->lacks_addresses = true;
		err = 0;
	}
	array_for_each(each, netdevs.addresses, netdevs.address_count)
		err = err ?: place_add(conns, &each->address, conns->hosts, NULL);
	netdevs_free(&netdevs);
	/* The tables add little to those, and cost too much to read whenever a QP comes. */
	if (conns->is_followed)
		return err;
	return err ?: for_each_port(session, &(const struct scope){}, read_gid_table, conns);
}

/* The tables are long, and most peers on this host are known without them. */
static bool has_unplaced_peer(const struct conns *conns)
{
	const struct conn_device *device;
	const struct conn *conn;

	map_for_each(device, &conns->hosts->devices)
		map_for_each(conn, &device->conns)
			if (address_is_known(&conn->peer.address) &&
			    !place_is_on(conns, &conn->peer.address, conns->hosts))
				return true;
	return false;
}

int conns_read_addresses(struct conns *conns, struct session *session)
{
	int err = for_each_device(session, &(const struct scope){}, read_ends, conns);

	/* The looks have told of a device that went. */
	if ((!err || err == -ENODEV) && (conns->is_fleet || has_unplaced_peer(conns)))
		err = read_host_addresses(conns, session);
	return err == -ENODEV ? 0 : err;
}
