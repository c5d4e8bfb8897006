// SPDX-License-Identifier: GPL-2.0-only
/* rdma trace cq */
#include "bpf/cq.h"
#include "rdma/trace/tracer.h"
#include "record/histogram.h"

#include "cq.skel.h"

struct cq {
	struct cq_key key;
	struct cq_stats stats;
	bool is_freed;
};

static bool get_owner(const struct field *field, const void *data, struct value *value)
{
	const struct cq *cq = data;

	*value = (struct value){ .text = cq->stats.owner, .num = true };
	return *value->text;
}

static bool get_freed(const struct field *field, const void *data, struct value *value)
{
	const struct cq *cq = data;

	value->num = cq->is_freed;
	return cq->is_freed;
}

static const struct field cq_fields[] = {
	{ "ifindex", KIND_UINT, MEMBER(struct cq, key.device_index), .flags = FIELD_JSON_ONLY,
	  .help = "index of the device" },
	{ "ifname", KIND_TEXT, MEMBER(struct cq, stats.device_name), .before = "dev ",
	  .help = "name of the device" },
	{ "cqn", KIND_UINT, MEMBER(struct cq, key.cqn), .help = "number of the CQ on its device" },
	{ "comm", KIND_OWNER, .get = get_owner,
	  .help = "module that made the CQ; ib_core for a shared one" },
	{ "wakeups", KIND_UINT, MEMBER(struct cq, stats.wakeups), .help = "completion interrupts" },
	{ "completions", KIND_UINT, MEMBER(struct cq, stats.completions),
	  .help = "work completions polled" },
	{ "freed", KIND_BOOL, .get = get_freed, .help = "the CQ was freed during the trace" },
	{ "wake_ns", KIND_OBJECT, MEMBER(struct cq, stats.wake_ns),
	  .get = histogram_get_percentiles, .before = "\ninterrupt to poll: ",
	  .help = "time from interrupt to polling: count, p50, p90, p99 and max" },
	{ "wake_histogram_ns", KIND_LIST, MEMBER(struct cq, stats.wake_ns),
	  .get = histogram_get_buckets, .flags = FIELD_JSON_ONLY,
	  .help = "the same times in buckets: min, max and count" },
};

static const struct schema cq_schema = SCHEMA("trace cq", cq_fields, member_get);

static int compare_keys(const void *left, const void *right)
{
	const struct cq_key *a = left, *b = right;

	return compare_u64(a->device_index, b->device_index) ?: compare_u64(a->cqn, b->cqn);
}

static const struct probe_table cq_table = {
	.name = "cqs",
	.key_size = sizeof(struct cq_key),
	.value_size = sizeof(struct cq_stats),
	.compare_keys = compare_keys,
};

static int put_cq(struct trace *trace, const struct cq_key *key, bool is_freed)
{
	struct cq cq = { .key = *key, .is_freed = is_freed };
	const int err = probe_lookup(trace->probe, &cq_table, key, &cq.stats);

	return err ?: trace_put(trace, &cq_schema, &cq);
}

/* Its figures are final, and letting go of them keeps a long trace from growing. */
static int put_freed_cq(struct trace *trace, const void *key)
{
	return put_cq(trace, key, true) ?: probe_delete(trace->probe, &cq_table, key);
}

static int put_live_cq(void *trace, const void *key)
{
	return put_cq(trace, key, false);
}

static int report(struct trace *trace)
{
	return probe_for_each(trace->probe, &cq_table, put_live_cq, trace);
}

int trace_cq(struct cli *cli)
{
	const struct tracer tracer = {
		.subject = "kernel CQs",
		.if_silent = "no kernel CQ was active; the CQs of processes are not traced",
		.modules = NAME_LIST("ib_core"),
		.schema = &cq_schema,
		.image = cq_bpf__elf_bytes,
		.on_event = put_freed_cq,
		.report = report,
	};

	return trace_run(cli, &tracer, NULL);
}
