// SPDX-License-Identifier: GPL-2.0-only
/* The life cycle that all tracers share. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/error.h"
#include "rdma/trace/tracer.h"
#include "rdma/trace/waiter.h"

#define TICK_NS (NS_PER_SECOND / 10)
#define HISTORY_PERIOD_NS NS_PER_SECOND
#define EVENTS_RING_BYTES (2 << 20)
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

static int on_event(void *context, void *event, size_t size)
{
	struct trace *trace = context;

	return trace->tracer->on_event(trace, event);
}

/* Also while nothing is printed, so that a later summary can name a device that has gone. */
static void keep_history(struct trace *trace, u64 now)
{
	if (!probe_knows(trace->probe, LAYOUT_CORE) &&
	    now >= trace->devices.updated_at + HISTORY_PERIOD_NS)
		history_update(&trace->devices);
}

static int start(struct trace *trace, struct waiter *waiter)
{
	/* What the command prints would spoil the JSON. */
	const int output = trace->cli->options.json ? STDERR_FILENO : STDOUT_FILENO;
	int err = call(trace, trace->tracer->start);

	keep_history(trace, clock_now());
	trace->started_ns = clock_now();
	err = err ?: probe_set_gate(trace->probe, true);
	if (err)
		return err;
	if (trace->words.command)
		return waiter_spawn(waiter, trace->words.command, output);
	if (isatty(STDERR_FILENO))
		fprintf(stderr, "Tracing %s; Ctrl-C stops.\n", trace->tracer->title);
	return 0;
}

static int catch_up(struct trace *trace, struct timer *tick, struct timer *interval, u64 now)
{
	int err = probe_read_events(trace->probe);

	keep_history(trace, now);
	if (!err && timer_fires(tick, now))
		err = call(trace, trace->tracer->tick);
	if (!err && timer_fires(interval, now))
		err = call(trace, trace->tracer->report);
	return err ?: writer_flush(trace->printer.writer) ?: perfetto_flush(&trace->perfetto);
}

static int follow(struct trace *trace, struct waiter *waiter)
{
	struct timer tick = timer_start(trace, TICK_NS);
	struct timer interval = timer_start(trace, trace->words.interval_ns);
	struct timer end = timer_start(trace, trace->words.duration_ns);
	int err = 0;

	while (!err) {
		const u64 due = min_u64(end.due_ns, min_u64(tick.due_ns, interval.due_ns));
		u64 now = clock_now();

		err = waiter_wait(waiter, probe_event_fd(trace->probe), due > now ? due - now : 0);
		now = clock_now();
		if (err || waiter->is_over || timer_fires(&end, now))
			break;
		err = catch_up(trace, &tick, &interval, now);
	}
	/* The terminal has echoed "^C". */
	if (waiter->saw_ctrl_c && isatty(STDERR_FILENO))
		fputc('\n', stderr);
	return err;
}

static void warn_of_loss(u64 count, const char *reason)
{
	if (count)
		warning("%llu %s lost: %s", count, count == 1 ? "event" : "events", reason);
}

static int warn_of_gaps(const struct trace *trace)
{
	struct losses losses;
	u64 skipped;
	const int err = probe_losses(trace->probe, &losses, &skipped);

	if (err)
		return err;
	warn_of_loss(losses.table_full, "too many objects were active at once");
	warn_of_loss(losses.ring_full, "the output did not keep up");
	warn_of_loss(skipped, "the kernel skips a hook that interrupts itself or is preempted");
	warn_of_loss(losses.unpaired, "a kprobe missed the entry or the return of a call");
	warn_of_loss(losses.unreadable, "the arguments of a verb were not in memory");
	if (losses.unrecognised)
		warning("the device, number or owner of some objects is not known, and no filter "
			"matches them: the RDMA modules have no BTF, and their structs are unfamiliar");
	if (!trace->printer.count)
		warning("%s", trace->tracer->if_silent);
	return 0;
}

static int finish(struct trace *trace)
{
	int err = probe_set_gate(trace->probe, false) ?: probe_read_events(trace->probe);

	trace->is_over = true;
	err = err ?: call(trace, trace->tracer->report);
	return printer_finish(&trace->printer, err) ?: warn_of_gaps(trace);
}

static int open_probe(struct trace *trace)
{
	const struct tracer *tracer = trace->tracer;
	const struct trace_words *words = &trace->words;
	const bool wants_events = words->events || words->perfetto;
	struct probe_config config = {
		.measures = tracer->measures,
		.layout_parts = LAYOUT_CORE | tracer->layout_parts,
		.filter.pid = words->pid,
		.filter.wants_events = wants_events,
		.settings = tracer->settings,
		.settings_size = tracer->settings_size,
		.ring_bytes = max_u64(tracer->ring_bytes, wants_events ? EVENTS_RING_BYTES : 0),
		.table_size = trace->table_size,
		.on_event = on_event,
		.context = trace,
	};

	if (words->scope.device)
		config.filter.device = device_describe(&trace->cli->session, words->scope.device);
	config.image = tracer->image(&config.image_size);
	return probe_open(&trace->probe, &config);
}

static int load_and_trace(struct trace *trace, struct waiter *waiter)
{
	int err = call(trace, trace->tracer->prepare) ?: open_probe(trace);

	if (err)
		return err;
	if (trace->words.perfetto)
		err = perfetto_open(&trace->perfetto, trace->words.perfetto, trace->tracer->title);
	err = err ?: start(trace, waiter) ?: follow(trace, waiter) ?: finish(trace);
	probe_close(trace->probe);
	map_clear(&trace->tracks, free);
	history_free(&trace->devices);
	return perfetto_close(&trace->perfetto, err);
}

int trace_run(struct cli *cli, const struct tracer *tracer, void *state)
{
	struct trace trace = { .tracer = tracer, .state = state, .cli = cli };
	struct waiter waiter;
	int err;

	cli->schema = tracer->schema;
	err = trace_read_words(cli, tracer, &trace.words);
	err = err ?: probe_check(tracer->module) ?: waiter_open(&waiter);
	if (err)
		return err;
	session_open(&trace.devices.session, cli->session.host);
	cli_stream_printer(cli, &trace.printer);
	err = load_and_trace(&trace, &waiter);
	waiter_close(&waiter);
	return err ?: waiter.status;
}
