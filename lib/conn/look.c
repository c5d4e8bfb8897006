// SPDX-License-Identifier: GPL-2.0-only
/* Looks at a host's QPs, and keeps what the last two looks saw. */
#include <stdlib.h>

#include "base/array.h"
#include "base/error.h"
#include "lib/conn/parts.h"
#include "obj/listing.h"
#include "obj/owner.h"

#define LOOKS_BETWEEN_CHECKS 8

static const struct conn_sample unseen = { { NOT_TOLD, NOT_TOLD, NOT_TOLD }, NOT_TOLD, NOT_TOLD };

struct looker {
	struct sink sink;
	struct conn_device *device;
	size_t driver_qps;   /* of users */
	struct map with_qps; /* processes, on a driver that may hide them */
};

bool qp_has_one_peer(const struct object *qp)
{
	const u64 type = object_number(qp, RDMA_NLDEV_ATTR_RES_TYPE);

	return type == QP_TYPE_RC || type == QP_TYPE_UC || type == QP_TYPE_XRC_INI;
}

bool qp_is_users_driver_qp(const struct object *qp)
{
	return object_number(qp, RDMA_NLDEV_ATTR_RES_TYPE) == QP_TYPE_DRIVER &&
	       !object_attr(qp, RDMA_NLDEV_ATTR_RES_KERN_NAME);
}

static bool is_connection(const struct object *qp)
{
	return qp_has_one_peer(qp) &&
	       object_number_or(qp, RDMA_NLDEV_ATTR_RES_STATE, QP_STATE_RESET) != QP_STATE_RESET;
}

static int take_conn(struct conn_device *device, const struct object *qp)
{
	const u32 lqpn = object_number(qp, RDMA_NLDEV_ATTR_RES_LQPN);
	const u32 rqpn = object_number_or(qp, RDMA_NLDEV_ATTR_RES_RQPN, 0);
	struct conn_port *port =
		conn_port_find(device, object_number_or(qp, RDMA_NLDEV_ATTR_PORT_INDEX, 0));
	struct conn_owner *owner = port ? conn_owner_find(device->host, qp) : NULL;
	struct conn *conn = owner ? map_get_or_add(&device->conns, lqpn, sizeof(*conn)) : NULL;

	if (!conn)
		return -ENOMEM;
	/* QP numbers are used again. */
	if (conn->owner != owner || conn->rqpn != rqpn)
		*conn = (struct conn){
			.lqpn = lqpn, .rqpn = rqpn, .receives = NOT_TOLD, .now = unseen
		};
	conn->port = port;
	conn->owner = owner;
	conn->type = object_number(qp, RDMA_NLDEV_ATTR_RES_TYPE);
	conn->look = device->host->looks;
	conn->before = conn->now;
	conn->now = (struct conn_sample){ qp_sample_of(qp), NOT_TOLD, NOT_TOLD };
	device->host->has_new_ends |= conn->before.qp.state != conn->now.qp.state;
	port->psn_steps += psn_step(conn->before.qp.sq_psn, conn->now.qp.sq_psn) +
			   psn_step(conn->before.qp.rq_psn, conn->now.qp.rq_psn);
	return conn_read_details(conn, qp);
}

static int take_qp(struct sink *sink, const struct record *record)
{
	struct looker *looker = container_of(sink, struct looker, sink);
	const struct object *qp = record->data;
	struct owner owner;

	looker->device->host->firmware_commands += looker->device->driver->asks_firmware;
	if (looker->device->driver->has_unlisted_qps && !owner_find(qp, &owner) &&
	    map_put(&looker->with_qps, owner.pid, looker))
		return -ENOMEM;
	looker->driver_qps += qp_is_users_driver_qp(qp);
	return is_connection(qp) ? take_conn(looker->device, qp) : 0;
}

static int list_qps(const struct conns *conns, struct conn_device *ours, struct session *session,
		    const struct device *device)
{
	struct listing listing = listing_of_all(session, &resource_qp, device);
	struct looker looker = { { take_qp }, ours };
	const u64 before = ours->time;
	/* Over time other jobs come, and what has failed may work again. */
	const bool is_afresh = !ours->look ||
			       (conns->is_followed && !(ours->host->looks % LOOKS_BETWEEN_CHECKS));
	int err;

	if (is_afresh)
		ours->context_error = 0;
	listing.is_timed = true;
	/* No copy is that young, so this makes a new one. */
	listing.max_age = conns->is_frugal ? 1 : 0;
	err = resource_list(session, &listing, &looker.sink);
	ours->time = session->host->now(session->host);
	ours->elapsed_ns = ours->time - before;
	if (looker.driver_qps && is_afresh)
		warning("%zu QPs of %s are left out: their type is the driver's own, and has no one peer",
			looker.driver_qps, device->name);
	if (!err && is_afresh && ours->driver->has_unlisted_qps)
		err = conn_device_find_devx(ours, session, device, &looker.with_qps);
	map_clear(&looker.with_qps, NULL);
	if (!err)
		ours->look = ours->host->looks;
	return err == -EAGAIN ? -EREMOTEIO : err;
}

static struct conn_device *find_device(struct conn_host *host, struct session *session,
				       const struct device *device)
{
	struct conn_device *ours = map_get_or_add(&host->devices, device->index, sizeof(*ours));

	if (!ours)
		return NULL;
	ours->host = host;
	ours->last_seen = host->looks;
	memcpy(ours->name, device->name, sizeof(ours->name));
	ours->index = device->index;
	ours->driver = driver_of(session, device);
	ours->is_iwarp = device_speaks(device, "iw");
	ours->is_roce = device_speaks(device, "roce");
	return ours;
}

/* The ports' counters must span the listings, to vouch for all that happened between them. */
static int look_at_device(struct session *session, const struct device *device, void *context)
{
	const struct conns *conns = context;
	struct conn_device *ours = find_device(conns->hosts, session, device);
	int err;

	if (!ours)
		return -ENOMEM;
	/* Asking again costs one dump, and a command that stays must get over a passing failure. */
	if (conns->is_frugal)
		ours->context_error = 0;
	if (!ours->look && !conns->is_frugal)
		return conn_ports_count(ours, session, device) ?:
			       list_qps(conns, ours, session, device);
	err = list_qps(conns, ours, session, device);
	if (err || (conns->is_frugal && !ours->conns.count))
		return err;
	return conn_ports_count(ours, session, device);
}

static bool has_gone(const void *data, const void *context)
{
	const struct conn *conn = data;

	return conn->look != conn_host(conn)->looks;
}

static void settle(struct conn_device *device)
{
	struct conn *conn;

	map_prune(&device->conns, has_gone, NULL, free);
	map_for_each(conn, &device->conns)
		conn_note_wait(conn);
}

static int add_host(struct conns *conns, struct session *session)
{
	struct conn_host *host = calloc(1, sizeof(*host));
	struct host_identity identity;

	if (!host)
		return error_no_memory();
	session->host->identify(session->host, &identity);
	memcpy(host->name, identity.name, sizeof(host->name));
	host->number = conns->hosts ? conns->hosts->number + 1 : 0;
	host->detailed_pid = conns->detailed_pid;
	host->next = conns->hosts;
	conns->hosts = host;
	return 0;
}

int conns_look(struct conns *conns, struct session *session)
{
	int err = !conns->hosts || conns->hosts->has_ended ? add_host(conns, session) : 0;
	struct conn_host *host = conns->hosts;
	struct conn_device *device;

	if (err)
		return err;
	host->looks++;
	host->firmware_commands = 0;
	owners_forget(session);
	err = for_each_device(session, &conns->scope, look_at_device, conns);
	/* The rest is still worth having. */
	if ((is_refusal(err) || err == -ENODEV) && session->has_devices) {
		if (!host->is_partial)
			warning("some connections are unknown: %s", error_reason());
		host->is_partial = true;
		err = 0;
	}
	map_for_each(device, &host->devices)
		settle(device);
	/* The queries came between the first two looks. */
	return err ?: host->looks == 2 ? conn_owners_take_paths(host) : 0;
}

int conns_end_host(struct conns *conns, struct session *session)
{
	conns->hosts->has_ended = true;
	return conn_owners_take_paths(conns->hosts) ?: conns_read_addresses(conns, session);
}

int conns_measure(struct conns *conns, struct session *session, u64 interval_ns)
{
	struct host *host = session->host;
	int err = conns_look(conns, session);

	err = err ?: conn_owners_query(conns, session);
	while (!err && (host->interval || conns->hosts->looks == 1) &&
	       host->wait_until(host, host->now(host) + interval_ns))
		err = conns_look(conns, session);
	if (err && conns->hosts)
		conns->hosts->has_ended = conns->hosts->lacks_addresses = true;
	return err ?: conns_end_host(conns, session);
}

void conn_device_free(void *data)
{
	struct conn_device *device = data;

	map_clear(&device->conns, free);
	map_clear(&device->ports, conn_port_free);
	free(device);
}

void conns_free(struct conns *conns)
{
	while (conns->hosts) {
		struct conn_host *host = conns->hosts;

		conns->hosts = host->next;
		map_clear(&host->devices, conn_device_free);
		map_clear(&host->owners, conn_owner_free);
		free(host);
	}
	places_free(conns);
	map_clear(&conns->outsiders, free);
	free(conns->waits);
	free(conns->list);
	*conns = (struct conns){};
}
