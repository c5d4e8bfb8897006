// SPDX-License-Identifier: GPL-2.0-only
/* Which row of a usage report an owner belongs to, and what is known of that row. */
#include <stdlib.h>

#include "base/array.h"
#include "usage/usage.h"

struct process {
	struct usage *row;
	const struct device *last_device;
};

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

/* A row's cgroup is the one that its objects are charged to. */
static struct usage *with_cgroup(struct usage *row, struct tasks *tasks, u32 pid)
{
	const char *cgroup = task_cgroup(tasks, pid);

	if (!row || !cgroup || row->cgroup)
		return row;
	row->job = *task_job(tasks, pid);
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
	return with_cgroup(row, tasks, pid);
}

static struct usage *unseen_row(struct usage_rows *rows)
{
	struct usage *row = unattributed_row(rows);

	if (row)
		row->unlisted[USAGE_OWNERS] = "/proc does not show their processes";
	return row;
}

static struct usage *cgroup_row(struct usage_rows *rows, u32 pid)
{
	struct tasks *tasks = &rows->session->tasks;
	const char *path = task_job_cgroup(tasks, pid);

	return path ? with_cgroup(named_row(rows, USAGE_CGROUP, path), tasks, pid) :
		      unseen_row(rows);
}

static struct usage *job_row(struct usage_rows *rows, u32 pid)
{
	const struct job *job = task_job(&rows->session->tasks, pid);
	struct usage *row;

	if (!job || !*job->name)
		return cgroup_row(rows, pid);
	row = named_row(rows, USAGE_JOB, job->full_name);
	if (row) {
		row->job = *job;
		job_keep_whole(&row->job);
	}
	return row;
}

static struct usage *user_row(struct usage_rows *rows, u32 pid)
{
	struct question question = { SOURCE_USER };
	struct writer name = WRITER_TO_MEMORY;
	struct usage *row;
	int err;

	if (!task_uid(&rows->session->tasks, pid, &question.id))
		return unseen_row(rows);
	err = host_read(rows->session->host, &question, &name);
	if (err && err != -ENOENT && !is_unread(err))
		host_note_gap(rows->session->host, "cannot look up user %llu: %s", question.id,
			      strerror(-err));
	if (err)
		put_decimal(&name, question.id);
	row = named_row(rows, USAGE_USER, writer_string(&name));
	writer_free(&name);
	if (row)
		row->uid = question.id;
	return row;
}

static void add_memory(struct usage_rows *rows, struct usage *row, u32 pid)
{
	struct host *host = rows->session->host;
	const size_t earlier_gaps = host->gap_count;
	struct memlock memlock;

	if (!proc_is_ours(&rows->session->tasks) || row->kind == USAGE_UNATTRIBUTED)
		return;
	memlock_read(host, pid, &memlock);
	if (row->kind == USAGE_PROCESS) {
		row->memlock = memlock;
		return;
	}
	/* One that has gone altogether pins nothing. */
	row->pinned_is_partial |= memlock.pinned == VALUE_UNKNOWN &&
				  (memlock.limit != VALUE_UNKNOWN ||
				   host->gap_count > earlier_gaps);
	add_known(&row->memlock.pinned, memlock.pinned);
}

/* Reads /proc the first time that it meets @pid. */
static struct process *find_process(struct usage_rows *rows, u32 pid)
{
	static struct usage *(*const row_by[])(struct usage_rows * rows, u32 pid) = {
		[BY_PROCESS] = process_row,
		[BY_CGROUP] = cgroup_row,
		[BY_USER] = user_row,
		[BY_JOB] = job_row,
	};
	struct process *process = map_get_or_add(&rows->processes, pid, sizeof(*process));

	if (!process || process->row)
		return process;
	process->row = row_by[rows->query->by](rows, pid);
	if (!process->row)
		return NULL;
	add_memory(rows, process->row, pid);
	return process;
}

/* A cgroup limits each device separately. */
static int add_limits(struct usage_rows *rows, struct usage *row, const char *cgroup,
		      const struct device *device)
{
	struct cgroup_limit limits[CGROUP_RESOURCES];
	const int err = cgroup_limits_read(rows->session->host, cgroup, device->name, limits);

	if (err)
		return usage_add_row_gap(rows->report, row, device, USAGE_LIMITS, err);
	for (enum cgroup_resource i = 0; i < CGROUP_RESOURCES; i++)
		if (limits[i].headroom != VALUE_UNLIMITED)
			row->cgroup_headroom[i] = min_u64(row->cgroup_headroom[i],
							  limits[i].headroom);
	return 0;
}

/* Each process of a job may have a cgroup of its own. */
static struct usage *row_of_process(struct usage_rows *rows, const struct device *device, u32 pid)
{
	struct process *process = find_process(rows, pid);
	struct usage *row = process ? process->row : NULL;
	const char *cgroup = NULL;

	if (!row || process->last_device == device)
		return row;
	process->last_device = device;
	if (row->kind == USAGE_JOB)
		cgroup = task_cgroup(&rows->session->tasks, pid);
	else if (row->last_device != device)
		cgroup = row->cgroup;
	return cgroup && add_limits(rows, row, cgroup, device) ? NULL : row;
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
	return row_of_process(rows, device, owner->pid);
}

struct usage *usage_row(struct usage_rows *rows, const struct device *device,
			const struct owner *owner)
{
	struct usage *row = find_row(rows, device, owner);

	if (row)
		row->last_device = device;
	return row;
}
