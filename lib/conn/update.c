// SPDX-License-Identifier: GPL-2.0-only
/* Follows one host's connections for as long as it runs, in no more memory than they need. */
#include <stdlib.h>

#include "lib/conn/parts.h"

static bool device_has_gone(const void *device, const void *host)
{
	return ((const struct conn_device *)device)->last_seen !=
	       ((const struct conn_host *)host)->looks;
}

static bool owner_has_gone(const void *owner, const void *host)
{
	return ((const struct conn_owner *)owner)->look != ((const struct conn_host *)host)->looks;
}

static void forget_what_has_gone(struct conn_host *host)
{
	const size_t devices = host->devices.count;

	map_prune(&host->devices, device_has_gone, host, conn_device_free);
	map_prune(&host->owners, owner_has_gone, host, conn_owner_free);
	host->has_new_ends |= host->devices.count != devices;
}

/* A QP holds on to its GID, so the addresses stay right until other QPs come. */
static int renew_addresses(struct conns *conns, struct session *session)
{
	struct conn_host *host = conns->hosts;
	const struct conn_device *device;
	struct conn_port *port;
	int err;

	if (!host->has_new_ends)
		return 0;
	places_free(conns);
	map_for_each(device, &host->devices)
		map_for_each(port, &device->ports)
			map_clear(&port->gids, free);
	host->lacks_addresses = false;
	err = conns_read_addresses(conns, session);
	host->has_new_ends = err;
	return err;
}

int conns_update(struct conns *conns, struct session *session)
{
	int err;

	conns->count = 0;
	conns->is_followed = true;
	err = conns_look(conns, session);
	if (err)
		return err;
	forget_what_has_gone(conns->hosts);
	return renew_addresses(conns, session) ?: conns_join(conns);
}

void conns_learn_path(struct conns *conns, u32 device_index, u32 lqpn, const struct path *path)
{
	const struct conn_device *device = conns->hosts ?
						   map_get(&conns->hosts->devices, device_index) :
						   NULL;
	struct conn *conn = device ? map_get(&device->conns, lqpn) : NULL;

	if (!conn || path_is_known(&conn->path) || !path_is_known(path))
		return;
	conn->path = *path;
	conns->hosts->has_new_ends = true;
}
