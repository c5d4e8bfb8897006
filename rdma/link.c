// SPDX-License-Identifier: GPL-2.0-only
/* rdma link */
#include "change/change.h"
#include "port/link.h"
#include "rdma/cli/listing.h"

static int show(struct cli *cli)
{
	return listing_show(cli, &link_schema, arg_link, link_list);
}

static int arg_type(struct cli *cli, void *target)
{
	args_offer(cli, "rxe");
	args_offer(cli, "siw");
	args_offer(cli, "sim");
	args_offer(cli, "simib");
	return arg_word(cli, target);
}

static int add_link(struct cli *cli)
{
	const char *name, *type, *netdev;
	const struct param params[] = {
		{ "type", arg_type, &type, .required = true },
		{ "netdev", arg_netdev, &netdev, .required = true },
		{},
	};
	const int err = arg_word(cli, &name) ?: args_parse(cli, params);

	return err ?: link_add(&cli->session, name, type, netdev);
}

static int delete_link(struct cli *cli)
{
	struct scope scope;
	const int err = arg_device(cli, &scope) ?: args_end(cli);

	return err ?: cli_changed(cli, link_delete(&cli->session, scope.device));
}

int cmd_link(struct cli *cli)
{
	static const struct command commands[] = {
		{ "add", add_link, LIVE_HOST },
		{ "delete", delete_link, LIVE_HOST },
		{ "show", show },
		{ "list", show },
		{ "help", cmd_help },
		{},
	};

	cli->usage = "Usage: rdma link show [DEV[/PORT]] [FIELD VALUE]...\n"
		     "       rdma link add NAME type rxe | siw | sim | simib netdev NETDEV\n"
		     "       rdma link delete DEV\n"
		     "\n" LISTING_USAGE;
	return menu_run(cli, commands, show);
}
