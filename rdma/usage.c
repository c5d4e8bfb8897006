// SPDX-License-Identifier: GPL-2.0-only
/* rdma usage */
#include "base/error.h"
#include "usage/usage.h"
#include "rdma/cli/args.h"
#include "rdma/cli/shape.h"
#include "sys/capability.h"

static int arg_by(struct cli *cli, void *target)
{
	static const char *const choices[] = { "process", "cgroup", "user", "dev", NULL };
	unsigned int choice;
	const int err = arg_choice(cli, choices, &choice);

	if (!err)
		*(enum usage_by *)target = choice;
	return err;
}

/* Why an object may have no owner that we can name. */
static void warn_of_unattributed(struct session *session, const struct usage *row)
{
	const char *reason =
		"the threads that made them are gone, and no single process holds them";

	if (!usage_total_objects(row))
		return;
	if (!in_host_pid_namespace(session->host))
		reason = "their owners may lie outside this pid namespace";
	else if (!has_host_capability(session->host, CAP_SYS_PTRACE))
		reason = "other users' open files are hidden without CAP_SYS_PTRACE";
	else if (row->unlisted[USAGE_CTX])
		reason = "the threads that made them are gone, and their contexts are not listed";
	warning("objects without a known owner: %llu; %s", usage_total_objects(row), reason);
}

static int put_report(struct cli *cli, const struct usage_query *query, struct sink *sink)
{
	struct usage_report report;
	int err = usage_collect(&cli->session, query, &report);

	for (size_t i = 0; i < report.count && !err; i++) {
		err = sink_put(sink, &usage_schema, report.rows[i]);
		if (report.rows[i]->kind == USAGE_UNATTRIBUTED)
			warn_of_unattributed(&cli->session, report.rows[i]);
	}
	if (!err)
		usage_warn_of_gaps(&report);
	if (!err && !proc_is_ours(&cli->session.tasks))
		warning("/proc belongs to another pid namespace, so names and limits are unknown");
	usage_report_free(&report);
	return err;
}

int cmd_usage(struct cli *cli)
{
	struct usage_query query = {};
	struct shape shape = {};
	const struct param params[] = {
		{ "by", arg_by, &query.by },
		{ "dev", arg_device, &query.scope },
		{ "pid", arg_process, &query.pid },
		{ "fields", arg_fields, &shape.fields },
		{ "sort", arg_sort, &shape },
		{ "limit", arg_limit, &shape.limit },
		{},
	};
	int err;

	cli->usage = "Usage: rdma usage [by process | cgroup | user | dev] [dev DEV] [pid PID]\n"
		     "                  [fields FIELD,...] [sort FIELD [desc]] [limit N]\n";
	cli->schema = &usage_schema;
	err = args_parse(cli, params) ?: output_open(cli, &shape, FORMAT_TABLE);
	return err ?: put_report(cli, &query, cli->output.sink);
}
