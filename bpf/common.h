/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The kernel's half of the life cycle; lib/loader/bpf.c is the other.
 *
 * All frames of a chain of calls share 512 bytes of stack, and on older kernels each
 * takes a multiple of 32. Compilers differ, so leave room: --debug shows the depths.
 */
#ifndef COMMON_H
#define COMMON_H

#include <asm/ptrace.h>
#include <linux/bpf.h>
#include <stdbool.h>
#include <bpf/bpf_helpers.h>
#include <bpf/bpf_core_read.h>
#include <bpf/bpf_tracing.h>

#include "bpf/layout.h"
#include "bpf/tracer.h"
#include "kernel_types.h"

#define WAKE_BYTES (64 * 1024)

/* NOLINTBEGIN(misc-definitions-in-headers): a program is a single file. */
char LICENSE[] SEC("license") = "GPL";

/* Set only while all hooks are attached, so that no event is seen without its sequel. */
volatile __u32 gate_is_open SEC(GATE_SECTION);
struct losses losses SEC(LOSSES_SECTION);
const volatile struct trace_filter filter SEC(FILTER_SECTION);
const volatile struct layout layout SEC(LAYOUT_SECTION);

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

static __always_inline __u32 current_thread(void)
{
	return bpf_get_current_pid_tgid();
}

static __always_inline __u64 read_bytes(const void *address, __u32 size)
{
	__u64 value = 0;

	bpf_probe_read_kernel(&value, size, address);
	return value;
}

static __always_inline const void *read_pointer(const void *address)
{
	return (const void *)read_bytes(address, sizeof(address));
}

static __always_inline bool read_user(void *copy, __u32 size, const void *address)
{
	if (!bpf_probe_read_user(copy, size, address))
		return true;
	if (gate_is_open)
		__sync_fetch_and_add(&losses.unreadable, 1);
	return false;
}

/* The verifier knows the layout, and drops the code for parts that are not known. */
#define KNOWS(part) (layout.known & LAYOUT_##part)
#define ADDRESS(object, member) ((const void *)(object) + layout.member.offset)
#define NUMBER(object, member) read_bytes(ADDRESS(object, member), layout.member.size)
#define POINTER(object, member) ((const void *)NUMBER(object, member))

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "read_bytes() fills the low end");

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
