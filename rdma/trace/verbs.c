// SPDX-License-Identifier: GPL-2.0-only
/* rdma trace verbs: the figures of each process and verb. */
#include <stdlib.h>
#include <unistd.h>

#include "rdma/trace/mr.h"
#include "rdma/trace/verbs.h"
#include "record/histogram.h"

#include "verbs.skel.h"

struct line {
	const char *type;
	u64 time_ns, calls;
	struct verb_name verb;
	struct verbs_stats stats;
};

#define ROW(name) MEMBER(struct line, name)

static const struct field fields[] = {
	{ "type", KIND_TEXT, ROW(type), .flags = FIELD_JSON_ONLY,
	  .help = "verb; a single call is a failure or a call" },
	{ "time_ns", KIND_UINT, ROW(time_ns), .flags = FIELD_JSON_ONLY,
	  .help = "when, on CLOCK_MONOTONIC" },
	FIGURES_FIELDS,
	{ "verb", KIND_TEXT, ROW(verb.text), .help = "its name, or a vendor's method by number" },
	{ "calls", KIND_UINT, ROW(calls), .help = "all of them" },
	{ "failures", KIND_UINT, ROW(stats.failures), .help = "those that failed" },
	{ "latency_ns", KIND_OBJECT, ROW(stats.latency_ns), .get = histogram_get_percentiles,
	  .before = "\nlatency: ",
	  .help = "time that a call spent in the kernel: count, p50, p90, p99 and max" },
	{ "latency_histogram_ns", KIND_LIST, ROW(stats.latency_ns), .get = histogram_get_buckets,
	  .flags = FIELD_JSON_ONLY, .help = "the same times in buckets: min, max and count" },
};

static const struct schema schema = SCHEMA("trace verbs", fields, member_get);

static void subtract(void *later, const void *before)
{
	const struct verbs_stats *earlier = before;
	struct verbs_stats *stats = later;

	stats->failures -= earlier->failures;
	histogram_subtract(&stats->latency_ns, &earlier->latency_ns);
}

static bool is_asked_for(const struct verbs_settings *settings, const struct line *row)
{
	if (!verbs_are_selected(settings))
		return row->calls || row->stats.failures;
	return (settings->wants_failed && row->stats.failures) ||
	       (row->calls && row->stats.latency_ns.max >= settings->slower_ns);
}

static int put_verb(struct trace *trace, const struct figures_key *key, const void *news)
{
	const struct verbs_stats *stats = news;
	const struct verbs *verbs = trace->state;
	struct line row = { "verb", clock_now(), histogram_count(&stats->latency_ns),
			    verb_name(key->verb), *stats };

	if (!is_asked_for(&verbs->settings, &row))
		return 0;
	history_complete(&trace->devices, &row.stats.of.device, stats->of.active_at);
	return trace_put(trace, &schema, &row, row.time_ns);
}

static bool has_filter(const struct trace *trace)
{
	const struct verbs *verbs = trace->state;

	return verbs_are_selected(&verbs->settings);
}

static int prepare(struct trace *trace)
{
	struct verbs *verbs = trace->state;

	verbs->settings.own_pid = getpid();
	verbs->settings.sends_calls = has_filter(trace) || trace->filter.wants_events;
	return 0;
}

int trace_verbs(struct cli *cli)
{
	struct verbs verbs = {
		.figures = { sizeof(struct verbs_stats), subtract, put_verb },
		.settings.slower_ns = VERBS_NEVER_SLOW,
	};
	const struct probe_measure measures[] = {
		{ "verbs", "ib_uverbs", VERB_HOOKS, MEASURE_ESSENTIAL },
		MR_OBSTACLE_MEASURES_IF(&verbs.settings.sends_calls),
		FIGURES_MEASURE,
		{},
	};
	const struct tracer tracer = {
		.title = "verbs",
		.if_silent = "no process called a control verb",
		.schema = &schema,
		.programs = { {
			.image = verbs_bpf__elf_bytes,
			.module = "ib_uverbs",
			.measures = measures,
			.layout_parts = LAYOUT_UVERBS,
			.settings = &verbs.settings,
			.settings_size = sizeof(verbs.settings),
			.on_event = verbs_put_call,
		} },
		.params = { { "failed", arg_flag, &verbs.settings.wants_failed },
			    { "slower", arg_microseconds, &verbs.settings.slower_ns } },
		.prepare = prepare,
		.tick = figures_tick,
		.report = figures_report,
		.has_filter = has_filter,
	};
	const int err = trace_run(cli, &tracer, &verbs);

	figures_free(&verbs.figures);
	map_clear(&verbs.devices, free);
	return err;
}
