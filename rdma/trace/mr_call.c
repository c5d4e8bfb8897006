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
	{ "type", KIND_TEXT, ROW(type), .before = "" },
	{ "time_ns", KIND_UINT, ROW(call.started_at), .flags = FIELD_JSON_ONLY },
	{ "ifindex", KIND_UINT, ROW(call.device.index), .get = number_get,
	  .flags = FIELD_JSON_ONLY },
	{ "ifname", KIND_TEXT, ROW(call.device.name), .before = "dev " },
	{ "pid", KIND_UINT, ROW(call.owner), .get = owner_get_pid },
	{ "comm", KIND_OWNER, ROW(call.owner), .get = owner_get_comm },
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

	if (!call->pinning.is_limited)
		return false;
	if (call->error == -EPERM)
		return !call->pinning.limit_bytes;
	return call->error == -ENOMEM &&
	       call->pinning.pinned_pages + pages > call->pinning.limit_bytes / page_size;
}

static void blame_memlock(struct line *row, u64 page_size, struct writer *reason)
{
	row->cause = "memlock";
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

	row->cause = "cgroup";
	if (!*call->cgroup.name) {
		put_format(reason, "an rdma cgroup has reached its %s limit (rdma.max)", resource);
		return;
	}
	row->cgroup = call->cgroup.name;
	row->cgroup_limit = call->cgroup.limit;
	put_format(reason, "the rdma cgroup '%s' has reached its limit of %s=%u (rdma.max)",
		   row->cgroup, resource, call->cgroup.limit);
}

static const char *other_trouble(const struct mr_call *call)
{
	const bool is_pinning = call->obstacle == MR_IN_PINNING;

	switch (-call->error) {
	case EFAULT:
		return "the memory is not mapped, not writable, or of a kind that cannot be pinned";
	case ENOMEM:
		return is_pinning ? "the kernel is out of memory" :
				    "the device or the kernel has no room for another region";
	case EINVAL:
		return is_pinning ? "the length is 0 or too large" :
				    "invalid access flags, address or protection domain";
	case EOPNOTSUPP:
	case EPROTONOSUPPORT:
		return "the device does not support this kind of registration";
	default:
		return strerror(-call->error);
	}
}

static void put_reason(struct line *row, struct writer *reason)
{
	const u64 page_size = sysconf(_SC_PAGESIZE);

	if (row->call.obstacle == MR_IN_CGROUP) {
		blame_cgroup(row, reason);
	} else if (exceeds_memlock(&row->call, page_size)) {
		blame_memlock(row, page_size, reason);
	} else {
		row->cause = "other";
		put_string(reason, other_trouble(&row->call));
	}
	row->reason = writer_string(reason);
}

static int draw(struct trace *trace, const struct line *row)
{
	const struct mr_call *call = &row->call;
	struct track *track = trace_track(trace, "%s thread %u", call->owner.comm, call->thread);

	if (!track)
		return -ENOMEM;
	track_slice(track, row->type, call->started_at, call->duration_ns,
		    &(struct record){ &schema, row });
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
		err = trace_put(trace, &schema, &row);
	if (!err && trace->words.perfetto)
		err = draw(trace, &row);
	writer_free(&reason);
	return err;
}
