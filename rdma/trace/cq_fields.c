// SPDX-License-Identifier: GPL-2.0-only
/* The records of `rdma trace cq`. */
#include "obj/resource.h"
#include "rdma/trace/cq.h"
#include "record/histogram.h"

static const char *const event_types[] = {
	[CQ_EVENT_WAKE] = "wake",
	[CQ_EVENT_RESCHEDULE] = "reschedule",
	[CQ_EVENT_HANDLER] = "handler",
	[CQ_EVENT_ALLOC] = "alloc",
	[CQ_EVENT_ALLOC_ERROR] = "alloc_error",
	[CQ_EVENT_MODIFY] = "modify",
	[CQ_EVENT_FREE] = "free",
};

static const struct names event_names = { event_types, ARRAY_SIZE(event_types), "unknown" };

const char *cq_event_name(const struct cq_event *event)
{
	return names_lookup(&event_names, event->type);
}

static const struct cq_stats *stats_in(const void *summary)
{
	return &((const struct cq_summary *)summary)->stats;
}

static bool get_if_kernel(const struct field *field, const void *data, struct value *value)
{
	return !stats_in(data)->identity.is_user && member_get(field, data, value);
}

static bool get_user_wake(const struct field *field, const void *data, struct value *value)
{
	return stats_in(data)->identity.is_user && histogram_get_percentiles(field, data, value);
}

static bool get_kernel_wake(const struct field *field, const void *data, struct value *value)
{
	return !stats_in(data)->identity.is_user && histogram_get_percentiles(field, data, value);
}

static bool get_cpus(const struct field *field, const void *data, struct value *value)
{
	static struct range ranges[CQ_MAX_CPUS / 2];
	size_t count = 0;

	for (u64 cpu = 0; cpu < CQ_MAX_CPUS; cpu++) {
		if (!(stats_in(data)->cpus[cpu / 64] & BIT(cpu % 64)))
			continue;
		if (count && ranges[count - 1].last == cpu - 1)
			ranges[count - 1].last = cpu;
		else
			ranges[count++] = (struct range){ cpu, cpu };
	}
	*value = (struct value){ .ranges = ranges, .count = count };
	return count;
}

static bool get_batches(const struct field *field, const void *data, struct value *value)
{
	const u64 *batches = stats_in(data)->batches;
	u64 multiple = 0, largest = 1;
	static struct item items[3];

	for (u64 size = 2; size <= CQ_MAX_BATCH; size++) {
		multiple += batches[size - 1];
		largest = batches[size - 1] ? size : largest;
	}
	items[0] = (struct item){ "single", KIND_UINT, { .num = batches[0] } };
	items[1] = (struct item){ "multiple", KIND_UINT, { .num = multiple } };
	items[2] = (struct item){ "max", KIND_UINT, { .num = largest } };
	*value = (struct value){ .items = items, .count = ARRAY_SIZE(items) };
	return batches[0] || multiple;
}

static bool get_batch_sizes(const struct field *field, const void *data, struct value *value)
{
	static struct item sizes[CQ_MAX_BATCH], members[CQ_MAX_BATCH][2];
	size_t used = 0;

	for (u64 size = 1; size <= CQ_MAX_BATCH; size++) {
		const u64 count = stats_in(data)->batches[size - 1];

		if (!count)
			continue;
		members[used][0] = (struct item){ "size", KIND_UINT, { .num = size } };
		members[used][1] = (struct item){ "count", KIND_UINT, { .num = count } };
		sizes[used] =
			(struct item){ NULL, KIND_OBJECT, { .items = members[used], .count = 2 } };
		used++;
	}
	*value = (struct value){ .items = sizes, .count = used };
	return used;
}

/* clang-format off */
#define STAT(name) MEMBER(struct cq_summary, stats.name)

static const struct field summary_fields[] = {
	{ "time_ns", KIND_UINT, MEMBER(struct cq_summary, time_ns), .flags = FIELD_JSON_ONLY,
	  .help = "with interval: its end, on CLOCK_MONOTONIC" },
	{ "ifindex", KIND_UINT, STAT(identity.device.index), .get = number_get,
	  .flags = FIELD_JSON_ONLY, .help = "index of the device" },
	{ "ifname", KIND_TEXT, STAT(identity.device.name), .before = "dev ",
	  .help = "name of the device" },
	{ "cqn", KIND_UINT, STAT(identity.cqn), .get = number_get,
	  .help = "number of the CQ on its device" },
	{ "pid", KIND_UINT, STAT(identity.owner), .get = owner_get_pid,
	  .help = "process that made the CQ" },
	{ "comm", KIND_OWNER, STAT(identity.owner), .get = owner_get_comm,
	  .help = "that process, or a module; ib_core for a shared CQ" },
	JOB_FIELDS(STAT(identity.owner)),
	{ "wakeups", KIND_UINT, STAT(wakeups), .help = "completion interrupts" },
	{ "completions", KIND_UINT, STAT(completions), .get = get_if_kernel,
	  .help = "work completions that the kernel polled" },
	{ "reschedules", KIND_UINT, STAT(reschedules), .get = member_get_nonzero,
	  .help = "times that re-arming found more completions" },
	{ "poll-ctx", KIND_ENUM, STAT(identity.poll_context), .names = &poll_context_names,
	  .help = "where the kernel polls it" },
	{ "vector", KIND_UINT, STAT(identity.vector), .help = "its completion vector" },
	{ "cpus", KIND_NUMBERS, .get = get_cpus, .help = "CPUs that polled it or read its events" },
	{ "freed", KIND_BOOL, MEMBER(struct cq_summary, is_freed), .get = member_get_nonzero,
	  .help = "the CQ was freed during the trace" },
	{ "batches", KIND_OBJECT, .get = get_batches, .before = "\nbatches: ",
	  .help = "polls that found a single completion or multiple ones, and the max" },
	{ "batch_histogram", KIND_LIST, .get = get_batch_sizes, .flags = FIELD_JSON_ONLY,
	  .help = "the same polls by size: size and count" },
	{ "wake_ns", KIND_OBJECT, STAT(wake_ns), .get = histogram_get_percentiles,
	  .flags = FIELD_JSON_ONLY,
	  .help = "time from interrupt to poll or read: count, p50, p90, p99 and max" },
	{ "to_poll", KIND_OBJECT, STAT(wake_ns), .get = get_kernel_wake, .flags = FIELD_TEXT_ONLY,
	  .before = "\ninterrupt to poll: ", .help = "wake_ns of a kernel CQ, in text" },
	{ "to_read", KIND_OBJECT, STAT(wake_ns), .get = get_user_wake, .flags = FIELD_TEXT_ONLY,
	  .before = "\ninterrupt to read: ", .help = "wake_ns of a process's CQ, in text" },
	{ "wake_histogram_ns", KIND_LIST, STAT(wake_ns), .get = histogram_get_buckets,
	  .flags = FIELD_JSON_ONLY, .help = "the same times in buckets: min, max and count" },
	{ "reschedule_ns", KIND_OBJECT, STAT(reschedule_ns), .get = histogram_get_percentiles,
	  .before = "\nreschedule to poll: ", .help = "time from reschedule to poll" },
	{ "reschedule_histogram_ns", KIND_LIST, STAT(reschedule_ns), .get = histogram_get_buckets,
	  .flags = FIELD_JSON_ONLY, .help = "the same times in buckets" },
	{ "handler_ns", KIND_OBJECT, STAT(handler_ns), .get = histogram_get_percentiles,
	  .before = "\nhandlers of a batch: ", .help = "time in the completion handlers of a batch" },
	{ "handler_histogram_ns", KIND_LIST, STAT(handler_ns), .get = histogram_get_buckets,
	  .flags = FIELD_JSON_ONLY, .help = "the same times in buckets" },
};
/* clang-format on */

const struct schema cq_summary_schema = SCHEMA("trace cq", summary_fields, member_get);

/* An event's field has, as its attr, the types of event that lack it. */
static bool event_get(const struct field *field, const void *data, struct value *value)
{
	const struct cq_event *event = data;

	return !(field->attr & BIT(event->type)) && member_get(field, data, value);
}

static bool get_error(const struct field *field, const void *data, struct value *value)
{
	const struct cq_event *event = data;

	if (event->type != CQ_EVENT_ALLOC_ERROR)
		return false;
	value->text = strerror(-event->alloc.error);
	return true;
}

/* clang-format off */
#define EVENT(name) MEMBER(struct cq_event, name)
#define IN(type) BIT(CQ_EVENT_##type)
#define ONLY(types) .attr = (u16)~(types)
#define ALLOCATIONS (IN(ALLOC) | IN(ALLOC_ERROR))

static const struct field event_fields[] = {
	{ "event", KIND_ENUM, EVENT(type), .names = &event_names, .before = "" },
	{ "time_ns", KIND_UINT, EVENT(time_ns) },
	{ "ifindex", KIND_UINT, EVENT(identity.device.index), .get = number_get,
	  .flags = FIELD_JSON_ONLY },
	{ "ifname", KIND_TEXT, EVENT(identity.device.name), .before = "dev " },
	{ "cqn", KIND_UINT, EVENT(identity.cqn), .get = number_get },
	{ "pid", KIND_UINT, EVENT(identity.owner), .get = owner_get_pid },
	{ "comm", KIND_OWNER, EVENT(identity.owner), .get = owner_get_comm },
	JOB_FIELDS(EVENT(identity.owner)),
	{ "cpu", KIND_UINT, EVENT(cpu) },
	{ "duration_ns", KIND_NANOSECONDS, ONLY(IN(WAKE) | IN(RESCHEDULE) | IN(HANDLER)),
	  EVENT(measure.duration_ns), .before = "took " },
	{ "completions", KIND_UINT, ONLY(IN(HANDLER)), EVENT(measure.completions) },
	{ "cqe", KIND_UINT, ONLY(ALLOCATIONS), EVENT(alloc.cqe) },
	{ "poll-ctx", KIND_ENUM, ONLY(ALLOCATIONS), EVENT(alloc.poll_context),
	  .names = &poll_context_names },
	{ "vector", KIND_UINT, ONLY(ALLOCATIONS), EVENT(alloc.vector) },
	{ "moderation_count", KIND_UINT, ONLY(IN(MODIFY)), EVENT(modify.completions) },
	{ "moderation_us", KIND_UINT, ONLY(IN(MODIFY)), EVENT(modify.usec) },
	{ "reason", KIND_PROSE, .get = get_error },
};
/* clang-format on */

const struct schema cq_event_schema = SCHEMA("trace cq events", event_fields, event_get);
