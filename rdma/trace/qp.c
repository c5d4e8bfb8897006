// SPDX-License-Identifier: GPL-2.0-only
/* rdma trace qp */
#include <arpa/inet.h>

#include "base/error.h"
#include "obj/object.h"
#include "obj/path.h"
#include "rdma/trace/qp.h"
#include "record/histogram.h"

#include "qp.skel.h"

struct qp {
	struct qp_settings settings;
	struct qp_stats reported; /* by the end of the last interval */
};

struct line {
	const char *type, *async_name, *reason, *warning;
	struct qp_event event;
};

struct summary {
	const char *type;
	u64 time_ns;
	struct qp_stats stats;
};

static const char *const gid_types[] = { "IB", "RoCE v1", "RoCE v2" };

static const struct qp_event *event_in(const void *row)
{
	return &((const struct line *)row)->event;
}

/* A field's attr has the attributes that it needs. */
static bool get_known(const struct field *field, const void *data, struct value *value)
{
	return (event_in(data)->qp.mask & field->attr) == field->attr &&
	       member_get(field, data, value);
}

/* Its bit lies beyond an attr. */
static bool get_peer(const struct field *field, const void *data, struct value *value)
{
	return (event_in(data)->qp.mask & QP_PEER) && member_get(field, data, value);
}

static bool has_lqpn(const struct qp_event *event)
{
	return event->message <= QP_EVENT_OF_QP && event->number != NO_NUMBER;
}

static bool get_lqpn(const struct field *field, const void *data, struct value *value)
{
	return has_lqpn(event_in(data)) && member_get(field, data, value);
}

static bool get_queue_number(const struct field *field, const void *data, struct value *value)
{
	return event_in(data)->message == field->attr && number_get(field, data, value);
}

static bool get_if_global(const struct field *field, const void *data, struct value *value)
{
	const struct qp_attributes *qp = &event_in(data)->qp;

	return (qp->mask & QP_PATH) && qp->path.is_global && member_get(field, data, value);
}

static bool get_if_sgid(const struct field *field, const void *data, struct value *value)
{
	return event_in(data)->qp.path.has_sgid && get_if_global(field, data, value);
}

static bool get_gid(const struct field *field, const void *data, struct value *value)
{
	const struct qp_attributes *qp = &event_in(data)->qp;
	const u8 *gid = data + field->member.offset;
	static char text[INET6_ADDRSTRLEN];

	value->text = inet_ntop(AF_INET6, gid, text, sizeof(text));
	return (qp->mask & QP_PATH) &&
	       (gid == qp->path.sgid ? qp->path.has_sgid : qp->path.is_global);
}

static bool get_path_mtu(const struct field *field, const void *data, struct value *value)
{
	value->num = qp_path_mtu(&event_in(data)->qp);
	return value->num;
}

static bool get_timeout(const struct field *field, const void *data, struct value *value)
{
	const struct qp_attributes *qp = &event_in(data)->qp;

	if (!(qp->mask & QP_TIMEOUT) || qp->timeout >= TIMER_CODES)
		return false;
	value->real = ack_timeout_ms(qp->timeout);
	return true;
}

static bool get_rnr_timer(const struct field *field, const void *data, struct value *value)
{
	const struct qp_attributes *qp = &event_in(data)->qp;

	if (!(qp->mask & QP_RNR_TIMER) || qp->rnr_timer >= TIMER_CODES)
		return false;
	value->real = rnr_timer_ms(qp->rnr_timer);
	return true;
}

#define ROW(name) MEMBER(struct line, name)
#define ATTRIBUTE(name) MEMBER(struct line, event.qp.name)

static const struct field fields[] = {
	{ "type", KIND_TEXT, ROW(type), .before = "",
	  .help = "modify, failure or async; at the end summary" },
	{ "time_ns", KIND_UINT, ROW(event.time), .flags = FIELD_JSON_ONLY,
	  .help = "when, on CLOCK_MONOTONIC" },
	{ "ifindex", KIND_UINT, ROW(event.device.index), .get = number_get,
	  .flags = FIELD_JSON_ONLY, .help = "index of the device" },
	{ "ifname", KIND_TEXT, ROW(event.device.name), .before = "dev ",
	  .help = "name of the device" },
	{ "port", KIND_UINT, ROW(event.port), .get = member_get_nonzero, .help = "its port" },
	{ "lqpn", KIND_UINT, ROW(event.number), .get = get_lqpn, .help = "QP number" },
	{ "cqn", KIND_UINT, QP_EVENT_OF_CQ, ROW(event.number), .get = get_queue_number,
	  .help = "the CQ that an event is about" },
	{ "srqn", KIND_UINT, QP_EVENT_OF_SRQ, ROW(event.number), .get = get_queue_number,
	  .help = "the SRQ that an event is about" },
	{ "qp-type", KIND_ENUM, ROW(event.qp_type), .names = &qp_type_names, .get = number_get,
	  .help = "the QP's type" },
	{ "pid", KIND_UINT, ROW(event.owner), .get = owner_get_pid, .help = "the owning process" },
	{ "comm", KIND_OWNER, ROW(event.owner), .get = owner_get_comm,
	  .help = "its name, or the module's" },
	JOB_FIELDS(ROW(event.owner)),
	{ "event", KIND_TEXT, ROW(async_name), .help = "an asynchronous event" },
	{ "old_state", KIND_ENUM, ROW(event.old_state), .names = &qp_state_names, .get = number_get,
	  .before = "from ", .help = "the last state that the trace has seen" },
	{ "state", KIND_ENUM, QP_STATE, ATTRIBUTE(state), .names = &qp_state_names,
	  .help = "the new state, or the one asked for in vain" },
	{ "sgid_index", KIND_UINT, ATTRIBUTE(path.sgid_index), .get = get_if_global,
	  .help = "index of the source GID" },
	{ "sgid", KIND_TEXT, ATTRIBUTE(path.sgid), .get = get_gid, .help = "the source GID" },
	{ "gid_type", KIND_ENUM, ATTRIBUTE(path.gid_type), .names = NAMES(gid_types, "unknown"),
	  .get = get_if_sgid, .help = "its type" },
	{ "netdev", KIND_TEXT, ATTRIBUTE(path.netdev), .get = get_if_sgid, .help = "its netdev" },
	{ "dgid", KIND_TEXT, ATTRIBUTE(path.dgid), .get = get_gid, .help = "the peer's GID" },
	{ "dlid", KIND_UINT, ATTRIBUTE(path.dlid), .get = member_get_nonzero,
	  .help = "the peer's LID" },
	{ "rqpn", KIND_UINT, ATTRIBUTE(peer_qpn), .get = get_peer, .help = "the peer's QP number" },
	{ "tos", KIND_UINT, ATTRIBUTE(path.traffic_class), .get = get_if_global,
	  .help = "traffic class" },
	{ "path_mtu_bytes", KIND_UINT, .get = get_path_mtu, .before = "mtu ", .help = "path MTU" },
	{ "timeout_ms", KIND_REAL, .get = get_timeout, .flags = FIELD_PRECISE,
	  .help = "time to wait for an acknowledgement; 0 is for ever" },
	{ "retry_count", KIND_UINT, QP_RETRY_COUNT, ATTRIBUTE(retry_count),
	  .help = "retries after a time-out" },
	{ "rnr_timer_ms", KIND_REAL, .get = get_rnr_timer, .flags = FIELD_PRECISE,
	  .help = "time that the peer must wait when no receive is posted" },
	{ "rnr_retry", KIND_UINT, QP_RNR_RETRY, ATTRIBUTE(rnr_retry),
	  .help = "retries when the peer has no receive posted; 7 is for ever" },
	{ "duration_ns", KIND_NANOSECONDS, ROW(event.duration_ns), .get = member_get_nonzero,
	  .before = "took ", .help = "time that the modification took" },
	{ "status", KIND_INT, ROW(event.error), .get = member_get_nonzero,
	  .help = "of a failure: a negative errno" },
	{ "reason", KIND_PROSE, ROW(reason), .help = "a failure or an error in words" },
	{ "warning", KIND_PROSE, ROW(warning),
	  .help = "why a path that was accepted will not work" },
};

static const struct schema schema = SCHEMA("trace qp", fields, get_known);

static const char *slice_name(const struct line *row)
{
	if (row->event.error || !(row->event.mask & QP_STATE))
		return row->type;
	return names_lookup(&qp_state_names, row->event.qp.state);
}

/* Each QP has a track, and each device one for the rest. */
static int draw(struct trace *trace, const struct line *row)
{
	const struct qp_event *event = &row->event;
	const struct record details = { &schema, row };
	struct track *track;

	if (has_lqpn(event))
		track = trace_track(trace, "%s lqpn %u", event->device.name, event->number);
	else
		track = trace_track(trace, "%s", event->device.name);
	if (!track)
		return -ENOMEM;
	if (row->async_name)
		track_instant(track, row->async_name, event->time, &details);
	else
		track_slice(track, slice_name(row), event->time, event->duration_ns, &details);
	return 0;
}

static int on_event(struct trace *trace, const void *data)
{
	struct writer reason = WRITER_TO_MEMORY, caveat = WRITER_TO_MEMORY;
	struct line row = { .event = *(const struct qp_event *)data };
	struct qp_event *event = &row.event;
	int err = 0;

	history_complete(&trace->devices, &event->device, event->time);
	qp_look_up_path(trace, event);
	row.type = event->error ? "failure" : "modify";
	if (event->message != QP_MODIFIED) {
		row.type = "async";
		row.async_name = qp_async_name(event);
	}
	qp_put_reason(&reason, event, probe_is_attached(trace->probe, "command_qp"));
	qp_put_warning(&caveat, event);
	row.reason = writer_string(&reason);
	row.warning = writer_string(&caveat);
	if (trace->words.events || qp_is_notable(event))
		err = trace_put(trace, &schema, &row, event->time);
	if (!err && trace->words.perfetto)
		err = draw(trace, &row);
	writer_free(&reason);
	writer_free(&caveat);
	return err;
}

static const struct field summary_fields[] = {
	{ "type", KIND_TEXT, MEMBER(struct summary, type), .before = "" },
	{ "time_ns", KIND_UINT, MEMBER(struct summary, time_ns), .flags = FIELD_JSON_ONLY },
	{ "modifications", KIND_UINT, MEMBER(struct summary, stats.modifications) },
	{ "failures", KIND_UINT, MEMBER(struct summary, stats.failures) },
	{ "errors", KIND_UINT, MEMBER(struct summary, stats.errors) },
	{ "modify_ns", KIND_OBJECT, MEMBER(struct summary, stats.modify_ns),
	  .get = histogram_get_percentiles, .before = "\ntime to modify: " },
	{ "modify_histogram_ns", KIND_LIST, MEMBER(struct summary, stats.modify_ns),
	  .get = histogram_get_buckets, .flags = FIELD_JSON_ONLY },
};

static int report(struct trace *trace)
{
	static const struct schema summary_schema = SCHEMA("trace qp summary", summary_fields,
							   member_get);
	static const struct probe_table totals = { "totals", sizeof(u32), sizeof(struct qp_stats) };
	struct summary summary = { "summary", clock_now() };
	struct qp_stats *news = &summary.stats, total;
	struct qp *qp = trace->state;
	const int err = probe_lookup(trace->probe, &totals, &(u32){ 0 }, &total);

	if (err)
		return err;
	*news = total;
	news->modifications -= qp->reported.modifications;
	news->failures -= qp->reported.failures;
	news->errors -= qp->reported.errors;
	histogram_subtract(&news->modify_ns, &qp->reported.modify_ns);
	qp->reported = total;
	if (!news->modifications && !news->errors)
		return 0;
	return trace_put(trace, &summary_schema, &summary, summary.time_ns);
}

struct program qp_program(const struct probe_measure *measures, const struct qp_settings *settings,
			  trace_event_fn *take_event)
{
	return (struct program){
		.image = qp_bpf__elf_bytes,
		.module = "ib_core",
		.measures = measures,
		.layout_parts = LAYOUT_UVERBS | LAYOUT_QP | LAYOUT_GID | LAYOUT_CQ | LAYOUT_SRQ |
				LAYOUT_EVENT,
		.ring_bytes = 2 << 20,
		.settings = settings,
		.settings_size = sizeof(*settings),
		.on_event = take_event,
	};
}

int trace_qp(struct cli *cli)
{
	const struct probe_measure measures[] = {
		{ "the QPs of processes", "ib_uverbs", VERB_HOOKS, MEASURE_MAIN },
		{ "the numbers of processes' QPs", "ib_core", NAME_LIST("command_qp") },
		{ "the QPs of the kernel, and the types of QPs", "ib_core",
		  NAME_LIST("modify_end", "modify"), MEASURE_MAIN, .needs = LAYOUT_QP },
		{ "the end of QPs", "ib_core", NAME_LIST("destroy") },
		{ "asynchronous events of processes", "ib_uverbs",
		  NAME_LIST("user_qp_event", "cq_event", "srq_event"), MEASURE_EXTRA },
		{ "asynchronous events of kernel QPs", "ib_core", NAME_LIST("kernel_qp_event"),
		  MEASURE_EXTRA },
		{ "port events", "ib_core", NAME_LIST("port_event"), MEASURE_EXTRA },
		{},
	};
	struct qp qp = {};
	const struct tracer tracer = {
		.title = "QPs",
		.if_silent = "no QP was modified, and no error occurred",
		.schema = &schema,
		.programs = { qp_program(measures, &qp.settings, on_event) },
		.params = { { "failed", arg_flag, &qp.settings.only_failed } },
		.report = report,
	};

	return trace_run(cli, &tracer, &qp);
}
