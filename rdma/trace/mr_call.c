// SPDX-License-Identifier: GPL-2.0-only
/* The record of a single registration, and why one was refused. */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "out/text.h"
#include "rdma/trace/mr.h"

struct line {
	const char *type, *cause, *cgroup, *reason;
	struct mr_call call;
	u64 pinned_bytes, memlock_bytes, cgroup_limit;
};

static const char *const operations[] = {
	"reg_mr", "rereg_mr", "reg_dmabuf_mr", "pin_queue", "create_object", "open_device",
};
static const struct names operation_names = { operations, ARRAY_SIZE(operations), "unknown" };

#define ROW(name) MEMBER(struct line, name)

static const struct field fields[] = {
	MR_CALL_FIELDS,
	{ "operation", KIND_ENUM, ROW(call.operation), .names = &operation_names },
	{ "bytes", KIND_BYTES, ROW(call.bytes), .before = "size " },
	{ "duration_ns", KIND_NANOSECONDS, ROW(call.duration_ns), .before = "took " },
	{ "status", KIND_INT, ROW(call.error), .get = member_get_nonzero },
	{ "cause", KIND_TEXT, ROW(cause), .flags = FIELD_JSON_ONLY },
	{ "pinned_bytes", KIND_BYTES, ROW(pinned_bytes), .flags = FIELD_JSON_ONLY },
	{ "memlock_bytes", KIND_BYTES, ROW(memlock_bytes), .flags = FIELD_JSON_ONLY },
	{ "cgroup", KIND_TEXT, ROW(cgroup), .flags = FIELD_JSON_ONLY },
	{ "cgroup_limit", KIND_UINT, ROW(cgroup_limit), .flags = FIELD_JSON_ONLY },
	{ "reason", KIND_PROSE, ROW(reason) },
};

static const struct schema schema = SCHEMA("trace mr call", fields, member_get);

/* The kernel's own sum: whole pages, with those that are pinned already. */
static bool exceeds_memlock(const struct mr_call *call, u64 page_size)
{
	const u64 offset = call->pinning.address % page_size;
	const u64 pages = (offset + call->bytes + page_size - 1) / page_size;

	if (!call->pinning.is_limited || call->bytes == MR_UNKNOWN_SIZE)
		return false;
	if (call->error == -EPERM)
		return !call->pinning.limit_bytes;
	return call->error == -ENOMEM &&
	       call->pinning.pinned_pages + pages > call->pinning.limit_bytes / page_size;
}

static void blame_memlock(struct line *row, u64 page_size, struct writer *reason)
{
	row->pinned_bytes = row->call.pinning.pinned_pages * page_size;
	row->memlock_bytes = row->call.pinning.limit_bytes;
	put_string(reason, "the memlock limit (ulimit -l) is ");
	put_size(reason, row->memlock_bytes);
	put_string(reason, ": ");
	put_size(reason, row->pinned_bytes);
	put_string(reason, " is pinned, and ");
	put_size(reason, row->call.bytes);
	put_string(reason, " more does not fit");
}

static void blame_cgroup(struct line *row, struct writer *reason)
{
	const struct mr_call *call = &row->call;
	const char *resource = call->operation == MR_OPEN_DEVICE ? "hca_handle" : "hca_object";

	if (!*call->cgroup.name) {
		put_format(reason, "an rdma cgroup has reached its %s limit (rdma.max)", resource);
		return;
	}
	row->cgroup = call->cgroup.name;
	row->cgroup_limit = call->cgroup.limit;
	put_format(reason, "the rdma cgroup '%s' has reached its limit of %s=%u (rdma.max)",
		   row->cgroup, resource, call->cgroup.limit);
}

/* An errno has many causes. Say only where it came from, as far as the hooks have shown. */
static void put_other_trouble(const struct mr_call *call, struct writer *reason)
{
	const int code = -call->error;

	if (call->obstacle != MR_IN_PINNING && (code == EOPNOTSUPP || code == EPROTONOSUPPORT))
		put_string(reason, "the driver or the kernel does not support what was asked");
	else if (call->obstacle != MR_IN_PINNING)
		put_format(reason, "the driver or the kernel refused it: %s", strerror(code));
	else if (code == EFAULT)
		put_string(
			reason,
			"the memory is not mapped, not writable, or of a kind that cannot be pinned");
	else if (code == EINVAL && !call->bytes)
		put_string(reason, "the length is 0");
	else
		put_format(reason, "cannot pin the memory or map it for the device: %s",
			   strerror(code));
}

const char *mr_cause(const struct mr_call *call)
{
	if (call->obstacle == MR_IN_CGROUP)
		return "cgroup";
	return exceeds_memlock(call, sysconf(_SC_PAGESIZE)) ? "memlock" : "other";
}

static void put_reason(struct line *row, struct writer *reason)
{
	row->cause = mr_cause(&row->call);
	if (!strcmp(row->cause, "cgroup"))
		blame_cgroup(row, reason);
	else if (!strcmp(row->cause, "memlock"))
		blame_memlock(row, sysconf(_SC_PAGESIZE), reason);
	else
		put_other_trouble(&row->call, reason);
	row->reason = writer_string(reason);
}

bool mr_put_reason(struct writer *reason, const struct mr_call *call)
{
	struct line row = { .call = *call };

	put_reason(&row, reason);
	return strcmp(row.cause, "other") != 0;
}

const char *mr_operation_name(const struct mr_call *call)
{
	return names_lookup(&operation_names, call->operation);
}

int mr_draw_call(struct trace *trace, const struct mr_call *call, const char *name,
		 const struct record *details)
{
	struct track *track;

	if (!trace->words.perfetto)
		return 0;
	track = trace_track(trace, "%s thread %u", call->owner.comm, call->thread);
	if (!track)
		return -ENOMEM;
	track_slice(track, name, call->started_at, call->duration_ns, details);
	return 0;
}

int mr_put_call(struct trace *trace, const void *event)
{
	const struct mr_call *call = event;
	struct writer reason = WRITER_TO_MEMORY;
	struct line row = {
		.type = call->error ? "refusal" : "registration",
		.call = *call,
		.pinned_bytes = VALUE_UNKNOWN,
		.memlock_bytes = VALUE_UNKNOWN,
		.cgroup_limit = VALUE_UNKNOWN,
	};
	int err = 0;

	history_complete(&trace->devices, &row.call.device, call->started_at);
	if (call->error)
		put_reason(&row, &reason);
	if (call->error || trace->words.events)
		err = trace_put(trace, &schema, &row, call->started_at);
	err = err ?: mr_draw_call(trace, call, row.type, &(struct record){ &schema, &row });
	writer_free(&reason);
	return err;
}
