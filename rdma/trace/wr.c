// SPDX-License-Identifier: GPL-2.0-only
/* rdma trace wr: its life cycle, and the summaries of the QPs in the table. */
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/error.h"
#include "rdma/trace/wr.h"
#include "record/histogram.h"
#include "sys/capability.h"

#include "wr.skel.h"

#define MIN_QPS 2048
#define MAX_QPS 32768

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

/* Its figures are final, and letting go of them keeps a long trace from filling the table. */
static int retire_if_gone(void *context, const void *data)
{
	struct trace *trace = context;
	struct wr_trace *state = trace->state;
	const struct wr_qp_key *key = data;
	const struct target *target = map_get(&state->targets, key->pid);
	int err;

	if (!target || !target->has_ended)
		return 0;
	err = put_qp(trace, key) ?: probe_delete(trace->probe, &qps, key);
	free(map_remove(&state->reported, digest(key)));
	return err;
}

static bool has_ended(const void *target, const void *context)
{
	return ((const struct target *)target)->has_ended;
}

static int sweep(struct trace *trace)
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
					    probe_for_each(trace->probe, &qps, retire_if_gone, trace);
	map_for_each(target, &state->targets) {
		if (!target->has_ended)
			continue;
		silence_explain(trace, target);
		window_release(&state->window, target->owner.pid);
	}
	map_prune(&state->targets, has_ended, NULL, target_free);
	return err;
}

static int tick(struct trace *trace)
{
	struct wr_trace *state = trace->state;
	const int err = targets_tick(trace);

	state->now = clock_now();
	return err ?: sweep(trace);
}

static int report(struct trace *trace)
{
	struct wr_trace *state = trace->state;
	struct target *target;
	int err;

	state->now = clock_now();
	if (trace->is_over) {
		state->had_break = window_closed_at(&state->window);
		window_end(&state->window);
	}
	err = probe_for_each(trace->probe, &qps, put_qp, trace);
	if (trace->is_over)
		silence_end(trace);
	map_for_each(target, &state->targets) {
		target_mark(state, target);
		if (trace->is_over)
			silence_explain(trace, target);
	}
	if (!err && trace->is_over && !(err = writer_flush(trace->printer.writer)))
		silence_warn(state);
	return err;
}

static int on_event(struct trace *trace, const void *event)
{
	if (*(const u32 *)event == WR_EVENT_OBJECT)
		return targets_take_object(trace, event);
	return wr_put_completion(trace, event);
}

static int prepare(struct trace *trace)
{
	struct session *session = &trace->cli->session;
	struct wr_trace *state = trace->state;

	if (!has_host_capability(session->host, CAP_SYS_ADMIN))
		return error_set(EPERM, "probes in a process need CAP_SYS_ADMIN; run it as root");
	if (!proc_is_ours(&session->tasks))
		return error_set(EINVAL,
				 "probes in a process need the /proc of this pid namespace");
	state->hazard = hazard_find(session->host);
	if (hazard_check(session->host, state->hazard, getpid()))
		return error_set(EPERM, "the tracer cannot probe itself: %s", error_reason());
	state->probes_everyone = !trace->filter.pid && !trace->filter.job_count && !state->hazard;
	trace->table_size = min_u64(max_u64(2 * silence_count_qps(trace), MIN_QPS), MAX_QPS);
	state->rehearsed.host = session->host;
	if (state->probes_everyone || state->window.has_no_budget)
		rehearse(&state->rehearsed, trace->words.scope.device);
	return 0;
}

static int start(struct trace *trace)
{
	struct wr_trace *state = trace->state;
	struct window *window = &state->window;
	sigset_t stops;
	int err;

	/* Ctrl-Z would leave the probes on, with nobody to take them off. */
	sigemptyset(&stops);
	sigaddset(&stops, SIGTSTP);
	sigaddset(&stops, SIGTTIN);
	sigaddset(&stops, SIGTTOU);
	pthread_sigmask(SIG_BLOCK, &stops, NULL);
	window->probe = trace->probe;
	err = window_calibrate(window, trace->cli->session.host) ?: targets_find(trace);
	if (err)
		return err;
	if (window->has_no_budget)
		warning("with 'all', %s that busy-polls runs 10 to 100 times slower",
			trace->filter.pid || trace->filter.job_count ?
				"a traced process" :
				"every process on this host");
	return targets_tick(trace);
}

static int begin(struct trace *trace)
{
	targets_begin(trace);
	silence_begin(trace);
	return 0;
}

static void stop(struct trace *trace)
{
	struct wr_trace *state = trace->state;

	window_close(&state->window);
}

int trace_wr(struct cli *cli)
{
	const struct probe_measure measures[] = {
		{ "work requests", "ib_uverbs",
		  NAME_LIST("open_files", "post_send", "poll_cq", "step_poll", "build", "set_sge",
			    "set_sge_list", "set_inline", "set_inline_list", "complete", "abort"),
		  MEASURE_ESSENTIAL },
		{ "processes that make their first QP later", "ib_uverbs", NAME_LIST("object_made"),
		  MEASURE_EXTRA },
		{},
	};
	struct wr_trace state = { .settings = { WR_NEVER }, .window = WINDOW_INITIAL };
	const struct tracer tracer = {
		.title = "work requests",
		.if_silent = "no request was seen to pass through libibverbs",
		.schema = &wr_summary_schema,
		.programs[0] = {
			.image = wr_bpf__elf_bytes,
			.module = "ib_uverbs",
			.measures = measures,
			.ring_bytes = 8 << 20, /* all objects that there are come at once */
			.settings = &state.settings,
			.settings_size = sizeof(state.settings),
			.on_event = on_event,
		},
		.params = { { "all", arg_flag, &state.window.has_no_budget },
			    { "slower", arg_microseconds, &state.settings.slower_ns } },
		.prepare = prepare,
		.start = start,
		.begin = begin,
		.tick = tick,
		.report = report,
		.stop = stop,
	};
	const int result = trace_run(cli, &tracer, &state);

	map_clear(&state.targets, target_free);
	map_clear(&state.reported, free);
	map_clear(&state.listed, free);
	finder_free(&state.rehearsed);
	free(state.unready);
	return result;
}
