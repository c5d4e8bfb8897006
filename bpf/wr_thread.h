/* SPDX-License-Identifier: GPL-2.0-only */
/* What a thread is in the middle of, and long loops that keep their place there. */
#ifndef WR_THREAD_H
#define WR_THREAD_H

#include "bpf/wr.h"
#include "identity.h"

#define MAX_THREADS 32768
#define LOOP_SIDE 256

struct wr_thread {
	__u32 role;	    /* of the call that has not returned, or WR_ROLES */
	__u32 left;	    /* turns of a loop */
	__u64 object, list; /* the call's QP or CQ, and its other pointer */
	__u64 cursor, now;
	__u64 window;		    /* when it opened */
	__u64 cq;		    /* of the QP that is posted to */
	struct traced_owner holder; /* whose objects are being announced */
	struct wr_qp_key qp;
	struct wr_tally tally;
};

/* NOLINTBEGIN(misc-definitions-in-headers): a program is a single file. */
struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, MAX_THREADS);
	__type(key, __u32);
	__type(value, struct wr_thread);
} threads SEC(".maps");
/* NOLINTEND(misc-definitions-in-headers) */

static struct wr_thread no_thread = { WR_ROLES };

static __always_inline struct wr_thread *this_thread(void)
{
	const __u32 id = current_thread();

	return bpf_map_lookup_elem(&threads, &id) ?: table_insert(&threads, &id, &no_thread);
}

/*
 * Defines name(), which calls @step until that returns 0, up to 65536 times. Linux 5.10
 * has no bpf_loop(), and its verifier would go through each turn of one long loop.
 */
#define LONG_LOOP(name, step)                                          \
	__noinline int name##_block(void)                              \
	{                                                              \
		for (int i = 0; i < LOOP_SIDE; i++)                    \
			if (!step())                                   \
				return 0;                              \
		return 1;                                              \
	}                                                              \
	static __always_inline int name(void)                          \
	{                                                              \
		for (int i = 0; i < LOOP_SIDE; i++)                    \
			if (!name##_block())                           \
				return 0;                              \
		return __sync_fetch_and_add(&losses.table_full, 1), 0; \
	}

#endif
