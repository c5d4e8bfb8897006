// SPDX-License-Identifier: GPL-2.0-only
/* rdma trace mr: the figures of each process. */
#include <stdlib.h>

#include "base/error.h"
#include "rdma/trace/mr.h"
#include "record/histogram.h"

#include "mr.skel.h"

#define SWEEP_PERIOD_NS NS_PER_SECOND

struct mr {
	struct mr_settings settings;
	struct map reported; /* by key: the struct mr_stats at the end of the last interval */
	u64 swept_at;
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
	{ "ifindex", KIND_UINT, ROW(stats.device.index), .get = number_get,
	  .flags = FIELD_JSON_ONLY, .help = "index of the device" },
	{ "ifname", KIND_TEXT, ROW(stats.device.name), .before = "dev ",
	  .help = "name of the device" },
	{ "pid", KIND_UINT, ROW(stats.owner), .get = owner_get_pid, .help = "the process" },
	{ "comm", KIND_OWNER, ROW(stats.owner), .get = owner_get_comm, .help = "its name" },
	JOB_FIELDS(ROW(stats.owner)),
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

static u64 pack(const struct mr_key *key)
{
	return (u64)key->host_pid << 32 | key->device;
}

static int compare_keys(const void *a, const void *b)
{
	return compare_u64(pack(a), pack(b));
}

static const struct probe_table processes = { "processes", sizeof(struct mr_key),
					      sizeof(struct mr_stats), compare_keys };
static const struct probe_table living = { "living", sizeof(u32), sizeof(u8) };

/* Leave in @stats what is new since the last call. */
static int keep_news(struct map *reported, u64 key, struct mr_stats *stats)
{
	struct mr_stats *earlier = map_get_or_add(reported, key, sizeof(*earlier));
	const struct mr_stats total = *stats;

	if (!earlier)
		return -ENOMEM;
	stats->registrations -= earlier->registrations;
	stats->bytes -= earlier->bytes;
	stats->refusals -= earlier->refusals;
	histogram_subtract(&stats->size_bytes, &earlier->size_bytes);
	histogram_subtract(&stats->latency_ns, &earlier->latency_ns);
	*earlier = total;
	return 0;
}

static int put_process(void *context, const void *key)
{
	struct trace *trace = context;
	struct mr *mr = trace->state;
	struct line row = { "process", clock_now() };
	const int err = probe_lookup(trace->probe, &processes, key, &row.stats) ?:
				keep_news(&mr->reported, pack(key), &row.stats);

	if (err || !(row.stats.refusals || (row.stats.registrations && !mr->settings.only_failed)))
		return err;
	history_complete(&trace->devices, &row.stats.device, row.stats.active_at);
	return trace_put(trace, &schema, &row, row.time_ns);
}

/* Its figures are final, and letting go of them keeps a long trace from filling the table. */
static int retire_if_gone(void *context, const void *data)
{
	struct trace *trace = context;
	struct mr *mr = trace->state;
	const struct mr_key *key = data;
	int err;

	if (!probe_lookup(trace->probe, &living, &key->host_pid, &(u8){ 0 }))
		return 0;
	err = put_process(trace, key) ?: probe_delete(trace->probe, &processes, key);
	free(map_remove(&mr->reported, pack(key)));
	return err;
}

static int tick(struct trace *trace)
{
	struct mr *mr = trace->state;
	const u64 now = clock_now();

	if (now - mr->swept_at < SWEEP_PERIOD_NS)
		return 0;
	mr->swept_at = now;
	return probe_for_each(trace->probe, &processes, retire_if_gone, trace);
}

static int report(struct trace *trace)
{
	return probe_for_each(trace->probe, &processes, put_process, trace);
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
		{ "the end of processes", "ib_core", NAME_LIST("process_end") },
		{},
	};
	struct mr mr = {};
	const struct tracer tracer = {
		.title = "memory registrations",
		.if_silent = "no process registered memory",
		.schema = &schema,
		.programs = { mr_program(measures, &mr.settings, mr_put_call) },
		.params = { { "failed", arg_flag, &mr.settings.only_failed } },
		.tick = tick,
		.report = report,
		.has_filter = has_filter,
	};
	const int err = trace_run(cli, &tracer, &mr);

	map_clear(&mr.reported, free);
	return err;
}
