// SPDX-License-Identifier: GPL-2.0-only
/* Connection attempts and their transitions, as records and on a timeline. */
#include <arpa/inet.h>

#include "rdma/trace/cm.h"

struct line {
	const char *type, *role, *outcome, *step;
	struct cm_identity id;
	struct cm_verdict verdict;
	u64 time_ns, total_ns, handler_ns;
	u64 phases_ns[CM_PHASES];
	int status;
};

const char *const cm_measure_names[CM_MEASURES] = {
	"address", "route", "request", "accept", "established", "disconnect", "handler", "total",
};

static const char *const steps[] = {
	"ADDR_RESOLVED",
	"ADDR_ERROR",
	"ROUTE_RESOLVED",
	"ROUTE_ERROR",
	"CONNECT_REQUEST",
	"CONNECT_RESPONSE",
	"CONNECT_ERROR",
	"UNREACHABLE",
	"REJECTED",
	"ESTABLISHED",
	"DISCONNECTED",
	"DEVICE_REMOVAL",
	"MULTICAST_JOIN",
	"MULTICAST_ERROR",
	"ADDR_CHANGE",
	"TIMEWAIT_EXIT",
	[CM_RESOLVE_ADDR] = "resolve_addr",
	"resolve_route",
	"connect",
	"accept",
	"reject",
	"disconnect",
	"destroy",
	"handler_failed",
	"device_added",
	"device_removed",
};

const char *cm_format_address(const struct cm_endpoint *endpoint, char text[INET6_ADDRSTRLEN])
{
	if (endpoint->family == AF_INET)
		return inet_ntop(AF_INET, endpoint->address.bytes + 12, text, INET6_ADDRSTRLEN);
	if (endpoint->family)
		return inet_ntop(AF_INET6, endpoint->address.bytes, text, INET6_ADDRSTRLEN);
	return NULL;
}

static bool get_endpoint(const struct field *field, const void *data, struct value *value)
{
	const struct cm_endpoint *endpoint = data + field->member.offset;
	static char text[INET6_ADDRSTRLEN];

	*value = (struct value){ .text = cm_format_address(endpoint, text), .num = endpoint->port };
	return value->text;
}

static bool get_if_transition(const struct field *field, const void *data, struct value *value)
{
	const struct line *row = data;

	return row->step && member_get(field, data, value);
}

static bool get_tos(const struct field *field, const void *data, struct value *value)
{
	const struct line *row = data;

	return row->role && number_get(field, data, value);
}

static bool get_phases(const struct field *field, const void *data, struct value *value)
{
	const struct line *row = data;
	static struct item items[CM_PHASES];

	*value = (struct value){ .items = items };
	for (size_t i = 0; i < CM_PHASES; i++)
		if (row->phases_ns[i] != VALUE_UNKNOWN)
			items[value->count++] = (struct item){ cm_measure_names[i],
							       KIND_NANOSECONDS,
							       .value.num = row->phases_ns[i] };
	return value->count;
}

#define ROW(name) MEMBER(struct line, name)

static const struct field fields[] = {
	{ "type", KIND_TEXT, ROW(type), .flags = FIELD_JSON_ONLY,
	  .help = "attempt, disconnect or transition; at the end phase or summary" },
	{ "time_ns", KIND_UINT, ROW(time_ns), .flags = FIELD_JSON_ONLY,
	  .help = "when it began, on CLOCK_MONOTONIC" },
	{ "at", KIND_UINT, ROW(time_ns), .get = get_if_transition, .flags = FIELD_TEXT_ONLY,
	  .before = "time_ns ", .help = "time_ns of a transition, in text" },
	{ "ifindex", KIND_UINT, ROW(id.device.index), .get = number_get, .flags = FIELD_JSON_ONLY,
	  .help = "index of the device" },
	{ "ifname", KIND_TEXT, ROW(id.device.name), .before = "dev ",
	  .help = "name of the device" },
	{ "cm-idn", KIND_UINT, ROW(id.idn), .get = number_get, .help = "CM id number" },
	{ "pid", KIND_UINT, ROW(id.owner), .get = owner_get_pid, .help = "the owning process" },
	{ "comm", KIND_OWNER, ROW(id.owner), .get = owner_get_comm,
	  .help = "its name, or the module's" },
	JOB_FIELDS(ROW(id.owner)),
	{ "role", KIND_TEXT, ROW(role), .help = "active or passive" },
	{ "src-addr", KIND_ENDPOINT, ROW(id.src), .get = get_endpoint,
	  .help = "local address and port" },
	{ "dst-addr", KIND_ENDPOINT, ROW(id.dst), .get = get_endpoint,
	  .help = "the peer's address and port" },
	{ "tos", KIND_UINT, ROW(id.tos), .get = get_tos, .help = "type of service" },
	{ "lqpn", KIND_UINT, ROW(id.qpn), .get = number_get, .help = "its QP" },
	{ "event", KIND_TEXT, ROW(step),
	  .help = "of a transition: a CM event, or the owner's call" },
	{ "outcome", KIND_TEXT, ROW(outcome),
	  .help = "established, rejected, unreachable, addr_error, route_error, pending or abandoned" },
	{ "total_ns", KIND_NANOSECONDS, ROW(total_ns), .before = "total ",
	  .help = "time from the start to the outcome" },
	{ "phases_ns", KIND_OBJECT, .get = get_phases, .before = "",
	  .help = "time in address, route, request, accept, established and disconnect" },
	{ "handler_ns", KIND_NANOSECONDS, ROW(handler_ns), .before = "handler ",
	  .help = "time in the owner's event handler" },
	{ "status", KIND_INT, ROW(status), .get = member_get_nonzero,
	  .help = "what the program was told: a reject reason or a negative errno" },
	{ "reason", KIND_PROSE, ROW(verdict.reason), .help = "why it is not established" },
};

const struct schema cm_attempt_schema = SCHEMA("trace cm", fields, member_get);

static u64 elapsed(u64 start, u64 end)
{
	return end > start ? end - start : 0;
}

static struct line new_row(struct trace *trace, const char *type, const struct cm_identity *id,
			   u64 time)
{
	struct line row = {
		.type = type,
		.id = *id,
		.time_ns = time,
		.total_ns = VALUE_UNKNOWN,
		.handler_ns = VALUE_UNKNOWN,
	};

	for (size_t i = 0; i < CM_PHASES; i++)
		row.phases_ns[i] = VALUE_UNKNOWN;
	history_complete(&trace->devices, &row.id.device, time);
	return row;
}

/* The phase that a pending attempt is in counts up to @now. */
static u64 phase_time(const struct cm_attempt *attempt, size_t phase, u64 now)
{
	const struct cm_span *span = &attempt->phases[phase];

	if (!span->start || (!span->end && attempt->ended_at))
		return VALUE_UNKNOWN;
	return elapsed(span->start, span->end ?: now);
}

static const char *role_of(const struct cm_attempt *attempt)
{
	return attempt->is_passive ? "passive" : "active";
}

static struct line attempt_row(struct trace *trace, const struct cm_attempt *attempt)
{
	struct line row = new_row(trace, "attempt", &attempt->identity, attempt->key.started_at);
	const u64 now = clock_now();

	cm_judge(attempt, &row.verdict);
	row.role = role_of(attempt);
	row.outcome = cm_outcome_names[row.verdict.outcome];
	row.status = attempt->last_step == CM_DESTROY ? 0 : attempt->status;
	row.total_ns = elapsed(attempt->key.started_at, attempt->ended_at ?: now);
	row.handler_ns = attempt->handler_ns ?: VALUE_UNKNOWN;
	for (size_t i = 0; i < CM_PHASES; i++)
		if (i != CM_PHASE_DISCONNECT || attempt->closed_at)
			row.phases_ns[i] = phase_time(attempt, i, now);
	return row;
}

int cm_put_attempt(struct trace *trace, const struct cm_attempt *attempt)
{
	const struct line row = attempt_row(trace, attempt);

	return trace_put(trace, &cm_attempt_schema, &row, row.time_ns);
}

int cm_put_disconnect(struct trace *trace, const struct cm_attempt *attempt)
{
	const struct cm_span *span = &attempt->phases[CM_PHASE_DISCONNECT];
	struct line row = new_row(trace, "disconnect", &attempt->identity, span->start);

	if (!span->end)
		return 0;
	row.role = role_of(attempt);
	row.phases_ns[CM_PHASE_DISCONNECT] = elapsed(span->start, span->end);
	return trace_put(trace, &cm_attempt_schema, &row, row.time_ns);
}

int cm_put_transition(struct trace *trace, const struct cm_transition *transition)
{
	struct line row = new_row(trace, "transition", &transition->identity, transition->time);

	row.step = names_lookup(NAMES(steps, "UNKNOWN"), transition->step);
	row.status = transition->status;
	return trace_put(trace, &cm_attempt_schema, &row, row.time_ns);
}

void cm_draw(struct trace *trace, const struct cm_attempt *attempt)
{
	const struct cm_identity *id = &attempt->identity;
	char peer[INET6_ADDRSTRLEN];
	struct line row;
	u32 track;

	if (!trace->words.perfetto)
		return;
	row = attempt_row(trace, attempt);
	track = perfetto_track(&trace->perfetto, "%s %s %s port %u", id->owner.comm,
			       attempt->is_passive ? "from" : "to",
			       cm_format_address(&id->dst, peer) ?: "nowhere", id->dst.port);
	perfetto_slice(&trace->perfetto, track, row.outcome, attempt->key.started_at, row.total_ns,
		       &(struct record){ &cm_attempt_schema, &row });
	for (size_t i = 0; i < CM_PHASES; i++)
		if (row.phases_ns[i] != VALUE_UNKNOWN)
			perfetto_slice(&trace->perfetto, track, cm_measure_names[i],
				       attempt->phases[i].start, row.phases_ns[i], NULL);
}
