// SPDX-License-Identifier: GPL-2.0-only
/* The printer that a command gets, under the options that it was given. */
#include "rdma/args.h"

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

void cli_printer(struct cli *cli, struct printer *printer, enum format format)
{
	init_printer(cli, printer, cli->options.json ? FORMAT_JSON : format);
}

void cli_stream_printer(struct cli *cli, struct printer *printer, enum format format)
{
	init_printer(cli, printer, cli->options.json ? FORMAT_JSON_LINES : format);
}

int cli_show(struct cli *cli, int (*read_scope)(struct cli *cli, void *scope),
	     int (*list)(struct session *session, const struct scope *scope, struct sink *sink))
{
	const int err = (args_left(cli) ? read_scope(cli, &cli->scope) : 0) ?: args_end(cli);
	struct printer printer;

	if (err)
		return err;
	cli_printer(cli, &printer, FORMAT_TEXT);
	return printer_finish(&printer, list(&cli->session, &cli->scope, &printer.sink));
}

int cli_changed(struct cli *cli, int status)
{
	struct printer printer;

	cli_printer(cli, &printer, FORMAT_TEXT);
	return printer_finish(&printer, status);
}
