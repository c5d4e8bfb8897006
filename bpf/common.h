/* SPDX-License-Identifier: GPL-2.0-only */
/* The kernel's half of the life cycle; lib/sys/bpf.c is the other. */
#ifndef COMMON_H
#define COMMON_H

#include <linux/bpf.h>
#include <stdbool.h>
#include <bpf/bpf_helpers.h>
#include <bpf/bpf_core_read.h>
#include <bpf/bpf_tracing.h>

#include "bpf/tracer.h"
#include "kernel_types.h"

#define WAKE_BYTES (64 * 1024)

/* NOLINTBEGIN(misc-definitions-in-headers): a program is a single file. */
char LICENSE[] SEC("license") = "GPL";

/* Set only while all hooks are attached, so that no event is seen without its sequel. */
volatile __u32 gate_is_open SEC(GATE_SECTION);
struct losses losses SEC(LOSSES_SECTION);
const volatile struct trace_filter filter SEC(FILTER_SECTION);

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 256 * 1024);
} events SEC(".maps");
/* NOLINTEND(misc-definitions-in-headers) */

/* The clock that BPF reads may step back a little from one CPU to another. */
static __always_inline __u64 time_since(__u64 start)
{
	const __u64 now = bpf_ktime_get_ns();

	return now > start ? now - start : 0;
}

static __always_inline bool wants_device(__u32 index)
{
	return filter.device_index == ANY_DEVICE || filter.device_index == index;
}

static __always_inline bool wants_pid(__u32 pid)
{
	return !filter.pid || filter.pid == pid;
}

static __always_inline void device_read(struct traced_device *copy, const struct ib_device *device)
{
	copy->index = BPF_CORE_READ(device, index);
	bpf_probe_read_kernel_str(copy->name, sizeof(copy->name), device->name);
}

/* Hooks mostly run in interrupts and workers, where the current task is a stranger. */
static __always_inline void owner_read(struct traced_owner *owner,
				       const struct rdma_restrack_entry *res)
{
	const struct task_struct *task = BPF_CORE_READ(res, task);
	const char *name = BPF_CORE_READ(res, kern_name);

	owner->pid = 0;
	if (task) {
		owner->pid = BPF_CORE_READ(task, tgid);
		name = BPF_CORE_READ(task, group_leader)->comm;
	}
	bpf_probe_read_kernel_str(owner->comm, sizeof(owner->comm), name);
}

/* The command looks ten times a second. Waking it costs an interrupt, so that is for floods. */
static __always_inline bool event_send(void *event, __u64 size)
{
	const __u64 waiting = bpf_ringbuf_query(&events, BPF_RB_AVAIL_DATA);
	const bool wakes = waiting % WAKE_BYTES + size + BPF_RINGBUF_HDR_SZ >= WAKE_BYTES;

	if (!bpf_ringbuf_output(&events, event, size,
				wakes ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP))
		return true;
	__sync_fetch_and_add(&losses.ring_full, 1);
	return false;
}

/* Add @key unless another CPU has just done so. Returns its entry, or NULL if there is no room. */
static __always_inline void *table_insert(void *table, const void *key, const void *initial)
{
	void *entry;

	bpf_map_update_elem(table, key, initial, BPF_NOEXIST);
	entry = bpf_map_lookup_elem(table, key);
	if (!entry)
		__sync_fetch_and_add(&losses.table_full, 1);
	return entry;
}

#endif
