// SPDX-License-Identifier: GPL-2.0-only
/* Which row of a usage report an owner belongs to, and what is known of that row. */
#include <stdlib.h>

#include "base/array.h"
#include "usage/usage.h"

static struct usage *add_row(struct usage_rows *rows, enum usage_kind kind, const char *name)
{
	struct usage_report *report = rows->report;
	struct usage *row = malloc(sizeof(*row)), **slot;
	char *copy = strdup(name);

	slot = row && copy ? array_add(report->rows, report->count) : NULL;
	if (!slot) {
		free(copy);
		free(row);
		return NULL;
	}
	*row = (struct usage){
		.kind = kind,
		.name = copy,
		.pid = VALUE_UNKNOWN,
		.uid = VALUE_UNKNOWN,
		.memlock = { VALUE_UNKNOWN, VALUE_UNKNOWN, VALUE_UNKNOWN },
		.cgroup_headroom = { VALUE_UNKNOWN, VALUE_UNKNOWN },
		.tx_bytes = VALUE_UNKNOWN,
		.rx_bytes = VALUE_UNKNOWN,
	};
	return *slot = row;
}

static struct usage *named_row(struct usage_rows *rows, enum usage_kind kind, const char *name)
{
	const u64 hash = hash_bytes(kind, name, strlen(name));
	struct usage *first = map_get(&rows->by_name, hash), *row = first;

	while (row && (row->kind != kind || strcmp(row->name, name) != 0))
		row = row->next;
	if (row)
		return row;
	row = add_row(rows, kind, name);
	if (!row || map_put(&rows->by_name, hash, row))
		return NULL;
	row->next = first;
	return row;
}

static struct usage *unattributed_row(struct usage_rows *rows)
{
	return named_row(rows, USAGE_UNATTRIBUTED, "unattributed");
}

static struct usage *with_cgroup(struct usage *row, const char *cgroup)
{
	if (!row || !cgroup || row->cgroup)
		return row;
	job_from_cgroup(cgroup, &row->job);
	row->cgroup = strdup(cgroup);
	return row->cgroup ? row : NULL;
}

static struct usage *process_row(struct usage_rows *rows, u32 pid)
{
	struct tasks *tasks = &rows->session->tasks;
	struct usage *row = add_row(rows, USAGE_PROCESS, task_comm(tasks, pid) ?: "");

	if (!row)
		return NULL;
	row->pid = pid;
	task_uid(tasks, pid, &row->uid);
	return with_cgroup(row, task_cgroup(tasks, pid));
}

static struct usage *cgroup_row(struct usage_rows *rows, u32 pid)
{
	const char *cgroup = task_cgroup(&rows->session->tasks, pid);

	return cgroup ? with_cgroup(named_row(rows, USAGE_CGROUP, cgroup), cgroup) :
			unattributed_row(rows);
}

static struct usage *user_row(struct usage_rows *rows, u32 pid)
{
	struct question question = { SOURCE_USER };
	struct writer name = WRITER_TO_MEMORY;
	struct usage *row;

	if (!task_uid(&rows->session->tasks, pid, &question.id))
		return unattributed_row(rows);
	if (host_read(rows->session->host, &question, &name))
		put_decimal(&name, question.id);
	row = named_row(rows, USAGE_USER, writer_string(&name));
	writer_free(&name);
	if (row)
		row->uid = question.id;
	return row;
}

static void add_memory(struct usage_rows *rows, struct usage *row, u32 pid)
{
	struct memlock memlock;

	if (!proc_is_ours(&rows->session->tasks) || row->kind == USAGE_UNATTRIBUTED)
		return;
	memlock_read(rows->session->host, pid, &memlock);
	if (row->kind == USAGE_PROCESS)
		row->memlock = memlock;
	else
		add_known(&row->memlock.pinned, memlock.pinned);
}

/* Reads /proc the first time that it meets @pid. */
static struct usage *row_of_process(struct usage_rows *rows, u32 pid)
{
	struct usage *row = map_get(&rows->by_pid, pid);

	if (row)
		return row;
	if (rows->query->by == BY_PROCESS)
		row = process_row(rows, pid);
	else
		row = rows->query->by == BY_CGROUP ? cgroup_row(rows, pid) : user_row(rows, pid);
	if (!row || map_put(&rows->by_pid, pid, row))
		return NULL;
	add_memory(rows, row, pid);
	return row;
}

/* The cgroup limits each device separately. */
static void add_device(struct host *host, struct usage *row, const struct device *device)
{
	struct cgroup_limit limits[CGROUP_RESOURCES];

	cgroup_limits_read(host, row->cgroup, device->name, limits);
	for (enum cgroup_resource i = 0; i < CGROUP_RESOURCES; i++)
		if (limits[i].headroom != VALUE_UNLIMITED)
			row->cgroup_headroom[i] = min_u64(row->cgroup_headroom[i],
							  limits[i].headroom);
}

static struct usage *find_row(struct usage_rows *rows, const struct device *device,
			      const struct owner *owner)
{
	const struct usage_query *query = rows->query;

	if (query->pid && query->pid != owner->pid)
		return &rows->ignored;
	if (query->by == BY_DEVICE)
		return named_row(rows, USAGE_DEVICE, device->name);
	if (owner->kind == OWNER_UNKNOWN)
		return unattributed_row(rows);
	if (owner->kind == OWNER_KERNEL)
		return named_row(rows, USAGE_KERNEL,
				 query->by == BY_PROCESS ? owner->module : "kernel");
	return row_of_process(rows, owner->pid);
}

struct usage *usage_row(struct usage_rows *rows, const struct device *device,
			const struct owner *owner)
{
	struct usage *row = find_row(rows, device, owner);

	if (!row || row->last_device == device)
		return row;
	row->last_device = device;
	if (row->cgroup)
		add_device(rows->session->host, row, device);
	return row;
}
