// SPDX-License-Identifier: GPL-2.0-only
/* The printer that a command gets, under the options that it was given. */
#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/error.h"
#include "rdma/cli/args.h"

static void init_printer(struct cli *cli, struct printer *printer, enum format format)
{
	const struct print_options options = {
		.format = format,
		.details = cli->options.details,
		.pretty = cli->options.pretty,
		.oneline = cli->options.oneline,
		.timestamp = cli->options.timestamp,
	};

	printer_init(printer, &cli->out, &options);
}

void cli_stream_printer(struct cli *cli, struct printer *printer)
{
	init_printer(cli, printer, cli->options.json ? FORMAT_JSON_LINES : FORMAT_TEXT);
}

static int put_host_first(struct schema *with_host, const struct schema *schema)
{
	struct field *fields = calloc(schema->count + 1, sizeof(*fields));

	if (!fields)
		return error_no_memory();
	fields[0] = host_field;
	memcpy(fields + 1, schema->fields, schema->count * sizeof(*fields));
	*with_host = (struct schema){ schema->name, fields, schema->count + 1, schema->get };
	return 0;
}

/* All records of one command have the same fields. */
static int add_host(struct sink *sink, const struct record *record)
{
	struct output *output = container_of(sink, struct output, add_host);
	const int err = output->printed.fields ? 0 :
						 put_host_first(&output->printed, record->schema);

	return err ?: sink_put(output->after_host, &output->printed, record->data);
}

static void lead_to(struct cli *cli, struct sink *sink)
{
	cli->output.add_host.put = add_host;
	cli->output.after_host = sink;
	cli->output.sink = cli->fleet.is_many ? &cli->output.add_host : sink;
}

static u64 wall_time(struct host *host)
{
	struct host_identity identity;

	host->identify(host, &identity);
	return identity.time * NS_PER_SECOND + identity.nanoseconds;
}

static int add_time(struct sink *sink, const struct record *record)
{
	struct cli *cli = container_of(sink, struct cli, output.add_time);
	struct printer *printer = &cli->output.printer;

	printer_set_time(printer, wall_time(cli->session.host));
	return printer->sink.put(&printer->sink, record);
}

void cli_announce(const char *doing, const char *what, u64 wall_ns)
{
	char line[MESSAGE_SIZE];

	snprintf(line, sizeof(line), "%s %s since %s", doing, what,
		 time_format(&(struct time_text){}, wall_ns));
	cli_print_message(line);
}

void output_announce(struct cli *cli, const char *doing, const char *what)
{
	if (!cli->fleet.count)
		cli_announce(doing, what, wall_time(cli->session.host));
}

void output_open_stream(struct cli *cli)
{
	if (cli->output.sink)
		return;
	cli_stream_printer(cli, &cli->output.printer);
	cli->output.add_time.put = add_time;
	lead_to(cli, &cli->output.add_time);
}

static int init_shaper(struct cli *cli, const struct shape *shape)
{
	struct output *output = &cli->output;
	const int err = cli->fleet.is_many ? put_host_first(&output->shaped, cli->schema) : 0;

	return err   ?:
		       shaper_init(&output->shaper, shape,
				   cli->fleet.is_many ? &output->shaped : cli->schema,
				   &output->printer.sink);
}

/* With several snapshots the first host opens it for all. */
int output_open(struct cli *cli, const struct shape *shape, enum format format)
{
	struct output *output = &cli->output;
	int err;

	if (output->sink)
		return 0;
	err = shape ? init_shaper(cli, shape) : 0;
	init_printer(cli, &output->printer, cli->options.json ? FORMAT_JSON : format);
	lead_to(cli, shape ? output->shaper.input : &output->printer.sink);
	/* A field's name is part of the command line, and may be `help`. */
	cli->is_parsed = !err;
	return err;
}

int output_close(struct cli *cli, int status)
{
	struct output *output = &cli->output;

	if (output->shaper.input)
		status = shaper_finish(&output->shaper, status);
	if (output->if_empty && !status && !output->printer.count && !cli->options.json)
		put_string(&cli->out, output->if_empty);
	if (output->sink)
		status = printer_finish(&output->printer, status);
	shaper_free(&output->shaper);
	free((struct field *)output->shaped.fields);
	free((struct field *)output->printed.fields);
	*output = (struct output){};
	return status;
}

int cli_show(struct cli *cli, int (*read_scope)(struct cli *cli, void *scope),
	     int (*list)(struct session *session, const struct scope *scope, struct sink *sink))
{
	const int err = (args_left(cli) ? read_scope(cli, &cli->scope) : 0) ?: args_end(cli);

	return err					   ?:
		       output_open(cli, NULL, FORMAT_TEXT) ?:
		       list(&cli->session, &cli->scope, cli->output.sink);
}

int cli_changed(struct cli *cli, int status)
{
	return output_open(cli, NULL, FORMAT_TEXT) ?: status;
}
