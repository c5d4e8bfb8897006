// SPDX-License-Identifier: GPL-2.0-only
/* Is a limit reached, or nearly? */
#include <stdio.h>
#include <unistd.h>

#include "base/array.h"
#include "lib/check/checks.h"

#define KIB 1024ULL
/* The kernel's old default, with which hardly any RDMA program starts. */
#define TINY_MEMLOCK (64 * KIB)
/* The largest of the usual defaults. A collective library registers more for its own buffers. */
#define SMALL_MEMLOCK (64 * KIB * KIB)

/* Within a tenth of it */
static bool is_nearly(u64 used, u64 limit)
{
	return used >= limit - limit / 10;
}

static void fix_memlock(const struct memlock *memlock, u64 pid, struct diagnosis *out)
{
	figure(out, "pinned_bytes", memlock->pinned);
	figure(out, "limit_bytes", memlock->limit);
	fix(out, "prlimit --pid %llu --memlock=unlimited", pid);
	caveat(out,
	       "for good, LimitMEMLOCK=infinity in the unit that starts it, or --ulimit memlock=-1 for its container");
}

static void judge_memlock(const struct memlock *memlock, u64 pid, struct diagnosis *out)
{
	if (memlock->headroom == VALUE_UNKNOWN || memlock->headroom == VALUE_UNLIMITED)
		return;
	if (!is_nearly(memlock->pinned, memlock->limit) && memlock->limit > SMALL_MEMLOCK)
		return;
	found(out, memlock->headroom < (u64)getpagesize() ? SEVERITY_ERROR : SEVERITY_WARNING,
	      "it has pinned %llu KiB under a memlock limit of %llu KiB; past that, registering memory fails with ENOMEM",
	      memlock->pinned / KIB, memlock->limit / KIB);
	spare_node(out);
	fix_memlock(memlock, pid, out);
}

static void judge_legacy(const struct process_facts *process, bool starts_jobs,
			 struct diagnosis *out)
{
	const struct memlock *memlock = &process->memlock;

	if (memlock->limit > SMALL_MEMLOCK)
		return;
	about_process(out, process->pid, process->name, &process->job);
	found(out, starts_jobs || memlock->limit <= TINY_MEMLOCK ? SEVERITY_WARNING : SEVERITY_NOTE,
	      "what it starts without CAP_IPC_LOCK inherits its memlock limit of %llu KiB; past that, registering memory fails with ENOMEM",
	      memlock->limit / KIB);
	fix_memlock(memlock, process->pid, out);
}

/* A process that is asked about may have failed before it got any object. */
bool check_memlock(const struct facts *facts, struct diagnosis *out)
{
	const struct usage_report *sample = last_sample(facts);
	bool has_judged = facts->process_count || facts->daemon_count;

	array_for_each(daemon, facts->daemons, facts->daemon_count)
		judge_legacy(daemon, true, out);
	array_for_each(process, facts->processes, facts->process_count) {
		about_process(out, process->pid, process->name, &process->job);
		judge_memlock(&process->memlock, process->pid, out);
		if (process->memlock.headroom == VALUE_UNLIMITED && !process->holdings.count)
			judge_legacy(process, is_batch_daemon(process->name), out);
	}
	for (size_t i = 0; !facts->process_count && i < sample->count; i++) {
		const struct usage *row = sample->rows[i];

		about_process(out, row->pid, row->name, &row->job);
		judge_memlock(&row->memlock, row->pid, out);
		has_judged |= row->kind == USAGE_PROCESS;
	}
	return has_judged;
}

static const struct {
	const char *key, *units, *failure;
	const char *option; /* of prlimit */
} allowances[ALLOWANCES] = {
	[ALLOWANCE_ADDRESS_SPACE] = { "address_space", "bytes of address space", "ENOMEM", "as" },
	[ALLOWANCE_DATA] = { "data", "bytes of data", "ENOMEM", "data" },
	[ALLOWANCE_FILES] = { "files", "open files", "EMFILE", "nofile" },
	[ALLOWANCE_MAPPINGS] = { "mappings", "mappings", "ENOMEM" },
};

bool check_process_limits(const struct process_facts *process, struct diagnosis *out)
{
	for (enum allowance_kind kind = 0; kind < ALLOWANCES; kind++) {
		const u64 used = process->allowances[kind].used,
			  limit = process->allowances[kind].limit;

		if (used == VALUE_UNKNOWN || limit >= VALUE_UNLIMITED || !is_nearly(used, limit))
			continue;
		found(out, used < limit ? SEVERITY_WARNING : SEVERITY_ERROR,
		      "it has %llu %s under a limit of %llu; past that, making a queue or a context fails with %s",
		      used, allowances[kind].units, limit, allowances[kind].failure);
		set_apart(out, allowances[kind].key);
		label(out, "resource", allowances[kind].key);
		figure(out, "used", used);
		figure(out, "limit", limit);
		if (kind == ALLOWANCE_FILES)
			fix(out, "prlimit --pid %u --nofile=%llu:%llu", process->pid, 2 * used,
			    max_u64(2 * used, process->allowances[kind].ceiling));
		else if (allowances[kind].option)
			fix(out, "prlimit --pid %u --%s=unlimited", process->pid,
			    allowances[kind].option);
		else
			fix(out, "sysctl -qw vm.max_map_count=%llu", 4 * used);
		caveat(out, "if it leaks, that only puts off the failure");
	}
	return true;
}

static void found_cgroup_limit(const struct cgroup_facts *cgroup, struct diagnosis *out)
{
	const char *key = cgroup->resource == CGROUP_HANDLES ? "hca_handle" : "hca_object";
	const struct cgroup_limit *limit = &cgroup->limit;
	const int length = limit->path_length;
	char file[PATH_MAX];

	about(out, "cgroup %.*s", length ?: 1, cgroup->path);
	found(out, limit->headroom ? SEVERITY_WARNING : SEVERITY_ERROR,
	      "it uses %llu of its %s limit of %llu on %s; past that, making one fails with EAGAIN",
	      limit->current, key, limit->max, cgroup->device->name);
	spare_node(out);
	on_device(out, cgroup->device->name, VALUE_UNKNOWN);
	label(out, "resource", key);
	figure(out, "used", limit->current);
	figure(out, "limit", limit->max);
	snprintf(file, sizeof(file), "%s%.*s/rdma.max", limit->root, length, cgroup->path);
	fix(out, "echo %s %s=max >%s", QUOTED(cgroup->device->name), key, QUOTED(file));
	caveat(out, "or a larger number, if the limit is there for a reason");
}

bool check_cgroup_limits(const struct facts *facts, struct diagnosis *out)
{
	array_for_each(cgroup, facts->cgroups, facts->cgroup_count)
		if (is_nearly(cgroup->limit.current, cgroup->limit.max) &&
		    facts_device(facts, cgroup->device->name)->is_judged)
			found_cgroup_limit(cgroup, out);
	return facts->device_count;
}

static void judge_device_limit(const struct device_facts *device, const char *kind, u64 used,
			       u64 limit, struct diagnosis *out)
{
	if (!limit || used == VALUE_UNKNOWN || !is_nearly(used, limit))
		return;
	if (used > limit)
		found(out, SEVERITY_ERROR,
		      "%llu objects of kind %s are in use, counting the kernel's own, and it offers %llu",
		      used, kind, limit);
	else
		found(out, used < limit ? SEVERITY_WARNING : SEVERITY_ERROR,
		      "%llu of its %llu objects of kind %s are in use", used, limit, kind);
	spare_node(out);
	label(out, "resource", kind);
	figure(out, "used", used);
	figure(out, "limit", limit);
	advise(out, "find the holder: rdma usage dev %s sort %s desc", QUOTED(device->device->name),
	       kind);
}

bool check_device_limits(const struct device_facts *device, struct diagnosis *out)
{
	judge_device_limit(device, "pd", device->used.pd, device->limits.pd, out);
	judge_device_limit(device, "cq", device->used.cq, device->limits.cq, out);
	judge_device_limit(device, "qp", device->used.qp, device->limits.qp, out);
	judge_device_limit(device, "mr", device->used.mr, device->limits.mr, out);
	judge_device_limit(device, "srq", device->used.srq, device->limits.srq, out);
	return device->limits.pd;
}
