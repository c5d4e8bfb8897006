// SPDX-License-Identifier: GPL-2.0-only
/* rdma trace cq: its words, its events, and the summaries of the CQs in the table. */
#include <stdlib.h>

#include "base/array.h"
#include "base/error.h"
#include "rdma/trace/cq.h"
#include "record/histogram.h"

#include "cq.skel.h"

/* The table has room to spare, so that searches are short and later CQs fit. */
#define MIN_SLOTS 1024
#define MAX_SLOTS 16384
#define SLOTS_PER_CQ 2

static const struct probe_table keys = { "cq_keys", sizeof(u32), sizeof(u64) };
static const struct probe_table figures = { "cq_figures", sizeof(u32), sizeof(struct cq_stats) };
static const struct probe_table late_frees = { "cq_late_frees", sizeof(u64),
					       sizeof(struct cq_event) };

static u64 key_of(const struct cq_identity *identity)
{
	return cq_key(identity->device.index, identity->cqn);
}

static void subtract(struct cq_stats *stats, const struct cq_stats *earlier)
{
	stats->wakeups -= earlier->wakeups;
	stats->reschedules -= earlier->reschedules;
	stats->completions -= earlier->completions;
	for (size_t i = 0; i < CQ_MAX_BATCH; i++)
		stats->batches[i] -= earlier->batches[i];
	histogram_subtract(&stats->wake_ns, &earlier->wake_ns);
	histogram_subtract(&stats->reschedule_ns, &earlier->reschedule_ns);
	histogram_subtract(&stats->handler_ns, &earlier->handler_ns);
}

/* The kernel's figures only grow: clearing them would lose what comes in meanwhile. */
static int keep_news(struct cq_trace *state, u64 key, struct cq_stats *stats)
{
	struct cq_stats *reported = map_get_or_add(&state->reported, key, sizeof(*reported));
	const struct cq_stats total = *stats;

	if (!reported)
		return -ENOMEM;
	subtract(stats, reported);
	*reported = total;
	return 0;
}

static bool has_news(const struct cq_stats *stats)
{
	return stats->wakeups || stats->reschedules || stats->completions || stats->wake_ns.max ||
	       stats->reschedule_ns.max || stats->handler_ns.max;
}

static int put_summary(struct trace *trace, struct cq_entry entry, u64 time_ns, bool is_freed)
{
	struct cq_trace *state = trace->state;
	struct cq_summary summary = { .time_ns = VALUE_UNKNOWN, .is_freed = is_freed };
	int err = probe_lookup(trace->probe, &figures, &entry.slot, &summary.stats);

	if (!err && trace->plan.interval_ns) {
		summary.time_ns = time_ns;
		err = keep_news(state, entry.key, &summary.stats);
	}
	if (err || !(is_freed || has_news(&summary.stats)))
		return err;
	if (!state->times_handlers)
		summary.stats.handler_ns = (struct histogram){};
	return trace_put(trace, &cq_summary_schema, &summary);
}

/* Its figures are final, and letting go of them keeps a long trace from growing. */
static int retire(struct trace *trace, const struct cq_event *event)
{
	static const struct cq_stats zeros;
	const struct cq_entry entry = { key_of(&event->identity), event->free.slot };
	struct cq_trace *state = trace->state;
	int err = 0;

	if (event->free.slot < 0)
		cq_count_silent(state, &event->identity.owner);
	else
		err = put_summary(trace, entry, event->time_ns, true)			?:
			      probe_update(trace->probe, &figures, &entry.slot, &zeros) ?:
			      probe_update(trace->probe, &keys, &entry.slot, &(const u64){ 0 });
	free(map_remove(&state->reported, entry.key));
	return err;
}

static int retire_late(void *context, const void *key)
{
	struct trace *trace = context;
	struct cq_event event;
	const int err = probe_lookup(trace->probe, &late_frees, key, &event);

	return err ?: probe_delete(trace->probe, &late_frees, key) ?: retire(trace, &event);
}

static int tick(struct trace *trace)
{
	return probe_for_each(trace->probe, &late_frees, retire_late, trace);
}

static int draw(struct trace *trace, const struct cq_event *event)
{
	const struct record details = { &cq_event_schema, event };
	const struct cq_identity *cq = &event->identity;
	const char *name = cq_event_name(event);
	struct track *track;

	if (event->type == CQ_EVENT_ALLOC_ERROR)
		track = trace_track(trace, "failed allocations");
	else
		track = trace_track(trace, "%s cqn %u %s", cq->device.name, cq->cqn,
				    cq->owner.comm);
	if (!track)
		return -ENOMEM;
	if (cq_event_is_measure(event))
		track_slice(track, name, event->time_ns, event->measure.duration_ns, &details);
	else
		track_instant(track, name, event->time_ns, &details);
	return 0;
}

static int on_event(struct trace *trace, const void *data)
{
	const struct cq_trace *state = trace->state;
	const struct cq_event *event = data;
	const bool is_outlier = cq_event_is_measure(event) &&
				state->settings.slower_us != CQ_UNKNOWN;
	int err = 0;

	if (event->type == CQ_EVENT_HANDLER && !state->times_handlers)
		return 0;
	if (trace->plan.events || is_outlier)
		err = trace_put(trace, &cq_event_schema, event);
	if (!err && trace->plan.perfetto)
		err = draw(trace, event);
	return err ?: event->type == CQ_EVENT_FREE ? retire(trace, event) : 0;
}

/* The caller frees @entries->list, even after a failure. */
static int read_entries(const struct trace *trace, struct cq_entries *entries)
{
	const struct cq_trace *state = trace->state;

	for (u32 slot = 0; slot < state->settings.slots; slot++) {
		struct cq_entry *entry;
		u64 key;
		const int err = probe_lookup(trace->probe, &keys, &slot, &key);

		if (err)
			return err;
		if (!key)
			continue;
		entry = array_add(entries->list, entries->count);
		if (!entry)
			return -ENOMEM;
		*entry = (struct cq_entry){ key, slot };
	}
	if (entries->count)
		qsort(entries->list, entries->count, sizeof(*entries->list), cq_compare_entries);
	return 0;
}

static int report(struct trace *trace)
{
	const u64 now = clock_now();
	struct cq_entries entries = {};
	int err = tick(trace) ?: read_entries(trace, &entries);

	for (size_t i = 0; !err && i < entries.count; i++)
		err = put_summary(trace, entries.list[i], now, false);
	if (!err && trace->is_over) {
		err = writer_flush(trace->printer.writer);
		if (!err)
			cq_warn_of_silent(trace, &entries);
	}
	free(entries.list);
	return err;
}

static int prepare(struct trace *trace)
{
	const u64 wanted = min_u64(SLOTS_PER_CQ * cq_count_listed(trace), MAX_SLOTS);
	struct cq_trace *state = trace->state;

	state->settings.slots = MIN_SLOTS;
	while (state->settings.slots < wanted)
		state->settings.slots *= 2;
	trace->table_size = state->settings.slots;
	state->wants_kernel_cqs = !trace->plan.pid;
	state->wants_changes = !trace->plan.pid && (trace->plan.events || trace->plan.perfetto);
	return 0;
}

static int start(struct trace *trace)
{
	struct cq_trace *state = trace->state;

	state->times_handlers = probe_is_attached(trace->probe, "pass_end");
	return 0;
}

int trace_cq(struct cli *cli)
{
	struct cq_trace state = { .settings = { .cqn = CQ_UNKNOWN, .slower_us = CQ_UNKNOWN } };
	const struct probe_option options[] = {
		{ "kernel CQs", "ib_core",
		  NAME_LIST("cq_schedule", "cq_process", "cq_poll", "cq_free"),
		  &state.wants_kernel_cqs },
		{ "reschedules", "ib_core", NAME_LIST("cq_reschedule"), &state.wants_kernel_cqs },
		{ "the time in handlers", "ib_core", NAME_LIST("pass_end"),
		  &state.wants_kernel_cqs },
		{ "allocations", "ib_core", NAME_LIST("cq_alloc", "cq_alloc_error"),
		  &state.wants_changes },
		{ "moderation", "ib_core", NAME_LIST("cq_modify"), &state.wants_changes },
		{ "the CQs of processes", "ib_uverbs",
		  NAME_LIST("user_interrupt", "user_read", "user_free") },
		{},
	};
	const struct tracer tracer = {
		.subject = "CQs",
		.if_silent = "no CQ was active",
		.schema = &cq_summary_schema,
		.image = cq_bpf__elf_bytes,
		.modules = NAME_LIST("ib_core"),
		.options = options,
		.params = { { "cqn", arg_u32, &state.settings.cqn },
			    { "slower", arg_u32, &state.settings.slower_us } },
		.settings = &state.settings,
		.settings_size = sizeof(state.settings),
		.on_event = on_event,
		.prepare = prepare,
		.start = start,
		.tick = tick,
		.report = report,
	};
	const int result = trace_run(cli, &tracer, &state);

	map_clear(&state.reported, free);
	return result;
}
