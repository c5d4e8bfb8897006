// SPDX-License-Identifier: GPL-2.0-only
#include "base/clock.h"
#include "base/error.h"
#include "conn/stalls.h"
#include "lib/conn/parts.h"
#include "obj/owner.h"
#include "obj/summary.h"

/* An older look says nothing of now. */
#define MAX_AGE_NS (60 * NS_PER_SECOND)
/* A command that ends may be run again by a timer, so it has the budget of a minute. */
#define MAX_COMMANDS_AT_ONCE (60ULL * FIRMWARE_COMMANDS_PER_SECOND)
/* Looks that come less often than every four minutes are too rare for an alert. */
#define MAX_COMMANDS_PER_LOOK (240ULL * FIRMWARE_COMMANDS_PER_SECOND)

#define TOO_MANY "there are too many to ask the firmware about; 'rdma conn' asks all the same"
#define unknown(reason) error_set(EOPNOTSUPP, "whether some QPs are stalled is unknown: %s", reason)

static int update_quietly(struct stalls *stalls, struct session *session)
{
	warning_fn *handler = warning_set_handler(NULL);
	struct host *host = session->host;
	char gap[HOST_GAP_SIZE];
	int err;

	memcpy(gap, host->gap, sizeof(gap));
	err = conns_update(&stalls->conns, session);
	memcpy(host->gap, gap, sizeof(gap));
	/* The caller must come upon what cannot be read of a process, and not upon our memory. */
	owners_forget(session);
	warning_set_handler(handler);
	return err;
}

static int look(struct stalls *stalls, struct session *session, const struct scope *scope)
{
	struct host *host = session->host;
	const u64 start = host->now(host);
	int err;

	stalls->conns.is_frugal = true;
	stalls->conns.scope = *scope;
	err = update_quietly(stalls, session);
	if (err == -ENOMEM)
		return err;
	stalls->no_look = err ? "the connections could not be read; 'rdma conn' says why" : NULL;
	stalls->has_copies = !err;
	stalls->time = host->now(host);
	stalls->paid_time = max_u64(stalls->paid_time, start) +
			    stalls->conns.hosts->firmware_commands * NS_PER_SECOND /
				    FIRMWARE_COMMANDS_PER_SECOND;
	return 0;
}

static int add_cost(struct session *session, const struct device *device, void *commands)
{
	const struct driver *driver = driver_of(session, device);
	const u64 each = 1 + (driver->qp_details == DETAILS_MLX5_CONTEXT) * COMMANDS_PER_DUMP;
	struct tally tally;

	if (driver->asks_firmware &&
	    !resource_tally(session, device, &resource_qp, driver->has_driver_qps, &tally) &&
	    tally.count != VALUE_UNKNOWN)
		*(u64 *)commands += min_u64(tally.count, UINT32_MAX) * each;
	return 0;
}

/* In commands to the firmware, at most. A snapshot's frames cost nothing. */
static u64 cost_of_look(struct session *session, const struct scope *scope)
{
	u64 commands = 0;

	if (!session->host->interval)
		for_each_device(session, scope, add_cost, &commands);
	return commands;
}

/* One look is of no use, so the second goes on credit. */
static bool is_due(const struct stalls *stalls, struct host *host)
{
	const u64 now = host->now(host);

	if (!stalls->conns.hosts || host->interval)
		return true;
	return now >= stalls->time + LEAST_STALL_NS &&
	       (stalls->conns.hosts->looks == 1 || now >= stalls->paid_time);
}

int stalls_update(struct stalls *stalls, struct session *session, const struct scope *scope)
{
	struct host *host = session->host;

	stalls->has_copies = false;
	if (!is_due(stalls, host)) {
		if (host->now(host) - stalls->time > MAX_AGE_NS)
			stalls->no_look = TOO_MANY;
		return 0;
	}
	if (cost_of_look(session, scope) <= MAX_COMMANDS_PER_LOOK)
		return look(stalls, session, scope);
	stalls->no_look = TOO_MANY;
	return 0;
}

static bool can_stall(const struct conn *conn)
{
	return conn->now.qp.state == QP_STATE_RTS;
}

/* A snapshot is judged at its last frame, as conn does. */
static bool needs_another_look(const struct stalls *stalls, const struct host *host)
{
	const struct conns *conns = &stalls->conns;

	if (host->interval)
		return true;
	if (stalls->no_look || conns->hosts->looks > 1)
		return false;
	for (size_t i = 0; i < conns->count; i++)
		if (can_stall(conns->list[i]) && conn_has_live_psns(conns->list[i]))
			return true;
	return false;
}

int stalls_measure(struct stalls *stalls, struct session *session, const struct scope *scope)
{
	struct host *host = session->host;
	int err;

	if (2 * cost_of_look(session, scope) > MAX_COMMANDS_AT_ONCE) {
		stalls->no_look = TOO_MANY;
		return 0;
	}
	do
		err = look(stalls, session, scope);
	while (!err && needs_another_look(stalls, host) &&
	       host->wait_until(host, stalls->time + LEAST_STALL_NS));
	return err;
}

/* Since the last look, its number may have passed to another. */
static const struct conn *find_conn(const struct conns *conns, const struct object *qp, u32 pid)
{
	const struct conn_device *device =
		conns->hosts ? map_get(&conns->hosts->devices, qp->device->index) : NULL;
	const struct conn *conn = device ? map_get(&device->conns,
						   object_number(qp, RDMA_NLDEV_ATTR_RES_LQPN)) :
					   NULL;

	if (!conn || !can_stall(conn) || conn->owner->pid != pid ||
	    conn->rqpn != object_number_or(qp, RDMA_NLDEV_ATTR_RES_RQPN, 0))
		return NULL;
	return conn;
}

static const char *why_unjudged(const struct conn *conn)
{
	const struct conn_device *device = conn->port->device;

	if (!conn_has_live_psns(conn))
		return "their driver does not show progress";
	if (conn->before.qp.state == NOT_TOLD)
		return "they have been seen only once";
	if (conn->status == CONN_MOVING && device->elapsed_ns > MAX_AGE_NS)
		return "they have moved since the look before, but that was long ago";
	if (device->context_error == -EPERM)
		return "their raw contexts cannot be read, which takes CAP_NET_ADMIN";
	if (device->context_error)
		return "their raw contexts cannot be read; 'rdma conn' says why";
	if (conn->now.outstanding == NOT_TOLD)
		return "their driver does not tell whether work is outstanding";
	return "they have not waited long enough to tell";
}

/* A QP may receive while its sends are stuck, or have stopped just after a look of long ago. */
static bool is_surely_free(const struct conn *conn)
{
	if (conn->status != CONN_MOVING)
		return conn->status == CONN_IDLE;
	return !conn->now.outstanding ||
	       (conn_sends(conn) && conn->port->device->elapsed_ns <= MAX_AGE_NS);
}

int stalls_judge(const void *data, const struct object *qp, u32 pid)
{
	const u64 state = object_number(qp, RDMA_NLDEV_ATTR_RES_STATE);
	const struct stalls *stalls = data;
	const struct conn *conn;

	/* In any other state it sends nothing, and so waits for nobody. */
	if (state != QP_STATE_RTS && state != VALUE_UNKNOWN)
		return 0;
	if (qp_is_users_driver_qp(qp))
		return unknown("their type is the driver's own");
	if (!qp_has_one_peer(qp) && object_attr(qp, RDMA_NLDEV_ATTR_RES_TYPE))
		return 0;
	if (stalls->no_look)
		return unknown(stalls->no_look);
	conn = find_conn(&stalls->conns, qp, pid);
	if (!conn)
		return unknown("they have been seen only once");
	if (conn->status == CONN_STALLED)
		return 1;
	return is_surely_free(conn) ? 0 : unknown(why_unjudged(conn));
}

void stalls_free(struct stalls *stalls)
{
	conns_free(&stalls->conns);
	*stalls = (struct stalls){};
}
