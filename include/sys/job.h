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
	char name[32]; /* job_id() with its kind, and cut as the tools cut it */
};

void job_from_cgroup(const char *path, struct job *job);
/* The one of the three that an operator would know it by. */
const char *job_id(const struct job *job);

#endif
