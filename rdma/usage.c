// SPDX-License-Identifier: GPL-2.0-only
/* rdma usage */
#include "base/array.h"
#include "base/error.h"
#include "conn/stalls.h"
#include "usage/usage.h"
#include "rdma/cli/args.h"
#include "rdma/cli/shape.h"

static int arg_by(struct cli *cli, void *target)
{
	static const char *const choices[] = { "process", "cgroup", "user", "dev", "job", NULL };
	unsigned int choice;
	const int err = arg_choice(cli, choices, &choice);

	if (!err)
		*(enum usage_by *)target = choice;
	return err;
}

/* Why an object may have no owner that we can name. */
static void warn_of_unattributed(const struct usage *row)
{
	const char *reason =
		"the threads that made them are gone, and no single process holds them";

	if (!usage_total_objects(row))
		return;
	if (row->unlisted[USAGE_OWNERS])
		reason = row->unlisted[USAGE_OWNERS];
	else if (row->unlisted[USAGE_CTX])
		reason = "the threads that made them are gone, and their contexts are not listed";
	warning("objects without a known owner: %llu; %s", usage_total_objects(row), reason);
}

static void warn_of_gaps(const struct usage_report *report)
{
	usage_warn_of_gaps(report);
	array_for_each(gap, report->gaps, report->gap_count)
		if (gap->kind == USAGE_STALLS && !gap->is_repeat)
			warning("%s", gap->reason);
}

static int put_report(struct cli *cli, const struct usage_query *query, struct sink *sink)
{
	struct usage_report report;
	int err = usage_collect(&cli->session, query, &report);

	if (err == -ENODEV && !query->scope.device) {
		warning("%s", error_reason());
		err = 0;
	}
	for (size_t i = 0; i < report.count && !err; i++) {
		err = sink_put(sink, &usage_schema, report.rows[i]);
		if (report.rows[i]->kind == USAGE_UNATTRIBUTED)
			warn_of_unattributed(report.rows[i]);
	}
	if (!err)
		warn_of_gaps(&report);
	usage_report_free(&report);
	return err;
}

static int put_report_with_stalls(struct cli *cli, struct usage_query *query, struct sink *sink)
{
	struct stalls stalls = {};
	int err = stalls_measure(&stalls, &cli->session, &query->scope);

	query->reuse = REUSE_QPS;
	query->judge = stalls_judge;
	query->judge_context = &stalls;
	err = err ?: put_report(cli, query, sink);
	query->judge_context = NULL;
	stalls_free(&stalls);
	return err;
}

static bool is_stalls(const struct field *field)
{
	return field && field->member.offset == offsetof(struct usage, stalled_qps);
}

static bool shows_stalls(const struct shape *shape, const struct schema *chosen)
{
	array_for_each(field, chosen->fields, chosen->count)
		if (shape->fields && is_stalls(field))
			return true;
	return shape->sort && is_stalls(schema_find(&usage_schema, shape->sort));
}

static bool is_traffic(const struct field *field)
{
	return field_is_counter(field) ||
	       field->member.offset == offsetof(struct usage, uncounted_qps);
}

static bool shows_traffic(const struct shape *shape, const struct schema *chosen)
{
	const struct field *sort = shape->sort ? schema_find(&usage_schema, shape->sort) : NULL;

	array_for_each(field, chosen->fields, chosen->count)
		if (is_traffic(field))
			return true;
	return !shape->fields || (shape->sort && (!sort || is_traffic(sort)));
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

	cli->usage =
		"Usage: rdma usage [by process | job | cgroup | user | dev] [dev DEV] [pid PID]\n"
		"                  [fields FIELD,...] [sort FIELD [desc]] [limit N]\n";
	cli->schema = &usage_schema;
	err = args_parse(cli, params) ?: output_open(cli, &shape, FORMAT_TABLE);
	if (err)
		return err;
	query.omits_traffic = !shows_traffic(&shape, &cli->output.shaper.chosen);
	if (shows_stalls(&shape, &cli->output.shaper.chosen))
		return put_report_with_stalls(cli, &query, cli->output.sink);
	return put_report(cli, &query, cli->output.sink);
}
