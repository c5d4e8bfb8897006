/* SPDX-License-Identifier: GPL-2.0-only */
/* The process of a task: its id and name, and whether the user has asked for it. */
#ifndef PROCESS_H
#define PROCESS_H

#include "job.h"

#define MAX_PID_NS_LEVEL 32
#define PIDTYPE_TGID 1
#define MAX_ANNOUNCED 4096

/* NOLINTBEGIN(misc-definitions-in-headers): a program is a single file. */
/* By host pid: a digest of what the process was. One that is pushed out is announced again. */
struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, MAX_ANNOUNCED);
	__type(key, __u32);
	__type(value, __u64);
} announced SEC(".maps");

/* The id of the task's process in the command's pid namespace, or 0 if it has none there. */
__noinline int pid_in_namespace(__u64 task)
{
	const struct pid *pid;
	const struct upid *number;
	__u32 level;

	if (!filter.pid_namespace)
		return 0;
	pid = BPF_CORE_READ((const struct task_struct *)task, signal, pids[PIDTYPE_TGID]);
	level = BPF_CORE_READ(pid, level);
	number = pid->numbers;
	for (__u32 i = 0; i <= MAX_PID_NS_LEVEL && i <= level; i++) {
		if (BPF_CORE_READ(number, ns, ns.inum) == filter.pid_namespace)
			return BPF_CORE_READ(number, nr);
		number = (const void *)number + bpf_core_type_size(struct upid);
	}
	return 0;
}

static __always_inline __u32 pid_of(const struct task_struct *task)
{
	return filter.pid_namespace ? pid_in_namespace((__u64)task) : BPF_CORE_READ(task, tgid);
}

__noinline int task_has_ancestor(__u64 address)
{
	const struct task_struct *task = (const void *)address;

	for (int i = 0; filter.ancestor && i < FILTER_MAX_GENERATIONS; i++) {
		task = BPF_CORE_READ(task, real_parent);
		if (filter.ancestor == pid_of(task))
			return true;
	}
	return false;
}

/*
 * Wake the command for a process that is new, has run another program or has changed
 * its cgroup. By the time of its records it may be gone, and its job and rank with it.
 */
__noinline int announce_process(__u64 address, __u32 host_pid, __u32 pid)
{
	const struct task_struct *task = (const void *)address;
	const __u64 digest = ((__u64)BPF_CORE_READ(task, signal) << 16) +
			     (__u64)BPF_CORE_READ(task, cgroups) +
			     BPF_CORE_READ(task, self_exec_id);
	struct traced_process process = { host_pid, pid };
	const __u64 *known = bpf_map_lookup_elem(&announced, &process.host_pid);

	if ((!known || *known != digest) &&
	    !bpf_ringbuf_output(&events, &process, sizeof(process), BPF_RB_FORCE_WAKEUP))
		bpf_map_update_elem(&announced, &process.host_pid, &digest, BPF_ANY);
	return 0;
}
/* NOLINTEND(misc-definitions-in-headers) */

static __always_inline const struct task_struct *current_task(void)
{
	return (const void *)bpf_get_current_task();
}

/*
 * An object keeps its thread's struct after the thread has ended, but not the leader's,
 * so go by a living thread of the process. Without one, take the thread itself.
 */
static __always_inline const struct task_struct *living_thread(const struct task_struct *task)
{
	const struct signal_struct *process = BPF_CORE_READ(task, signal);

	return BPF_CORE_READ(process, live.counter) ? BPF_CORE_READ(process, curr_target) : task;
}

static __always_inline const char *process_name(const struct task_struct *living)
{
	return BPF_CORE_READ(living, sighand) ? BPF_CORE_READ(living, group_leader)->comm :
						living->comm;
}

static __always_inline bool filters_by_process(void)
{
	return filter.pid || filter.job_count || filter.ancestor;
}

/* @task is NULL for the kernel. */
static __always_inline bool wants_task(const struct task_struct *task)
{
	if (!filters_by_process())
		return true;
	return task && (!filter.pid || filter.pid == pid_of(task)) &&
	       (!filter.ancestor || task_has_ancestor((__u64)living_thread(task))) &&
	       (!filter.job_count || task_is_in_job((__u64)living_thread(task)));
}

#endif
