// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <stdio.h>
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
	char state, comm[64];
	char *cgroup, *job_cgroup;
	struct job job;
	u64 rank;
	int rank_error;
};

static void check_proc(struct tasks *tasks)
{
	char status[PROC_FILE_SIZE];
	const ssize_t result = file_read(tasks->host, status, sizeof(status), "/proc/self/status");
	/* An id for each namespace from /proc's down to ours. */
	const char *ids = file_find_key(status, "NSpid");
	const char *fault = "", *cause = "";

	if (result == -ENOENT) {
		fault = "/proc is not mounted, or belongs to another pid namespace";
	} else if (result < 0) {
		fault = "cannot read /proc/self/status: ";
		cause = file_failure(result);
	} else if (ids && ids[strcspn(ids, "\t\n")] == '\t') {
		fault = "/proc belongs to another pid namespace";
	}
	snprintf(tasks->proc_fault, sizeof(tasks->proc_fault), "%s%s", fault, cause);
}

bool proc_is_ours(struct tasks *tasks)
{
	if (!tasks->has_checked_proc)
		check_proc(tasks);
	tasks->has_checked_proc = true;
	if (*tasks->proc_fault)
		host_note_gap(tasks->host, "%s, so the names and limits of processes are unknown",
			      tasks->proc_fault);
	return !*tasks->proc_fault;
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
	task->state = *(file_find_key(status, "State") ?: "");
	return true;
}

/* Under cgroup v1 Slurm makes a job's cgroup only in some hierarchies, and not in rdma's. */
static bool take_better_job(struct job *job, const char *path)
{
	struct job other;

	job_from_cgroup(path, &other);
	if (*other.slurm_job ? *job->slurm_job : *job->name || !*other.name)
		return false;
	*job = other;
	return true;
}

/* Lines are ID:CONTROLLERS:PATH, and the unified hierarchy names no controller. */
static bool read_cgroup(struct host *host, struct task *task, u32 tid)
{
	char text[PROC_FILE_SIZE], *rest = text;
	const char *path = NULL, *job_path = NULL;
	bool has_line = false;

	file_read(host, text, sizeof(text), "/proc/%u/cgroup", tid);
	while (rest) {
		char *line = strsep(&rest, "\n");
		const char *controllers;

		strsep(&line, ":");
		controllers = strsep(&line, ":");
		if (!line)
			continue;
		has_line = true;
		if (take_better_job(&task->job, line))
			job_path = line;
		if (strstr(controllers, "rdma") || (!*controllers && !path))
			path = line;
	}
	if (!has_line)
		return false;
	/* Where the rdma controller is not mounted, all are in its root. */
	path = path ?: "/";
	if (!job_path || strstr(path, job_id(&task->job)))
		job_path = path;
	task->cgroup = strdup(path);
	task->job_cgroup = strdup(job_path);
	return task->cgroup && task->job_cgroup;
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

/* With hidepid, the files of a living thread are missing just as those of a dead one. */
static void note_if_hidden(struct host *host, u32 tid)
{
	if (file_read_optional(host, (char[1]){}, 1, "/proc/%u/comm", tid) == -ENOENT &&
	    !host_confirm(host, &(const struct question){ SOURCE_THREAD, .pid = tid,
							  .is_optional = true }))
		host_note_gap(host, "/proc hides process %u, so its name and limits are unknown",
			      tid);
}

static const struct task *learn(struct tasks *tasks, u32 tid, enum fact fact,
				bool (*read_fact)(struct host *host, struct task *task, u32 tid))
{
	struct task *task = proc_is_ours(tasks) ?
				    map_get_or_add(&tasks->by_tid, tid, sizeof(*task)) :
				    NULL;

	if (!task)
		return NULL;
	if (!(task->asked & fact)) {
		if (read_fact(tasks->host, task, tid))
			task->known |= fact;
		else
			note_if_hidden(tasks->host, tid);
	}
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

char task_state(struct tasks *tasks, u32 tid)
{
	const struct task *task = learn(tasks, tid, FACT_STATUS, read_status);

	return task ? task->state : '\0';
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

const char *task_job_cgroup(struct tasks *tasks, u32 tid)
{
	const struct task *task = learn(tasks, tid, FACT_CGROUP, read_cgroup);

	return task ? task->job_cgroup : NULL;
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

int job_for_each_process(struct tasks *tasks, const char *word,
			 int (*visit)(u32 pid, void *context), void *context)
{
	char *names = file_text(tasks->host, SOURCE_FOLDER, "/proc");
	int err = names ? 0 : error_set(EIO, "cannot look for job '%s' without /proc", word);

	for (char *rest = names; rest && !err;) {
		const u32 pid = strtoul(strsep(&rest, "/"), NULL, 10);
		const struct job *job = pid ? task_job(tasks, pid) : NULL;

		err = job && job_is(job, word) ? visit(pid, context) : 0;
	}
	free(names);
	return err;
}

static void free_task(void *task)
{
	free(((struct task *)task)->cgroup);
	free(((struct task *)task)->job_cgroup);
	free(task);
}

void tasks_clear(struct tasks *tasks)
{
	map_clear(&tasks->by_tid, free_task);
	tasks->has_checked_proc = false;
}
