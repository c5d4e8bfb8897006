// SPDX-License-Identifier: GPL-2.0-only
/* The printer that a command gets, under the options that it was given. */
#include "rdma/cli/args.h"

static void init_printer(struct cli *cli, struct printer *printer, enum format format)
{
	const struct print_options options = {
		.format = format,
		.details = cli->options.details,
		.pretty = cli->options.pretty,
		.oneline = cli->options.oneline,
	};

	printer_init(printer, &cli->out, &options);
}

void cli_stream_printer(struct cli *cli, struct printer *printer)
{
	init_printer(cli, printer, cli->options.json ? FORMAT_JSON_LINES : FORMAT_TEXT);
}

void output_open_stream(struct cli *cli)
{
	cli_stream_printer(cli, &cli->output.printer);
	cli->output.sink = &cli->output.printer.sink;
}

int output_open(struct cli *cli, const struct shape *shape, enum format format)
{
	struct output *output = &cli->output;
	const int err =
		shape ? shaper_init(&output->shaper, shape, cli->schema, &output->printer.sink) : 0;

	init_printer(cli, &output->printer, cli->options.json ? FORMAT_JSON : format);
	output->sink = shape ? output->shaper.input : &output->printer.sink;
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
