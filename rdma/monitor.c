// SPDX-License-Identifier: GPL-2.0-only
/* rdma monitor */
#include "obj/system.h"
#include "rdma/args.h"

static int listen_to_events(struct cli *cli)
{
	struct printer printer;
	const int err = args_end(cli);

	cli_stream_printer(cli, &printer, FORMAT_TEXT);
	printer.options.unbuffered = true;
	return err ?: printer_finish(&printer, monitor_events(&cli->session, &printer.sink));
}

int cmd_monitor(struct cli *cli)
{
	static const struct command commands[] = { { "help", cmd_help }, {} };

	cli->usage = "Usage: rdma monitor\n";
	return menu_run(cli, commands, listen_to_events);
}
