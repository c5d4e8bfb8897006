/* SPDX-License-Identifier: GPL-2.0-only */
/* The CQs of processes, which enter the kernel only to raise an event on a channel. */
#ifndef CQ_CHANNEL_H
#define CQ_CHANNEL_H

#include "cq_stats.h"
#include "hook.h"

/* A channel's queue lies within so many bytes, and no other channel's does. */
#define QUEUE_SEARCH_BYTES 256

/* All that the reader of a completion channel learns of a CQ. */
struct channel_key {
	__u64 queue;
	__u64 user_handle;
};

struct channel_entry {
	const void *cq, *object;
	__u32 events_read; /* once the event that is being timed has been */
};

/* NOLINTBEGIN(misc-definitions-in-headers): a program is a single file. */
/* The events that are being timed. One that is never read is pushed out. */
struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__type(key, struct channel_key);
	__type(value, struct channel_entry);
} cq_channels SEC(".maps");

/* By CQ, while it is being destroyed: afterwards there is nothing left to read. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__type(key, __u64);
	__type(value, struct cq_identity);
} cq_dying SEC(".maps");

__u32 found_queue_offset;

/* Without BTF: the offset at which the channel has a queue with an event for that handle. */
__noinline int find_queue_offset(__u64 channel, __u64 user_handle)
{
	if (KNOWS(CHANNEL))
		return layout.channel_queue.offset;
	if (found_queue_offset)
		return found_queue_offset;
	for (__u32 offset = 0; offset < QUEUE_SEARCH_BYTES; offset += sizeof(void *))
		if (bpf_map_lookup_elem(&cq_channels,
					&(struct channel_key){ channel + offset, user_handle }))
			return found_queue_offset = offset;
	return 0;
}
/* NOLINTEND(misc-definitions-in-headers) */

static __always_inline bool has_unread_events(const void *object)
{
	const void *list = ADDRESS(object, ucq_unread);

	return KNOWS(CHANNEL) && read_pointer(list) != list;
}

ON_ENTRY(user_interrupt, "ib_uverbs_comp_handler", const void *cq, __u64 queue)
{
	struct cq_stats *stats = queue ? stats_find_or_add(cq, true) : NULL;
	struct channel_entry entry = { cq };
	struct channel_key key = { queue };

	if (!stats)
		return 0;
	__sync_fetch_and_add(&stats->wakeups, 1);
	entry.object = POINTER(cq, cq_uobject);
	if (has_unread_events(entry.object))
		return 0;
	key.user_handle = NUMBER(entry.object, ucq_handle);
	entry.events_read = NUMBER(entry.object, ucq_events_read) + 1;
	if (bpf_map_update_elem(&cq_channels, &key, &entry, BPF_ANY))
		__sync_fetch_and_add(&losses.table_full, 1);
	stats->interrupted_at = bpf_ktime_get_ns();
	return 0;
}

/*
 * A read that was asleep before we attached returns unseen. With BTF, the kernel's
 * own count decides whether this is the event that is being timed. Without, the time
 * runs from the latest interrupt.
 */
ON_SYSTEM_RETURN(user_read, "ib_uverbs_comp_event_read", long result, const struct file *file,
		 const void *buffer)
{
	const struct channel_entry *entry;
	struct channel_key key = {};
	struct cq_stats *stats;

	if (!gate_is_open || result <= 0 ||
	    bpf_probe_read_user(&key.user_handle, sizeof(key.user_handle), buffer))
		return 0;
	key.queue = (__u64)BPF_CORE_READ(file, private_data);
	key.queue += find_queue_offset(key.queue, key.user_handle);
	entry = bpf_map_lookup_elem(&cq_channels, &key);
	if (!entry ||
	    (KNOWS(CHANNEL) && NUMBER(entry->object, ucq_events_read) != entry->events_read))
		return 0;
	stats = stats_find(entry->cq);
	bpf_map_delete_elem(&cq_channels, &key);
	if (!stats)
		return 0;
	note_cpu(stats);
	measure(stats, CQ_EVENT_WAKE, &stats->interrupted_at, &stats->wake_ns);
	return 0;
}

/* Kernel CQs pass here too. */
ON_ENTRY(user_free, "ib_destroy_cq_user", const void *cq)
{
	struct cq_identity identity = {};

	if (!stats_find(cq) && !is_wanted(cq))
		return 0;
	identify(&identity, cq, true);
	if ((identity.owner.host_pid || !*identity.owner.comm) &&
	    bpf_map_update_elem(&cq_dying, &cq, &identity, BPF_ANY))
		__sync_fetch_and_add(&losses.table_full, 1);
	return 0;
}

/* One that a QP still uses is refused. */
ON_RETURN(user_free_end, "ib_destroy_cq_user", int error, __u64 cq)
{
	const struct cq_identity *identity = bpf_map_lookup_elem(&cq_dying, &cq);
	struct cq_event event = {};

	if (!identity)
		return 0;
	event.identity = *identity;
	bpf_map_delete_elem(&cq_dying, &cq);
	if (!error && gate_is_open)
		send_free(&event, slot_search(cq, cq));
	return 0;
}

#endif
