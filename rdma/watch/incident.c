// SPDX-License-Identifier: GPL-2.0-only
/* One line of `rdma watch`. */
#include <stdarg.h>
#include <stdio.h>

#include "conn/conn.h"
#include "rdma/watch/log.h"

struct line {
	const char *severity, *event, *message;
	char peer[ADDRESS_TEXT_SIZE];
	u64 count, rank;
	struct incident incident;
};

static const struct {
	const char *name;
	enum log_level level;
} events[] = {
	[EVENT_QP_FAILED] = { "qp_failed", LEVEL_ERROR },
	[EVENT_QP_IN_ERROR] = { "qp_in_error", LEVEL_NOTE },
	[EVENT_QP_STALLED] = { "qp_stalled", LEVEL_WARNING },
	[EVENT_QP_RESUMED] = { "qp_resumed", LEVEL_NOTE },
	[EVENT_QP_CUT_OFF] = { "qp_cut_off", LEVEL_WARNING },
	[EVENT_ASYNC_ERROR] = { "async_error", LEVEL_ERROR },
	[EVENT_CONNECTION_FAILED] = { "connection_failed", LEVEL_ERROR },
	[EVENT_REGISTRATION_FAILED] = { "registration_failed", LEVEL_ERROR },
	[EVENT_PORT_DOWN] = { "port_down", LEVEL_ERROR },
	[EVENT_PORT_UP] = { "port_up", LEVEL_NOTE },
	[EVENT_GID_ADDED] = { "gid_added", LEVEL_NOTE },
	[EVENT_GID_REMOVED] = { "gid_removed", LEVEL_NOTE },
	[EVENT_DEVICE_ADDED] = { "device_added", LEVEL_NOTE },
	[EVENT_DEVICE_REMOVED] = { "device_removed", LEVEL_NOTE },
	[EVENT_DEVICE_RENAMED] = { "device_renamed", LEVEL_NOTE },
	[EVENT_ERRORS_RISING] = { "errors_rising", LEVEL_WARNING },
	[EVENT_PROCESS_EXIT] = { "process_exit", LEVEL_ERROR },
	[EVENTS_LOST] = { "events_lost", LEVEL_WARNING },
	[EVENT_SNAPSHOT] = { "snapshot", LEVEL_NOTE },
};

static const char *const level_names[] = {
	[LEVEL_NOTE] = "note",
	[LEVEL_WARNING] = "warning",
	[LEVEL_ERROR] = "error",
};

#define ROW(name) MEMBER(struct line, name)
/* In text the message has these. */
#define KEY(name, kind, member, ...)                                           \
	{                                                                      \
		name, kind, ROW(member), .flags = FIELD_JSON_ONLY, __VA_ARGS__ \
	}
#define NUMBER(name, member, words) \
	KEY(name, KIND_UINT, member, .get = member_get_nonzero, .help = (words))

static const struct field fields[] = {
	{ "severity", KIND_TEXT, ROW(severity), .before = "", .help = "error, warning or note" },
	{ "event", KIND_TEXT, ROW(event), .before = "", .help = "its kind, such as qp_failed" },
	{ "message", KIND_PROSE, ROW(message), .before = "", .after = "",
	  .help = "all the rest in words" },
	KEY("count", KIND_UINT, count, .help = "how many events the line stands for"),
	KEY("ifname", KIND_TEXT, incident.device, .help = "name of the device"),
	NUMBER("port", incident.port, "its port"),
	NUMBER("lqpn", incident.lqpn, "QP number"),
	NUMBER("pid", incident.party.pid, "the process"),
	KEY("comm", KIND_TEXT, incident.party.name, .help = "its name, or the module's"),
	KEY("job", KIND_TEXT, incident.party.job, .help = "its Slurm job, pod or container"),
	KEY("rank", KIND_UINT, rank, .help = "its rank in that job"),
	KEY("peer", KIND_TEXT, peer, .help = "the far end's address, GID or LID"),
	NUMBER("rqpn", incident.rqpn, "the far end's QP number"),
	NUMBER("peer_pid", incident.peer_pid, "the far end's process, if it is on this host"),
	KEY("cause", KIND_PROSE, incident.cause, .help = "why, as far as it was seen"),
};

const struct schema watch_schema = SCHEMA("watch", fields, member_get);

struct incident incident_on(enum watch_event event, const char *device, u32 port, u64 time_ns)
{
	struct incident incident = { event, .time_ns = time_ns, .port = port };

	snprintf(incident.device, sizeof(incident.device), "%s", device);
	return incident;
}

enum log_level incident_level(const struct incident *incident)
{
	return incident->level ?: events[incident->event].level;
}

void incident_explain(struct incident *incident, const char *format, ...)
{
	const size_t length = strlen(incident->cause);
	char words[CAUSE_SIZE - 2];
	va_list args;

	va_start(args, format);
	vsnprintf(words, sizeof(words), format, args);
	va_end(args);
	snprintf(incident->cause + length, CAUSE_SIZE - length, "%s%s", length ? "; " : "", words);
}

void incident_put_qp(struct writer *text, const struct incident *incident)
{
	char peer[ADDRESS_TEXT_SIZE];

	if (incident->lqpn)
		put_format(text, "QP %u", incident->lqpn);
	else
		put_string(text, "a QP");
	if (*incident->device)
		put_format(text, " on %s", incident->device);
	if (*incident->device && incident->port)
		put_format(text, "/%u", incident->port);
	if (incident->rqpn)
		put_format(text, " to QP %u", incident->rqpn);
	if (*address_text(&incident->peer, peer))
		put_format(text, " %s %s", incident->rqpn ? "at" : "to", peer);
	if (incident->peer_pid)
		put_format(text, " (pid %u)", incident->peer_pid);
}

static void put_party(struct writer *text, const struct party *party)
{
	if (party->has_rank)
		put_format(text, "rank %llu, ", party->rank);
	if (party->pid)
		put_format(text, "pid %u (%s)", party->pid, party->name);
	else if (*party->name)
		put_format(text, "%s %s", party->is_kernel ? "module" : "process", party->name);
	if (*party->job)
		put_format(text, " of %s", party->job);
	if (text->length)
		put_string(text, ": ");
}

int incident_print(struct trace *trace, const struct incident *incident, u64 count)
{
	struct writer message = WRITER_TO_MEMORY;
	struct line row = {
		.severity = level_names[incident_level(incident)],
		.event = events[incident->event].name,
		.count = count,
		.rank = incident->party.has_rank ? incident->party.rank : VALUE_UNKNOWN,
		.incident = *incident,
	};
	int err;

	put_party(&message, &incident->party);
	put_string(&message, incident->what);
	if (*incident->cause)
		put_format(&message, ": %s", incident->cause);
	if (count > 1)
		put_format(&message, " (the last of %llu more like it)", count);
	row.message = writer_string(&message);
	address_text(&incident->peer, row.peer);
	err = writer_status(&message) ?: trace_put(trace, &watch_schema, &row, incident->time_ns);
	writer_free(&message);
	return err;
}
