// SPDX-License-Identifier: GPL-2.0-only
/* rdma watch: what it does at each tick. */
#include <malloc.h>
#include <stdlib.h>

#include "base/error.h"
#include "rdma/watch/watch.h"

#define SWEEP_PERIOD_NS NS_PER_SECOND
#define MAX_WARNINGS 1024

typedef int look_fn(struct watch *watch, u64 *firmware_commands);

static const char usage[] =
	"Usage: rdma watch [duration SECONDS] [snapshot FOLDER] [pid PID] [job ID]\n"
	"                  [-- COMMAND...]\n"
	"\n"
	"Prints a line for each QP that fails or stalls, each failed connection or\n"
	"registration, and each change to a port, GID or device. It can be left on.\n"
	"With COMMAND it watches only that, and passes on its signals and status.\n";

/* By hash_words(). Looks meet the same trouble again and again. */
static struct map warnings;

static void warn_once(const char *message)
{
	const u64 key = hash_words(0, message);

	if (map_get(&warnings, key))
		return;
	if (warnings.count == MAX_WARNINGS)
		map_clear(&warnings, NULL);
	map_put(&warnings, key, &warnings);
	cli_print_message(message);
}

/* The watch outlasts whatever goes wrong on the host. */
static int look_if_due(struct watch *watch, struct pace *pace, look_fn *look, const char *what)
{
	u64 cpu_before, firmware_commands = 0;
	int err;

	if (!pace_is_due(pace, watch->now))
		return 0;
	cpu_before = clock_cpu_time();
	session_forget(watch->session);
	err = look(watch, &firmware_commands);
	pace_pay(pace, watch->now, clock_cpu_time() - cpu_before, firmware_commands);
	if (err == -ENOMEM || watch->trace->printer.writer->error)
		return err;
	if (err && err != -ENODEV)
		warning("not all of the %s can be watched: %s", what, error_reason());
	return 0;
}

static int look_around(struct watch *watch)
{
	int err = look_if_due(watch, &watch->ports_pace, look_at_ports, "ports");

	err = err ?: look_if_due(watch, &watch->gids_pace, look_at_gids, "GIDs");
	return err ?: look_if_due(watch, &watch->conns_pace, look_at_conns, "connections");
}

static int report_losses(struct watch *watch)
{
	struct incident loss = { EVENTS_LOST, .time_ns = watch->now };
	u64 lost, news;
	const int err = programs_count_lost(watch->trace, &lost);

	if (err || lost == watch->lost)
		return err;
	news = lost - watch->lost;
	watch->lost = lost;
	watch->lost_at = watch->now;
	return log_put(&watch->log, &loss, "%llu %s lost in the kernel, and %llu since the start",
		       news, news == 1 ? "event was" : "events were", lost);
}

static int sweep(struct watch *watch)
{
	const struct probe *before = watch->trace->probe;
	int err;

	watch->swept_at = watch->now;
	holders_sweep(watch);
	err = watch->trace->is_over ? 0 : programs_renew(watch->trace);
	if (!before)
		watch->hooked_at = clock_now();
	return err;
}

static int tick(struct trace *trace)
{
	struct watch *watch = trace->state;
	const bool is_sweep_due = clock_now() >= watch->swept_at + SWEEP_PERIOD_NS;
	int err = 0;

	watch->now = clock_now();
	if (is_sweep_due || watch->has_fresh_conns)
		err = report_losses(watch);
	err = err ?: judge_conns(watch) ?: failures_report(watch, watch->now - FAILURE_HOLD_NS);
	err = err ?: look_around(watch) ?: holders_judge(watch);
	if (!err && is_sweep_due)
		err = sweep(watch);
	err = err ?: snapshots_tend(&watch->snapshots, &watch->log);
	return err ?: log_flush(&watch->log, watch->now);
}

static int prepare(struct trace *trace)
{
	struct watch *watch = trace->state;
	int err;

	watch->trace = watch->log.trace = trace;
	watch->session = &trace->cli->session;
	watch->conns.detailed_pid = trace->filter.pid;
	trace->printer.options.timestamp = true;
	/* A command is run also where there is nothing to watch. */
	err = trace->words.command ? 0 : session_load_devices(watch->session);
	return err ?: snapshots_prepare(&watch->snapshots, watch->session->host);
}

/* The gate is open, so that nothing falls between this first look and the events. */
static int begin(struct trace *trace)
{
	struct watch *watch = trace->state;

	/* Loading has left megabytes of type information on the heap. */
	malloc_trim(0);
	watch->swept_at = watch->now = clock_now();
	return look_around(watch);
}

/* The command may have ended because of something that the last look came too early for. */
static int finish(struct trace *trace)
{
	struct watch *watch = trace->state;
	int err;

	watch->now = clock_now();
	watch->ports_pace.paid_at = watch->gids_pace.paid_at = 0;
	watch->ports_pace.is_hurried = watch->gids_pace.is_hurried = true;
	err = report_losses(watch) ?: judge_conns(watch);
	watch->conns_pace.is_hurried = true;
	err = err ?: look_around(watch);
	/* With the gate closed, a QP that has just been closed would pass for a failure. */
	watch->hooked_at = UINT64_MAX;
	err = err ?: judge_conns(watch) ?: sweep(watch);
	err = err ?: failures_report(watch, UINT64_MAX) ?: holders_judge(watch);
	err = err ?: log_flush(&watch->log, UINT64_MAX);
	return err ?: snapshots_finish(&watch->snapshots, &watch->log);
}

static void watch_free(struct watch *watch)
{
	log_free(&watch->log);
	free(watch->failures);
	conns_free(&watch->conns);
	map_clear(&watch->holders, holder_free);
	map_clear(&watch->qps, free);
	map_clear(&watch->devices, free);
	map_clear(&watch->ports, known_port_free);
}

int cmd_watch(struct cli *cli)
{
	/* Together, three quarters of a percent of a CPU. */
	struct watch watch = {
		.conns_pace = { NS_PER_SECOND, 250, 10 * NS_PER_SECOND },
		.ports_pace = { NS_PER_SECOND, 500, 10 * NS_PER_SECOND },
		.gids_pace = { 2 * NS_PER_SECOND, 667, 300 * NS_PER_SECOND },
	};
	struct tracer tracer = {
		.title = "for failures",
		.schema = &watch_schema,
		.params = { { "snapshot", arg_word, &watch.snapshots.folder } },
		.is_recorder = true,
		.prepare = prepare,
		.begin = begin,
		.tick = tick,
		.report = finish,
	};
	int result;

	cli->usage = usage;
	watch_choose_programs(tracer.programs);
	warning_set_handler(warn_once);
	result = trace_run(cli, &tracer, &watch);
	warning_set_handler(cli_print_message);
	map_clear(&warnings, NULL);
	watch_free(&watch);
	return result;
}
