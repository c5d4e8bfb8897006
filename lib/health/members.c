// SPDX-License-Identifier: GPL-2.0-only
/* Which processes were asked about: one, or the members of a job. */
#include "base/array.h"
#include "base/error.h"
#include "health/facts.h"

struct job_search {
	struct facts *facts;
	struct tasks *tasks;
	struct map ranks; /* of those that use RDMA */
	bool has_holders;
};

const struct process_facts *facts_process(const struct facts *facts, u64 pid)
{
	const size_t *place = map_get(&facts->by_pid, pid);

	return place ? &facts->processes[*place] : NULL;
}

int facts_add_process(struct facts *facts, u32 pid)
{
	struct process_facts *process;
	size_t *place;

	if (facts_process(facts, pid))
		return 0;
	place = map_get_or_add(&facts->by_pid, pid, sizeof(*place));
	process = place ? array_add(facts->processes, facts->process_count) : NULL;
	if (!process)
		return -ENOMEM;
	*place = facts->process_count - 1;
	process->pid = pid;
	return 0;
}

static int add_holder(struct job_search *search, u32 pid)
{
	u64 rank;

	search->has_holders = true;
	if (task_rank(search->tasks, pid, &rank) && map_put(&search->ranks, rank, search))
		return -ENOMEM;
	return facts_add_process(search->facts, pid);
}

/* A rank's helpers have its number. A pod's "pause" only holds its namespaces. */
static int add_member(u32 pid, void *context)
{
	struct job_search *search = context;
	u64 rank;

	if (!strcmp(task_comm(search->tasks, pid) ?: "pause", "pause") ||
	    task_state(search->tasks, pid) == 'Z')
		return 0;
	if (search->has_holders &&
	    (!task_rank(search->tasks, pid, &rank) || map_get(&search->ranks, rank)))
		return 0;
	return facts_add_process(search->facts, pid);
}

int facts_add_job(struct session *session, struct facts *facts, const char *job)
{
	const struct usage_query query = { BY_PROCESS, .omits_traffic = true };
	struct job_search search = { facts, &session->tasks };
	const bool is_snapshot = session->host->interval;
	struct usage_report report;
	int err = usage_collect(session, &query, &report);

	err = err == -ENODEV ? 0 : err;
	for (size_t i = 0; i < report.count && !err; i++)
		if (report.rows[i]->kind == USAGE_PROCESS && job_is(&report.rows[i]->job, job))
			err = add_holder(&search, report.rows[i]->pid);
	if (!err && !is_snapshot)
		err = job_for_each_process(&session->tasks, job, add_member, &search);
	usage_report_free(&report);
	map_clear(&search.ranks, NULL);
	facts->job = job;
	if (!err && !facts->process_count)
		return error_set(ESRCH, "no process that %s is in job '%s'",
				 is_snapshot ? "uses RDMA" : "/proc shows", job);
	return err;
}
