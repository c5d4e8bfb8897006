/* SPDX-License-Identifier: GPL-2.0-only */
/* A call of a provider's function: whether it is watched, and which QP it is for. */
#ifndef WR_CALL_H
#define WR_CALL_H

#include "bpf/verbs_abi.h"
#include "wr_objects.h"
#include "wr_queue.h"

#define MAX_WINDOWS 8192

/* NOLINTBEGIN(misc-definitions-in-headers): a program is a single file. */
struct wr_hits hits SEC(WR_HITS_SECTION);

/* By pid, or WR_EVERYONE: since when all of a process's functions have had their probes. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, MAX_WINDOWS);
	__type(key, __u32);
	__type(value, __u64);
} windows SEC(".maps");

/* Too large for the stack. */
static struct wr_stats no_stats;

#define READ(copy, address) read_user(&(copy), sizeof(copy), (const void *)(address))

/* False, as the verifier knows and the compiler does not. */
const volatile bool never;

/*
 * Since Linux 6.13 a program may get one stack for each CPU, although a uprobe's can be
 * preempted by another thread's. That would overwrite its variables, pointers among them.
 * A program with a tail call keeps to the thread's stack, even if the call is never made.
 */
static __always_inline void keep_to_thread_stack(void)
{
	if (never)
		bpf_tail_call(NULL, NULL, 0);
}

/* Each uprobe's program has this in its main function. */
static __always_inline void note_hit(enum wr_role role)
{
	keep_to_thread_stack();
	__sync_fetch_and_add(&hits.by_role[role], 1);
}

/* The thread, unless its process is not being watched. */
static __always_inline struct wr_thread *enter(enum wr_role role, __u64 object)
{
	struct wr_thread *thread;
	const __u64 *window;
	__u32 pid;

	note_hit(role);
	pid = pid_of(current_task());
	window = bpf_map_lookup_elem(&windows, &pid) ?:
			 bpf_map_lookup_elem(&windows, &(__u32){ WR_EVERYONE });
	thread = this_thread();
	if (!thread)
		return NULL;
	thread->role = WR_ROLES;
	if (!gate_is_open || !pid || !window)
		return NULL;
	thread->window = *window;
	thread->qp.pid = pid;
	thread->object = object;
	return thread;
}

/* The kernel runs the return probes that we have for other processes here too. */
static __always_inline struct wr_thread *leave(enum wr_role role)
{
	struct wr_thread *thread = bpf_map_lookup_elem(&threads, &(__u32){ current_thread() });

	note_hit(role);
	if (!thread || thread->role != role)
		return NULL;
	thread->role = WR_ROLES;
	return gate_is_open ? thread : NULL;
}

/* Give the thread's QP a place in the table, unless it is on a device that is not wanted. */
__noinline int add_qp(void)
{
	const struct wr_thread *thread = this_thread();
	struct traced_device device = { .index = NO_NUMBER };
	struct wr_stats *qp;
	const void *address;

	if (!thread || !READ(address, thread->qp.context))
		return 0;
	bpf_probe_read_user_str(device.name, sizeof(device.name),
				address + USER_DEVICE_NAME_OFFSET);
	qp = wants_device(&device) ? table_insert(&qps, &thread->qp, &no_stats) : NULL;
	if (!qp)
		return 0;
	qp->device = device;
	qp->active_at = thread->now;
	/* An earlier QP of that number may have left requests behind. */
	qp->queue.generation = thread->now;
	owner_read_current(&qp->owner);
	return 0;
}

static __always_inline struct wr_stats *find_or_add_qp(const struct wr_thread *thread)
{
	return qp_of(thread) ?: (add_qp(), qp_of(thread));
}

/* Then its program awaits one completion at a time, and none can be ahead of those we see. */
static __always_inline bool holds_only_one(__u64 cq)
{
	__u32 capacity;

	return READ(capacity, cq + USER_CQ_CAPACITY_OFFSET) && capacity == 1;
}

/* Make the object of the call the thread's QP. False if it is not to be traced. */
__noinline int select_qp(void)
{
	struct wr_thread *thread = this_thread();
	const __u64 *made;
	struct wr_stats *qp;
	struct user_qp user;
	bool is_new;

	if (!thread || !READ(user, thread->object))
		return false;
	thread->qp.context = user.context;
	thread->qp.number = user.qp_num;
	thread->cq = user.send_cq;
	thread->now = bpf_ktime_get_ns();
	qp = find_or_add_qp(thread);
	if (!qp)
		return false;
	made = bpf_map_lookup_elem(&made_at,
				   &(struct object_key){ thread->qp.pid, thread->object });
	is_new = made && *made > thread->window;
	if (qp->queue.since != (is_new ? *made : thread->window)) {
		qp->queue.since = is_new ? *made : thread->window;
		qp->queue.is_seen_whole = is_new || holds_only_one(user.send_cq);
		qp->queue.has_signalled &= !is_new;
		qp->batch = (struct wr_tally){};
		queue_forget(&qp->queue);
	}
	return true;
}

static __always_inline struct wr_stats *enter_qp(enum wr_role role, __u64 object)
{
	const struct wr_thread *thread = enter(role, object);

	return thread && select_qp() ? qp_of(thread) : NULL;
}
/* NOLINTEND(misc-definitions-in-headers) */

#endif
