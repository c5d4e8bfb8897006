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

/* Just one of @keywords must have been given: @others of them, and those in @choice. */
static int check_choice(const struct qp_choice *choice, unsigned int others, const char *keywords)
{
	const unsigned int count = others + !!choice->pid + !!choice->job + !!choice->cgroup +
				   choice->all;

	if (count == 1)
		return 0;
	return count ? error_set(EINVAL, "give only one of %s", keywords) :
		       error_set(EINVAL, "%s is missing", keywords);
}

static int run_bind(struct cli *cli, const struct qp_choice *choice, const struct ranges *qps,
		    u64 cntn)
{
	struct session *session = &cli->session;
	struct sink *sink = cli->output.sink;

	/* As in iproute2 this prints nothing, unless asked for details. */
	if (qps->count)
		return counter_bind_all(session, &cli->scope, qps, cntn,
					cli->options.details ? sink : NULL);
	if (cntn != VALUE_UNKNOWN)
		return counter_join(session, &cli->scope, choice, cntn, sink);
	return counter_bind_chosen(session, &cli->scope, choice, sink);
}

static int bind_qp(struct cli *cli)
{
	struct qp_choice choice = {};
	u64 cntn = VALUE_UNKNOWN;
	struct ranges qps = {};
	const struct param params[] = {
		{ "link", arg_port, &cli->scope, .required = true },
		{ "lqpn", arg_ranges, &qps },
		{ "cntn", arg_u32, &cntn },
		{ "pid", arg_process, &choice.pid },
		{ "job", arg_word, &choice.job },
		{ "cgroup", arg_word, &choice.cgroup },
		{ "all", arg_flag, &choice.all },
		{},
	};
	int err = args_parse(cli, params);

	err = err ?: check_choice(&choice, !!qps.count, "'lqpn', 'pid', 'job', 'cgroup' or 'all'");
	if (!err && cntn != VALUE_UNKNOWN && !qps.count && !choice.pid)
		err = error_set(EINVAL, "'cntn' goes only with 'lqpn' or 'pid'");
	err = err ?: output_open(cli, NULL, FORMAT_TEXT);
	err = err ?: run_bind(cli, &choice, &qps, cntn);
	free(qps.list);
	return err;
}

static int unbind_qp(struct cli *cli)
{
	u64 lqpn = VALUE_UNKNOWN, cntn = VALUE_UNKNOWN;
	struct qp_choice choice = {};
	const struct param params[] = {
		{ "link", arg_port, &cli->scope, .required = true },
		{ "cntn", arg_u32, &cntn },
		{ "lqpn", arg_u32, &lqpn },
		{ "pid", arg_process, &choice.pid },
		{ "job", arg_word, &choice.job },
		{ "cgroup", arg_word, &choice.cgroup },
		{ "all", arg_flag, &choice.all },
		{},
	};
	int err = args_parse(cli, params);

	if (!err && lqpn != VALUE_UNKNOWN && cntn == VALUE_UNKNOWN)
		return error_set(EINVAL, "'cntn' is missing");
	if (!err)
		err = check_choice(&choice, cntn != VALUE_UNKNOWN,
				   "'cntn', 'pid', 'job', 'cgroup' or 'all'");
	err = err ?: output_open(cli, NULL, FORMAT_TEXT);
	if (err)
		return err;
	if (cntn != VALUE_UNKNOWN)
		return counter_unbind(&cli->session, &cli->scope, cntn, lqpn);
	return counter_unbind_chosen(&cli->session, &cli->scope, &choice, cli->output.sink);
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
