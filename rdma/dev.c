// SPDX-License-Identifier: GPL-2.0-only
/* rdma dev */
#include <strings.h>

#include "base/error.h"
#include "change/change.h"
#include "obj/device.h"
#include "rdma/cli/listing.h"

static int dev_show(struct cli *cli)
{
	return listing_show(cli, &device_schema, arg_device, device_list);
}

static int arg_smi(struct cli *cli, void *unused)
{
	const char *type;
	int err;

	args_offer(cli, "smi");
	err = arg_word(cli, &type);
	if (!err && strcasecmp(type, "smi") != 0)
		return error_set(EINVAL, "bad type '%s': expected smi", type);
	return err;
}

static int dev_add(struct cli *cli)
{
	struct scope parent;
	const char *name;
	const struct param params[] = {
		{ "type", arg_smi, .required = true },
		{ "parent", arg_device, &parent, .required = true },
		{},
	};
	const int err = arg_word(cli, &name) ?: args_parse(cli, params);

	return err ?: cli_changed(cli, device_add_smi(&cli->session, name, parent.device));
}

static int dev_delete(struct cli *cli)
{
	struct scope scope;
	const int err = arg_device(cli, &scope) ?: args_end(cli);

	return err ?: cli_changed(cli, device_delete_smi(&cli->session, scope.device));
}

static int set_name(struct cli *cli)
{
	const char *name;
	const int err = arg_word(cli, &name) ?: args_end(cli);

	return err ?: cli_changed(cli, device_rename(&cli->session, cli->scope.device, name));
}

static int set_netns(struct cli *cli)
{
	const char *netns;
	const int err = arg_word(cli, &netns) ?: args_end(cli);

	return err ?: cli_changed(cli, device_move(&cli->session, cli->scope.device, netns));
}

static int set_moderation(struct cli *cli)
{
	bool on = args_accept(cli, "on");
	int err = 0;

	/* Here alone iproute2 lets them be abbreviated. */
	if (!on && !args_accept(cli, "off"))
		err = arg_on_off(cli, &on);
	err = err ?: args_end(cli);
	return err ?: cli_changed(cli, device_set_moderation(&cli->session, cli->scope.device, on));
}

static int dev_set(struct cli *cli)
{
	static const struct command commands[] = {
		{ "name", set_name },
		{ "netns", set_netns },
		{ "adaptive-moderation", set_moderation },
		{},
	};

	return arg_device(cli, &cli->scope) ?: menu_run(cli, commands, NULL);
}

int cmd_dev(struct cli *cli)
{
	static const struct command commands[] = {
		{ "add", dev_add, LIVE_HOST },
		{ "delete", dev_delete, LIVE_HOST },
		{ "show", dev_show },
		{ "list", dev_show },
		{ "set", dev_set, LIVE_HOST },
		{ "help", cmd_help },
		{},
	};

	cli->usage = "Usage: rdma dev show [DEV] [FIELD VALUE]...\n"
		     "       rdma dev add NAME type smi parent DEV\n"
		     "       rdma dev delete DEV\n"
		     "       rdma dev set DEV name NEW\n"
		     "       rdma dev set DEV netns NAME | PATH | PID\n"
		     "       rdma dev set DEV adaptive-moderation on | off\n"
		     "\n" LISTING_USAGE;
	return menu_run(cli, commands, dev_show);
}
