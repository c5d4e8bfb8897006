// SPDX-License-Identifier: GPL-2.0-only
/* rdma topo */
#include "port/topology.h"
#include "rdma/cli/args.h"

int cmd_topo(struct cli *cli)
{
	const struct param params[] = { { "dev", arg_device, &cli->scope }, {} };
	int err;

	cli->usage = "Usage: rdma topo [show] [dev DEV]\n";
	cli->schema = &topology_schema;
	args_accept(cli, "show");
	err = args_parse(cli, params) ?: output_open(cli, NULL, FORMAT_TABLE);
	return err ?: topology_list(&cli->session, &cli->scope, cli->output.sink);
}
