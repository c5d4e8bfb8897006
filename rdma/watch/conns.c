// SPDX-License-Identifier: GPL-2.0-only
/* Looks at the connections: for stalls, for QPs older than the watch, and for silent failures. */
#include <stdlib.h>

#include "base/error.h"
#include "rdma/watch/watch.h"

/* A busy receiver may leave a sender waiting at one look. */
#define SURE_STALL_NS (NS_PER_SECOND * 3 / 2)

static struct known_qp qp_of(const struct conn *conn, u64 time_ns)
{
	struct known_qp qp = {
		.device = conn->port->device->index,
		.port = conn->port->number,
		.lqpn = conn->lqpn,
		.rqpn = conn->rqpn,
		.holder = holder_key(conn->owner->pid, 0, conn->owner->name),
		.peer = conn->peer.address,
		.seen_at = time_ns,
		.peer_pid = conn->far ? conn->far->owner->pid : 0,
	};

	memcpy(qp.device_name, conn->port->device->name, sizeof(qp.device_name));
	return qp;
}

static int remember(struct watch *watch, const struct conn *conn)
{
	const struct known_qp seen = qp_of(conn, watch->now);
	const struct holder *holder;
	struct known_qp *qp;

	if (conn->status == CONN_CONNECTING)
		return 0;
	holder = holder_of_conn(watch, conn->owner);
	if (!holder || !holder->is_wanted)
		return holder ? 0 : -ENOMEM;
	qp = qp_remember(watch, &seen, true);
	if (!qp)
		return -ENOMEM;
	conns_learn_path(&watch->conns, qp->device, qp->lqpn, &qp->path);
	if (conn->status != CONN_FAILED) {
		qp->healthy_at = watch->now;
		qp->is_in_error = false;
	}
	return 0;
}

int look_at_conns(struct watch *watch, u64 *firmware_commands)
{
	struct conns *conns = &watch->conns;
	int err = conns_update(conns, watch->session);

	*firmware_commands = conns->hosts ? conns->hosts->firmware_commands : 0;
	if (err)
		return err;
	watch->look++;
	watch->has_fresh_conns = true;
	for (size_t i = 0; i < conns->count && !err; i++)
		err = remember(watch, conns->list[i]);
	return err;
}

/* Most drivers do not tell a failure from a disconnect, but we may have seen enough to. */
static bool was_not_closed(const struct watch *watch, const struct conn *conn,
			   const struct known_qp *qp)
{
	const struct known_port *port = map_get(&watch->ports, port_key(qp->device, qp->port));

	/* On iWARP the device does it when the peer closes the TCP connection. */
	if (!qp->healthy_at || conn->port->device->is_iwarp)
		return false;
	if (watch_has_seen_all(watch, "modify", qp->healthy_at) ||
	    (conn->owner->pid && watch_has_seen_all(watch, "command_qp", qp->healthy_at)))
		return true;
	return port && port->fatal_at > qp->healthy_at;
}

static int judge_failure(struct watch *watch, const struct conn *conn, struct known_qp *qp)
{
	struct incident note = qp_incident(watch, qp, EVENT_QP_IN_ERROR,
					   watch->conns_pace.looked_at);
	struct holder *holder = map_get(&watch->holders, qp->holder);
	const bool is_old = watch->look == 1;

	qp->is_in_error |= conn_was_closed(conn);
	if (qp->is_in_error)
		return 0;
	if (!is_old && (conn->failure || was_not_closed(watch, conn, qp)))
		return failures_add(watch, qp,
				    (struct failure_facts){ note.time_ns, conn->failure,
							    conn->port->fault });
	qp->is_in_error = true;
	incident_explain(&note, "%s", conn->failure ?: "it has failed, or was closed on purpose");
	if (conn->failure && holder)
		holder_take_failure(holder, &note);
	return log_put_qp(&watch->log, &note, is_old ? "was in ERR at the start" : "is in ERR");
}

static int judge_stall(struct watch *watch, const struct conn *conn, struct known_qp *qp)
{
	struct writer cause = WRITER_TO_MEMORY;
	const bool is_sure = qp->seemed_stalled || conn->waited_ns >= SURE_STALL_NS;
	struct incident stall;

	qp->seemed_stalled = true;
	if (qp->has_stalled || qp->is_in_error || !is_sure)
		return 0;
	qp->has_stalled = true;
	stall = qp_incident(watch, qp, EVENT_QP_STALLED, watch->conns_pace.looked_at);
	conn_put_cause(&cause, conn);
	incident_explain(&stall, "%s", writer_string(&cause));
	writer_free(&cause);
	return log_put_qp(&watch->log, &stall, "is stalled");
}

static int judge(struct watch *watch, const struct conn *conn)
{
	struct known_qp *qp = qp_find(watch, conn->port->device->index, conn->lqpn);
	struct incident relief;

	/* What the look saw may have been overtaken since. */
	if (!qp || qp->rqpn != conn->rqpn || qp->modified_at >= watch->conns_pace.looked_at)
		return 0;
	if (conn->status == CONN_FAILED)
		return judge_failure(watch, conn, qp);
	if (conn->status == CONN_STALLED)
		return judge_stall(watch, conn, qp);
	qp->seemed_stalled = false;
	if (!qp->has_stalled || (conn->status != CONN_MOVING && conn->status != CONN_IDLE))
		return 0;
	qp->has_stalled = false;
	relief = qp_incident(watch, qp, EVENT_QP_RESUMED, watch->conns_pace.looked_at);
	return log_put_qp(&watch->log, &relief, "is no longer stalled");
}

/* Its end may have had no event. A listing that broke off proves nothing. */
static bool has_gone(const void *data, const void *context)
{
	const struct known_qp *qp = data;
	const struct watch *watch = context;
	const struct conn_host *host = watch->conns.hosts;
	const struct conn_device *device;

	if (qp->look == watch->look)
		return false;
	device = map_get(&host->devices, qp->device);
	return !device || device->look == host->looks;
}

int judge_conns(struct watch *watch)
{
	int err = 0;

	if (!watch->has_fresh_conns)
		return 0;
	watch->has_fresh_conns = false;
	for (size_t i = 0; i < watch->conns.count && !err; i++)
		err = judge(watch, watch->conns.list[i]);
	map_prune(&watch->qps, has_gone, watch, free);
	return err;
}
