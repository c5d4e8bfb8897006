// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <string.h>

#include "base/parse.h"
#include "sys/job.h"

#define HEX_DIGITS "0123456789abcdef"
#define STATIC_POD_ID_LENGTH 32
#define SLUID_DIGITS "0123456789ABCDEFGHJKMNPQRSTVWXYZ"
#define SLUID_LENGTH 14

/* From inside a cgroup namespace, a path starts at the last ancestor that it shares with ours. */
static const char *start_of_search(const char *path, const char *ancestor)
{
	return starts_with(path, "/..") ? path : strstr(path, ancestor);
}

/* Docker, containerd, CRI-O and Podman all put 64 hex digits in a component. */
static void find_container(const char *path, struct job *job)
{
	const size_t wanted = sizeof(job->container) - 1;

	for (size_t length; *path; path += length ?: 1) {
		length = strspn(path, HEX_DIGITS);
		if (length == wanted)
			memcpy(job->container, path, length);
	}
}

/* "pod" and a UUID, in which systemd's driver writes _ for -. */
static void find_pod(const char *path, struct job *job)
{
	for (path = start_of_search(path, "kubepods"); path && (path = strstr(path, "pod"));) {
		const size_t length = strspn(path += strlen("pod"), HEX_DIGITS "-_");

		if (length != sizeof(job->pod) - 1 && length != STATIC_POD_ID_LENGTH)
			continue;
		for (size_t i = 0; i < length; i++)
			job->pod[i] = path[i] == '_' ? '-' : path[i];
		return;
	}
}

static bool is_sluid(const char *text, size_t length)
{
	return length == SLUID_LENGTH && *text == 's' &&
	       strspn(text + 1, SLUID_DIGITS) == length - 1;
}

static void find_slurm_job(const char *path, struct job *job)
{
	for (path = strstr(path, "slurm"); path && (path = strchr(path, '/'));) {
		const bool is_number = starts_with(++path, "job_");
		const char *id = is_number ? path + strlen("job_") : path;
		const size_t length = strcspn(id, "/");

		if (length < sizeof(job->slurm_job) &&
		    (is_number ? strspn(id, "0123456789") == length : is_sluid(id, length))) {
			memcpy(job->slurm_job, id, length);
			return;
		}
	}
}

void job_from_cgroup(const char *path, struct job *job)
{
	*job = (struct job){};
	find_container(path, job);
	find_pod(path, job);
	find_slurm_job(path, job);
	if (*job->slurm_job)
		snprintf(job->name, sizeof(job->name), "slurm:%s", job->slurm_job);
	else if (*job->pod)
		snprintf(job->name, sizeof(job->name), "pod:%.8s", job->pod);
	else if (*job->container)
		snprintf(job->name, sizeof(job->name), "container:%.12s", job->container);
	else
		return;
	snprintf(job->full_name, sizeof(job->full_name), "%.*s:%s", (int)strcspn(job->name, ":"),
		 job->name, job_id(job));
}

const char *job_id(const struct job *job)
{
	return *job->slurm_job ? job->slurm_job : *job->pod ? job->pod : job->container;
}

bool job_is(const struct job *job, const char *word)
{
	return *job->name &&
	       (is_name_or_id(word, job->name) || is_name_or_id(word, job->full_name));
}

void job_keep_whole(struct job *job)
{
	if (*job->slurm_job)
		job->pod[0] = '\0';
	if (*job->slurm_job || *job->pod)
		job->container[0] = '\0';
}
