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

/* One look is of no use, so the second goes on credit. A snapshot's frames cost nothing. */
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
	if (is_due(stalls, host))
		return look(stalls, session, scope);
	if (host->now(host) - stalls->time > MAX_AGE_NS)
		stalls->no_look = "there are too many to ask the firmware about each minute";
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

static bool can_stall(const struct conn *conn)
{
	return conn->now.qp.state == QP_STATE_RTS;
}

static bool needs_second_look(const struct conns *conns)
{
	for (size_t i = 0; i < conns->count; i++)
		if (can_stall(conns->list[i]) && conn_has_live_psns(conns->list[i]))
			return true;
	return false;
}

int stalls_measure(struct stalls *stalls, struct session *session, const struct scope *scope)
{
	struct host *host = session->host;
	u64 commands = 0;
	int err;

	for_each_device(session, scope, add_cost, &commands);
	if (2 * commands > MAX_COMMANDS_AT_ONCE && !host->interval) {
		stalls->no_look = "there are too many to ask the firmware about at once";
		return 0;
	}
	err = look(stalls, session, scope);
	if (err || !needs_second_look(&stalls->conns) ||
	    !host->wait_until(host, stalls->time + LEAST_STALL_NS))
		return err;
	return look(stalls, session, scope);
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
	if (!conn_has_live_psns(conn))
		return "their driver does not show progress";
	if (conn->before.qp.state == NOT_TOLD)
		return "they have been seen only once";
	if (conn->port->device->lacks_contexts)
		return "their raw contexts cannot be read, which takes CAP_NET_ADMIN";
	if (conn->now.outstanding == NOT_TOLD)
		return "their driver does not tell whether work is outstanding";
	return "they have not waited long enough to tell";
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
	if (conn->status == CONN_QUIET || conn->status == CONN_UNKNOWN)
		return unknown(why_unjudged(conn));
	return conn->status == CONN_STALLED;
}

void stalls_free(struct stalls *stalls)
{
	conns_free(&stalls->conns);
	*stalls = (struct stalls){};
}
