// SPDX-License-Identifier: GPL-2.0-only
/* GIDs as they come and go. A job that was given an index breaks when that entry changes. */
#include <stdlib.h>

#include "base/array.h"
#include "base/error.h"
#include "rdma/watch/watch.h"

struct known_gid {
	struct gid gid; /* without its device */
	u64 seen_at;
};

static u64 key_of_entry(const struct gid *gid)
{
	return hash_bytes((u64)gid->index << 32 | gid->type, &gid->raw, sizeof(gid->raw));
}

static u64 key_of_address(const struct in6_addr *address)
{
	return hash_bytes(0, address, sizeof(*address));
}

bool port_has_address(const struct known_port *port, const struct in6_addr *address)
{
	return map_get(&port->addresses, key_of_address(address));
}

static int report(struct watch *watch, const struct known_port *port, const struct gid *gid,
		  enum watch_event event)
{
	struct incident change = incident_on(event, port->device, port->number, watch->now);

	return log_put(&watch->log, &change, "%s/%u has %s GID %u: %s (%s%s%s)", port->device,
		       port->number, event == EVENT_GID_ADDED ? "gained" : "lost", gid->index,
		       *gid->address ? gid->address : gid->text,
		       names_lookup(&gid_type_names, gid->type), *gid->netdev ? " on " : "",
		       gid->netdev);
}

static struct known_port *port_of(const struct watch *watch, const struct gid *gid)
{
	return map_get(&watch->ports, port_key(gid->device->index, gid->port));
}

static void mark_seen(const struct watch *watch, const struct gid *gid)
{
	const struct known_port *port = port_of(watch, gid);
	struct known_gid *known = port ? map_get(&port->gids, key_of_entry(gid)) : NULL;

	if (known)
		known->seen_at = watch->now;
}

static bool has_gone(const void *known, const void *watch)
{
	return ((const struct known_gid *)known)->seen_at != ((const struct watch *)watch)->now;
}

static int report_gone(struct watch *watch, struct known_port *port)
{
	const struct known_gid *known;
	int err = 0;

	map_for_each(known, &port->gids)
		if (!err && has_gone(known, watch))
			err = report(watch, port, &known->gid, EVENT_GID_REMOVED);
	map_prune(&port->gids, has_gone, watch, free);
	/* A port that is down may have lost them, and is still where its peers send to. */
	if (!port->fault)
		map_clear(&port->addresses, NULL);
	return err;
}

static int take_gid(struct watch *watch, const struct gid *gid)
{
	struct known_port *port = port_of(watch, gid);
	struct known_gid *known;

	if (!port)
		return 0;
	known = map_get_or_add(&port->gids, key_of_entry(gid), sizeof(*known));
	if (!known || map_put(&port->addresses, key_of_address(&gid->raw), port))
		return -ENOMEM;
	if (known->seen_at)
		return 0;
	*known = (struct known_gid){ *gid, watch->now };
	known->gid.device = NULL;
	return port->has_gids ? report(watch, port, gid, EVENT_GID_ADDED) : 0;
}

static bool was_read(const struct gids *gids, const struct known_port *port)
{
	return gids_has_table(gids, &(const struct device){ port->device_index }, port->number);
}

static int read_tables(struct watch *watch, const struct scope *scope)
{
	struct known_port *port;
	struct gids gids;
	const int gap = gids_read(watch->session, scope, &gids);
	int err = 0;

	array_for_each(gid, gids.list, gids.count)
		mark_seen(watch, gid);
	map_for_each(port, &watch->ports)
		if (!err && was_read(&gids, port))
			err = report_gone(watch, port);
	array_for_each(gid, gids.list, gids.count)
		err = err ?: take_gid(watch, gid);
	map_for_each(port, &watch->ports) {
		port->has_gids |= was_read(&gids, port);
		port->gids_have_changed &= !was_read(&gids, port);
	}
	gids_free(&gids);
	return err ?: gap;
}

void gids_take_event(struct watch *watch, u32 device_index, u32 number)
{
	struct known_port *port = map_get(&watch->ports, port_key(device_index, number));

	if (port)
		port->gids_have_changed = watch->gids_pace.is_hurried = true;
}

static int read_if_changed(struct session *session, const struct device *device, u32 number,
			   void *context)
{
	struct watch *watch = context;
	const struct known_port *port = map_get(&watch->ports, port_key(device->index, number));

	if (!port || (port->has_gids && !port->gids_have_changed))
		return 0;
	return read_tables(watch, &(const struct scope){ device, number });
}

/* A table is hundreds of files, so go by the events unless some may have been missed. */
int look_at_gids(struct watch *watch, u64 *firmware_commands)
{
	if (watch_has_seen_all(watch, "gid_event", watch->gids_pace.looked_at))
		return for_each_port(watch->session, &(const struct scope){}, read_if_changed,
				     watch);
	return read_tables(watch, &(const struct scope){});
}
