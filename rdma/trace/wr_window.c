// SPDX-License-Identifier: GPL-2.0-only
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/array.h"
#include "base/clock.h"
#include "base/error.h"
#include "loader/bpf_table.h"
#include "rdma/trace/wr_window.h"

#define BUDGET_PERCENT 2
#define NS_PER_MS 1000000LL
/* Shorter ones would miss slow requests, and save little: to detach takes as long. */
#define SHORTEST_WINDOW_NS (100 * NS_PER_MS)
#define MAX_CREDIT_NS (50 * NS_PER_MS)
#define CHECK_PERIOD_NS (20 * NS_PER_MS)
#define CALIBRATION_ROUNDS 5
#define CALIBRATION_CALLS 20

static const char *const hook_names[WR_ROLES] = {
	[ROLE_ABORT] = "abort",		  [ROLE_SET_INLINE_LIST] = "set_inline_list",
	[ROLE_SET_INLINE] = "set_inline", [ROLE_SET_SGE_LIST] = "set_sge_list",
	[ROLE_SET_SGE] = "set_sge",	  [ROLE_BUILD] = "build",
	[ROLE_COMPLETE] = "complete",	  [ROLE_POST_SEND] = "post_send",
	[ROLE_STEP_POLL] = "step_poll",	  [ROLE_POLL_CQ] = "poll_cq",
};

static const struct probe_table windows = { "windows", sizeof(u32), sizeof(u64) };
static const struct probe_table hits = { WR_HITS_SECTION, sizeof(u32), sizeof(struct wr_hits) };

/*
 * Each hit is charged as a whole call, which errs on the side of the process. But threads
 * pay side by side, so together they cannot lose more time than has passed.
 */
static void charge(struct window *window)
{
	const u64 now = clock_now(), elapsed = now - window->charged_at;
	struct wr_hits total = window->charged;
	u64 count = 0;

	probe_lookup(window->probe, &hits, &(u32){ 0 }, &total);
	for (size_t role = 0; role < WR_ROLES; role++)
		count += total.by_role[role] - window->charged.by_role[role];
	window->credit_ns += elapsed * BUDGET_PERCENT / 100;
	window->credit_ns -= min_u64(count * window->call_ns, elapsed);
	if (window->credit_ns > MAX_CREDIT_NS)
		window->credit_ns = MAX_CREDIT_NS;
	window->charged = total;
	window->charged_at = now;
}

static u64 hits_of(const struct window *window, const struct attachment *attachment)
{
	const enum wr_role role = attachment->function.role;

	return window->charged.by_role[role] - window->at_opening.by_role[role];
}

static int busiest_first(const void *a, const void *b, void *window)
{
	return compare_u64(hits_of(window, b), hits_of(window, a));
}

static int forget_window(void *probe, const void *pid)
{
	return probe_delete(probe, &windows, pid);
}

/* The kernel removes one probe at a time, and slowly; the rest cost their traps meanwhile. */
static void detach_all(struct window *window)
{
	probe_for_each(window->probe, &windows, forget_window, window->probe);
	charge(window);
	if (window->count)
		qsort_r(window->attachments, window->count, sizeof(*window->attachments),
			busiest_first, window);
	for (size_t i = 0; i < window->count; i++) {
		uprobe_detach(&window->attachments[i].uprobe);
		charge(window);
	}
	free(window->attachments);
	window->attachments = NULL;
	window->count = 0;
}

static void begin_closing(struct window *window)
{
	if (!window->is_open)
		return;
	window->is_open = false;
	window->closed_at = clock_now();
}

static bool stays_open(struct window *window)
{
	bool is_open;

	pthread_mutex_lock(&window->lock);
	charge(window);
	if (!window->has_no_budget && window->credit_ns < 0 &&
	    window->charged_at - window->opened_at >= SHORTEST_WINDOW_NS)
		begin_closing(window);
	is_open = window->is_open;
	pthread_mutex_unlock(&window->lock);
	return is_open;
}

/* A window overdraws while it closes. To repay the first twice pays for the others ahead. */
static void take_deposit(struct window *window)
{
	if (window->has_deposit || window->credit_ns >= 0)
		return;
	window->credit_ns *= 2;
	window->has_deposit = true;
}

static void *keep(void *context)
{
	struct window *window = context;

	while (stays_open(window))
		clock_sleep_until(clock_now() + CHECK_PERIOD_NS);
	detach_all(window);
	take_deposit(window);
	return NULL;
}

/* Signals are for the command, whose writes they interrupt. */
static int start_keeper(struct window *window)
{
	sigset_t all, before;
	int code;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	code = pthread_create(&window->keeper, NULL, keep, window);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	window->has_keeper = !code;
	return code ? error_errno(code, "cannot start a thread") : 0;
}

int window_reopen(struct window *window)
{
	if (window->has_keeper && pthread_tryjoin_np(window->keeper, NULL))
		return 0;
	window->has_keeper = false;
	charge(window);
	if (window->credit_ns < 0)
		return 0;
	window->is_open = true;
	window->opened_at = clock_now();
	window->closed_at = 0;
	window->at_opening = window->charged;
	return start_keeper(window) ?: 1;
}

u64 window_closed_at(struct window *window)
{
	u64 closed_at;

	pthread_mutex_lock(&window->lock);
	closed_at = window->closed_at;
	pthread_mutex_unlock(&window->lock);
	return closed_at;
}

static bool is_attached(const struct window *window, u32 pid, const struct function *function)
{
	array_for_each(each, window->attachments, window->count)
		if ((each->pid == pid || each->pid == WR_EVERYONE) &&
		    function_is(&each->function, function))
			return true;
	return false;
}

static int attach(struct window *window, u32 pid, const struct function *function)
{
	struct attachment *attachment = array_add(window->attachments, window->count);
	int err;

	if (!attachment)
		return -ENOMEM;
	*attachment = (struct attachment){ *function, pid };
	err = uprobe_attach(&attachment->uprobe, window->probe, hook_names[function->role],
			    function->file, function->offset, pid);
	window->count -= err != 0;
	return err;
}

static bool is_watched(const struct window *window, u32 pid)
{
	return !probe_lookup(window->probe, &windows, &pid, &(u64){ 0 }) ||
	       !probe_lookup(window->probe, &windows, &(u32){ WR_EVERYONE }, &(u64){ 0 });
}

/*
 * The busiest come last, since they cost from the moment that they are attached. The
 * process's window begins anew if requests or completions may have passed unseen.
 */
static int attach_missing(struct window *window, u32 pid, const struct functions *functions)
{
	bool begins = !is_watched(window, pid);
	const size_t before = window->count;
	int err = 0;

	for (enum wr_role role = 0; role < WR_ROLES; role++)
		array_for_each(function, functions->list, functions->count) {
			if (err || function->role != role || is_attached(window, pid, function))
				continue;
			err = attach(window, pid, function);
			begins |= role != ROLE_COMPLETE;
		}
	if (err || !begins || window->count == before)
		return err;
	window->opened_at = before ? window->opened_at : clock_now();
	return probe_update(window->probe, &windows, &pid, &(u64){ clock_now() });
}

int window_watch(struct window *window, u32 pid, const struct functions *functions)
{
	int result = 0;

	pthread_mutex_lock(&window->lock);
	if (window->is_open)
		result = attach_missing(window, pid, functions) ?: 1;
	pthread_mutex_unlock(&window->lock);
	return result;
}

/* The probes are taken out of the list first, so that the keeper need not wait for them. */
static bool take_one(struct window *window, u32 pid, struct uprobe *taken)
{
	bool has_taken = false;

	pthread_mutex_lock(&window->lock);
	for (size_t i = 0; window->is_open && !has_taken && i < window->count; i++) {
		if (window->attachments[i].pid != pid)
			continue;
		*taken = window->attachments[i].uprobe;
		window->attachments[i] = window->attachments[--window->count];
		has_taken = true;
	}
	pthread_mutex_unlock(&window->lock);
	return has_taken;
}

void window_release(struct window *window, u32 pid)
{
	struct uprobe uprobe;

	probe_delete(window->probe, &windows, &pid);
	while (take_one(window, pid, &uprobe))
		uprobe_detach(&uprobe);
}

void window_end(struct window *window)
{
	pthread_mutex_lock(&window->lock);
	begin_closing(window);
	pthread_mutex_unlock(&window->lock);
}

void window_close(struct window *window)
{
	if (!window->has_keeper)
		return;
	window_end(window);
	pthread_join(window->keeper, NULL);
	window->has_keeper = false;
}

static int poll_nothing(void)
{
	return 0;
}

static u64 time_a_call(int (*volatile function)(void))
{
	u64 best = WR_NEVER;

	for (int round = 0; round < CALIBRATION_ROUNDS; round++) {
		const u64 start = clock_now();

		for (int i = 0; i < CALIBRATION_CALLS; i++)
			function();
		best = min_u64(best, (clock_now() - start) / CALIBRATION_CALLS);
	}
	return best;
}

int window_calibrate(struct window *window, struct host *host)
{
	struct finder finder = { host, getpid() };
	int err = finder_add_function(&finder, ROLE_POLL_CQ, (u64)poll_nothing);

	err = err ?: attach(window, finder.pid, finder.found.list);
	if (!err)
		window->call_ns = time_a_call(poll_nothing);
	detach_all(window);
	window->credit_ns = 0;
	finder_free(&finder);
	return err;
}
