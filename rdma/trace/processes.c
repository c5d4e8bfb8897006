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
	tasks = (struct tasks){ host };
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

static bool has_long_ended(const void *process, const void *context)
{
	return ((const struct process *)process)->has_ended;
}

void processes_sweep(u64 now)
{
	struct process *process;

	if (now - swept_at < SWEEP_PERIOD_NS)
		return;
	swept_at = now;
	map_prune(&by_host_pid, has_long_ended, NULL, free);
	map_for_each(process, &by_host_pid)
		process->has_ended = kill(process->ids.pid, 0) && errno == ESRCH;
}

void processes_close(void)
{
	map_clear(&by_host_pid, free);
}

void process_names_add(struct process_names *names, const struct traced_owner *owner)
{
	for (size_t i = 0; i < names->count; i++)
		if (owner->pid ? names->first[i].pid == owner->pid :
				 names->first[i].host_pid == owner->host_pid)
			return;
	if (names->count < ARRAY_SIZE(names->first))
		names->first[names->count++] = *owner;
	else
		names->has_more = true;
}

void put_process_names(struct writer *writer, const struct process_names *names)
{
	for (size_t i = 0; i < names->count; i++) {
		put_format(writer, "%s%s", i ? "; " : "", names->first[i].comm);
		if (names->first[i].pid)
			put_format(writer, ", pid %u", names->first[i].pid);
	}
	if (names->has_more)
		put_string(writer, "; and more");
}
