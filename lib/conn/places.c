// SPDX-License-Identifier: GPL-2.0-only
/*
 * Finds each connection's far end. QP numbers alone prove nothing, since all hosts of a
 * job give out the same: the peer's address must lead to a QP that points back.
 */
#include <stdlib.h>

#include "base/array.h"
#include "base/error.h"
#include "lib/conn/parts.h"

/* An address that more have, such as 127.0.0.1, leads nowhere. */
#define MAX_SPOTS 16

struct spot {
	const struct conn_host *host;
	const struct conn_device *device; /* NULL if it is only known to be the host's */
};

struct place {
	struct spot *spots;
	size_t count;
};

/* Each address is filed under its host, and under none. */
static u64 key_of(const struct in6_addr *address, const struct conn_host *host)
{
	return hash_bytes((uintptr_t)host, address, sizeof(*address));
}

static int add_spot(struct map *places, u64 key, struct spot new)
{
	struct place *place = map_get_or_add(places, key, sizeof(*place));
	struct spot *slot;

	if (!place)
		return -ENOMEM;
	array_for_each(spot, place->spots, place->count)
		if (place->count > MAX_SPOTS ||
		    (spot->host == new.host && spot->device == new.device))
			return 0;
	slot = array_add(place->spots, place->count);
	if (slot)
		*slot = new;
	return slot ? 0 : -ENOMEM;
}

int place_add(struct conns *conns, const struct in6_addr *address, const struct conn_host *host,
	      const struct conn_device *device)
{
	const struct spot spot = { host, device };

	if (!address_is_known(address))
		return 0;
	return add_spot(&conns->places, key_of(address, host), spot) ?:
		       add_spot(&conns->places, key_of(address, NULL), spot);
}

bool place_is_on(const struct conns *conns, const struct in6_addr *address,
		 const struct conn_host *host)
{
	return map_get(&conns->places, key_of(address, host));
}

/* A host reaches its own address at home. LIDs recur from one subnet to the next. */
static const struct conn_host *home_of_peer(const struct conns *conns, const struct conn *conn)
{
	const struct in6_addr *peer = &conn->peer.address;

	return !address_is_lid(peer) && place_is_on(conns, peer, conn_host(conn)) ?
		       conn_host(conn) :
		       NULL;
}

static bool may_be_same(const struct in6_addr *a, const struct in6_addr *b)
{
	/* One end may know the other by its LID, and not its GID. */
	return !address_is_known(a) || !address_is_known(b) || address_is_lid(b) ||
	       IN6_ARE_ADDR_EQUAL(a, b);
}

static bool has_spot_on(const struct place *place, const struct conn_device *device)
{
	array_for_each(spot, place->spots, place->count)
		if (spot->device == device)
			return true;
	return false;
}

static bool points_back(const struct conns *conns, const struct conn *far, const struct conn *near)
{
	const struct place *place = map_get(&conns->places,
					    key_of(&far->peer.address, conn_host(near)));

	if (far->rqpn != near->lqpn || near->rqpn != far->lqpn)
		return false;
	if (place && has_spot_on(place, near->port->device))
		return true;
	return !address_is_lid(&far->peer.address) &&
	       may_be_same(&far->peer.address, &near->local.address);
}

static u64 key_of_ends(const struct conn_host *home, const struct endpoint *from,
		       const struct endpoint *to)
{
	const u64 ports = (u64)from->port << 16 | to->port;

	return hash_bytes(key_of(&from->address, home) + ports, &to->address, sizeof(to->address));
}

/* iWARP has no QP numbers on the wire, so only rdma_cm's ports can pair its ends. */
static const struct conn *find_by_ports(const struct conns *conns, const struct map *by_ends,
					const struct conn *conn)
{
	const struct conn *far =
		map_get(by_ends, key_of_ends(home_of_peer(conns, conn), &conn->peer, &conn->local));

	return far && (conn->port->device->is_iwarp || points_back(conns, far, conn)) ? far : NULL;
}

static const struct conn *find_by_number(const struct conns *conns, const struct place *place,
					 const struct conn *conn)
{
	const struct conn *found = NULL;

	array_for_each(spot, place->spots, place->count) {
		const struct conn *far = spot->device ? map_get(&spot->device->conns, conn->rqpn) :
							NULL;

		if (!far || !points_back(conns, far, conn))
			continue;
		if (found)
			return NULL;
		found = far;
	}
	return found;
}

static bool shows_all_qps(const struct conn_device *device)
{
	return device->look == device->host->looks && !device->hides_qps;
}

/* With no QP that points back. Only the one device that has the address can rule one out. */
static enum far_end explain_absence(const struct place *place, const struct conn *conn)
{
	const struct conn_device *device = NULL;
	const struct conn *far;

	array_for_each(spot, place->spots, place->count) {
		if (spot->host != place->spots->host || (device && spot->device))
			return FAR_UNKNOWN;
		device = device ?: spot->device;
	}
	if (!device || !shows_all_qps(device) || !conn->rqpn || device->is_iwarp ||
	    address_is_lid(&conn->peer.address))
		return FAR_UNKNOWN;
	far = map_get(&device->conns, conn->rqpn);
	return far && far->now.qp.state == QP_STATE_INIT ? FAR_UNREADY : FAR_GONE;
}

static const struct conn_host *only_host(const struct place *place)
{
	array_for_each(spot, place->spots, place->count)
		if (spot->host != place->spots->host)
			return NULL;
	return place->spots->host;
}

static void pair(const struct conns *conns, const struct map *by_ends, struct conn *conn,
		 bool knows_all_addresses)
{
	const struct place *place = map_get(&conns->places,
					    key_of(&conn->peer.address, home_of_peer(conns, conn)));

	if (!place) {
		conn->far_end = knows_all_addresses ? FAR_MISSING : FAR_UNKNOWN;
		return;
	}
	if (conn->peer.port)
		conn->far = find_by_ports(conns, by_ends, conn);
	if (place->count > MAX_SPOTS && !conn->far)
		return;
	if (!conn->far && conn->rqpn && !conn->port->device->is_iwarp)
		conn->far = find_by_number(conns, place, conn);
	conn->far_end = conn->far ? FAR_PAIRED : explain_absence(place, conn);
	if (!conn->far && !address_is_lid(&conn->peer.address))
		conn->far_host = only_host(place);
}

/* One end's word is enough for both. */
static void pair_back(const struct conn *conn)
{
	struct conn *far = (struct conn *)conn->far;

	if (!far || far->far || address_is_known(&far->peer.address))
		return;
	far->far = conn;
	far->far_end = FAR_PAIRED;
}

int conns_pair(struct conns *conns)
{
	bool knows_all_addresses = true;
	struct map by_ends = {};
	int err = 0;

	for (const struct conn_host *host = conns->hosts; host; host = host->next)
		knows_all_addresses &= !host->lacks_addresses;
	for (size_t i = 0; i < conns->count && !err; i++) {
		struct conn *conn = conns->list[i];

		conn->far = NULL;
		conn->far_host = NULL;
		conn->far_end = FAR_UNKNOWN;
		if (conn->peer.port)
			err = map_put(&by_ends,
				      key_of_ends(home_of_peer(conns, conn), &conn->local,
						  &conn->peer),
				      conn);
	}
	for (size_t i = 0; i < conns->count && !err; i++)
		if (address_is_known(&conns->list[i]->peer.address))
			pair(conns, &by_ends, conns->list[i], knows_all_addresses);
	for (size_t i = 0; i < conns->count; i++)
		pair_back(conns->list[i]);
	map_clear(&by_ends, NULL);
	return err;
}

static void free_place(void *place)
{
	free(((struct place *)place)->spots);
	free(place);
}

void places_free(struct conns *conns)
{
	map_clear(&conns->places, free_place);
}
