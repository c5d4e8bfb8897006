/* SPDX-License-Identifier: GPL-2.0-only */
/* The container, pod and batch job that a cgroup's path reveals. */
#ifndef SYS_JOB_H
#define SYS_JOB_H

#include "base/types.h"

/* Each is empty if the path has none. */
struct job {
	char container[65];
	char pod[37];
	char slurm_job[21];
};

void job_from_cgroup(const char *path, struct job *job);

#endif
