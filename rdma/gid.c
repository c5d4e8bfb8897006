// SPDX-License-Identifier: GPL-2.0-only
/* rdma gid */
#include "port/gid.h"
#include "rdma/cli/args.h"

static int show(struct cli *cli)
{
	const struct param params[] = { { "link", arg_link, &cli->scope }, {} };
	const int err = args_parse(cli, params) ?: output_open(cli, NULL, FORMAT_TABLE);

	return err ?: gid_list(&cli->session, &cli->scope, cli->output.sink);
}

static int get(struct cli *cli)
{
	const char *address;
	const struct param params[] = { { "to", arg_word, &address, .required = true }, {} };
	const int err = args_parse(cli, params) ?: output_open(cli, NULL, FORMAT_TABLE);

	return err ?: gid_for_destination(&cli->session, address, cli->output.sink);
}

int cmd_gid(struct cli *cli)
{
	static const struct command commands[] = {
		{ "show", show }, { "list", show }, { "get", get }, { "help", cmd_help }, {},
	};

	cli->usage = "Usage: rdma gid show [link DEV[/PORT]]\n"
		     "       rdma gid get to ADDRESS\n";
	cli->schema = &gid_schema;
	return menu_run(cli, commands, show);
}
