/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Pairs completions with requests. A send queue completes in order, so a completion
 * belongs to the oldest request with its wr_id, however often that recurs.
 */
#ifndef WR_QUEUE_H
#define WR_QUEUE_H

#include "wr_thread.h"

#define MAX_AWAITED 131072
#define MAX_SENDERS 65536
/* Threads that post to one QP at once may pass our probe in another order than its lock. */
#define LOOKAHEAD 16
/* A wr_id that is back so soon may name a kind of request. Rarer ones are taken to name a slot. */
#define SHORT_CYCLE 8

struct request_key {
	struct wr_qp_key qp;
	__u32 generation, number;
};

struct request {
	__u64 wr_id, posted_at;
};

struct sender_key {
	__u64 pid, cq, wr_id;
};

struct sender {
	__u64 since;
	__u32 qp_number;
	__u32 awaited;
	__u32 is_shared, other_qp_number;
};

/* NOLINTBEGIN(misc-definitions-in-headers): a program is a single file. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__type(key, struct wr_qp_key);
	__type(value, struct wr_stats);
} qps SEC(".maps");

/* Those of a generation that has ended are left to be pushed out. */
struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, MAX_AWAITED);
	__type(key, struct request_key);
	__type(value, struct request);
} requests SEC(".maps");

/* ibv_start_poll() tells only the wr_id, so this is the way from there to the QP. */
struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, MAX_SENDERS);
	__type(key, struct sender_key);
	__type(value, struct sender);
} senders SEC(".maps");
/* NOLINTEND(misc-definitions-in-headers) */

static __always_inline struct wr_stats *qp_of(const struct wr_thread *thread)
{
	return thread ? bpf_map_lookup_elem(&qps, &thread->qp) : NULL;
}

static __always_inline void queue_forget(struct wr_queue *queue)
{
	queue->generation++;
	queue->head = queue->tail = 0;
	queue->has_recent_id = queue->repeats_id = queue->has_matched = false;
	queue->misses = 0;
}

static __always_inline struct request_key key_of(const struct wr_thread *thread,
						 const struct wr_queue *queue, __u32 number)
{
	return (struct request_key){ thread->qp, queue->generation, number };
}

/* Will a request with that flag have a completion? */
static __always_inline bool queue_awaits(struct wr_queue *queue, bool is_signalled)
{
	if (is_signalled && !queue->has_signalled) {
		queue->has_signalled = true;
		queue_forget(queue);
	}
	return is_signalled || !queue->has_signalled;
}

static __always_inline struct sender *find_sender(const struct wr_thread *thread, __u64 wr_id)
{
	return bpf_map_lookup_elem(&senders,
				   &(struct sender_key){ thread->qp.pid, thread->cq, wr_id });
}

static __always_inline void release_sender(const struct wr_thread *thread, __u64 wr_id)
{
	struct sender *sender = find_sender(thread, wr_id);

	if (sender && sender->awaited)
		__sync_fetch_and_add(&sender->awaited, -1);
}

static __always_inline void look_for_cycle(struct wr_queue *queue, __u64 wr_id)
{
	if (queue->has_recent_id && queue->recent_id == wr_id && !queue->is_seen_whole)
		queue->repeats_id = true;
	if (!queue->has_recent_id || queue->tail % SHORT_CYCLE == 0)
		queue->recent_id = wr_id;
	queue->has_recent_id = true;
}

/* Until the first match, completions are those of requests from before the window. */
static __always_inline void note_miss(struct wr_stats *qp)
{
	if (!qp->queue.has_matched)
		return;
	qp->doubts |= WR_OUT_OF_ORDER;
	if (++qp->queue.misses < LOOKAHEAD)
		return;
	queue_forget(&qp->queue);
	qp->queue.is_seen_whole = false;
}

/* NOLINTBEGIN(misc-definitions-in-headers): a program is a single file. */
/* These work on the thread's QP. This one for unsignalled requests too, since they may fail. */
__noinline int note_sender(__u64 wr_id, __u32 awaited)
{
	const struct wr_thread *thread = this_thread();
	struct wr_stats *qp = qp_of(thread);
	struct sender *sender;

	if (!thread || !qp)
		return 0;
	sender = find_sender(thread, wr_id);
	if (!sender || sender->since < thread->window) {
		bpf_map_update_elem(&senders,
				    &(struct sender_key){ thread->qp.pid, thread->cq, wr_id },
				    &(struct sender){ thread->now, thread->qp.number, awaited },
				    BPF_ANY);
		return 0;
	}
	if (sender->awaited && sender->qp_number != thread->qp.number) {
		sender->is_shared = true;
		sender->other_qp_number = sender->qp_number;
	} else if (sender->awaited && awaited && !qp->queue.is_seen_whole) {
		qp->queue.repeats_id = true;
	}
	sender->qp_number = thread->qp.number;
	__sync_fetch_and_add(&sender->awaited, awaited);
	return 0;
}

/* Only one thread can add a key, which makes up for the lack of an atomic fetch-and-add. */
__noinline int queue_push(__u64 wr_id)
{
	const struct wr_thread *thread = this_thread();
	struct wr_stats *qp = qp_of(thread);
	struct request_key key;
	struct request request;

	if (!thread || !qp)
		return 0;
	look_for_cycle(&qp->queue, wr_id);
	key = key_of(thread, &qp->queue, qp->queue.tail);
	request = (struct request){ wr_id, thread->now };
	for (int i = 0; i < LOOKAHEAD; i++, key.number++)
		if (!bpf_map_update_elem(&requests, &key, &request, BPF_NOEXIST))
			return __sync_fetch_and_add(&qp->queue.tail, 1), 0;
	return __sync_fetch_and_add(&losses.table_full, 1), 0;
}

/* Returns when the request was posted, or 0 if that was not seen. */
__noinline __u64 queue_pop(__u64 wr_id)
{
	const struct wr_thread *thread = this_thread();
	struct wr_stats *qp = qp_of(thread);
	struct request_key key;

	if (!thread || !qp)
		return 0;
	key = key_of(thread, &qp->queue, qp->queue.head);
	for (int i = 0; i < LOOKAHEAD && key.number != qp->queue.tail; i++, key.number++) {
		const struct request *request = bpf_map_lookup_elem(&requests, &key);
		const bool is_match = request && request->wr_id == wr_id;
		const __u64 posted_at = is_match ? request->posted_at : 0;

		if (key.number == qp->queue.head && (is_match || !request))
			qp->queue.head++;
		if (!is_match)
			continue;
		/* What so many have overtaken will never complete. */
		if (i >= LOOKAHEAD / 2 && qp->queue.head != key.number + 1)
			qp->queue.head++;
		bpf_map_delete_elem(&requests, &key);
		release_sender(thread, wr_id);
		qp->queue.has_matched = true;
		qp->queue.misses = 0;
		return posted_at;
	}
	return 0;
}

/* Take back the newest request, while the thread has any @left. */
__noinline int withdraw_next(void)
{
	struct wr_thread *thread = this_thread();
	struct wr_stats *qp = qp_of(thread);
	const struct request *request;
	struct request_key key;

	if (!thread || !qp || !thread->left || qp->queue.tail == qp->queue.head)
		return 0;
	thread->left--;
	key = key_of(thread, &qp->queue, qp->queue.tail - 1);
	request = bpf_map_lookup_elem(&requests, &key);
	if (request)
		release_sender(thread, request->wr_id);
	bpf_map_delete_elem(&requests, &key);
	__sync_fetch_and_add(&qp->queue.tail, -1);
	/* To post it again is no repeat. */
	qp->queue.has_recent_id = false;
	return 1;
}

/* The newest requests, as many as the thread has @left, are posted only now. */
__noinline int restamp_next(void)
{
	struct wr_thread *thread = this_thread();
	const struct wr_stats *qp = qp_of(thread);
	struct request_key key;
	struct request *request;

	if (!thread || !qp || !thread->left)
		return 0;
	key = key_of(thread, &qp->queue, qp->queue.tail - thread->left--);
	request = bpf_map_lookup_elem(&requests, &key);
	if (request)
		request->posted_at = thread->now;
	return 1;
}

LONG_LOOP(queue_withdraw, withdraw_next)
LONG_LOOP(queue_restamp, restamp_next)
/* NOLINTEND(misc-definitions-in-headers) */

#endif
