// SPDX-License-Identifier: GPL-2.0-only
/* Is a limit reached, or nearly? */
#include <unistd.h>

#include "base/array.h"
#include "rdma/doctor/check.h"

/* The old default, with which hardly any RDMA program starts. */
#define TINY_MEMLOCK (64 * 1024)
#define KIB 1024

/* Within a tenth of it */
static bool is_nearly(u64 used, u64 limit)
{
	return used >= limit - limit / 10;
}

static void judge_memlock(const struct memlock *memlock, u64 pid, struct findings *findings)
{
	if (memlock->headroom == VALUE_UNKNOWN || memlock->headroom == VALUE_UNLIMITED)
		return;
	if (!is_nearly(memlock->pinned, memlock->limit) && memlock->limit > TINY_MEMLOCK)
		return;
	found(findings, memlock->headroom < (u64)getpagesize() ? SEVERITY_ERROR : SEVERITY_WARNING,
	      "it has pinned %llu KiB under a memlock limit of %llu KiB; past that, registering memory fails with ENOMEM",
	      memlock->pinned / KIB, memlock->limit / KIB);
	remedy(findings,
	       "prlimit --pid %llu --memlock=unlimited; for good, LimitMEMLOCK=infinity in the unit that starts it, or --ulimit memlock=-1 for its container",
	       pid);
}

void check_memlock(const struct facts *facts, struct findings *findings)
{
	const struct usage_report *sample = last_sample(facts);

	/* A process that is asked about may have failed before it got any object. */
	if (facts->pid && !sample->count) {
		about(findings, "pid %u", facts->pid);
		judge_memlock(&facts->memlock, facts->pid, findings);
	}
	for (size_t i = 0; i < sample->count; i++) {
		about(findings, "pid %llu (%s)", sample->rows[i]->pid, sample->rows[i]->name);
		judge_memlock(&sample->rows[i]->memlock, sample->rows[i]->pid, findings);
	}
}

void check_cgroup_limits(const struct facts *facts, struct findings *findings)
{
	array_for_each(each, facts->cgroups, facts->cgroup_count) {
		const char *key = each->resource == CGROUP_HANDLES ? "hca_handle" : "hca_object";
		const struct cgroup_limit *limit = &each->limit;
		const int length = limit->path_length;

		if (!is_nearly(limit->current, limit->max))
			continue;
		about(findings, "cgroup %.*s", length ?: 1, each->path);
		found(findings, limit->headroom ? SEVERITY_WARNING : SEVERITY_ERROR,
		      "it uses %llu of its %s limit of %llu on %s; past that, making one fails with EAGAIN",
		      limit->current, key, limit->max, each->device->name);
		remedy(findings, "write '%s %s=max', or a larger number, to that cgroup's rdma.max",
		       each->device->name, key);
	}
}

static void judge_device_limit(const struct device_facts *device, const char *kind, u64 used,
			       u64 limit, struct findings *findings)
{
	if (!limit || used == VALUE_UNKNOWN || !is_nearly(used, limit))
		return;
	if (used > limit)
		found(findings, SEVERITY_ERROR,
		      "%llu objects of kind %s are in use, counting the kernel's own, and it offers %llu",
		      used, kind, limit);
	else
		found(findings, used < limit ? SEVERITY_WARNING : SEVERITY_ERROR,
		      "%llu of its %llu objects of kind %s are in use", used, limit, kind);
	remedy(findings, "find the holder: rdma usage dev %s sort %s desc", device->device->name,
	       kind);
}

void check_device_limits(const struct device_facts *device, struct findings *findings)
{
	judge_device_limit(device, "pd", device->used.pd, device->limits.pd, findings);
	judge_device_limit(device, "cq", device->used.cq, device->limits.cq, findings);
	judge_device_limit(device, "qp", device->used.qp, device->limits.qp, findings);
	judge_device_limit(device, "mr", device->used.mr, device->limits.mr, findings);
	judge_device_limit(device, "srq", device->used.srq, device->limits.srq, findings);
}
