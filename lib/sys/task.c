// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "sys/file.h"
#include "sys/task.h"

#define PROC_FILE_SIZE 16384

enum fact {
	FACT_COMM = BIT(0),
	FACT_STATUS = BIT(1),
	FACT_CGROUP = BIT(2),
	FACT_RANK = BIT(3),
};

struct task {
	unsigned int asked, known;
	u32 tgid, uid;
	char comm[64];
	char *cgroup;
	struct job job;
	u64 rank;
	int rank_error;
};

bool proc_is_ours(struct tasks *tasks)
{
	if (tasks->proc == PROC_UNCHECKED) {
		char status[PROC_FILE_SIZE];
		const bool readable = file_read(tasks->host, status, sizeof(status),
						"/proc/self/status") > 0;
		/* An id for each namespace from /proc's down to ours. */
		const char *ids = file_find_key(status, "NSpid");

		tasks->proc = readable && (!ids || ids[strcspn(ids, "\t\n")] != '\t') ?
				      PROC_OURS :
				      PROC_FOREIGN;
	}
	return tasks->proc == PROC_OURS;
}

static bool read_comm(struct host *host, struct task *task, u32 tid)
{
	return file_read(host, task->comm, sizeof(task->comm), "/proc/%u/comm", tid) >= 0;
}

static bool read_status(struct host *host, struct task *task, u32 tid)
{
	char status[1024];
	const char *tgid, *uid;

	file_read(host, status, sizeof(status), "/proc/%u/status", tid);
	tgid = file_find_key(status, "Tgid");
	uid = file_find_key(status, "Uid");
	if (!tgid || !uid)
		return false;
	task->tgid = strtoul(tgid, NULL, 10);
	task->uid = strtoul(uid, NULL, 10);
	return true;
}

/* Under cgroup v1 Slurm makes a job's cgroup only in some hierarchies, and not in rdma's. */
static void take_better_job(struct job *job, const char *path)
{
	struct job other;

	job_from_cgroup(path, &other);
	if (*other.slurm_job ? !*job->slurm_job : !*job->name)
		*job = other;
}

/* Lines are ID:CONTROLLERS:PATH, and the unified hierarchy names no controller. */
static bool read_cgroup(struct host *host, struct task *task, u32 tid)
{
	char text[PROC_FILE_SIZE], *rest = text;
	const char *path = NULL;

	file_read(host, text, sizeof(text), "/proc/%u/cgroup", tid);
	while (rest) {
		char *line = strsep(&rest, "\n");
		const char *controllers;

		strsep(&line, ":");
		controllers = strsep(&line, ":");
		if (!line)
			continue;
		take_better_job(&task->job, line);
		if (strstr(controllers, "rdma") || (!*controllers && !path))
			path = line;
	}
	task->cgroup = path ? strdup(path) : NULL;
	return task->cgroup;
}

static bool read_rank(struct host *host, struct task *task, u32 tid)
{
	const struct question question = { SOURCE_RANK, .pid = tid };
	struct writer text = WRITER_TO_MEMORY;

	task->rank_error = host_read(host, &question, &text);
	task->rank = text.length ? strtoul(writer_string(&text), NULL, 10) : VALUE_UNKNOWN;
	writer_free(&text);
	return task->rank_error != -ENOENT && task->rank_error != -ESRCH;
}

static const struct task *learn(struct tasks *tasks, u32 tid, enum fact fact,
				bool (*read_fact)(struct host *host, struct task *task, u32 tid))
{
	struct task *task = proc_is_ours(tasks) ?
				    map_get_or_add(&tasks->by_tid, tid, sizeof(*task)) :
				    NULL;

	if (!task)
		return NULL;
	if (!(task->asked & fact) && read_fact(tasks->host, task, tid))
		task->known |= fact;
	task->asked |= fact;
	return task->known & fact ? task : NULL;
}

const char *task_comm(struct tasks *tasks, u32 tid)
{
	const struct task *task = learn(tasks, tid, FACT_COMM, read_comm);

	return task ? task->comm : NULL;
}

bool task_tgid(struct tasks *tasks, u32 tid, u64 *tgid)
{
	const struct task *task = learn(tasks, tid, FACT_STATUS, read_status);

	if (task)
		*tgid = task->tgid;
	return task;
}

bool task_uid(struct tasks *tasks, u32 tid, u64 *uid)
{
	const struct task *task = learn(tasks, tid, FACT_STATUS, read_status);

	if (task)
		*uid = task->uid;
	return task;
}

const char *task_cgroup(struct tasks *tasks, u32 tid)
{
	const struct task *task = learn(tasks, tid, FACT_CGROUP, read_cgroup);

	return task ? task->cgroup : NULL;
}

const struct job *task_job(struct tasks *tasks, u32 tid)
{
	const struct task *task = learn(tasks, tid, FACT_CGROUP, read_cgroup);

	return task ? &task->job : NULL;
}

bool task_rank(struct tasks *tasks, u32 tid, u64 *rank)
{
	const struct task *task = learn(tasks, tid, FACT_RANK, read_rank);

	if (!task)
		return false;
	if (task->rank_error && !tasks->lacks_ranks)
		warning("some ranks are unknown: cannot read the environment of process %u: %s",
			tid,
			task->rank_error == -ETIMEDOUT ? "its memory stays locked" :
							 file_failure(task->rank_error));
	tasks->lacks_ranks |= task->rank_error != 0;
	*rank = task->rank;
	return !task->rank_error && *rank != VALUE_UNKNOWN;
}

static void free_task(void *task)
{
	free(((struct task *)task)->cgroup);
	free(task);
}

void tasks_clear(struct tasks *tasks)
{
	map_clear(&tasks->by_tid, free_task);
}
