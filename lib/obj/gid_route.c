// SPDX-License-Identifier: GPL-2.0-only
/* Which GID a connection to an address would use. */
#include <stdlib.h>

#include "base/array.h"
#include "base/error.h"
#include "obj/gid.h"

struct way {
	const char *destination;
	struct route route;
	struct in6_addr link_gid; /* implied by the netdev's own address; zero if none */
	char netdev[IFNAMSIZ];	  /* the route's; for an address of our own, the one that has it */
};

static bool is_on_route(const struct way *way, const struct gid *gid)
{
	return way->route.is_local || !strcmp(gid->netdev, way->route.netdev);
}

static bool fits(const struct way *way, const struct gid *gid)
{
	if (gid->type == GID_IB)
		return IN6_ARE_ADDR_EQUAL(&gid->raw, &way->link_gid);
	if (gid->type == GID_IWARP)
		return !IN6_IS_ADDR_UNSPECIFIED(&way->route.source) &&
		       netdev_carries(gid->netdev, way->netdev);
	return is_on_route(way, gid) && IN6_ARE_ADDR_EQUAL(&gid->raw, &way->route.source);
}

static int explain_none(const struct way *way, const struct gids *gids)
{
	const struct route *route = &way->route;
	char source[INET6_ADDRSTRLEN];

	if (IN6_IS_ADDR_UNSPECIFIED(&route->source))
		return error_set(ENOENT,
				 "the route to %s leaves by %s, which has no address to send from",
				 way->destination, route->netdev);
	address_format(&route->source, source);
	if (route->is_local)
		return error_set(ENOENT,
				 "%s is our own address, but no RDMA device has a GID for it",
				 way->destination);
	for (size_t i = 0; i < gids->count; i++)
		if (is_on_route(way, &gids->list[i]))
			return error_set(
				ENOENT,
				"the route to %s leaves by %s from %s, but %s has no GID for that address",
				way->destination, route->netdev, source,
				gids->list[i].device->name);
	return error_set(ENOENT, "the route to %s leaves by %s, which belongs to no RDMA device",
			 way->destination, route->netdev);
}

static int find_way(struct way *way)
{
	struct netdev_address own;
	struct ifaddrs *netdevs;
	const int err = route_get(way->destination, &way->route) ?: netdevs_read(&netdevs);

	if (err)
		return err;
	netdev_default_gid(netdevs, way->route.netdev, &way->link_gid);
	memcpy(way->netdev, way->route.netdev, sizeof(way->netdev));
	for (const struct ifaddrs *entry = netdevs; entry && way->route.is_local;
	     entry = entry->ifa_next)
		if (netdev_entry_read(entry, &own) &&
		    IN6_ARE_ADDR_EQUAL(&own.address, &way->route.source))
			memcpy(way->netdev, own.netdev, sizeof(way->netdev));
	freeifaddrs(netdevs);
	return 0;
}

/* Every device that could, each with its best: RoCE v2, since v1 cannot be routed. */
static bool is_best(const struct way *way, const struct gids *gids, const struct gid *gid)
{
	array_for_each(other, gids->list, gids->count)
		if (other->device == gid->device && other->port == gid->port &&
		    other->type > gid->type && fits(way, other))
			return false;
	return true;
}

int gid_for_destination(struct session *session, const char *address, struct sink *sink)
{
	struct way way = { address };
	struct gids gids = {};
	const int result = find_way(&way) ?: gids_read(session, &(const struct scope){}, &gids);
	int err = is_refusal(result) ? 0 : result;
	size_t found = 0;

	for (size_t i = 0; i < gids.count && !err; i++) {
		if (fits(&way, &gids.list[i]) && is_best(&way, &gids, &gids.list[i])) {
			err = sink_put(sink, &gid_schema, &gids.list[i]);
			found++;
		}
	}
	/* The answer may have been on the port that could not be read. */
	if (!err)
		err = found ? unless_refused(result) : result ?: explain_none(&way, &gids);
	free(gids.list);
	return err;
}
