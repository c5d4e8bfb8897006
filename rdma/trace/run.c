// SPDX-License-Identifier: GPL-2.0-only
/* The life cycle that all tracers share. */
#include <stdio.h>
#include <unistd.h>

#include "base/error.h"
#include "out/bars.h"
#include "rdma/args.h"
#include "rdma/trace/tracer.h"
#include "rdma/trace/watch.h"

struct plan {
	u64 duration_ns; /* 0 for no limit */
	char **command;	 /* or NULL */
	int command_output;
};

int trace_put(struct trace *trace, const struct schema *schema, const void *data)
{
	struct printer *printer = &trace->printer;
	const struct record record = { schema, data };
	const int err = sink_put(&printer->sink, schema, data);

	if (err || printer->options.format != FORMAT_TEXT || printer->options.oneline)
		return err;
	for (size_t i = 0; i < schema->count; i++) {
		const struct histogram *histogram = record_histogram(&record, &schema->fields[i]);

		if (histogram)
			put_bars(printer->writer, histogram);
	}
	return writer_status(printer->writer);
}

static int parse_plan(struct cli *cli, struct plan *plan)
{
	const struct param params[] = {
		{ .keyword = "duration", .read = arg_seconds, .target = &plan->duration_ns },
		{},
	};
	char *program;
	int err;

	/* In "rdma -- trace cq" the dashes only end the options. */
	if (!cli->after_dashes || cli->after_dashes < cli->words)
		return args_parse(cli, params);

	program = *cli->after_dashes;
	if (!program || cli->is_completing)
		return error_set(EINVAL, "a command is missing after '--'");
	*cli->after_dashes = NULL;
	err = args_parse(cli, params);
	*cli->after_dashes = program;

	plan->command = cli->after_dashes;
	/* What the command prints would spoil the JSON. */
	plan->command_output = cli->options.json ? STDERR_FILENO : STDOUT_FILENO;
	return err;
}

static int on_event(void *context, void *event, size_t size)
{
	struct trace *trace = context;

	return trace->tracer->on_event(trace, event);
}

static int start(struct trace *trace, const struct plan *plan, struct watch *watch)
{
	int err = probe_set_gate(trace->probe, true);

	if (!err)
		err = watch_set_deadline(watch, plan->duration_ns);
	if (err)
		return err;
	if (plan->command)
		return watch_spawn(watch, plan->command, plan->command_output);
	if (isatty(STDERR_FILENO))
		fprintf(stderr, "Tracing %s; Ctrl-C stops.\n", trace->tracer->subject);
	return 0;
}

static int follow(struct trace *trace, struct watch *watch)
{
	int err = 0;

	while (!err && !watch->is_over) {
		err = probe_read_events(trace->probe) ?: writer_flush(trace->printer.writer);
		if (!err)
			err = watch_wait(watch, probe_event_fd(trace->probe));
	}
	/* The terminal has echoed "^C". */
	if (watch->saw_ctrl_c && isatty(STDERR_FILENO))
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
	warn_of_loss(skipped, "the kernel skips a hook that interrupts itself");
	if (!trace->printer.count)
		warning("%s", trace->tracer->if_silent);
	return 0;
}

static int finish(struct trace *trace)
{
	int err = probe_set_gate(trace->probe, false) ?: probe_read_events(trace->probe);

	if (!err)
		err = trace->tracer->report(trace);
	return printer_finish(&trace->printer, err) ?: warn_of_gaps(trace);
}

static int load_and_trace(struct trace *trace, const struct plan *plan, struct watch *watch)
{
	size_t size;
	const void *image = trace->tracer->image(&size);
	int err = probe_open(&trace->probe, image, size, on_event, trace);

	if (err)
		return err;
	err = start(trace, plan, watch) ?: follow(trace, watch) ?: finish(trace);
	probe_close(trace->probe);
	return err;
}

int trace_run(struct cli *cli, const struct tracer *tracer)
{
	struct trace trace = { .tracer = tracer };
	struct plan plan = {};
	struct watch watch;
	int err;

	cli->schema = tracer->schema;
	err = parse_plan(cli, &plan) ?: probe_check(tracer->module) ?: watch_open(&watch);
	if (err)
		return err;
	cli_stream_printer(cli, &trace.printer, FORMAT_TEXT);
	err = load_and_trace(&trace, &plan, &watch);
	watch_close(&watch);
	return err ?: watch.status;
}
