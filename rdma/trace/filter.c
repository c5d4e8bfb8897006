// SPDX-License-Identifier: GPL-2.0-only
/* From the words `dev`, `pid` and `job` to the program's filter, unless it cannot match. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/error.h"
#include "obj/owner.h"
#include "rdma/trace/tracer.h"
#include "sys/capability.h"
#include "sys/file.h"

#define PF_KTHREAD 0x200000
/* After the name in /proc/PID/stat: the state, the flags and the number of threads. */
#define STAT_FORMAT ") %c %*s %*s %*s %*s %*s %15s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %15s"

struct job_search {
	struct session *session;
	struct trace_filter *filter;
	const char *word;
	bool is_found, has_pid;
};

static int check_alive(struct session *session, u32 pid)
{
	char stat[1024], state, flags[16], threads[16];

	if (!proc_is_ours(&session->tasks) ||
	    file_read(session->host, stat, sizeof(stat), "/proc/%u/stat", pid) <= 0 ||
	    sscanf(strrchr(stat, ')') ?: "", STAT_FORMAT, &state, flags, threads) != 3)
		return 0;
	if (strtoul(flags, NULL, 10) & PF_KTHREAD)
		return error_set(EINVAL, "%u is a kernel thread, and no object has its pid", pid);
	if (state == 'Z' && !strcmp(threads, "1"))
		return error_set(ESRCH, "process %u has ended", pid);
	return 0;
}

static int find_process(struct session *session, u64 id, u32 *pid)
{
	const int err = process_find(session, id, pid);

	if (err)
		return err;
	if (syscall(SYS_tgkill, *pid, *pid, 0) && errno == ESRCH)
		return error_set(ESRCH, "%u is a thread, and /proc does not tell of which process",
				 *pid);
	return check_alive(session, *pid);
}

static int add_cgroup(struct job_search *search, const char *parent, const char *name)
{
	struct trace_filter *filter = search->filter;
	struct job_cgroup cgroup = {};

	search->is_found = true;
	snprintf(cgroup.name, sizeof(cgroup.name), "%s", name);
	/* Our cgroup namespace hides the names of its own ancestors. */
	if (strcmp(parent, "..") != 0)
		snprintf(cgroup.parent, sizeof(cgroup.parent), "%s", parent);
	for (u32 i = 0; i < filter->job_count; i++)
		if (!memcmp(&filter->jobs[i], &cgroup, sizeof(cgroup)))
			return 0;
	if (filter->job_count == FILTER_MAX_JOBS)
		return error_set(E2BIG, "at most %d jobs can be traced at once", FILTER_MAX_JOBS);
	filter->jobs[filter->job_count++] = cgroup;
	return 0;
}

/* The topmost cgroup on @path that is the job's holds all of it. Cuts @path there. */
static int add_top_of_job(struct job_search *search, char *path)
{
	for (char *name = path, *end; *name; name = end) {
		char after;
		struct job job;

		end = strchrnul(name + 1, '/');
		after = *end;
		*end = '\0';
		job_from_cgroup(path, &job);
		if (job_is(&job, search->word)) {
			*name = '\0';
			return add_cgroup(search, basename(path), name + 1);
		}
		*end = after;
	}
	return 0;
}

static int search_process(u32 pid, void *context)
{
	struct job_search *search = context;
	char *text, *rest;
	int err = 0;

	search->has_pid |= pid == search->filter->pid;
	rest = text = file_text(search->session->host, SOURCE_FILE, "/proc/%u/cgroup", pid);
	while (rest && !err) {
		char *path = strchr(strsep(&rest, "\n"), '/');

		err = path ? add_top_of_job(search, path) : 0;
	}
	free(text);
	return err;
}

static int find_job(const char *word, void *context)
{
	struct job_search *search = context;
	int err;

	search->word = word;
	search->is_found = false;
	err = job_for_each_process(&search->session->tasks, word, search_process, search);
	if (!err && !search->is_found)
		return error_set(ESRCH, "no process that /proc shows is in job '%s'", word);
	return err;
}

static int find_jobs(struct session *session, const char *jobs, struct trace_filter *filter)
{
	struct job_search search = { session, filter };
	int err;

	if (!proc_is_ours(&session->tasks))
		return error_set(EINVAL, "'job' needs the /proc of this pid namespace");
	err = parse_list("job", jobs, find_job, &search);
	tasks_clear(&session->tasks);
	if (!err && filter->pid && !search.has_pid)
		return error_set(EINVAL, "process %u is not in job '%s'", filter->pid, jobs);
	return err;
}

static int find_namespace(struct host *host, const struct trace_words *words, u32 *inode)
{
	struct stat namespace;
	const int err = file_status(host, &namespace, "/proc/self/ns/pid");

	if (err && words->pid)
		return error_errno(-err, "'pid' needs /proc/self/ns/pid");
	if (err)
		warning("pids are the host's, because /proc/self/ns/pid cannot be read");
	else if (!in_host_pid_namespace(host))
		*inode = namespace.st_ino;
	return 0;
}

int trace_make_filter(struct trace *trace)
{
	const struct trace_words *words = &trace->words;
	struct session *session = &trace->cli->session;
	struct trace_filter *filter = &trace->filter;
	int err = find_namespace(session->host, words, &filter->pid_namespace);

	if (!err && words->pid)
		err = find_process(session, words->pid, &filter->pid);
	if (!err && words->jobs)
		err = find_jobs(session, words->jobs, filter);
	if (!err && words->scope.device)
		filter->device = device_describe(session, words->scope.device);
	if (trace->tracer->is_recorder && words->command)
		filter->ancestor = getpid();
	if (!err && filter->ancestor && (words->pid || words->jobs))
		err = error_set(EINVAL, "'%s' does not go with a command",
				words->pid ? "pid" : "job");
	filter->wants_events = words->events || words->perfetto;
	trace->followed = (struct followed_device){ filter->device };
	return err;
}

static int stop_at_job(const char *word, void *job)
{
	return job_is(job, word);
}

static bool descends_from(struct session *session, u32 pid, u32 ancestor)
{
	char stat[1024], parent[16];

	for (u32 step = 0; step < FILTER_MAX_GENERATIONS && pid && pid != ancestor; step++) {
		if (file_read(session->host, stat, sizeof(stat), "/proc/%u/stat", pid) <= 0 ||
		    sscanf(strrchr(stat, ')') ?: "", ") %*c %15s", parent) != 1)
			return false;
		pid = strtoul(parent, NULL, 10);
	}
	return pid == ancestor;
}

bool trace_wants_process(const struct trace *trace, u32 pid)
{
	const char *jobs = trace->words.jobs;
	const struct job *job = jobs && pid ? task_job(&trace->cli->session.tasks, pid) : NULL;

	if (trace->filter.pid && trace->filter.pid != pid)
		return false;
	if (trace->filter.ancestor)
		return descends_from(&trace->cli->session, pid, trace->filter.ancestor);
	return !jobs || (job && parse_list("job", jobs, stop_at_job, (void *)job) > 0);
}
