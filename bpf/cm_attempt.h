/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The bookkeeping of attempts. Each begins, enters phases, is concluded with an
 * outcome, and is then published to the command once.
 */
#ifndef CM_ATTEMPT_H
#define CM_ATTEMPT_H

#include "cm_identity.h"

/* NOLINTBEGIN(misc-definitions-in-headers): a program is a single file. */
/* By the address of the id, until that is destroyed. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, CM_TABLE_SIZE);
	__type(key, __u64);
	__type(value, struct cm_attempt);
} attempts SEC(".maps");

/* Those not yet published: few, so the command can afford to keep looking for old ones. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, CM_TABLE_SIZE);
	__type(key, struct cm_key);
	__type(value, __u8);
} waiting SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, CM_MEASURES);
	__type(key, __u32);
	__type(value, struct histogram);
} times SEC(".maps");

/* One entry: attempts that got no record. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, __u64);
} lost SEC(".maps");

/* Too large for the stack. */
static struct cm_attempt no_attempt;

static __always_inline void count_lost(void)
{
	__u64 *count = bpf_map_lookup_elem(&lost, &(__u32){ 0 });

	if (count)
		__sync_fetch_and_add(count, 1);
}

/* Global, so that the verifier goes through it once and not for each call. */
__noinline int add_time(__u32 measure, __u64 start, __u64 end)
{
	struct histogram *histogram = bpf_map_lookup_elem(&times, &measure);

	if (histogram && end)
		histogram_add(histogram, end > start ? end - start : 0);
	return 0;
}
/* NOLINTEND(misc-definitions-in-headers) */

static __always_inline void add_phase(const struct cm_attempt *attempt, enum cm_measure phase)
{
	add_time(phase, attempt->phases[phase].start, attempt->phases[phase].end);
}

static __always_inline bool is_shown(const struct cm_attempt *attempt)
{
	return !(settings.only_failed && attempt->is_established) && is_wanted(&attempt->identity);
}

/* The handler and the owner may both get here. Only one can take it off the waiting list. */
static __noinline void publish(struct cm_attempt *attempt)
{
	if (!attempt->ended_at || bpf_map_delete_elem(&waiting, &attempt->key) ||
	    !is_shown(attempt))
		return;
	for (enum cm_measure phase = 0; phase < CM_PHASE_DISCONNECT; phase++)
		add_phase(attempt, phase);
	add_time(CM_HANDLER, 0, attempt->handler_ns);
	add_time(CM_TOTAL, attempt->key.started_at, attempt->ended_at);
	if (!event_send(attempt, sizeof(*attempt)))
		count_lost();
}

static __always_inline struct cm_attempt *attempt_of(const void *id)
{
	return gate_is_open ? bpf_map_lookup_elem(&attempts, &id) : NULL;
}

/* NULL if the id has none, or one whose outcome is known. */
static __always_inline struct cm_attempt *open_attempt_of(const void *id)
{
	struct cm_attempt *attempt = attempt_of(id);

	return attempt && !attempt->ended_at ? attempt : NULL;
}

static __noinline struct cm_attempt *begin(const void *id)
{
	struct cm_attempt *attempt;
	struct tracked tracked;

	if (!gate_is_open)
		return NULL;
	id_read_tracked(&tracked, id);
	if (!wants_task(tracked.task))
		return NULL;
	bpf_map_delete_elem(&attempts, &id);
	attempt = table_insert(&attempts, &id, &no_attempt);
	if (!attempt) {
		count_lost();
		return NULL;
	}
	attempt->key = (struct cm_key){ bpf_ktime_get_ns(), (__u64)id };
	identity_init(&attempt->identity);
	describe(&attempt->identity, id);
	if (!table_insert(&waiting, &attempt->key, &(__u8){ 0 }))
		count_lost();
	return attempt;
}

/* Advance to @step, which ends the phase that is running. Returns the time. */
static __always_inline __u64 advance(struct cm_attempt *attempt, enum cm_step step, int status)
{
	const __u64 now = bpf_ktime_get_ns(), phase = attempt->phase;

	if (phase < CM_PHASES && attempt->phases[phase].start && !attempt->phases[phase].end)
		attempt->phases[phase].end = now;
	attempt->last_step = step;
	attempt->status = status;
	return now;
}

static __always_inline void enter(struct cm_attempt *attempt, enum cm_step step,
				  enum cm_measure phase)
{
	attempt->phases[phase] = (struct cm_span){ .start = advance(attempt, step, 0) };
	attempt->phase = phase;
}

static __always_inline void conclude(struct cm_attempt *attempt, const void *id, enum cm_step step,
				     int status)
{
	const __u64 now = advance(attempt, step, status);

	describe(&attempt->identity, id);
	attempt->is_established = step == CM_ESTABLISHED;
	attempt->ended_at = now;
}

/* The phase lasts from the owner's call to the event, or on the other side the reverse. */
static __always_inline void note_disconnect(struct cm_attempt *attempt, bool is_call)
{
	struct cm_span *span = &attempt->phases[CM_PHASE_DISCONNECT];

	if (!span->start) {
		attempt->is_disconnecting = is_call;
		span->start = bpf_ktime_get_ns();
	} else if (!span->end && attempt->is_disconnecting != is_call) {
		span->end = bpf_ktime_get_ns();
	}
}

#endif
