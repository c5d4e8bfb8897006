// SPDX-License-Identifier: GPL-2.0-only
/* The record of a single verb. */
#include <stdio.h>
#include <string.h>

#include "rdma/trace/mr.h"
#include "rdma/trace/verbs.h"

struct line {
	const char *type, *via, *cause, *reason;
	struct mr_call call;
	struct verb_name verb;
	char errno_name[24];
};

#define ROW(name) MEMBER(struct line, name)

static const struct field fields[] = {
	MR_CALL_FIELDS,
	{ "verb", KIND_TEXT, ROW(verb.text) },
	{ "via", KIND_TEXT, ROW(via), .flags = FIELD_JSON_ONLY },
	{ "bytes", KIND_BYTES, ROW(call.bytes), .before = "size " },
	{ "duration_ns", KIND_NANOSECONDS, ROW(call.duration_ns), .before = "took " },
	{ "errno", KIND_TEXT, ROW(errno_name) },
	{ "status", KIND_INT, ROW(call.error), .get = member_get_nonzero,
	  .flags = FIELD_JSON_ONLY },
	{ "cause", KIND_TEXT, ROW(cause), .flags = FIELD_JSON_ONLY },
	{ "reason", KIND_PROSE, ROW(reason) },
};

static const struct schema schema = SCHEMA("trace verbs call", fields, member_get);

/* Drivers let out codes that only the kernel has names for. */
static void name_errno(struct line *row, int code)
{
	const char *name = strerrorname_np(code);

	if (name)
		snprintf(row->errno_name, sizeof(row->errno_name), "%s", name);
	else
		snprintf(row->errno_name, sizeof(row->errno_name), "%d", code);
}

int verbs_put_call(struct trace *trace, const void *event)
{
	struct verbs_call call = *(const struct verbs_call *)event;
	const struct verbs *verbs = trace->state;
	struct writer reason = WRITER_TO_MEMORY;
	struct line row = {
		.type = call.has_failed ? "failure" : "call",
		.via = call.is_ioctl ? "ioctl" : "write",
		.verb = verb_name(call.verb),
	};
	int err = 0;

	history_complete(&trace->devices, &call.base.device, call.base.started_at);
	row.call = call.base;
	if (call.base.error)
		name_errno(&row, -call.base.error);
	if (call.has_failed) {
		row.cause = verbs_put_reason(trace, &reason, &call);
		row.reason = writer_string(&reason);
	}
	if (trace->words.events || verbs_are_selected(&verbs->settings))
		err = trace_put(trace, &schema, &row, call.base.started_at);
	err = err   ?:
		      mr_draw_call(trace, &row.call, row.verb.text,
				   &(struct record){ &schema, &row });
	writer_free(&reason);
	return err;
}
