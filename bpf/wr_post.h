/* SPDX-License-Identifier: GPL-2.0-only */
/* Requests as they are posted: in a chain, or in a batch that ibv_wr_*() builds. */
#ifndef WR_POST_H
#define WR_POST_H

#include "wr_call.h"

#define MAX_BUFFERS 256 /* of a request; devices allow a few dozen */

/* NOLINTBEGIN(misc-definitions-in-headers): a program is a single file. */
__noinline __u64 add_up_buffers(__u64 list, __u32 count)
{
	const struct user_buffer *buffers = (const void *)list;
	__u64 bytes = 0;
	__u32 length;

	for (__u32 i = 0; i < MAX_BUFFERS && i < count && READ(length, &buffers[i].length); i++)
		bytes += length;
	return bytes;
}

static __always_inline void add_request(struct wr_stats *qp, struct wr_tally *tally, __u64 wr_id,
					__u32 flags)
{
	const bool is_awaited = queue_awaits(&qp->queue, flags & USER_SEND_SIGNALED);

	tally->requests++;
	tally->awaited += is_awaited;
	note_sender(wr_id, is_awaited);
	if (is_awaited)
		queue_push(wr_id);
}

static __always_inline void count(struct wr_stats *qp, const struct wr_tally *tally)
{
	__sync_fetch_and_add(&qp->requests, tally->requests);
	__sync_fetch_and_add(&qp->bytes, tally->bytes);
}

__noinline int post_next(void)
{
	struct wr_thread *thread = this_thread();
	struct wr_stats *qp = qp_of(thread);
	struct user_send_wr wr;

	if (!thread || !qp || !thread->cursor || !READ(wr, thread->cursor))
		return 0;
	thread->cursor = wr.next;
	thread->tally.bytes += add_up_buffers(wr.sg_list, wr.num_sge);
	add_request(qp, &thread->tally, wr.wr_id, wr.send_flags);
	return wr.next != 0;
}

__noinline int refuse_next(void)
{
	struct wr_thread *thread = this_thread();
	struct wr_stats *qp = qp_of(thread);
	struct user_send_wr wr;

	if (!thread || !qp || !thread->cursor || !thread->tally.requests ||
	    !READ(wr, thread->cursor))
		return 0;
	thread->cursor = wr.next;
	thread->tally.requests--;
	thread->tally.bytes -= add_up_buffers(wr.sg_list, wr.num_sge);
	thread->left += queue_awaits(&qp->queue, wr.send_flags & USER_SEND_SIGNALED);
	return 1;
}

LONG_LOOP(post_chain, post_next)
LONG_LOOP(refuse_chain, refuse_next)

static __always_inline int set_data(enum wr_role role, __u64 address, __u64 bytes)
{
	struct wr_stats *qp = enter_qp(role, address);

	if (qp && qp->batch.requests)
		qp->batch.bytes += bytes;
	return 0;
}

/* The QP is locked until the call ends, and from then on the batch is another thread's. */
static __always_inline struct wr_thread *take_batch(enum wr_role role, __u64 address)
{
	struct wr_stats *qp = enter_qp(role, address);
	struct wr_thread *thread = qp ? this_thread() : NULL;

	if (!thread)
		return NULL;
	thread->tally = qp->batch;
	thread->left = qp->batch.awaited;
	qp->batch = (struct wr_tally){};
	return thread;
}
/* NOLINTEND(misc-definitions-in-headers) */

#endif
