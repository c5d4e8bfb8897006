/* SPDX-License-Identifier: GPL-2.0-only */
/* What /proc says of a thread. Each fact is read on first use, and then kept. */
#ifndef SYS_TASK_H
#define SYS_TASK_H

#include "base/map.h"
#include "host/host.h"
#include "sys/job.h"

/* Set @host, and zero the rest. Ids get reused, so clear it between listings. */
struct tasks {
	struct host *host;
	struct map by_tid;
	bool lacks_ranks; /* a warning has said so */
	bool has_checked_proc;
	char proc_fault[128]; /* why /proc is of no use; empty if it is */
};

/* These give NULL or false if the thread is gone, or hidden, which is a gap of the host. */
const char *task_comm(struct tasks *tasks, u32 tid);
bool task_tgid(struct tasks *tasks, u32 tid, u64 *tgid);
bool task_uid(struct tasks *tasks, u32 tid, u64 *uid);
/* The letter that ps shows, or 0. */
char task_state(struct tasks *tasks, u32 tid);
/* Its path in the rdma controller's hierarchy, or else in the unified one. */
const char *task_cgroup(struct tasks *tasks, u32 tid);
const struct job *task_job(struct tasks *tasks, u32 tid);
/* The path that names its job: another than the above only under cgroup v1. */
const char *task_job_cgroup(struct tasks *tasks, u32 tid);
/* Also false if it has none. The first that cannot be read gets a warning. */
bool task_rank(struct tasks *tasks, u32 tid, u64 *rank);

/* Call @visit for each process that /proc shows in the job @word, until that fails. */
int job_for_each_process(struct tasks *tasks, const char *word,
			 int (*visit)(u32 pid, void *context), void *context);

/* Does /proc use our pid namespace? If not, our ids name other processes there. */
bool proc_is_ours(struct tasks *tasks);
void tasks_clear(struct tasks *tasks);

#endif
