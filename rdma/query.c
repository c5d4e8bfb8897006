// SPDX-License-Identifier: GPL-2.0-only
/* rdma query */
#include "query/qp.h"
#include "rdma/cli/args.h"

/* QPs have no @kind, since their answers are matched before they are put. */
static int run(struct cli *cli, const struct query_kind *kind)
{
	struct query query = { .fd = VALUE_UNKNOWN, .handle = VALUE_UNKNOWN };
	const struct param params[] = {
		{ "pid", arg_process, &query.pid, .required = true },
		{ "dev", arg_device, &query.scope },
		{ "fd", arg_u32, &query.fd },
		{ kind == &query_ctx ? NULL : "handle", arg_u32, &query.handle },
		{},
	};
	int err;

	cli->schema = kind ? &kind->schema : &query_qp_schema;
	err = args_parse(cli, params) ?: output_open(cli, NULL, FORMAT_TEXT);
	if (err)
		return err;
	return kind ? query_run(&cli->session, kind, &query, cli->output.sink) :
		      query_qps_run(&cli->session, &query, cli->output.sink);
}

static int ctx(struct cli *cli)
{
	return run(cli, &query_ctx);
}

static int pd(struct cli *cli)
{
	return run(cli, &query_pd);
}

static int mr(struct cli *cli)
{
	return run(cli, &query_mr);
}

static int qp(struct cli *cli)
{
	return run(cli, NULL);
}

int cmd_query(struct cli *cli)
{
	static const struct command commands[] = {
		{ "ctx", ctx }, { "pd", pd }, { "mr", mr }, { "help", cmd_help }, { "qp", qp }, {},
	};

	cli->usage = "Usage: rdma query ctx pid PID [dev DEV] [fd N]\n"
		     "       rdma query pd | mr | qp pid PID [dev DEV] [fd N] [handle N]\n";
	return menu_run(cli, commands, cmd_help);
}
