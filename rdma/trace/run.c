// SPDX-License-Identifier: GPL-2.0-only
/* The life cycle that all tracers share. */
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "rdma/trace/processes.h"
#include "rdma/trace/tracer.h"
#include "rdma/trace/waiter.h"

#define TICK_NS (NS_PER_SECOND / 10)
#define RECORDER_TICK_NS (NS_PER_SECOND / 4)
#define HISTORY_PERIOD_NS NS_PER_SECOND
#define NEVER (~0ULL)

struct timer {
	u64 period_ns, due_ns;
};

static struct timer timer_start(const struct trace *trace, u64 period_ns)
{
	return (struct timer){ period_ns, period_ns ? trace->started_ns + period_ns : NEVER };
}

/* Periods that were missed are dropped, and the later ones keep their places. */
static bool timer_fires(struct timer *timer, u64 now)
{
	if (now < timer->due_ns)
		return false;
	timer->due_ns = now + timer->period_ns - (now - timer->due_ns) % timer->period_ns;
	return true;
}

static int call(struct trace *trace, int (*step)(struct trace *trace))
{
	return step ? step(trace) : 0;
}

/* Also while nothing is printed, so that a later summary can name a device that has gone. */
static void keep_history(struct trace *trace, u64 now)
{
	const char *wanted = trace->filter.device.name;
	const bool had_changed = trace->followed.has_changed;

	if (!trace->probe || (!*wanted && probe_knows(trace->probe, LAYOUT_CORE)))
		return;
	if (trace->is_over || now >= trace->devices.updated_at + HISTORY_PERIOD_NS)
		history_update(&trace->devices);
	if (*wanted)
		history_follow(&trace->devices, &trace->followed, wanted);
	if (trace->followed.has_changed && !had_changed && !probe_knows(trace->probe, LAYOUT_CORE))
		warning("without BTF, 'dev' may miss events from here on");
}

static int start(struct trace *trace, struct waiter *waiter)
{
	/* What the command prints would spoil the JSON. */
	const int output = trace->cli->options.json ? STDERR_FILENO : STDOUT_FILENO;
	int err = call(trace, trace->tracer->start);

	keep_history(trace, clock_now());
	clock_update_epoch(&trace->epoch_ns);
	err = err ?: programs_set_gate(trace, true);
	trace->started_ns = clock_now();
	err = err ?: call(trace, trace->tracer->begin);
	if (trace->words.duration_ns)
		waiter->deadline = trace->started_ns + trace->words.duration_ns;
	if (!err && trace->words.command)
		err = waiter_spawn(waiter, trace->words.command, output);
	if (!err)
		cli_announce(trace->tracer->is_recorder ? "Watching" : "Tracing",
			     trace->tracer->title, trace->epoch_ns + trace->started_ns);
	return err;
}

static int catch_up(struct trace *trace, struct timer *tick, struct timer *interval, u64 now)
{
	int err;

	clock_update_epoch(&trace->epoch_ns);
	err = programs_read_events(trace);
	processes_sweep(now);
	keep_history(trace, now);
	if (!err && timer_fires(tick, now))
		err = call(trace, trace->tracer->tick);
	if (!err && timer_fires(interval, now))
		err = call(trace, trace->tracer->report);
	return err ?: writer_flush(trace->printer.writer) ?: perfetto_flush(&trace->perfetto);
}

static int wait_for_events(const struct trace *trace, struct waiter *waiter, u64 nanoseconds)
{
	int fds[WAITER_MAX_FDS];

	_Static_assert(WAITER_MAX_FDS == TRACER_MAX_PROGRAMS, "each program has one");
	for (size_t i = 0; i < WAITER_MAX_FDS; i++)
		fds[i] = trace->programs[i].probe ? probe_event_fd(trace->programs[i].probe) : -1;
	return waiter_wait(waiter, fds, nanoseconds);
}

static int follow(struct trace *trace, struct waiter *waiter)
{
	struct timer tick = timer_start(trace,
					trace->tracer->is_recorder ? RECORDER_TICK_NS : TICK_NS);
	struct timer interval = timer_start(trace, trace->words.interval_ns);
	int err = 0;

	while (!err) {
		const u64 due = min_u64(waiter->deadline ?: NEVER,
					min_u64(tick.due_ns, interval.due_ns));
		u64 now = clock_now();

		err = wait_for_events(trace, waiter, due > now ? due - now : 0);
		now = clock_now();
		if (err || waiter->over_since)
			break;
		err = catch_up(trace, &tick, &interval, now);
	}
	/* The terminal has echoed "^C". */
	if (waiter->saw_ctrl_c && isatty(STDERR_FILENO))
		cli_print_message("");
	return err;
}

static void warn_of_loss(u64 count, const char *reason)
{
	if (count)
		warning("%llu %s lost: %s", count, count == 1 ? "event" : "events", reason);
}

/* That nothing happened can be said only of what was looked at, and with nothing lost. */
static void warn_of_silence(const struct trace *trace, bool has_lost)
{
	const struct trace_words *words = &trace->words;
	const struct tracer *tracer = trace->tracer;

	if (has_lost || trace->followed.has_changed || probe_is_partial(trace->probe))
		warning("there is no record, but see the warnings above");
	else if (words->scope.device || words->pid || words->jobs ||
		 (tracer->has_filter && tracer->has_filter(trace)))
		warning("nothing matched the filters");
	else
		warning("%s", tracer->if_silent);
}

static int warn_of_gaps(const struct trace *trace)
{
	struct losses losses;
	u64 skipped;
	const int err = probe_losses(trace->probe, &losses, &skipped);

	if (err)
		return err;
	losses.unpaired += probe_count_unreturned(trace->probe);
	warn_of_loss(losses.table_full, "too many objects were active at once");
	warn_of_loss(losses.ring_full, "the output did not keep up");
	warn_of_loss(skipped,
		     "the kernel skips a hook that interrupts itself or a kprobe, or is preempted");
	warn_of_loss(losses.unpaired, "a kprobe missed the entry or the return of a call");
	warn_of_loss(losses.unreadable, "the arguments of a verb were not in memory");
	if (losses.unrecognised)
		warning("the device, number or owner of some objects is not known, and no filter "
			"matches them: the RDMA modules have no BTF, and their structs are unfamiliar");
	if (!trace->printer.count && !trace->has_explained)
		warn_of_silence(trace, skipped || memcmp(&losses, &(struct losses){},
							 sizeof(losses)) != 0);
	return 0;
}

static int finish(struct trace *trace)
{
	int err = call(trace, trace->tracer->end);

	err = err ?: programs_set_gate(trace, false) ?: programs_read_events(trace);
	trace->is_over = true;
	keep_history(trace, clock_now());
	err = err ?: call(trace, trace->tracer->report);
	err = printer_finish(&trace->printer, err);
	return err || trace->tracer->is_recorder ? err : warn_of_gaps(trace);
}

static int open_timeline(struct trace *trace)
{
	if (!trace->words.perfetto || trace->perfetto.path)
		return 0;
	return perfetto_open(&trace->perfetto, trace->words.perfetto, trace->tracer->title);
}

static int load_and_trace(struct trace *trace, struct waiter *waiter)
{
	int err;

	processes_open(trace->cli->session.host);
	err = call(trace, trace->tracer->prepare) ?: programs_open(trace);
	err = err ?: open_timeline(trace) ?: start(trace, waiter);
	err = err ?: follow(trace, waiter) ?: finish(trace);
	if (trace->tracer->stop)
		trace->tracer->stop(trace);
	programs_close(trace);
	map_clear(&trace->tracks, free);
	history_free(&trace->devices);
	processes_close();
	return err;
}

/* Standard error may have stalled too, so say it while writes still have a limit. */
static int report_stall(struct cli *cli)
{
	writer_free(&cli->out);
	return cli_report(error_set(ETIMEDOUT, "the output is cut short: its reader has stalled"));
}

static bool is_fifo(const char *path)
{
	struct stat status;

	return path && !stat(path, &status) && S_ISFIFO(status.st_mode);
}

int trace_run(struct cli *cli, const struct tracer *tracer, void *state)
{
	struct trace trace = { .tracer = tracer, .state = state, .cli = cli };
	struct waiter waiter;
	int err;

	cli->schema = tracer->schema;
	err = trace_read_words(cli, tracer, &trace.words);
	err = err ?: programs_check(tracer) ?: trace_make_filter(&trace);
	/* Opening one waits for its reader, and signals must be able to end that. */
	if (!err && is_fifo(trace.words.perfetto))
		err = open_timeline(&trace);
	err = err ?: waiter_open(&waiter, tracer->is_recorder && trace.words.command);
	if (err)
		return perfetto_close(&trace.perfetto, err);
	session_open(&trace.devices.session, cli->session.host);
	cli_stream_printer(cli, &trace.printer);
	err = perfetto_close(&trace.perfetto, load_and_trace(&trace, &waiter));
	if (waiter.has_given_up)
		err = report_stall(cli);
	/* The command's status is what counts, whatever has become of the recording. */
	if (waiter.serves_command && waiter.has_spawned) {
		cli_report(err);
		writer_free(&cli->out);
		err = 0;
	}
	waiter_close(&waiter);
	return err ?: waiter.status;
}
