/* SPDX-License-Identifier: GPL-2.0-only */
/* The kernel's half of the life cycle; lib/sys/bpf.c is the other. */
#ifndef COMMON_H
#define COMMON_H

#include <linux/bpf.h>
#include <bpf/bpf_helpers.h>
#include <bpf/bpf_tracing.h>

#include "bpf/tracer.h"
#include "kernel_types.h"

/* NOLINTBEGIN(misc-definitions-in-headers): a program is a single file. */
char LICENSE[] SEC("license") = "GPL";

/* Set only while all hooks are attached, so that no event is seen without its sequel. */
volatile __u32 gate_is_open SEC(GATE_SECTION);
struct losses losses SEC(LOSSES_SECTION);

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

static __always_inline void event_send(void *event, __u64 size)
{
	if (bpf_ringbuf_output(&events, event, size, 0))
		__sync_fetch_and_add(&losses.ring_full, 1);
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
