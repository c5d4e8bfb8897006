/* SPDX-License-Identifier: GPL-2.0-only */
/* An object's device, number and owner, and whether the user has asked for them. */
#ifndef IDENTITY_H
#define IDENTITY_H

#include "recognise.h"

/* What resource tracking has on an object. */
struct tracked {
	const struct task_struct *task;
	const char *module;
	__u32 id; /* or NO_NUMBER */
};

static __always_inline void count_unrecognised(void)
{
	__sync_fetch_and_add(&losses.unrecognised, 1);
}

/* @device may be NULL. */
static __noinline void device_read(struct traced_device *copy, const void *device)
{
	const char *name = ADDRESS(device, device_name);
	const struct device *entry;

	*copy = (struct traced_device){ .index = NO_NUMBER };
	if (!device)
		return;
	if (KNOWS(CORE)) {
		copy->index = NUMBER(device, device_index);
	} else {
		entry = (const void *)find_sysfs_entry((__u64)device);
		if (!entry) {
			count_unrecognised();
			return;
		}
		name = BPF_CORE_READ(entry, kobj.name);
	}
	bpf_probe_read_kernel_str(copy->name, sizeof(copy->name), name);
}

/* Without BTF a verb has only a node, which says nothing in another namespace, and recurs. */
static __always_inline void device_complete(struct traced_device *copy, const void *device)
{
	const __u32 node = copy->node;

	if (copy->name[0])
		return;
	device_read(copy, device);
	copy->node = node;
}

static __always_inline void read_entry(struct tracked *tracked, const void *entry)
{
	tracked->task = POINTER(entry, res_task);
	tracked->module = POINTER(entry, res_module);
	tracked->id = NUMBER(entry, res_valid) ? NUMBER(entry, res_id) : NO_NUMBER;
}

static __always_inline void read_tail(struct tracked *tracked, const struct tracked_tail *tail)
{
	*tracked = (struct tracked){ .id = NO_NUMBER };
	if (!tail) {
		count_unrecognised();
		return;
	}
	tracked->task = read_pointer(&tail->task);
	tracked->module = read_pointer(&tail->module);
	tracked->id = read_bytes(&tail->id, sizeof(tail->id));
}

/* @member is the entry within @object, and @part that of the layout which has it. */
#define tracked_read(tracked, object, part, member, type)                            \
	(KNOWS(CORE) && KNOWS(part) ? read_entry(tracked, ADDRESS(object, member)) : \
				      read_tail(tracked, find_tracked_tail(object, type)))

static __always_inline __u32 pid_of(const struct task_struct *task)
{
	return task ? BPF_CORE_READ(task, tgid) : 0;
}

/*
 * The name of @task's process. An object keeps its thread's struct after the thread has
 * ended, but not the leader's, so go by a living thread. Without one, take the thread's own.
 */
static __always_inline const char *process_name(const struct task_struct *task)
{
	const struct signal_struct *process = BPF_CORE_READ(task, signal);

	if (BPF_CORE_READ(process, live.counter))
		task = BPF_CORE_READ(process, curr_target);
	return BPF_CORE_READ(task, sighand) ? BPF_CORE_READ(task, group_leader)->comm : task->comm;
}

/* Hooks mostly run in interrupts and workers, where the current task is a stranger. */
static __always_inline void owner_read(struct traced_owner *owner, const struct tracked *tracked)
{
	const struct task_struct *task = tracked->task;
	const char *name = task ? process_name(task) : tracked->module;

	owner->pid = pid_of(task);
	bpf_probe_read_kernel_str(owner->comm, sizeof(owner->comm), name);
}

static __always_inline void owner_read_current(struct traced_owner *owner)
{
	owner_read(owner, &(struct tracked){ .task = (const void *)bpf_get_current_task() });
}

static __always_inline bool filters_by_device(void)
{
	return filter.device.name[0];
}

static __always_inline bool wants_device(const struct traced_device *device)
{
	const volatile __u64 *wanted = (const volatile __u64 *)filter.device.name;
	const __u64 *name = (const __u64 *)device->name;

	if (!filters_by_device())
		return true;
	if (device->index != NO_NUMBER)
		return device->index == filter.device.index;
	if (!device->name[0] && device->node)
		return device->node == filter.device.node;
	for (unsigned int i = 0; i < sizeof(device->name) / sizeof(*name); i++)
		if (name[i] != wanted[i])
			return false;
	return true;
}

static __always_inline bool wants_pid(__u32 pid)
{
	return !filter.pid || filter.pid == pid;
}

#endif
