// SPDX-License-Identifier: GPL-2.0-only
/* Who holds each connection, and what their own descriptors tell of it. */
#include <stdio.h>
#include <stdlib.h>

#include "base/array.h"
#include "base/error.h"
#include "lib/conn/parts.h"
#include "obj/listing.h"
#include "obj/owner.h"

struct devx_finder {
	struct sink sink;
	const struct map *with_qps; /* processes, by pid */
	u32 without_qps;
};

/* Nothing says that two QPs without a known owner have the same. */
static u64 key_of(const struct owner *owner, const struct object *qp)
{
	const u64 lqpn = object_number(qp, RDMA_NLDEV_ATTR_RES_LQPN);

	if (owner->kind == OWNER_KERNEL)
		return hash_bytes(0, owner->module, strlen(owner->module));
	return owner->pid ?: BIT(63) | (u64)qp->device->index << 32 | (u32)lqpn;
}

static void describe(struct conn_owner *ours, const struct owner *owner, struct tasks *tasks)
{
	const char *name = owner->pid ? task_comm(tasks, owner->pid) : owner->module;
	const struct job *job = owner->pid ? task_job(tasks, owner->pid) : NULL;

	ours->pid = owner->pid;
	snprintf(ours->name, sizeof(ours->name), "%s", name ?: "");
	if (job)
		ours->job = *job;
	if (!owner->pid || !task_uid(tasks, owner->pid, &ours->uid))
		ours->uid = VALUE_UNKNOWN;
	if (!owner->pid || !task_rank(tasks, owner->pid, &ours->rank))
		ours->rank = VALUE_UNKNOWN;
}

static bool is_stopped(char state)
{
	return state == 'T' || state == 't';
}

struct conn_owner *conn_owner_find(struct conn_host *host, const struct object *qp)
{
	struct tasks *tasks = &qp->session->tasks;
	struct conn_owner *ours;
	struct owner owner;
	bool was_stopped;

	/* A search fails only once for a device. If that has gone, the listing says so. */
	if (owner_find(qp, &owner))
		host_note_gap(qp->session->host, "%s", error_reason());
	ours = map_get_or_add(&host->owners, key_of(&owner, qp), sizeof(*ours));
	if (!ours || ours->look == host->looks)
		return ours;
	if (!ours->host)
		describe(ours, &owner, tasks);
	was_stopped = is_stopped(ours->state);
	ours->host = host;
	ours->look = host->looks;
	ours->state = owner.pid ? task_state(tasks, owner.pid) : '\0';
	ours->is_stopped = was_stopped && is_stopped(ours->state);
	return ours;
}

static int take_pd(struct sink *sink, const struct record *record)
{
	struct devx_finder *finder = container_of(sink, struct devx_finder, sink);
	struct owner owner;
	const int err = owner_find(record->data, &owner);

	if (owner.pid && !map_get(finder->with_qps, owner.pid))
		finder->without_qps = owner.pid;
	return err;
}

int conn_device_find_devx(struct conn_device *ours, struct session *session,
			  const struct device *device, const struct map *with_qps)
{
	const struct listing pds = listing_of_all(session, &resource_pd, device);
	struct devx_finder finder = { { take_pd }, with_qps };
	const int err = resource_list(session, &pds, &finder.sink);

	ours->hides_qps = finder.without_qps || err;
	if (finder.without_qps)
		warning("process %u uses %s and has no QP that the kernel lists; it may have made some through DEVX, as UCX does",
			finder.without_qps, device->name);
	return unless_refused(err);
}

struct chooser {
	struct sink sink;
	const struct filter *filter;
	bool passes;
};

static int take_row(struct sink *sink, const struct record *record)
{
	struct chooser *chooser = container_of(sink, struct chooser, sink);

	chooser->passes = true;
	for (size_t i = 0; i < chooser->filter->count; i++) {
		const struct filter one = { &chooser->filter->conditions[i], 1 };

		if (!(one.conditions->field->flags & FIELD_VARIES))
			chooser->passes &= filter_matches(&one, record);
	}
	return 0;
}

static int query_owner(const struct conns *conns, struct session *session, const struct conn *conn)
{
	const struct query query = { conn->owner->pid, .fd = VALUE_UNKNOWN,
				     .handle = VALUE_UNKNOWN };
	struct chooser chooser = { { take_row }, conns->queries };
	struct conn_owner *owner = conn->owner;
	int err;

	if (!owner->pid || owner->is_queried || conn_put(conn, &chooser.sink) || !chooser.passes)
		return 0;
	owner->is_queried = true;
	err = query_qps_read(session, &query, &owner->queried);
	/* One that has ended has no connections left to tell of. */
	if (err && err != -ENOMEM && err != -ESRCH && !owner->host->lacks_queries) {
		warning("some paths are unknown: %s", error_reason());
		owner->host->lacks_queries = true;
	}
	return err == -ENOMEM ? err : 0;
}

int conn_owners_query(const struct conns *conns, struct session *session)
{
	const struct conn_device *device;
	const struct conn *conn;
	int err = 0;

	if (!conns->queries)
		return 0;
	map_for_each(device, &conns->hosts->devices)
		map_for_each(conn, &device->conns)
			err = err ?: query_owner(conns, session, conn);
	return err;
}

static int note_listed(const struct conn *conn)
{
	struct conn_owner *owner = conn->owner;
	struct listed_qp *qp;

	if (!owner->queried.count)
		return 0;
	qp = array_add(owner->listed, owner->listed_count);
	if (!qp)
		return -ENOMEM;
	*qp = (struct listed_qp){
		conn->port->device->index, conn->lqpn,	 conn->rqpn,
		conn->before.qp,	   conn->now.qp, conn->type == QP_TYPE_RC
	};
	return 0;
}

static int take_paths_of(struct conn_owner *owner)
{
	const int err = qp_answers_match(&owner->queried, owner->listed, owner->listed_count,
					 owner->host->looks > 1);

	array_for_each(answer, owner->queried.list, owner->queried.count) {
		const struct conn_device *device = map_get(&owner->host->devices,
							   answer->device_index);
		struct conn *conn = device ? map_get(&device->conns, answer->lqpn) : NULL;

		if (conn && path_is_known(&answer->path))
			conn->path = answer->path;
	}
	free(owner->queried.list);
	free(owner->listed);
	owner->queried = (struct qp_answers){};
	owner->listed = NULL;
	owner->listed_count = 0;
	return err;
}

int conn_owners_take_paths(struct conn_host *host)
{
	const struct conn_device *device;
	struct conn_owner *owner;
	const struct conn *conn;
	int err = 0;

	map_for_each(device, &host->devices)
		map_for_each(conn, &device->conns)
			err = err ?: note_listed(conn);
	map_for_each(owner, &host->owners)
		err = err ?: take_paths_of(owner);
	return err;
}

void conn_owner_free(void *data)
{
	struct conn_owner *owner = data;

	free(owner->queried.list);
	free(owner->listed);
	free(owner);
}
