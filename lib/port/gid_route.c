// SPDX-License-Identifier: GPL-2.0-only
/* Which GID a connection to an address would use. */
#include <stdio.h>
#include <stdlib.h>

#include "base/array.h"
#include "base/error.h"
#include "obj/device.h"
#include "port/gid.h"

struct target {
	const char *address;
	struct route route;
	const struct netdev *exit;  /* the route's */
	const struct netdev *owner; /* the same; for an address of our own, the one that has it */
	struct gids gids;
};

static bool is_on_route(const struct target *target, const struct gid *gid)
{
	return target->route.is_local || !strcmp(gid->netdev, target->exit->name);
}

static bool fits(const struct target *target, const struct gid *gid)
{
	if (gid->type == GID_IB)
		return IN6_ARE_ADDR_EQUAL(&gid->raw, &target->exit->default_gid);
	if (gid->type == GID_IWARP)
		return !IN6_IS_ADDR_UNSPECIFIED(&target->route.source) &&
		       netdev_carries(netdev_by_name(&target->gids.netdevs, gid->netdev),
				      target->owner);
	return is_on_route(target, gid) && IN6_ARE_ADDR_EQUAL(&gid->raw, &target->route.source);
}

static int refuse_if_on_route(struct session *session, const struct device *device, u32 number,
			      void *context)
{
	const struct target *target = context;
	struct port port;
	const int err = port_read_state(session, device, number, &port);

	if (err || strcmp(port.netdev, target->exit->name) != 0)
		return err;
	return error_set(ENOENT, "the route to %s leaves by %s, but its port %s/%u has no GIDs",
			 target->address, port.netdev, device->name, number);
}

static int why_none(struct session *session, struct target *target)
{
	const struct gids *gids = &target->gids;
	const struct route *route = &target->route;
	char source[INET6_ADDRSTRLEN];

	if (IN6_IS_ADDR_UNSPECIFIED(&route->source))
		return error_set(ENOENT,
				 "the route to %s leaves by %s, which has no address to send from",
				 target->address, target->exit->name);
	address_format(&route->source, source);
	if (route->is_local)
		return error_set(ENOENT,
				 "%s is our own address, but no RDMA device has a GID for it",
				 target->address);
	array_for_each(gid, gids->list, gids->count)
		if (is_on_route(target, gid))
			return error_set(
				ENOENT,
				"the route to %s leaves by %s from %s, but %s has no GID for that address",
				target->address, target->exit->name, source, gid->device->name);
	return for_each_port(session, &(const struct scope){}, refuse_if_on_route, target) ?:
		       error_set(ENOENT,
				 "the route to %s leaves by %s, which belongs to no RDMA device",
				 target->address, target->exit->name);
}

static int find_route(struct session *session, struct target *target)
{
	const struct netdevs *netdevs = &target->gids.netdevs;
	const int err = route_get(session->host, netdevs, target->address, &target->route);

	target->owner = target->exit = netdev_by_index(netdevs, target->route.netdev);
	array_for_each(own, netdevs->addresses, netdevs->address_count)
		if (target->route.is_local &&
		    IN6_ARE_ADDR_EQUAL(&own->address, &target->route.source))
			target->owner = netdev_by_index(netdevs, own->index);
	return err;
}

/* Every device that could, each with its best: RoCE v2, since v1 cannot be routed. */
static bool is_best(const struct target *target, const struct gid *gid)
{
	array_for_each(other, target->gids.list, target->gids.count)
		if (other->device == gid->device && other->port == gid->port &&
		    other->type > gid->type && fits(target, other))
			return false;
	return true;
}

int gid_for_destination(struct session *session, const char *address, struct sink *sink)
{
	struct target target = { address };
	const int result = gids_read(session, &(const struct scope){}, &target.gids);
	const bool is_partial = is_refusal(result) || result == -ENODEV;
	char reason[MESSAGE_SIZE];
	size_t found = 0;
	int err;

	snprintf(reason, sizeof(reason), "%s", error_reason());
	err = result && !is_partial ? result : find_route(session, &target);

	array_for_each(gid, target.gids.list, target.gids.count) {
		if (!err && fits(&target, gid) && is_best(&target, gid)) {
			err = sink_put(sink, &gid_schema, gid);
			found++;
		}
	}
	/* The answer may have been on the port that could not be read. */
	if (!err && !found)
		err = result ? error_set(-result, "%s", reason) : why_none(session, &target);
	else if (!err && is_refusal(result))
		warning("%s", reason);
	gids_free(&target.gids);
	return err;
}
