// SPDX-License-Identifier: GPL-2.0-only
/*
 * Wake-ups and completions of CQs. The latency that cq_process reports is kept
 * up only while ftrace has cq_schedule enabled, so we take our own times. A CQ is
 * known by its address, because its number recurs on other devices.
 */
#include "cq_channel.h"

SEC("raw_tp/cq_schedule")
int BPF_PROG(cq_schedule, const void *cq)
{
	struct cq_stats *stats = stats_find_or_add(cq, false);

	if (!stats)
		return 0;
	__sync_fetch_and_add(&stats->wakeups, 1);
	/* Of several interrupts before one pass, the first has waited longest. */
	if (!stats->interrupted_at)
		stats->interrupted_at = bpf_ktime_get_ns();
	return 0;
}

SEC("raw_tp/cq_reschedule")
int BPF_PROG(cq_reschedule, const void *cq)
{
	struct cq_stats *stats = stats_find_or_add(cq, false);

	if (!stats)
		return 0;
	__sync_fetch_and_add(&stats->reschedules, 1);
	stats->rescheduled_at = bpf_ktime_get_ns();
	return 0;
}

/* It is attached first, and so runs just before the next. */
SEC("tp/rdma_core/cq_process")
int cq_process_record(const void *record)
{
	struct recorded_number *recorded = recorded_number();

	if (recorded && gate_is_open)
		*recorded = (struct recorded_number){ bpf_get_current_task(),
						      NUMBER(record, pass_cqn) };
	return KEEP_RECORD;
}

/* Requeued work and direct polling start a pass that nothing has announced. */
SEC("raw_tp/cq_process")
int BPF_PROG(cq_process, const void *cq)
{
	const __u32 cqn = take_recorded_number(cq);
	struct cq_stats *stats = stats_find_or_add(cq, false);

	if (!stats)
		return 0;
	if (cqn != NO_NUMBER)
		stats->identity.cqn = cqn;
	stats->polled_at = 0;
	measure(stats, CQ_EVENT_WAKE, &stats->interrupted_at, &stats->wake_ns);
	measure(stats, CQ_EVENT_RESCHEDULE, &stats->rescheduled_at, &stats->reschedule_ns);
	return 0;
}

/* A batch's handlers run until the next poll, or else until the pass ends. */
SEC("raw_tp/cq_poll")
int BPF_PROG(cq_poll, const void *cq, int requested, int polled)
{
	struct cq_stats *stats = stats_find_or_add(cq, false);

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

ON_RETURN(pass_end, "__ib_process_cq", int completed, const void *cq)
{
	struct cq_stats *stats = stats_find(cq);

	if (stats)
		measure(stats, CQ_EVENT_HANDLER, &stats->polled_at, &stats->handler_ns);
	return 0;
}

static __always_inline int send_change_of(struct cq_event *event, const void *cq)
{
	if (is_wanted(cq)) {
		identify(&event->identity, cq, false);
		send_change(event);
	}
	return 0;
}

SEC("raw_tp/cq_alloc")
int BPF_PROG(cq_alloc, const void *cq, int cqe, int vector, int poll_context)
{
	struct cq_event event = { .type = CQ_EVENT_ALLOC,
				  .alloc = { cqe, 0, vector, poll_context } };

	return send_change_of(&event, cq);
}

/* It names no device, so it can match no filter. */
SEC("raw_tp/cq_alloc_error")
int BPF_PROG(cq_alloc_error, int cqe, int vector, int poll_context, int error)
{
	struct cq_event event = {
		.type = CQ_EVENT_ALLOC_ERROR,
		.alloc = { cqe, error, vector, poll_context },
		.identity = { .device.index = NO_NUMBER, .cqn = NO_NUMBER },
	};

	if (gate_is_open && !filters_by_device() && !filters_by_process() &&
	    settings.cqn == CQ_UNKNOWN)
		send_change(&event);
	return 0;
}

SEC("raw_tp/cq_modify")
int BPF_PROG(cq_modify, const void *cq, __u16 completions, __u16 usec)
{
	struct cq_event event = { .type = CQ_EVENT_MODIFY, .modify = { completions, usec } };

	return send_change_of(&event, cq);
}

SEC("raw_tp/cq_free")
int BPF_PROG(cq_free, const void *cq)
{
	const struct cq_stats *stats = stats_find(cq);
	struct cq_event event = {};

	if (!stats && !is_wanted(cq))
		return 0;
	identify(&event.identity, cq, false);
	if (stats)
		event.identity.cqn = stats->identity.cqn;
	send_free(&event, slot_search((__u64)cq, (__u64)cq));
	return 0;
}
