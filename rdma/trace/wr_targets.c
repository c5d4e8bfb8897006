// SPDX-License-Identifier: GPL-2.0-only
/* The processes that `rdma trace wr` watches: finding them, and giving each its turn. */
#include <stdio.h>
#include <stdlib.h>

#include "base/array.h"
#include "base/error.h"
#include "rdma/trace/wr.h"

/* The kernel tells of a QP before libibverbs has filled it in. */
#define TICKS_TO_GET_READY 3
/* Probes are removed one by one, so a window takes in more only while it costs little. */
#define TARGETS_PER_TICK 2

struct unready {
	u32 pid, ticks;
	u64 address;
};

static u64 watched_by(struct wr_trace *state, const struct target *target, u64 now)
{
	const u64 end = min_u64(window_closed_at(&state->window) ?: now, now);

	return target->watched_ns + (target->watched_since && end > target->watched_since ?
					     end - target->watched_since :
					     0);
}

double target_fraction(struct wr_trace *state, const struct target *target)
{
	const u64 since = target ? max_u64(target->known_since, target->reported_at) : 0;
	const u64 watched = target ? watched_by(state, target, state->now) - target->reported_ns :
				     0;

	/* One that came and went between two looks had only the probes for everyone. */
	if (!target || !target->known_since || state->now <= since)
		return state->window.has_no_budget;
	return (double)watched / (state->now - since);
}

void target_mark(struct wr_trace *state, struct target *target)
{
	target->reported_ns = watched_by(state, target, state->now);
	target->reported_at = state->now;
}

/* One process must not end the trace of the others, unless it is the one that was asked for. */
static int refuse(const struct trace *trace, struct target *target, int err)
{
	const struct traced_owner *owner = &target->owner;

	if (err == -ENOMEM)
		return err;
	target->is_refused = true;
	if (err == -ESRCH || err == -ENOENT)
		return 0;
	if (trace->filter.pid)
		return error_set(-err, "cannot trace process %u: %s", owner->pid, error_reason());
	warning("not traced: %s, pid %u: %s", owner->comm, owner->pid, error_reason());
	return 0;
}

static bool is_due(const struct target *target)
{
	return !target->is_refused && target->finder.found.count > target->watched_count;
}

/* A process could name any place in any file, so its own word counts only for itself. */
static bool needs_own_probes(const struct trace *trace, const struct target *target)
{
	const struct wr_trace *state = trace->state;

	array_for_each(function, target->finder.found.list, target->finder.found.count)
		if (!state->probes_everyone || !functions_have(&state->rehearsed.found, function))
			return true;
	return false;
}

/* A function that was found late may have been called at any time since the last look. */
static void note_gap(const struct wr_trace *state, struct target *target)
{
	const u64 since = max_u64(state->looked_at, target->reported_at);

	if (target->watched_since && since > target->watched_since)
		target->watched_ns += since - target->watched_since;
	target->watched_since = clock_now();
}

static int watch(struct trace *trace, struct target *target)
{
	struct wr_trace *state = trace->state;
	const bool is_covered = !needs_own_probes(trace, target);
	const int result = hazard_check(target->finder.host, state->hazard, target->owner.pid) ?:
				   window_watch(&state->window, target->owner.pid,
						&target->finder.found);

	if (result <= 0)
		return result ? refuse(trace, target, result) : 0;
	target->watched_count = target->finder.found.count;
	if (!is_covered)
		note_gap(state, target);
	else if (!target->watched_since)
		target->watched_since = max_u64(target->known_since, state->opened_at);
	return 0;
}

static bool needs_no_turn(const struct trace *trace, const struct target *target)
{
	const struct wr_trace *state = trace->state;

	return is_due(target) && (state->window.has_no_budget || target->watched_since ||
				  !needs_own_probes(trace, target));
}

static struct target *least_watched(const struct wr_trace *state)
{
	struct target *target, *least = NULL;

	map_for_each(target, &state->targets)
		if (is_due(target) && (!least || target->watched_ns < least->watched_ns))
			least = target;
	return least;
}

static int watch_some(struct trace *trace)
{
	struct wr_trace *state = trace->state;
	struct target *target;
	int err = 0;

	map_for_each(target, &state->targets)
		if (!err && needs_no_turn(trace, target))
			err = watch(trace, target);
	for (int i = 0; !err && i < TARGETS_PER_TICK && (target = least_watched(state)); i++)
		err = watch(trace, target);
	return err;
}

void targets_note_break(struct wr_trace *state)
{
	if (state->had_break || !window_closed_at(&state->window))
		return;
	state->had_break = true;
	warning("the probes are on only in short windows: no request that outlasts one is timed, "
		"and no error between them is seen; 'all' keeps them on");
}

static int open_window(struct trace *trace)
{
	struct wr_trace *state = trace->state;
	const u64 closed_at = window_closed_at(&state->window);
	struct target *target;
	int result;

	map_for_each(target, &state->targets) {
		if (!closed_at)
			break;
		target->watched_ns = watched_by(state, target, closed_at);
		target->watched_since = target->watched_count = 0;
	}
	targets_note_break(state);
	result = window_reopen(&state->window);
	if (result <= 0)
		return result;
	if (state->probes_everyone)
		result = window_watch(&state->window, WR_EVERYONE, &state->rehearsed.found);
	state->opened_at = clock_now();
	return result < 0 ? result : 0;
}

static struct target *target_of(struct trace *trace, const struct traced_owner *owner)
{
	struct wr_trace *state = trace->state;
	struct target *target = map_get_or_add(&state->targets, owner->pid, sizeof(*target));

	if (!target)
		return NULL;
	target->owner = *owner;
	target->finder.host = trace->cli->session.host;
	target->finder.pid = owner->pid;
	return target;
}

/* Returns -EAGAIN and -EINPROGRESS as finder_add_qp() does. */
static int inspect(struct trace *trace, struct target *target, u64 address)
{
	const int err = target->is_refused ? 0 : finder_add_qp(&target->finder, address);

	/* What it pointed to has gone meanwhile. */
	if (err == -EAGAIN || err == -ESRCH || err == -ENOENT)
		return -EAGAIN;
	if (err && err != -EINPROGRESS)
		return refuse(trace, target, err);
	target->has_qp = true;
	target->known_since = target->known_since ?: clock_now();
	return err;
}

/* With `all`, a process that is singled out is ready for QPs that it has yet to make. */
static int expect_rehearsed(struct trace *trace, struct target *target)
{
	const struct wr_trace *state = trace->state;
	const struct functions *rehearsed = &state->rehearsed.found;
	int err = 0;

	if (state->probes_everyone || target->known_since || !rehearsed->count)
		return 0;
	target->known_since = clock_now();
	array_for_each(function, rehearsed->list, rehearsed->count)
		err = err ?: functions_add(&target->finder.found, function);
	return err;
}

int targets_take_object(struct trace *trace, const struct wr_object *object)
{
	struct wr_trace *state = trace->state;
	struct target *target = target_of(trace, &object->owner);
	struct unready *unready;
	int err = target ? expect_rehearsed(trace, target) : -ENOMEM;

	state->new_objects++;
	if (!err && object->address)
		err = inspect(trace, target, object->address);
	if (err == -EAGAIN || err == -EINPROGRESS) {
		unready = array_add(state->unready, state->unready_count);
		if (!unready)
			return -ENOMEM;
		*unready = (struct unready){ object->owner.pid, .address = object->address };
		err = 0;
	}
	return !err && needs_no_turn(trace, target) ? watch(trace, target) : err;
}

/* Most of them are CQs, which never will be. */
static int inspect_unready(struct trace *trace)
{
	struct wr_trace *state = trace->state;
	size_t kept = 0;

	for (size_t i = 0; i < state->unready_count; i++) {
		struct unready unready = state->unready[i];
		struct target *target = map_get(&state->targets, unready.pid);
		const int err = target ? inspect(trace, target, unready.address) : 0;

		if (err && err != -EAGAIN && err != -EINPROGRESS)
			return err;
		if (err == -EINPROGRESS || (err && ++unready.ticks < TICKS_TO_GET_READY))
			state->unready[kept++] = unready;
	}
	state->unready_count = kept;
	return 0;
}

int targets_tick(struct trace *trace)
{
	struct wr_trace *state = trace->state;
	const u64 now = clock_now();
	const int err = inspect_unready(trace) ?: open_window(trace) ?: watch_some(trace);
	struct target *target;

	state->looked_at = now;
	map_for_each(target, &state->targets)
		finder_rest(&target->finder);
	return err;
}

static int add_named_process(struct trace *trace)
{
	struct wr_object object = { .owner = { trace->filter.pid, trace->filter.pid } };

	snprintf(object.owner.comm, sizeof(object.owner.comm), "%s",
		 task_comm(&trace->cli->session.tasks, trace->filter.pid) ?: "?");
	return targets_take_object(trace, &object);
}

int targets_find(struct trace *trace)
{
	const int err = trace->filter.pid ? add_named_process(trace) : 0;

	return err ?: probe_iterate(trace->probe, "open_files") ?: programs_read_events(trace);
}

void targets_begin(struct trace *trace)
{
	struct wr_trace *state = trace->state;
	struct target *target;

	state->new_objects = 0;
	map_for_each(target, &state->targets) {
		target->watched_ns = 0;
		if (target->known_since)
			target->known_since = trace->started_ns;
		if (target->watched_since)
			target->watched_since = trace->started_ns;
	}
}

void target_free(void *target)
{
	finder_free(&((struct target *)target)->finder);
	free(target);
}
