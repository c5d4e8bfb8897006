// SPDX-License-Identifier: GPL-2.0-only
/* rdma monitor */
#include "obj/monitor.h"
#include "rdma/cli/args.h"

static void announce(void *cli)
{
	output_announce(cli, "Monitoring", "devices");
}

static int listen_to_events(struct cli *cli)
{
	const int err = args_end(cli);

	output_open_stream(cli);
	cli->output.printer.options.unbuffered = true;
	return err ?: monitor_events(&cli->session, cli->output.sink, announce, cli);
}

int cmd_monitor(struct cli *cli)
{
	static const struct command commands[] = { { "help", cmd_help }, {} };

	cli->usage = "Usage: rdma monitor\n";
	return menu_run(cli, commands, listen_to_events);
}
