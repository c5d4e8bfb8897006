// SPDX-License-Identifier: GPL-2.0-only
/*
 * Wake-ups and completions of CQs. The latency that cq_process reports is kept
 * up only while ftrace has cq_schedule enabled, so we take our own times.
 */
#include "cq_table.h"
#include "cq_types.h"

#define NSEC_PER_USEC 1000

/* All that the reader of a completion channel learns of a CQ. */
struct channel_key {
	__u64 queue;
	__u64 user_handle;
};

struct channel_entry {
	__u64 cq_key;
	const struct ib_ucq_object *object;
	__u32 events_read; /* once the event that is being timed has been */
};

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__type(key, struct channel_key);
	__type(value, struct channel_entry);
} cq_channels SEC(".maps");

/* By key: frees that found no room in the ring. Unheard of, they would keep their slots. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__type(key, __u64);
	__type(value, struct cq_event);
} cq_late_frees SEC(".maps");

/*
 * 0 if the CQ is not wanted. Linux 6.12 searches all its types several times to
 * verify one load of a pointer from a tracepoint's argument, so each program has
 * only this one, and rare paths use BPF_CORE_READ().
 */
static __always_inline __u64 wanted_key(const struct ib_cq *cq)
{
	__u32 device_index, cqn;

	if (!gate_is_open || !cq)
		return 0;
	device_index = cq->device->index;
	cqn = cq->res.id;
	if (!wants_device(device_index) || (settings.cqn != CQ_UNKNOWN && settings.cqn != cqn) ||
	    (filter.pid && !wants_pid(BPF_CORE_READ(cq, res.task, tgid))))
		return 0;
	return cq_key(device_index, cqn);
}

static __noinline void identify(struct cq_identity *identity, const struct ib_cq *cq)
{
	device_read(&identity->device, BPF_CORE_READ(cq, device));
	identity->cqn = cq->res.id;
	owner_read(&identity->owner, &cq->res);
	identity->poll_context = identity->owner.pid ? CQ_UNKNOWN : cq->poll_ctx;
	identity->vector = identity->owner.pid ? CQ_UNKNOWN : cq->comp_vector;
}

/* Once a jiffy, so that a busy CQ pays next to nothing for it. */
static __always_inline void follow_rename(struct cq_stats *stats, const struct ib_cq *cq)
{
	const __u64 now = bpf_jiffies64();

	if (stats->named_at == now)
		return;
	stats->named_at = now;
	device_read(&stats->identity.device, BPF_CORE_READ(cq, device));
}

static __always_inline struct cq_stats *stats_find(__u64 key)
{
	return key ? stats_at(slot_find(key)) : NULL;
}

static __always_inline struct cq_stats *stats_find_or_add(__u64 key, const struct ib_cq *cq)
{
	struct cq_stats *stats = stats_find(key);

	if (stats)
		follow_rename(stats, cq);
	if (stats || !key)
		return stats;
	stats = stats_at(slot_claim(key));
	if (stats)
		identify(&stats->identity, cq);
	return stats;
}

static __always_inline void note_cpu(struct cq_stats *stats)
{
	const __u32 cpu = bpf_get_smp_processor_id();

	stats->cpus[cpu / 64 % (CQ_MAX_CPUS / 64)] |= 1ULL << cpu % 64;
}

static __always_inline bool is_reported(__u64 duration_ns)
{
	if (settings.slower_us == CQ_UNKNOWN)
		return filter.wants_events;
	return duration_ns >= settings.slower_us * NSEC_PER_USEC;
}

static __always_inline void send_measure(const struct cq_stats *stats, enum cq_event_type type,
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

static __always_inline bool send_change(struct cq_event *event, const struct ib_cq *cq)
{
	event->cpu = bpf_get_smp_processor_id();
	event->time_ns = bpf_ktime_get_ns();
	if (cq)
		identify(&event->identity, cq);
	return event_send(event, sizeof(*event));
}

static __always_inline void send_free(__u64 key, const struct ib_cq *cq)
{
	struct cq_event event = { .type = CQ_EVENT_FREE };

	event.free.slot = slot_search(key, key);
	if (!send_change(&event, cq) && event.free.slot >= 0)
		bpf_map_update_elem(&cq_late_frees, &key, &event, BPF_ANY);
}

SEC("tp_btf/cq_schedule")
int BPF_PROG(cq_schedule, const struct ib_cq *cq)
{
	struct cq_stats *stats = stats_find_or_add(wanted_key(cq), cq);

	if (!stats)
		return 0;
	__sync_fetch_and_add(&stats->wakeups, 1);
	/* Of several interrupts before one pass, the first has waited longest. */
	if (!stats->interrupted_at)
		stats->interrupted_at = bpf_ktime_get_ns();
	return 0;
}

SEC("tp_btf/cq_reschedule")
int BPF_PROG(cq_reschedule, const struct ib_cq *cq)
{
	struct cq_stats *stats = stats_find_or_add(wanted_key(cq), cq);

	if (!stats)
		return 0;
	__sync_fetch_and_add(&stats->reschedules, 1);
	stats->rescheduled_at = bpf_ktime_get_ns();
	return 0;
}

/* Requeued work and direct polling start a pass that nothing has announced. */
SEC("tp_btf/cq_process")
int BPF_PROG(cq_process, const struct ib_cq *cq)
{
	struct cq_stats *stats = stats_find(wanted_key(cq));

	if (!stats)
		return 0;
	stats->polled_at = 0;
	measure(stats, CQ_EVENT_WAKE, &stats->interrupted_at, &stats->wake_ns);
	measure(stats, CQ_EVENT_RESCHEDULE, &stats->rescheduled_at, &stats->reschedule_ns);
	return 0;
}

/* A batch's handlers run until the next poll, or else until the pass ends. */
SEC("tp_btf/cq_poll")
int BPF_PROG(cq_poll, const struct ib_cq *cq, int requested, int polled)
{
	struct cq_stats *stats = stats_find_or_add(wanted_key(cq), cq);

	if (!stats)
		return 0;
	measure(stats, CQ_EVENT_HANDLER, &stats->polled_at, &stats->handler_ns);
	if (polled <= 0)
		return 0;
	note_cpu(stats);
	__sync_fetch_and_add(&stats->completions, polled);
	__sync_fetch_and_add(&stats->batches[(polled - 1U) % CQ_MAX_BATCH], 1);
	stats->polled = polled;
	stats->polled_at = bpf_ktime_get_ns();
	return 0;
}

SEC("fexit/__ib_process_cq")
int BPF_PROG(pass_end, const struct ib_cq *cq)
{
	struct cq_stats *stats = stats_find(wanted_key(cq));

	if (stats)
		measure(stats, CQ_EVENT_HANDLER, &stats->polled_at, &stats->handler_ns);
	return 0;
}

SEC("tp_btf/cq_alloc")
int BPF_PROG(cq_alloc, const struct ib_cq *cq, int cqe)
{
	struct cq_event event = { .type = CQ_EVENT_ALLOC, .alloc.cqe = cqe };

	if (wanted_key(cq))
		send_change(&event, cq);
	return 0;
}

/* It names no device, so it can match no filter. */
SEC("tp_btf/cq_alloc_error")
int BPF_PROG(cq_alloc_error, int cqe, int vector, int poll_context, int error)
{
	struct cq_event event = {
		.type = CQ_EVENT_ALLOC_ERROR,
		.alloc = { cqe, error },
		.identity = { .poll_context = poll_context, .vector = vector },
	};

	if (gate_is_open && filter.device_index == ANY_DEVICE && !filter.pid &&
	    settings.cqn == CQ_UNKNOWN)
		send_change(&event, NULL);
	return 0;
}

SEC("tp_btf/cq_modify")
int BPF_PROG(cq_modify, const struct ib_cq *cq, __u16 completions, __u16 usec)
{
	struct cq_event event = { .type = CQ_EVENT_MODIFY, .modify = { completions, usec } };

	if (wanted_key(cq))
		send_change(&event, cq);
	return 0;
}

SEC("tp_btf/cq_free")
int BPF_PROG(cq_free, const struct ib_cq *cq)
{
	const __u64 key = wanted_key(cq);

	if (key)
		send_free(key, cq);
	return 0;
}

static __always_inline struct channel_key channel_of(const struct ib_cq *cq)
{
	return (struct channel_key){ (__u64)cq->cq_context,
				     BPF_CORE_READ(cq, uobject, uevent.uobject.user_handle) };
}

static __always_inline bool has_unread_events(const struct ib_ucq_object *object)
{
	return BPF_CORE_READ(object, comp_list.next) != &object->comp_list;
}

SEC("fentry/ib_uverbs_comp_handler")
int BPF_PROG(user_interrupt, const struct ib_cq *cq, const void *queue)
{
	struct channel_entry entry = { .cq_key = queue ? wanted_key(cq) : 0 };
	struct cq_stats *stats = stats_find_or_add(entry.cq_key, cq);
	const struct ib_ucq_object *object;
	struct channel_key key;

	if (!stats)
		return 0;
	__sync_fetch_and_add(&stats->wakeups, 1);
	object = BPF_CORE_READ(cq, uobject);
	if (has_unread_events(object))
		return 0;
	key = channel_of(cq);
	entry.object = object;
	entry.events_read = BPF_CORE_READ(object, comp_events_reported) + 1;
	if (bpf_map_update_elem(&cq_channels, &key, &entry, BPF_ANY))
		__sync_fetch_and_add(&losses.table_full, 1);
	stats->interrupted_at = bpf_ktime_get_ns();
	return 0;
}

/*
 * A read that was asleep before we attached returns unseen, so the kernel's own
 * count decides whether this is the event that is being timed.
 */
SEC("fexit/ib_uverbs_comp_event_read")
int BPF_PROG(user_read, const struct file *file, const void *buffer, __u64 size, void *position,
	     long result)
{
	const struct ib_uverbs_completion_event_file *channel = file->private_data;
	struct channel_key key = { .queue = (__u64)&channel->ev_queue };
	const struct channel_entry *entry;
	const struct ib_ucq_object *object;
	struct cq_stats *stats;

	if (!gate_is_open || result <= 0 ||
	    bpf_probe_read_user(&key.user_handle, sizeof(key.user_handle), buffer))
		return 0;
	entry = bpf_map_lookup_elem(&cq_channels, &key);
	if (!entry)
		return 0;
	object = entry->object;
	if (BPF_CORE_READ(object, comp_events_reported) != entry->events_read)
		return 0;
	stats = stats_find(entry->cq_key);
	if (!stats)
		return 0;
	note_cpu(stats);
	measure(stats, CQ_EVENT_WAKE, &stats->interrupted_at, &stats->wake_ns);
	return 0;
}

/* Kernel CQs pass here too, and one that a QP still uses is refused. */
SEC("fentry/ib_destroy_cq_user")
int BPF_PROG(user_free, const struct ib_cq *cq)
{
	const __u64 key = wanted_key(cq);
	struct channel_key channel;

	if (!key || !cq->res.task || cq->usecnt.counter)
		return 0;
	channel = channel_of(cq);
	bpf_map_delete_elem(&cq_channels, &channel);
	send_free(key, cq);
	return 0;
}
