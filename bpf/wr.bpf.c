// SPDX-License-Identifier: GPL-2.0-only
/*
 * Work requests, from the provider's function that posts them to the one that reaps
 * their completions. The command attaches these programs for a window at a time.
 */
#include "wr_post.h"
#include "wr_reap.h"

/* Another thread may reap a request before this call returns, so it is queued now. */
SEC("uprobe/post_send")
int BPF_KPROBE(post_send__uprobe, __u64 qp, __u64 chain, __u64 first_refused)
{
	struct wr_thread *thread = enter(ROLE_POST_SEND, qp);

	if (!thread || !select_qp())
		return 0;
	thread->role = ROLE_POST_SEND;
	thread->cursor = chain;
	thread->list = first_refused;
	thread->tally = (struct wr_tally){};
	return post_chain();
}

SEC("uretprobe/post_send")
int BPF_KRETPROBE(post_send__uretprobe, int error)
{
	struct wr_thread *thread = leave(ROLE_POST_SEND);
	struct wr_stats *qp = qp_of(thread);

	if (!thread || !qp)
		return 0;
	if (error && READ(thread->cursor, thread->list)) {
		thread->left = 0;
		refuse_chain();
		queue_withdraw();
	}
	count(qp, &thread->tally);
	return 0;
}

SEC("uprobe/build")
int BPF_KPROBE(build__uprobe, __u64 address)
{
	struct wr_stats *qp = enter_qp(ROLE_BUILD, address);
	struct user_qp_request request;

	if (qp && READ(request, address + USER_QP_REQUEST_OFFSET))
		add_request(qp, &qp->batch, request.wr_id, request.wr_flags);
	return 0;
}

SEC("uprobe/set_sge")
int BPF_KPROBE(set_sge__uprobe, __u64 qp, __u32 lkey, __u64 address, __u32 length)
{
	return set_data(ROLE_SET_SGE, qp, length);
}

SEC("uprobe/set_sge_list")
int BPF_KPROBE(set_sge_list__uprobe, __u64 qp, __u64 count, __u64 list)
{
	return set_data(ROLE_SET_SGE_LIST, qp, add_up_buffers(list, count));
}

SEC("uprobe/set_inline")
int BPF_KPROBE(set_inline__uprobe, __u64 qp, __u64 address, __u64 length)
{
	return set_data(ROLE_SET_INLINE, qp, length);
}

SEC("uprobe/set_inline_list")
int BPF_KPROBE(set_inline_list__uprobe, __u64 qp, __u64 count, __u64 list)
{
	return set_data(ROLE_SET_INLINE_LIST, qp, add_up_buffers(list, count));
}

SEC("uprobe/abort")
int BPF_KPROBE(abort__uprobe, __u64 qp)
{
	return take_batch(ROLE_ABORT, qp) ? queue_withdraw() : 0;
}

SEC("uprobe/complete")
int BPF_KPROBE(complete__uprobe, __u64 qp)
{
	struct wr_thread *thread = take_batch(ROLE_COMPLETE, qp);

	if (!thread)
		return 0;
	thread->role = ROLE_COMPLETE;
	return queue_restamp();
}

SEC("uretprobe/complete")
int BPF_KRETPROBE(complete__uretprobe, int error)
{
	struct wr_thread *thread = leave(ROLE_COMPLETE);
	struct wr_stats *qp = qp_of(thread);

	if (!thread || !qp)
		return 0;
	thread->left = thread->tally.awaited;
	if (error)
		return queue_withdraw();
	count(qp, &thread->tally);
	return 0;
}

SEC("uprobe/poll_cq")
int BPF_KPROBE(poll_cq__uprobe, __u64 cq, int room, __u64 array)
{
	return begin_poll(ROLE_POLL_CQ, cq, array);
}

SEC("uretprobe/poll_cq")
int BPF_KRETPROBE(poll_cq__uretprobe, int found)
{
	struct wr_thread *thread = leave(ROLE_POLL_CQ);

	if (!thread || found <= 0 || !select_cq(thread))
		return 0;
	thread->left = found;
	return reap_array();
}

SEC("uprobe/step_poll")
int BPF_KPROBE(step_poll__uprobe, __u64 cq)
{
	return begin_poll(ROLE_STEP_POLL, cq, 0);
}

SEC("uretprobe/step_poll")
int BPF_KRETPROBE(step_poll__uretprobe, int error)
{
	struct wr_thread *thread = leave(ROLE_STEP_POLL);
	struct user_cq_current current;

	if (!thread || error || !select_cq(thread) ||
	    !READ(current, thread->object + USER_CQ_CURRENT_OFFSET))
		return 0;
	select_sender(current.wr_id);
	return reap(current.wr_id, current.status);
}
