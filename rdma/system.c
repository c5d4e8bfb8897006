// SPDX-License-Identifier: GPL-2.0-only
/* rdma system */
#include "change/change.h"
#include "obj/system.h"
#include "rdma/cli/args.h"

static int show_all(struct cli *cli)
{
	const int err = args_end(cli) ?: output_open(cli, NULL, FORMAT_TEXT);

	return err ?: system_show(&cli->session, cli->output.sink);
}

static int show(struct cli *cli)
{
	static const struct command settings[] = {
		{ "netns", show_all },
		{ "privileged-qkey", show_all },
		{ "monitor", show_all },
		{},
	};

	return menu_run(cli, settings, show_all);
}

static int set_netns(struct cli *cli)
{
	static const char *const modes[] = { "shared", "exclusive", NULL };
	unsigned int mode;
	const int err = arg_choice(cli, modes, &mode) ?: args_end(cli);

	return err ?: system_set_netns(&cli->session, mode == 0);
}

static int set_privileged_qkey(struct cli *cli)
{
	bool on;
	const int err = arg_on_off(cli, &on) ?: args_end(cli);

	return err ?: system_set_privileged_qkey(&cli->session, on);
}

static int set(struct cli *cli)
{
	static const struct command settings[] = {
		{ "help", cmd_help },
		{ "netns", set_netns },
		{ "privileged-qkey", set_privileged_qkey },
		{},
	};

	return menu_run(cli, settings, NULL);
}

int cmd_system(struct cli *cli)
{
	static const struct command commands[] = {
		{ "show", show },
		{ "set", set, LIVE_HOST },
		{ "help", cmd_help },
		{},
	};

	cli->usage = "Usage: rdma system show [netns | privileged-qkey | monitor]\n"
		     "       rdma system set netns shared | exclusive\n"
		     "       rdma system set privileged-qkey on | off\n";
	return menu_run(cli, commands, show_all);
}
