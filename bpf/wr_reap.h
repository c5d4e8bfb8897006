/* SPDX-License-Identifier: GPL-2.0-only */
/* Completions as they are reaped: in an array, or one by one from an extended CQ. */
#ifndef WR_REAP_H
#define WR_REAP_H

#include "bpf/qp_failure.h"
#include "wr_call.h"

/* NOLINTBEGIN(misc-definitions-in-headers): a program is a single file. */
const volatile struct wr_settings settings SEC(SETTINGS_SECTION);

/* The requests that a failure flushes are many, and tell nothing more. */
static __always_inline bool is_news(__u32 status, __u64 latency_ns)
{
	if (status)
		return status != WC_WR_FLUSH_ERR || filter.wants_events;
	return settings.slower_ns == WR_NEVER ? filter.wants_events :
						latency_ns > settings.slower_ns;
}

__noinline int send_completion(__u64 wr_id, __u32 status, __u64 latency_ns)
{
	const struct wr_thread *thread = this_thread();
	const struct wr_stats *qp = qp_of(thread);
	struct wr_completion event;

	if (!thread || !qp)
		return 0;
	__builtin_memset(&event, 0, sizeof(event));
	event.type = WR_EVENT_COMPLETION;
	event.qp_number = thread->qp.number;
	event.status = status;
	event.wr_id = wr_id;
	event.reaped_at = thread->now;
	event.latency_ns = latency_ns;
	event.owner = qp->owner;
	event.device = qp->device;
	return event_send(&event, sizeof(event));
}

/* A completion of the thread's QP: of a send, or of anything that has failed. */
static __always_inline int reap(__u64 wr_id, __u32 status)
{
	const struct wr_thread *thread = this_thread();
	__u64 posted_at = 0, latency_ns = WR_NEVER;
	struct wr_stats *qp;

	if (!thread)
		return 0;
	qp = status ? find_or_add_qp(thread) : qp_of(thread);
	if (!qp)
		return 0;
	if (qp->queue.since >= thread->window)
		posted_at = queue_pop(wr_id);
	if (posted_at)
		latency_ns = thread->now > posted_at ? thread->now - posted_at : 0;
	if (status) {
		__sync_fetch_and_add(&qp->errors[status < WR_STATUSES ? status : WR_STATUSES - 1],
				     1);
		queue_forget(&qp->queue);
	} else if (posted_at) {
		__sync_fetch_and_add(&qp->sums_ns[histogram_add(&qp->latency_ns, latency_ns)],
				     latency_ns);
		if (qp->queue.repeats_id)
			qp->doubts |= WR_REPEATS_ID;
	} else if (qp->queue.since >= thread->window) {
		note_miss(qp);
	}
	if ((status || posted_at) && is_news(status, latency_ns))
		send_completion(wr_id, status, latency_ns);
	return 0;
}

__noinline int reap_next(void)
{
	struct wr_thread *thread = this_thread();
	struct user_wc wc;

	if (!thread || !thread->left || !READ(wc, thread->list))
		return 0;
	thread->list += USER_WC_BYTES;
	thread->qp.number = wc.qp_num;
	/* One that has failed has no opcode. */
	if (wc.status || !(wc.opcode & USER_WC_RECV))
		reap(wc.wr_id, wc.status);
	return --thread->left != 0;
}

LONG_LOOP(reap_array, reap_next)

static __always_inline int begin_poll(enum wr_role role, __u64 cq, __u64 array)
{
	struct wr_thread *thread = enter(role, cq);

	if (thread) {
		thread->role = role;
		thread->list = array;
	}
	return 0;
}

static __always_inline bool select_cq(struct wr_thread *thread)
{
	thread->now = bpf_ktime_get_ns();
	thread->cq = thread->object;
	return READ(thread->qp.context, thread->object);
}

static __always_inline void note_sharing(struct wr_thread *thread, __u32 qp_number)
{
	struct wr_stats *qp;

	thread->qp.number = qp_number;
	qp = qp_of(thread);
	if (qp)
		qp->doubts |= WR_SHARES_ID;
}

/* Leave in the thread the QP that has posted @wr_id, or NO_NUMBER. */
__noinline int select_sender(__u64 wr_id)
{
	struct wr_thread *thread = this_thread();
	const struct sender *sender;

	if (!thread)
		return 0;
	sender = find_sender(thread, wr_id);
	if (sender && sender->is_shared) {
		note_sharing(thread, sender->qp_number);
		note_sharing(thread, sender->other_qp_number);
	}
	thread->qp.number = sender && !sender->is_shared ? sender->qp_number : NO_NUMBER;
	return 0;
}
/* NOLINTEND(misc-definitions-in-headers) */

#endif
