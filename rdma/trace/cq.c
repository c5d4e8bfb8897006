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
static const struct probe_table claims = { "cq_claims", sizeof(u32), sizeof(u64) };
static const struct probe_table late_frees = { "cq_late_frees", sizeof(u32),
					       sizeof(struct cq_event) };

/* Without BTF the program may learn a CQ's number only after it has let the CQ pass. */
static bool has_wanted_number(const struct cq_trace *state, const struct cq_identity *identity)
{
	return state->settings.cqn == CQ_UNKNOWN || state->settings.cqn == identity->cqn;
}

static int read_stats(struct trace *trace, u32 slot, struct cq_stats *stats)
{
	const int err = probe_lookup(trace->probe, &figures, &slot, stats);

	if (!err)
		history_complete(&trace->devices, &stats->identity.device, stats->active_at);
	return err;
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
static int keep_news(struct cq_trace *state, u32 slot, struct cq_stats *stats)
{
	struct cq_stats *reported = map_get_or_add(&state->reported, slot, sizeof(*reported));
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

static int put_summary(struct trace *trace, u32 slot, u64 time_ns, bool is_freed)
{
	struct cq_trace *state = trace->state;
	struct cq_summary summary = { .time_ns = VALUE_UNKNOWN, .is_freed = is_freed };
	int err = read_stats(trace, slot, &summary.stats);

	if (!err && trace->words.interval_ns) {
		summary.time_ns = time_ns;
		err = keep_news(state, slot, &summary.stats);
	}
	if (err || !(is_freed || has_news(&summary.stats)) ||
	    !has_wanted_number(state, &summary.stats.identity))
		return err;
	if (!state->times_handlers)
		summary.stats.handler_ns = (struct histogram){};
	return trace_put(trace, &cq_summary_schema, &summary, time_ns);
}

/* The key goes last, because it is what lets another CQ have the slot. */
static int empty_slot(struct probe *probe, u32 slot)
{
	static const struct cq_stats zeros;
	const int err = probe_update(probe, &figures, &slot, &zeros);

	return err					   ?:
		       probe_delete(probe, &claims, &slot) ?:
		       probe_update(probe, &keys, &slot, &(u64){ 0 });
}

/* Its figures are final, and letting go of them keeps a long trace from growing. */
static int retire(struct trace *trace, const struct cq_event *event)
{
	struct cq_trace *state = trace->state;
	const u32 slot = event->free.slot;
	int err;

	if (event->free.slot < 0) {
		cq_count_silent(state, &event->identity.owner);
		return 0;
	}
	err = put_summary(trace, slot, event->time_ns, true) ?: empty_slot(trace->probe, slot);
	free(map_remove(&state->reported, slot));
	return err;
}

static int retire_late(void *context, const void *key)
{
	struct trace *trace = context;
	struct cq_event event;
	const int err = probe_lookup(trace->probe, &late_frees, key, &event);

	return err ?: probe_delete(trace->probe, &late_frees, key) ?: retire(trace, &event);
}

/* Making a record for each pass costs more than all the other tracepoints together. */
static int end_check_of_numbers(struct probe *probe)
{
	static const struct probe_table confirmed = { CQ_CONFIRMED_SECTION, sizeof(u32),
						      sizeof(u32) };
	u32 is_confirmed = false;
	int err = 0;

	if (probe_is_attached(probe, "cq_process_record"))
		err = probe_lookup(probe, &confirmed, &(u32){ 0 }, &is_confirmed);
	if (is_confirmed)
		probe_detach(probe, "cq_process_record");
	return err;
}

static int tick(struct trace *trace)
{
	return end_check_of_numbers(trace->probe) ?:
		       probe_for_each(trace->probe, &late_frees, retire_late, trace);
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

static int put_event(struct trace *trace, struct cq_event *event)
{
	const struct cq_trace *state = trace->state;
	const bool is_outlier = cq_event_is_measure(event) &&
				state->settings.slower_ns != CQ_UNKNOWN;
	int err = 0;

	if ((event->type == CQ_EVENT_HANDLER && !state->times_handlers) ||
	    !has_wanted_number(state, &event->identity))
		return 0;
	history_complete(&trace->devices, &event->identity.device, event->time_ns);
	if (trace->words.events || is_outlier)
		err = trace_put(trace, &cq_event_schema, event, event->time_ns);
	return !err && trace->words.perfetto ? draw(trace, event) : err;
}

static int on_event(struct trace *trace, const void *data)
{
	struct cq_event event = *(const struct cq_event *)data;

	return put_event(trace, &event) ?: event.type == CQ_EVENT_FREE ? retire(trace, &event) : 0;
}

static int add_entry(struct trace *trace, struct cq_entries *entries, u32 slot)
{
	struct cq_entry *entry = array_add(entries->list, entries->count);
	struct cq_stats stats;
	const int err = entry ? read_stats(trace, slot, &stats) : -ENOMEM;

	if (!err)
		*entry = (struct cq_entry){ cq_key(stats.identity.device.index, stats.identity.cqn),
					    slot };
	return err;
}

/* The caller frees @entries->list, even after a failure. */
static int read_entries(struct trace *trace, struct cq_entries *entries)
{
	const struct cq_trace *state = trace->state;

	for (u32 slot = 0; slot < state->settings.slots; slot++) {
		u64 key;
		int err = probe_lookup(trace->probe, &keys, &slot, &key);

		if (!err && key && key != CQ_KEY_FREED)
			err = add_entry(trace, entries, slot);
		if (err)
			return err;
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
		err = put_summary(trace, entries.list[i].slot, now, false);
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
	state->wants_kernel_cqs = !trace->words.pid && !trace->words.jobs;
	state->wants_changes = state->wants_kernel_cqs && trace->filter.wants_events;
	return 0;
}

static int start(struct trace *trace)
{
	struct cq_trace *state = trace->state;

	state->times_handlers = probe_is_attached(trace->probe, "pass_end");
	return 0;
}

static bool has_filter(const struct trace *trace)
{
	const struct cq_trace *state = trace->state;

	return state->settings.cqn != CQ_UNKNOWN;
}

int trace_cq(struct cli *cli)
{
	struct cq_trace state = { .settings = { .cqn = CQ_UNKNOWN, .slower_ns = CQ_UNKNOWN } };
	const struct probe_measure measures[] = {
		{ "a check on the numbers of kernel CQs", "ib_core", NAME_LIST("cq_process_record"),
		  .needs = LAYOUT_CQ_RECORD, .unless = LAYOUT_CQ,
		  .is_wanted = &state.wants_kernel_cqs },
		{ "kernel CQs", "ib_core",
		  NAME_LIST("cq_schedule", "cq_process", "cq_poll", "cq_free"), MEASURE_MAIN,
		  .is_wanted = &state.wants_kernel_cqs },
		{ "poll-ctx and vector", "ib_core", .needs = LAYOUT_CQ,
		  .is_wanted = &state.wants_kernel_cqs },
		{ "reschedules", "ib_core", NAME_LIST("cq_reschedule"),
		  .is_wanted = &state.wants_kernel_cqs },
		{ "the time in handlers", "ib_core", NAME_LIST("pass_end"),
		  .is_wanted = &state.wants_kernel_cqs },
		{ "allocations", "ib_core", NAME_LIST("cq_alloc", "cq_alloc_error"),
		  .is_wanted = &state.wants_changes },
		{ "moderation", "ib_core", NAME_LIST("cq_modify"),
		  .is_wanted = &state.wants_changes },
		{ "the CQs of processes", "ib_uverbs",
		  NAME_LIST("user_interrupt", "user_read", "user_free_end", "user_free"),
		  MEASURE_MAIN },
		{},
	};
	const struct tracer tracer = {
		.title = "CQs",
		.if_silent = "no CQ was active",
		.schema = &cq_summary_schema,
		.programs[0] = {
			.image = cq_bpf__elf_bytes,
			.module = "ib_core",
			.measures = measures,
			.layout_parts = LAYOUT_CQ | LAYOUT_CQ_RECORD | LAYOUT_CHANNEL,
			.settings = &state.settings,
			.settings_size = sizeof(state.settings),
			.on_event = on_event,
		},
		.params = { { "cqn", arg_u32, &state.settings.cqn },
			    { "slower", arg_microseconds, &state.settings.slower_ns } },
		.prepare = prepare,
		.start = start,
		.tick = tick,
		.report = report,
		.has_filter = has_filter,
	};
	const int result = trace_run(cli, &tracer, &state);

	map_clear(&state.reported, free);
	return result;
}
