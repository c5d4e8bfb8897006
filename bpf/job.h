/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Whether a task belongs to a job of the filter. The command has found the cgroup that
 * holds each job, so whatever starts in or below that one later belongs to it too.
 */
#ifndef JOB_H
#define JOB_H

#include "common.h"

#define MAX_CGROUP_DEPTH 32

/* NOLINTBEGIN(misc-definitions-in-headers): a program is a single file. */
/* These are global, so that the verifier goes through each once and not at every step. */
__noinline int has_filter_name(__u64 css, __u32 job, int is_parent)
{
	const volatile char *wanted;
	const char *name;

	if (!filter.job_count)
		return false;
	job %= FILTER_MAX_JOBS;
	wanted = is_parent ? filter.jobs[job].parent : filter.jobs[job].name;
	if (!*wanted)
		return true;
	name = BPF_CORE_READ((const struct cgroup_subsys_state *)css, cgroup, kn, name);
	for (__u32 i = 0; i < CGROUP_NAME_SIZE - 1; i++) {
		const char letter = read_bytes(name + i, 1);

		if (letter != wanted[i])
			return false;
		if (!letter)
			break;
	}
	return true;
}

__noinline int css_is_in_job(__u64 css)
{
	for (int depth = 0; filter.job_count && css && depth < MAX_CGROUP_DEPTH; depth++) {
		const __u64 parent = (__u64)BPF_CORE_READ((const struct cgroup_subsys_state *)css,
							  parent);

		for (__u32 job = 0; job < filter.job_count; job++)
			if (has_filter_name(css, job, false) && has_filter_name(parent, job, true))
				return true;
		css = parent;
	}
	return false;
}

/* Under cgroup v1 a job has a cgroup only in some hierarchies. */
__noinline int task_is_in_job(__u64 task)
{
	const struct css_set *set;

	if (!filter.job_count)
		return false;
	set = BPF_CORE_READ((const struct task_struct *)task, cgroups);
	/* A cgroup begins with a css of its own. */
	if (css_is_in_job((__u64)BPF_CORE_READ(set, dfl_cgrp)))
		return true;
	for (__u32 i = 0; i < bpf_core_enum_value(enum cgroup_subsys_id, CGROUP_SUBSYS_COUNT);
	     i++) {
		const struct cgroup_subsys_state *css = read_pointer(set->subsys + i);

		if (BPF_CORE_READ(css, cgroup, root, hierarchy_id) && css_is_in_job((__u64)css))
			return true;
	}
	return false;
}
/* NOLINTEND(misc-definitions-in-headers) */

#endif
