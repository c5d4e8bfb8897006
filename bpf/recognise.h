/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Two parts of the modules' structs can be told by their contents, wherever a
 * vendor has put them: a device's entry in sysfs, and an object's entry in the
 * kernel's resource tracking. Each is searched for once, and checked at every use.
 *
 * The functions are global, so that the verifier goes through each once and not at
 * every step of a search. Old kernels let those take and return only numbers.
 */
#ifndef RECOGNISE_H
#define RECOGNISE_H

#include "common.h"

/* At least twice as far as either lies in Linux 5.10 to 7.3. */
#define DEVICE_SEARCH_BYTES 4096
#define OBJECT_SEARCH_BYTES 1536
/* After so many in vain the struct has changed beyond recognition. */
#define MAX_SEARCHES 16

/* The kernel's enum rdma_restrack_type. */
enum tracked_type {
	TRACKED_CQ = 1,
	TRACKED_QP = 2,
	TRACKED_CM_ID = 3,
	TRACKED_SRQ = 7,
	TRACKED_TYPES
};

/* How struct rdma_restrack_entry ends: its completion's list of waiters, and the rest. */
struct tracked_tail {
	const void *next, *previous;
	const struct task_struct *task;
	const char *module;
	__u32 type;
	__u32 is_user; /* a bool and its padding */
	__u32 id;
};

/* NOLINTBEGIN(misc-definitions-in-headers): a program is a single file. */
/*
 * An offset is 0 until it is found. These are not static: clang would take them
 * apart, and leave BTF that the kernel refuses.
 */
__u32 sysfs_entry_offset, sysfs_entry_failures;
__u32 tail_offsets[TRACKED_TYPES], tail_failures[TRACKED_TYPES];

/*
 * The pointer back to itself proves that it is a struct device. The empty list comes
 * first, so that hardly any pointer of unknown kind is followed.
 */
__noinline int is_sysfs_entry(__u64 address)
{
	const struct device *entry = (const void *)address;
	union {
		char text[16];
		__u64 words[2];
	} class = {}, wanted = { "infiniband" };

	if (BPF_CORE_READ(entry, dma_pools.next) != &entry->dma_pools ||
	    BPF_CORE_READ(entry, p, device) != entry)
		return false;
	bpf_probe_read_kernel_str(&class, sizeof(class), BPF_CORE_READ(entry, class, name));
	return class.words[0] == wanted.words[0] && class.words[1] == wanted.words[1];
}

/* The struct device within a struct ib_device, or 0. */
__noinline __u64 find_sysfs_entry(__u64 device)
{
	const __u32 found = sysfs_entry_offset;

	if (KNOWS(CORE))
		return 0;
	if (found)
		return is_sysfs_entry(device + found) ? device + found : 0;
	if (sysfs_entry_failures >= MAX_SEARCHES)
		return 0;
	for (__u32 offset = sizeof(void *); offset < DEVICE_SEARCH_BYTES; offset += sizeof(void *))
		if (is_sysfs_entry(device + offset)) {
			sysfs_entry_offset = offset;
			return device + offset;
		}
	sysfs_entry_failures++;
	return 0;
}

static __always_inline bool is_kernel_address(const void *pointer)
{
	return (long)pointer < 0;
}

/* An empty list, then either a task or a module, and the type that was expected. */
__noinline int is_tracked_tail(__u64 address, __u32 type)
{
	struct tracked_tail tail;

	bpf_probe_read_kernel(&tail, sizeof(tail), (const void *)address);
	if (tail.next != (const void *)address || tail.previous != tail.next || tail.type != type)
		return false;
	if (tail.is_user == 1)
		return is_kernel_address(tail.task) && !tail.module;
	return !tail.is_user && is_kernel_address(tail.module) && !tail.task;
}

/* An object that is not tracked has no tail, so a search ends where a neighbour begins. */
static __always_inline bool ends_search(__u64 object, __u32 offset, __u32 type)
{
	const void *device = read_pointer((const void *)object);

	return is_tracked_tail(object + offset, type) ||
	       (device && read_pointer((const void *)object + offset) == device);
}

/* Returns its offset, or 0. */
__noinline int search_tracked_tail(__u64 object, __u32 type)
{
	/* This spares the verifier the loop. */
	if (!layout.missing)
		return 0;
	for (__u32 offset = sizeof(void *); offset < OBJECT_SEARCH_BYTES; offset += sizeof(void *))
		if (ends_search(object, offset, type))
			return is_tracked_tail(object + offset, type) ? offset : 0;
	return 0;
}
/* NOLINTEND(misc-definitions-in-headers) */

static __always_inline const struct tracked_tail *find_tracked_tail(const void *object,
								    enum tracked_type type)
{
	__u32 offset = tail_offsets[type];

	if (!offset && tail_failures[type] < MAX_SEARCHES) {
		offset = search_tracked_tail((__u64)object, type);
		if (offset)
			tail_offsets[type] = offset;
		else
			tail_failures[type]++;
	}
	return offset && is_tracked_tail((__u64)object + offset, type) ? object + offset : NULL;
}

/* For when a tracepoint has contradicted what was found. */
static __always_inline void distrust_tracked_tail(enum tracked_type type)
{
	tail_failures[type] = MAX_SEARCHES;
	tail_offsets[type] = 0;
}

#endif
