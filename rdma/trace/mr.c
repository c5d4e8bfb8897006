// SPDX-License-Identifier: GPL-2.0-only
/* rdma trace mr: the figures of each process. */
#include "rdma/trace/mr.h"
#include "rdma/trace/verb_figures.h"
#include "record/histogram.h"

#include "mr.skel.h"

struct mr {
	struct figures figures;
	struct mr_settings settings;
};

struct line {
	const char *type;
	u64 time_ns;
	struct mr_stats stats;
};

#define ROW(name) MEMBER(struct line, name)

static const struct field fields[] = {
	{ "type", KIND_TEXT, ROW(type), .flags = FIELD_JSON_ONLY,
	  .help = "process; a single call is a refusal or a registration" },
	{ "time_ns", KIND_UINT, ROW(time_ns), .flags = FIELD_JSON_ONLY,
	  .help = "when, on CLOCK_MONOTONIC" },
	FIGURES_FIELDS,
	{ "registrations", KIND_UINT, ROW(stats.registrations), .help = "those that succeeded" },
	{ "bytes", KIND_BYTES, ROW(stats.bytes), .before = "total ",
	  .help = "their sizes added up" },
	{ "refusals", KIND_UINT, ROW(stats.refusals), .help = "calls that failed" },
	{ "size_bytes", KIND_OBJECT, HISTOGRAM_OF_BYTES, ROW(stats.size_bytes),
	  .get = histogram_get_percentiles,
	  .before = "\nsize: ", .help = "size of a registration: count, p50, p90, p99 and max" },
	{ "size_histogram_bytes", KIND_LIST, HISTOGRAM_OF_BYTES, FIELD_JSON_ONLY,
	  ROW(stats.size_bytes), .get = histogram_get_buckets,
	  .help = "the same sizes in buckets: min, max and count" },
	{ "latency_ns", KIND_OBJECT, ROW(stats.latency_ns), .get = histogram_get_percentiles,
	  .before = "\nlatency: ", .help = "time that a registration spent in the kernel" },
	{ "latency_histogram_ns", KIND_LIST, ROW(stats.latency_ns), .get = histogram_get_buckets,
	  .flags = FIELD_JSON_ONLY, .help = "the same times in buckets" },
};

static const struct schema schema = SCHEMA("trace mr", fields, member_get);

static void subtract(void *later, const void *before)
{
	const struct mr_stats *earlier = before;
	struct mr_stats *stats = later;

	stats->registrations -= earlier->registrations;
	stats->bytes -= earlier->bytes;
	stats->refusals -= earlier->refusals;
	histogram_subtract(&stats->size_bytes, &earlier->size_bytes);
	histogram_subtract(&stats->latency_ns, &earlier->latency_ns);
}

static int put_process(struct trace *trace, const struct figures_key *key, const void *news)
{
	const struct mr *mr = trace->state;
	struct line row = { "process", clock_now(), *(const struct mr_stats *)news };

	if (!row.stats.refusals && (!row.stats.registrations || mr->settings.only_failed))
		return 0;
	history_complete(&trace->devices, &row.stats.of.device, row.stats.of.active_at);
	return trace_put(trace, &schema, &row, row.time_ns);
}

static bool has_filter(const struct trace *trace)
{
	const struct mr *mr = trace->state;

	return mr->settings.only_failed;
}

struct program mr_program(const struct probe_measure *measures, const struct mr_settings *settings,
			  trace_event_fn *take_event)
{
	return (struct program){
		.image = mr_bpf__elf_bytes,
		.module = "ib_uverbs",
		.measures = measures,
		.layout_parts = LAYOUT_UVERBS,
		.settings = settings,
		.settings_size = sizeof(*settings),
		.on_event = take_event,
	};
}

int trace_mr(struct cli *cli)
{
	const struct probe_measure measures[] = {
		{ "memory registrations", "ib_uverbs", VERB_HOOKS, MEASURE_ESSENTIAL },
		MR_OBSTACLE_MEASURES,
		FIGURES_MEASURE,
		{},
	};
	struct mr mr = { .figures = { sizeof(struct mr_stats), subtract, put_process } };
	const struct tracer tracer = {
		.title = "memory registrations",
		.if_silent = "no process registered memory",
		.schema = &schema,
		.programs = { mr_program(measures, &mr.settings, mr_put_call) },
		.params = { { "failed", arg_flag, &mr.settings.only_failed } },
		.tick = figures_tick,
		.report = figures_report,
		.has_filter = has_filter,
	};
	const int err = trace_run(cli, &tracer, &mr);

	figures_free(&mr.figures);
	return err;
}
