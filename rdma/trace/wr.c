// SPDX-License-Identifier: GPL-2.0-only
/* rdma trace wr: its life cycle. */
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/error.h"
#include "rdma/trace/wr.h"
#include "sys/capability.h"

#include "wr.skel.h"

#define MIN_QPS 2048
#define MAX_QPS 32768

static int tick(struct trace *trace)
{
	struct wr_trace *state = trace->state;
	const int err = targets_tick(trace);

	state->now = clock_now();
	return err ?: table_sweep(trace);
}

static int report(struct trace *trace)
{
	struct wr_trace *state = trace->state;
	struct target *target;
	int err;

	state->now = clock_now();
	if (trace->is_over) {
		targets_note_break(state);
		window_end(&state->window);
	}
	err = table_report(trace);
	if (trace->is_over)
		silence_judge(trace);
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

static int end(struct trace *trace)
{
	silence_end(trace);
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
		.end = end,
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
