/* SPDX-License-Identifier: GPL-2.0-only */
/* The container, pod and batch job that a cgroup's path reveals. */
#ifndef SYS_JOB_H
#define SYS_JOB_H

#include "base/types.h"

/* Each is empty if the path has none. */
struct job {
	char container[65];
	char pod[37];
	char slurm_job[21]; /* a number, or the SLUID by which Slurm 26.05 names the cgroup */
	char name[32];	    /* job_id() with its kind, and cut as the tools cut it */
	char full_name[sizeof("container:") + 64];
};

void job_from_cgroup(const char *path, struct job *job);
/* The one of the three that an operator would know it by. */
const char *job_id(const struct job *job);
/* Is @word one of its names, with or without the kind? */
bool job_is(const struct job *job, const char *word);
/* Forget what tells apart the parts of one job, such as a pod's containers. */
void job_keep_whole(struct job *job);

#endif
