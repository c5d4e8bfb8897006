/* SPDX-License-Identifier: GPL-2.0-only */
/* An object's device, number and owner, and whether the user has asked for them. */
#ifndef IDENTITY_H
#define IDENTITY_H

#include "process.h"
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

/* Hooks mostly run in interrupts and workers, where the current task is a stranger. */
static __always_inline void owner_read(struct traced_owner *owner, const struct tracked *tracked)
{
	const struct task_struct *task = tracked->task;

	owner->is_wanted = wants_task(task);
	if (!task) {
		owner->host_pid = owner->pid = 0;
		bpf_probe_read_kernel_str(owner->comm, sizeof(owner->comm), tracked->module);
		return;
	}
	owner->host_pid = BPF_CORE_READ(task, tgid);
	owner->pid = pid_of(task);
	task = living_thread(task);
	bpf_probe_read_kernel_str(owner->comm, sizeof(owner->comm), process_name(task));
	if (owner->is_wanted && owner->pid)
		announce_process((__u64)task, owner->host_pid, owner->pid);
}

static __always_inline void owner_read_current(struct traced_owner *owner)
{
	owner_read(owner, &(struct tracked){ .task = current_task() });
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
	/* The index follows a device that is renamed, and the name one that is made anew. */
	if (device->index == filter.device.index)
		return true;
	if (!device->name[0] && device->node)
		return device->node == filter.device.node;
	for (unsigned int i = 0; i < sizeof(device->name) / sizeof(*name); i++)
		if (name[i] != wanted[i])
			return false;
	return true;
}

static __always_inline bool wants_owner(const struct traced_owner *owner)
{
	return !filters_by_process() || owner->is_wanted;
}

#endif
