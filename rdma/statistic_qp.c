// SPDX-License-Identifier: GPL-2.0-only
/* rdma statistic qp */
#include <stdlib.h>

#include "base/error.h"
#include "change/change.h"
#include "rdma/cli/args.h"
#include "rdma/cli/listing.h"

static int show(struct cli *cli)
{
	return listing_run(cli, &resource_qp_counter, resource_list);
}

static int mode(struct cli *cli)
{
	const int err = args_left(cli) ? args_expect(cli, "link") : 0;

	return err ?: cli_show(cli, arg_link, counter_mode_list);
}

static int add_criterion(const char *name, void *context)
{
	u32 *criteria = context;

	if (!strcmp(name, "type"))
		*criteria |= RDMA_COUNTER_MASK_QP_TYPE;
	else if (!strcmp(name, "pid"))
		*criteria |= RDMA_COUNTER_MASK_PID;
	else
		return error_set(EINVAL, "bad criterion '%s': expected type, pid or type,pid",
				 name);
	return 0;
}

static int read_auto_mode(struct cli *cli, struct counter_mode *mode)
{
	const struct param params[] = { { "optional-counters", arg_on_off, &mode->with_optional },
					{} };
	const char *criteria;
	int err;

	if (args_accept(cli, "off"))
		return args_end(cli);
	args_offer(cli, "type");
	args_offer(cli, "pid");
	err = arg_word(cli, &criteria);
	err = err ?: parse_list("criteria", criteria, add_criterion, &mode->criteria);
	return err ?: args_expect(cli, "on") ?: args_parse(cli, params);
}

static int set(struct cli *cli)
{
	struct counter_mode auto_mode = {};
	int err = args_expect(cli, "link");

	if (!err && args_left(cli))
		err = arg_link(cli, &cli->scope);
	if (err)
		return err;
	if (!args_left(cli))
		return cli_show(cli, arg_link, counter_mode_list);
	err = args_expect(cli, "auto")		  ?:
		      cli_require(cli, LIVE_HOST) ?:
						    read_auto_mode(cli, &auto_mode);
	return err ?: cli_changed(cli, counter_mode_set(&cli->session, &cli->scope, &auto_mode));
}

static int bind_qp(struct cli *cli)
{
	u64 cntn = VALUE_UNKNOWN;
	struct ranges qps = {};
	u32 pid = 0;
	const struct param params[] = {
		{ "link", arg_port, &cli->scope, .required = true },
		{ "lqpn", arg_ranges, &qps },
		{ "cntn", arg_u32, &cntn },
		{ "pid", arg_process, &pid },
		{},
	};
	int err = args_parse(cli, params);

	if (!err && !pid == !qps.count)
		err = error_set(EINVAL, pid ? "give 'lqpn' or 'pid', not both" :
					      "'lqpn' or 'pid' is missing");
	if (!err && pid)
		err = process_qps(&cli->session, &cli->scope, pid, &qps);
	if (!err)
		err = cli_changed(cli, counter_bind_all(&cli->session, &cli->scope, &qps, cntn));
	free(qps.list);
	return err;
}

static int unbind_qp(struct cli *cli)
{
	u64 lqpn = VALUE_UNKNOWN, cntn;
	const struct param params[] = {
		{ "link", arg_port, &cli->scope, .required = true },
		{ "cntn", arg_u32, &cntn, .required = true },
		{ "lqpn", arg_u32, &lqpn },
		{},
	};
	const int err = args_parse(cli, params);

	return err ?: cli_changed(cli, counter_unbind(&cli->session, &cli->scope, cntn, lqpn));
}

int cmd_statistic_qp(struct cli *cli)
{
	static const struct command commands[] = {
		{ "show", show },
		{ "list", show },
		{ "mode", mode },
		{ "set", set },
		{ "bind", bind_qp, LIVE_HOST },
		{ "unbind", unbind_qp, LIVE_HOST },
		{ "help", cmd_help },
		{},
	};

	return menu_run(cli, commands, show);
}
