// SPDX-License-Identifier: GPL-2.0-only
/* The table of `rdma trace wr`: summaries of the QPs in it, and room for later ones. */
#include <signal.h>
#include <stdlib.h>

#include "base/error.h"
#include "rdma/trace/wr.h"
#include "record/histogram.h"

static int compare_keys(const void *a, const void *b)
{
	const struct wr_qp_key *first = a, *second = b;

	return compare_u64(first->pid, second->pid)		    ?:
		       compare_u64(first->context, second->context) ?:
		       compare_u64(first->number, second->number);
}

static const struct probe_table qps = { "qps", sizeof(struct wr_qp_key), sizeof(struct wr_stats),
					compare_keys };

static u64 digest(const struct wr_qp_key *key)
{
	return hash_bytes(0, key, sizeof(*key));
}

/* Leave in @stats what is new since the last call. */
static int keep_news(struct map *reported, const struct wr_qp_key *key, struct wr_stats *stats)
{
	struct wr_stats *earlier = map_get_or_add(reported, digest(key), sizeof(*earlier));
	const struct wr_stats total = *stats;

	if (!earlier)
		return -ENOMEM;
	stats->requests -= earlier->requests;
	stats->bytes -= earlier->bytes;
	for (size_t status = 0; status < WR_STATUSES; status++)
		stats->errors[status] -= earlier->errors[status];
	for (size_t bucket = 0; bucket < HISTOGRAM_BUCKETS; bucket++)
		stats->sums_ns[bucket] -= earlier->sums_ns[bucket];
	histogram_subtract(&stats->latency_ns, &earlier->latency_ns);
	*earlier = total;
	return 0;
}

static bool has_news(const struct wr_stats *stats)
{
	u64 errors = 0;

	for (size_t status = 0; status < WR_STATUSES; status++)
		errors += stats->errors[status];
	return errors || stats->requests || histogram_count(&stats->latency_ns);
}

static int put_qp(void *context, const void *data)
{
	struct trace *trace = context;
	struct wr_trace *state = trace->state;
	const struct wr_qp_key *key = data;
	struct target *target = map_get(&state->targets, key->pid);
	struct wr_summary summary = { .time_ns = state->now,
				      .probe_ns = state->window.call_ns,
				      .qp_number = key->number };
	const int err = probe_lookup(trace->probe, &qps, key, &summary.stats) ?:
				keep_news(&state->reported, key, &summary.stats);

	if (err || !has_news(&summary.stats))
		return err;
	if (target)
		target->has_record = true;
	summary.sampled_fraction = target_fraction(state, target);
	history_complete(&trace->devices, &summary.stats.device, summary.stats.active_at);
	silence_note_record(state, &summary);
	return wr_put_summary(trace, &summary);
}

int table_report(struct trace *trace)
{
	return probe_for_each(trace->probe, &qps, put_qp, trace);
}

/* Its figures are final, and letting go of them keeps a long trace from filling the table. */
static int retire(struct trace *trace, const struct wr_qp_key *key)
{
	struct wr_trace *state = trace->state;
	const int err = put_qp(trace, key) ?: probe_delete(trace->probe, &qps, key);

	free(map_remove(&state->reported, digest(key)));
	return err;
}

static int retire_if_ended(void *context, const void *data)
{
	struct trace *trace = context;
	const struct wr_trace *state = trace->state;
	const struct wr_qp_key *key = data;
	const struct target *target = map_get(&state->targets, key->pid);

	return target && target->has_ended ? retire(trace, key) : 0;
}

static bool has_ended(const void *target, const void *context)
{
	return ((const struct target *)target)->has_ended;
}

static int sweep_processes(struct trace *trace)
{
	struct wr_trace *state = trace->state;
	struct target *target;
	bool has_any = false;
	int err;

	map_for_each(target, &state->targets) {
		target->has_ended = kill(target->owner.pid, 0) && errno == ESRCH;
		has_any |= target->has_ended;
	}
	if (!has_any)
		return 0;
	/* Its last events must not bring it back. */
	err = programs_read_events(trace) ?:
		      probe_for_each(trace->probe, &qps, retire_if_ended, trace);
	map_for_each(target, &state->targets) {
		if (!target->has_ended)
			continue;
		silence_explain(trace, target);
		window_release(&state->window, target->owner.pid);
	}
	map_prune(&state->targets, has_ended, NULL, target_free);
	return err;
}

/* The QPs that the kernel has. */
struct survivors {
	struct sink sink;
	struct trace *trace;
	struct map keys;
	u64 listed_at;
};

static int note_survivor(struct sink *sink, const struct record *record)
{
	return map_put(&container_of(sink, struct survivors, sink)->keys, listed_key(record->data),
		       sink);
}

static int retire_if_destroyed(void *context, const void *data)
{
	const struct survivors *survivors = context;
	struct trace *trace = survivors->trace;
	const struct wr_qp_key *key = data;
	struct wr_stats stats;
	const int err = probe_lookup(trace->probe, &qps, key, &stats);

	if (err || key->number == NO_NUMBER ||
	    max_u64(stats.active_at, stats.queue.since) >= survivors->listed_at)
		return err;
	history_complete(&trace->devices, &stats.device, stats.active_at);
	if (stats.device.index == NO_NUMBER ||
	    map_get(&survivors->keys, qp_key(stats.device.index, key->number)))
		return 0;
	return retire(trace, key);
}

/* A listing is dear, so it waits for enough new objects. One that fails proves nothing. */
static int sweep_qps(struct trace *trace)
{
	struct survivors survivors = { { .put = note_survivor }, trace, .listed_at = clock_now() };
	struct wr_trace *state = trace->state;
	int err = 0;

	if (state->new_objects < trace->table_size / 4)
		return 0;
	state->new_objects = 0;
	if (!list_qps(trace, &survivors.sink))
		err = probe_for_each(trace->probe, &qps, retire_if_destroyed, &survivors);
	map_clear(&survivors.keys, NULL);
	return err;
}

int table_sweep(struct trace *trace)
{
	return sweep_processes(trace) ?: sweep_qps(trace);
}
