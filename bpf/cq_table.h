/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Finding a CQ's figures. That happens four times for each interrupt, and with a
 * hash map would cost as much as all the rest. Array look-ups compile to a few
 * instructions, so the table is two arrays with open addressing. The command
 * sizes them, and empties the slot of a CQ that was freed.
 */
#ifndef CQ_TABLE_H
#define CQ_TABLE_H

#include "bpf/cq.h"
#include "common.h"

#define PROBES 16
#define GOLDEN_RATIO 0x9e3779b97f4a7c15ULL

/* NOLINTBEGIN(misc-definitions-in-headers): a program is a single file. */
const volatile struct cq_settings settings SEC(SETTINGS_SECTION);

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__type(key, __u32);
	__type(value, __u64);
} cq_keys SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__type(key, __u32);
	__type(value, struct cq_stats);
} cq_figures SEC(".maps");

/* The keys again, by slot. Adding one is the only atomic exchange that Linux 5.10 has. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__type(key, __u32);
	__type(value, __u64);
} cq_claims SEC(".maps");

static __always_inline __u32 slot_for(__u64 key, __u32 probe)
{
	return ((key * GOLDEN_RATIO >> 48) + probe) & (settings.slots - 1);
}

static __always_inline __u64 *key_at(__u32 slot)
{
	return bpf_map_lookup_elem(&cq_keys, &slot);
}

static __always_inline struct cq_stats *stats_at(__u32 slot)
{
	return bpf_map_lookup_elem(&cq_figures, &slot);
}

/*
 * The first slot on @key's path that holds @wanted, or -1. Global functions are
 * verified once, and not again for each path that leads to them.
 */
__noinline int slot_search(__u64 key, __u64 wanted)
{
	for (__u32 probe = 0; probe < PROBES; probe++) {
		const __u32 slot = slot_for(key, probe);
		const __u64 *held = key_at(slot);

		if (held && *held == wanted)
			return slot;
	}
	return -1;
}

/* Two CPUs that bring the same key reach for the same slot, and share it. */
__noinline int slot_claim(__u64 key)
{
	for (int attempt = 0; attempt < 2; attempt++) {
		const int slot = slot_search(key, 0);
		__u64 *held = key_at(slot);
		const __u64 *winner;

		if (!held)
			break;
		bpf_map_update_elem(&cq_claims, &slot, &key, BPF_NOEXIST);
		winner = bpf_map_lookup_elem(&cq_claims, &slot);
		if (!winner)
			continue;
		*held = *winner;
		if (*winner == key)
			return slot;
	}
	__sync_fetch_and_add(&losses.table_full, 1);
	return -1;
}
/* NOLINTEND(misc-definitions-in-headers) */

static __always_inline int slot_find(__u64 key)
{
	const __u32 slot = slot_for(key, 0);
	const __u64 *held = key_at(slot);

	return held && *held == key ? (int)slot : slot_search(key, key);
}

#endif
