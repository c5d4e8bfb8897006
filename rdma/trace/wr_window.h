/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The time for which probes are attached. A probe costs its process a trap at each call,
 * so a window closes once that has used up the budget, and the next opens when it is repaid.
 *
 * A thread of its own closes it: the command may be stuck on a reader that has stalled.
 */
#ifndef RDMA_TRACE_WR_WINDOW_H
#define RDMA_TRACE_WR_WINDOW_H

#include <pthread.h>

#include "loader/bpf_demand.h"
#include "rdma/trace/wr_functions.h"

struct attachment {
	struct function function;
	u32 pid; /* or WR_EVERYONE */
	struct uprobe uprobe;
};

/* Begin with WINDOW_INITIAL, and set the first two. */
struct window {
	struct probe *probe;
	bool has_no_budget;
	u64 call_ns; /* what the probes add to one call */

	pthread_t keeper;
	bool has_keeper;
	pthread_mutex_t lock; /* for all below, but while it is closing they are the keeper's */
	bool is_open;
	u64 opened_at, closed_at;
	struct attachment *attachments;
	size_t count;
	s64 credit_ns;
	bool has_deposit;
	u64 charged_at;
	struct wr_hits charged, at_opening;
};

#define WINDOW_INITIAL                            \
	{                                         \
		.lock = PTHREAD_MUTEX_INITIALIZER \
	}

/* Measure @call_ns, on a function of our own. */
int window_calibrate(struct window *window, struct host *host);
/* When an open window stopped being so, or 0. The same until window_reopen() says it has. */
u64 window_closed_at(struct window *window);
/* Open it if it is closed and the budget allows. Returns 1 if it has, 0 if not, or an error. */
int window_reopen(struct window *window);
/*
 * Watch a process from now on, or all that use just these @functions. Those that have
 * probes for everyone need no more. Returns 1, or 0 if it is not open, or an error.
 */
int window_watch(struct window *window, u32 pid, const struct functions *functions);
/* For a process that has ended. */
void window_release(struct window *window, u32 pid);
/* Have it closed, without waiting for that. */
void window_end(struct window *window);
/* Waits until no probe is left. */
void window_close(struct window *window);

#endif
