// SPDX-License-Identifier: GPL-2.0-only
/* The records of `rdma trace wr`. */
#include <errno.h>

#include "conn/conn.h"
#include "rdma/trace/wr.h"
#include "record/histogram.h"

static bool get_errors(const struct field *field, const void *data, struct value *value)
{
	const u64 *errors = ((const struct wr_summary *)data)->stats.errors;
	static struct item items[WR_STATUSES + 1];
	u64 unknown = 0;
	size_t count = 0;

	for (u32 status = 1; status < WR_STATUSES; status++) {
		if (status >= completion_status_names.count)
			unknown += errors[status];
		else if (errors[status])
			items[count++] =
				(struct item){ names_lookup(&completion_status_names, status),
					       KIND_UINT,
					       { .num = errors[status] } };
	}
	if (unknown)
		items[count++] = (struct item){ completion_status_names.unknown,
						KIND_UINT,
						{ .num = unknown } };
	*value = (struct value){ .items = items, .count = count };
	return count || (field->flags & FIELD_JSON_ONLY);
}

/* A QP's latencies often crowd into one bucket, whose mean then says more than its middle. */
static bool get_latency(const struct field *field, const void *data, struct value *value)
{
	const struct wr_stats *stats = &((const struct wr_summary *)data)->stats;
	static struct item items[HISTOGRAM_ITEMS];

	if (!histogram_get_percentiles(field, data, value))
		return false;
	value->items = memcpy(items, value->items, sizeof(items));
	for (size_t i = 1; i + 1 < ARRAY_SIZE(items); i++) {
		const u64 bucket = histogram_bucket(items[i].value.num);
		const u64 count = stats->latency_ns.buckets[bucket];
		const u64 mean = count ? stats->sums_ns[bucket] / count : 0;

		/* A sum may lag a value behind its count. */
		if (histogram_bucket(mean) == bucket)
			items[i].value.num = min_u64(mean, stats->latency_ns.max);
	}
	return true;
}

static bool get_fraction(const struct field *field, const void *data, struct value *value)
{
	value->real = ((const struct wr_summary *)data)->sampled_fraction;
	return value->real > 0;
}

static bool get_percent(const struct field *field, const void *data, struct value *value)
{
	value->real = 100 * ((const struct wr_summary *)data)->sampled_fraction;
	return value->real > 0;
}

static bool get_is_lower_bound(const struct field *field, const void *data, struct value *value)
{
	value->num = (((const struct wr_summary *)data)->stats.doubts & WR_REPEATS_ID) != 0;
	return value->num;
}

#define ROW(name) MEMBER(struct wr_summary, name)

/* clang-format off */
static const struct field summary_fields[] = {
	{ "type", KIND_TEXT, ROW(type), .flags = FIELD_JSON_ONLY,
	  .help = "qp; a single request is a completion or an error" },
	{ "time_ns", KIND_UINT, ROW(time_ns), .flags = FIELD_JSON_ONLY,
	  .help = "when, on CLOCK_MONOTONIC" },
	{ "ifindex", KIND_UINT, ROW(stats.device.index), .get = number_get,
	  .flags = FIELD_JSON_ONLY, .help = "index of the device" },
	{ "ifname", KIND_TEXT, ROW(stats.device.name), .before = "dev ",
	  .help = "name of the device" },
	{ "lqpn", KIND_UINT, ROW(qp_number), .get = number_get, .help = "number of the QP" },
	{ "pid", KIND_UINT, ROW(stats.owner), .get = owner_get_pid, .help = "the process" },
	{ "comm", KIND_OWNER, ROW(stats.owner), .get = owner_get_comm, .help = "its name" },
	JOB_FIELDS(ROW(stats.owner)),
	{ "requests", KIND_UINT, ROW(stats.requests),
	  .help = "posted to its send queue while it was watched" },
	{ "bytes", KIND_BYTES, ROW(stats.bytes), .before = "total ",
	  .help = "their lengths added up" },
	{ "sampled_fraction", KIND_REAL, .get = get_fraction, .flags = FIELD_JSON_ONLY,
	  .help = "share of the time for which the process was watched" },
	{ "sampled", KIND_REAL, .get = get_percent, .flags = FIELD_TEXT_ONLY, .after = "% ",
	  .help = "the same in percent, in text" },
	{ "probe_ns", KIND_NANOSECONDS, ROW(probe_ns), .before = "probe-cost ",
	  .help = "the least that the probes add to a call that posts or polls" },
	{ "errors", KIND_OBJECT, .get = get_errors, .flags = FIELD_JSON_ONLY,
	  .help = "completions that failed, by status" },
	{ "failed", KIND_OBJECT, .get = get_errors, .flags = FIELD_TEXT_ONLY,
	  .before = "\nerrors: ", .help = "the same in text" },
	{ "latency_is_lower_bound", KIND_BOOL, .get = get_is_lower_bound, .flags = FIELD_JSON_ONLY,
	  .help = "the true latencies may be longer" },
	{ "note", KIND_PROSE, ROW(note), .before = "\nnote: ",
	  .help = "why latencies are short or missing" },
	{ "latency_ns", KIND_OBJECT, ROW(stats.latency_ns), .get = get_latency,
	  .before = "\npost to poll: ",
	  .help = "from posting a request to reaping it: count, p50, p90, p99 and max" },
	{ "latency_histogram_ns", KIND_LIST, ROW(stats.latency_ns), .get = histogram_get_buckets,
	  .flags = FIELD_JSON_ONLY, .help = "the same times in buckets: min, max and count" },
};
/* clang-format on */

const struct schema wr_summary_schema = SCHEMA("trace wr", summary_fields, member_get);

static const char *note_on(const struct wr_stats *stats)
{
	if (stats->doubts & WR_REPEATS_ID)
		return "the latencies are a lower bound: the QP repeats a wr_id, "
		       "and may have had requests under way when the probes came";
	if (stats->doubts & WR_OUT_OF_ORDER)
		return "some requests are not timed, the slowest among them: they complete out of order";
	if (stats->doubts & WR_SHARES_ID)
		return "some requests are not timed: another QP uses their wr_id on the same "
		       "extended CQ";
	return NULL;
}

int wr_put_summary(struct trace *trace, struct wr_summary *summary)
{
	summary->type = "qp";
	summary->note = note_on(&summary->stats);
	return trace_put(trace, &wr_summary_schema, summary, summary->time_ns);
}

struct line {
	const char *type, *reason;
	struct wr_completion event;
};

#define LINE(name) MEMBER(struct line, name)

static const struct field completion_fields[] = {
	{ "type", KIND_TEXT, LINE(type), .before = "" },
	{ "time_ns", KIND_UINT, LINE(event.reaped_at), .flags = FIELD_JSON_ONLY },
	{ "ifindex", KIND_UINT, LINE(event.device.index), .get = number_get,
	  .flags = FIELD_JSON_ONLY },
	{ "ifname", KIND_TEXT, LINE(event.device.name), .before = "dev " },
	{ "lqpn", KIND_UINT, LINE(event.qp_number), .get = number_get },
	{ "pid", KIND_UINT, LINE(event.owner), .get = owner_get_pid },
	{ "comm", KIND_OWNER, LINE(event.owner), .get = owner_get_comm },
	JOB_FIELDS(LINE(event.owner)),
	{ "wr_id", KIND_HEX, LINE(event.wr_id) },
	{ "duration_ns", KIND_NANOSECONDS, LINE(event.latency_ns), .before = "took " },
	{ "status", KIND_ENUM, LINE(event.status), .get = member_get_nonzero,
	  .names = &completion_status_names },
	{ "reason", KIND_PROSE, LINE(reason) },
};

static const struct schema completion_schema = SCHEMA("trace wr completion", completion_fields,
						      member_get);

static int draw(struct trace *trace, const struct line *line)
{
	const struct wr_completion *event = &line->event;
	const struct record details = { &completion_schema, line };
	struct track *track = trace_track(trace, "%s lqpn %d %s", event->device.name,
					  (int)event->qp_number, event->owner.comm);

	if (!track)
		return -ENOMEM;
	if (event->latency_ns == WR_NEVER)
		track_instant(track, line->type, event->reaped_at, &details);
	else
		track_slice(track, line->type, event->reaped_at - event->latency_ns,
			    event->latency_ns, &details);
	return 0;
}

int wr_put_completion(struct trace *trace, const struct wr_completion *completion)
{
	const struct wr_trace *state = trace->state;
	const u32 status = completion->status;
	struct line line = { status ? "error" : "completion", .event = *completion };
	const bool is_news = status ? status != WC_WR_FLUSH_ERR :
				      state->settings.slower_ns != WR_NEVER;
	int err = 0;

	/* Only a request that we saw posted is known to be a send. */
	if (status && status != WC_WR_FLUSH_ERR && completion->latency_ns != WR_NEVER)
		line.reason = conn_failure_words((struct qp_failure){ CAUSE_SEND, status });
	history_complete(&trace->devices, &line.event.device, completion->reaped_at);
	if (is_news || trace->words.events)
		err = trace_put(trace, &completion_schema, &line, completion->reaped_at);
	return !err && trace->words.perfetto ? draw(trace, &line) : err;
}
