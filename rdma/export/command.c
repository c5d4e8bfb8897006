// SPDX-License-Identifier: GPL-2.0-only
/* rdma export */
#include "base/error.h"
#include "rdma/cli/args.h"
#include "rdma/export/scrape.h"

#define DEFAULT_CGROUPS 100
#define MAX_CGROUPS 10000

static int arg_cgroups(struct cli *cli, void *target)
{
	const char *word;

	*(u64 *)target = DEFAULT_CGROUPS;
	/* A lone "l" or "li" is still "listen". */
	if (args_left(cli) && !args_at_cursor(cli) && abbreviates(*cli->words, "listen"))
		return 0;
	if (!args_accept(cli, "limit"))
		return 0;
	return arg_word(cli, &word) ?: parse_number("limit", word, 1, MAX_CGROUPS, target);
}

int cmd_export(struct cli *cli)
{
	struct scrape scrape = { &cli->session };
	const char *endpoint = NULL, *path = NULL;
	u64 job_limit = 0;
	const struct param params[] = {
		{ "listen", arg_word, &endpoint },
		{ "textfile", arg_word, &path },
		{ "cgroups", arg_cgroups, &scrape.cgroup_limit },
		{ "node-exporter", arg_flag, &scrape.with_node_exporter },
		{ "jobs", arg_cgroups, &job_limit },
		{ "findings", arg_flag, &scrape.with_findings },
		{},
	};
	int err;

	cli->usage = "Usage: rdma export [listen [ADDRESS:]PORT | textfile PATH]\n"
		     "                   [{jobs | cgroups} [limit N]] [node-exporter] [findings]\n";
	err = args_parse(cli, params);
	if (err)
		return err;
	if (cli->options.json)
		return error_set(EINVAL, "export writes Prometheus's text format, not JSON");
	if (endpoint && path)
		return error_set(EINVAL, "give 'listen' or 'textfile', not both");
	if (job_limit && scrape.cgroup_limit)
		return error_set(EINVAL, "give 'jobs' or 'cgroups', not both");
	scrape.is_by_job = job_limit;
	scrape.cgroup_limit = job_limit ?: scrape.cgroup_limit;
	scrape.is_served = endpoint;
	if (endpoint)
		err = scrape_serve(&scrape, endpoint, &cli->out);
	else
		err = path ? scrape_to_file(&scrape, path) : scrape_run(&scrape, &cli->out);
	stalls_free(&scrape.stalls);
	return err;
}
