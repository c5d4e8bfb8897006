// SPDX-License-Identifier: GPL-2.0-only
/*
 * Wake-ups and completions of kernel CQs. The latency that cq_process reports
 * is kept up only while ftrace has cq_schedule enabled, so we take our own times.
 */
#include "bpf/cq.h"
#include "common.h"

/* Preallocated, because a CQ is mostly first seen in a hard interrupt. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, CQ_TABLE_SIZE);
	__type(key, struct cq_key);
	__type(value, struct cq_stats);
} cqs SEC(".maps");

/* Too large for the stack. */
static struct cq_stats no_stats;

static __always_inline struct cq_key key_of(const struct ib_cq *cq)
{
	return (struct cq_key){ .device_index = cq->device->index, .cqn = cq->res.id };
}

static __always_inline struct cq_stats *stats_of(const struct ib_cq *cq)
{
	struct cq_stats *stats;
	struct cq_key key;

	if (!gate_is_open || !cq)
		return NULL;
	key = key_of(cq);
	stats = bpf_map_lookup_elem(&cqs, &key);
	if (stats)
		return stats;

	stats = table_insert(&cqs, &key, &no_stats);
	if (!stats)
		return NULL;
	/* Now, because the device may be gone by the time of the report. */
	bpf_probe_read_kernel_str(stats->device_name, sizeof(stats->device_name), cq->device->name);
	bpf_probe_read_kernel_str(stats->owner, sizeof(stats->owner), cq->res.kern_name);
	return stats;
}

SEC("tp_btf/cq_schedule")
int BPF_PROG(cq_schedule, const struct ib_cq *cq)
{
	struct cq_stats *stats = stats_of(cq);

	if (!stats)
		return 0;
	__sync_fetch_and_add(&stats->wakeups, 1);
	/* Of several interrupts before one pass, the first has waited longest. */
	if (!stats->interrupted_at)
		stats->interrupted_at = bpf_ktime_get_ns();
	return 0;
}

SEC("tp_btf/cq_process")
int BPF_PROG(cq_process, const struct ib_cq *cq)
{
	struct cq_stats *stats = stats_of(cq);
	__u64 interrupted_at;

	if (!stats)
		return 0;
	/* Requeued work and direct polling start a pass without an interrupt. */
	interrupted_at = stats->interrupted_at;
	if (!interrupted_at)
		return 0;
	stats->interrupted_at = 0;
	histogram_add(&stats->wake_ns, time_since(interrupted_at));
	return 0;
}

SEC("tp_btf/cq_poll")
int BPF_PROG(cq_poll, const struct ib_cq *cq, int requested, int polled)
{
	struct cq_stats *stats = polled > 0 ? stats_of(cq) : NULL;

	if (stats)
		__sync_fetch_and_add(&stats->completions, polled);
	return 0;
}

SEC("tp_btf/cq_free")
int BPF_PROG(cq_free, const struct ib_cq *cq)
{
	struct cq_key key;

	if (!gate_is_open || !cq)
		return 0;
	key = key_of(cq);
	if (bpf_map_lookup_elem(&cqs, &key))
		event_send(&key, sizeof(key));
	return 0;
}
