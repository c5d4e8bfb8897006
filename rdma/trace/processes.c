// SPDX-License-Identifier: GPL-2.0-only
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/array.h"
#include "base/clock.h"
#include "rdma/trace/processes.h"
#include "sys/task.h"

#define SWEEP_PERIOD_NS (10 * NS_PER_SECOND)

struct process {
	struct traced_process ids;
	struct process_facts facts;
	bool has_ended; /* by the last sweep */
};

/* Not in struct trace, which the getters of fields cannot reach. */
static struct map by_host_pid;
static struct tasks tasks;
static u64 swept_at;

void processes_open(struct host *host)
{
	u64 rank;

	tasks = (struct tasks){ host };
	/* This starts the child that reads ranks, which must not inherit the program's hooks. */
	task_rank(&tasks, getpid(), &rank);
	tasks_clear(&tasks);
}

static struct process_facts read_facts(u32 pid)
{
	const struct job *job = task_job(&tasks, pid);
	struct process_facts facts;

	snprintf(facts.job, sizeof(facts.job), "%s", job ? job->name : "");
	if (!task_rank(&tasks, pid, &facts.rank))
		facts.rank = VALUE_UNKNOWN;
	tasks_clear(&tasks);
	return facts;
}

int processes_learn(const struct traced_process *ids)
{
	const struct process_facts facts = read_facts(ids->pid);
	struct process *process;

	if (!*facts.job && facts.rank == VALUE_UNKNOWN) {
		free(map_remove(&by_host_pid, ids->host_pid));
		return 0;
	}
	process = map_get_or_add(&by_host_pid, ids->host_pid, sizeof(*process));
	if (!process)
		return -ENOMEM;
	*process = (struct process){ *ids, facts };
	return 0;
}

const struct process_facts *processes_find(const struct traced_owner *owner)
{
	const struct process *process = map_get(&by_host_pid, owner->host_pid);

	return process && process->ids.pid == owner->pid ? &process->facts : NULL;
}

int processes_sweep(u64 now)
{
	struct process *process;
	size_t count = 0, cursor = 0;
	u32 *stale = NULL;
	int err = 0;

	if (now - swept_at < SWEEP_PERIOD_NS)
		return 0;
	swept_at = now;
	while (!err && (process = map_next(&by_host_pid, &cursor))) {
		u32 *slot = process->has_ended ? array_add(stale, count) : NULL;

		if (slot)
			*slot = process->ids.host_pid;
		else if (process->has_ended)
			err = -ENOMEM;
		process->has_ended = kill(process->ids.pid, 0) && errno == ESRCH;
	}
	while (count)
		free(map_remove(&by_host_pid, stale[--count]));
	free(stale);
	return err;
}

void processes_close(void)
{
	map_clear(&by_host_pid, free);
}
