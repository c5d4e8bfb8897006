/* SPDX-License-Identifier: GPL-2.0-only */
/* A CQ's figures, from its first event to its end, and the events that tell of them. */
#ifndef CQ_STATS_H
#define CQ_STATS_H

#include "cq_identity.h"

/* NOLINTBEGIN(misc-definitions-in-headers): a program is a single file. */
/* By slot: frees that found no room in the ring. Unheard of, they would keep their slots. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__type(key, __u32);
	__type(value, struct cq_event);
} cq_late_frees SEC(".maps");
/* NOLINTEND(misc-definitions-in-headers) */

static __always_inline bool send_change(struct cq_event *event)
{
	event->cpu = bpf_get_smp_processor_id();
	event->time_ns = bpf_ktime_get_ns();
	return event_send(event, sizeof(*event));
}

/* The slot gives up its key at once, because the address will pass to another CQ. */
static __always_inline void send_free(struct cq_event *event, int slot)
{
	__u64 *key = key_at(slot);

	event->type = CQ_EVENT_FREE;
	event->free.slot = slot;
	if (key)
		*key = CQ_KEY_FREED;
	if (!send_change(event) && key)
		bpf_map_update_elem(&cq_late_frees, &slot, event, BPF_ANY);
}

/* NOLINTBEGIN(misc-definitions-in-headers): a program is a single file. */
/* Follows a device that is renamed. False if the CQ is a new one, whose forerunner went unseen. */
__noinline int check_identity(int slot, __u64 cq)
{
	struct cq_stats *stats = stats_at(slot);
	struct cq_event event = {};
	struct tracked tracked;

	if (!stats)
		return false;
	cq_read_tracked(&tracked, (const void *)cq);
	if (tracked.id != stats->identity.cqn && tracked.id != NO_NUMBER &&
	    stats->identity.cqn != NO_NUMBER) {
		event.identity = stats->identity;
		send_free(&event, slot);
		return false;
	}
	device_read(&event.identity.device, POINTER(cq, cq_device));
	stats->identity.device = event.identity.device;
	stats->checked_at = bpf_jiffies64();
	stats->active_at = bpf_ktime_get_ns();
	return true;
}

/* Returns the slot, or -1. */
__noinline int stats_add(__u64 cq, int is_user)
{
	const int slot = is_wanted((const void *)cq) ? slot_claim(cq) : -1;
	struct cq_stats *stats = stats_at(slot);

	if (stats) {
		stats->checked_at = bpf_jiffies64();
		stats->active_at = bpf_ktime_get_ns();
		identify(&stats->identity, (const void *)cq, is_user);
	}
	return slot;
}
/* NOLINTEND(misc-definitions-in-headers) */

static __always_inline struct cq_stats *stats_find(const void *cq)
{
	return gate_is_open && cq ? stats_at(slot_find((__u64)cq)) : NULL;
}

/* The identity is checked once a jiffy, so that a busy CQ pays next to nothing for it. */
static __always_inline struct cq_stats *stats_find_or_add(const void *cq, bool is_user)
{
	struct cq_stats *stats;
	int slot;

	if (!gate_is_open || !cq)
		return NULL;
	slot = slot_find((__u64)cq);
	stats = stats_at(slot);
	if (stats && (stats->checked_at == bpf_jiffies64() || check_identity(slot, (__u64)cq)))
		return stats;
	return stats_at(stats_add((__u64)cq, is_user));
}

static __always_inline void note_cpu(struct cq_stats *stats)
{
	const __u32 cpu = bpf_get_smp_processor_id();

	stats->cpus[cpu / 64 % (CQ_MAX_CPUS / 64)] |= 1ULL << cpu % 64;
}

static __always_inline bool is_reported(__u64 duration_ns)
{
	if (settings.slower_ns == CQ_UNKNOWN)
		return filter.wants_events;
	return duration_ns >= settings.slower_ns;
}

static __noinline void send_measure(const struct cq_stats *stats, enum cq_event_type type,
				    __u64 start, __u64 duration_ns)
{
	struct cq_event event = {
		.type = type,
		.cpu = bpf_get_smp_processor_id(),
		.time_ns = start,
		.measure = { duration_ns, stats->polled },
		.identity = stats->identity,
	};

	event_send(&event, sizeof(event));
}

/* End the measure that began at *@since, if one is under way. */
static __always_inline void measure(struct cq_stats *stats, enum cq_event_type type, __u64 *since,
				    struct histogram *histogram)
{
	const __u64 start = *since;
	__u64 duration_ns;

	if (!start)
		return;
	*since = 0;
	duration_ns = time_since(start);
	histogram_add(histogram, duration_ns);
	if (is_reported(duration_ns))
		send_measure(stats, type, start, duration_ns);
}

#endif
