// SPDX-License-Identifier: GPL-2.0-only
/* rdma conn */
#include <stdio.h>

#include "base/clock.h"
#include "base/error.h"
#include "conn/conn.h"
#include "rdma/cli/listing.h"

struct command_line {
	struct cli *cli;
	struct conns conns;
	struct filter filter;
	struct shape shape;
	const char *link; /* DEV or DEV/PORT */
	u64 interval_ns;
	bool queries;
};

struct shower {
	struct sink sink;
	const struct filter *filter;
	struct sink *output;
	struct conn *conn;
};

/* In a fleet, each host has devices of its own. */
static int arg_link_name(struct cli *cli, void *target)
{
	*(const char **)target = *cli->words;
	return cli->fleet.is_many ? arg_word(cli, target) : arg_link(cli, &(struct scope){});
}

/* It is only a filter, since the far ends may be on any device. */
static int filter_by_link(struct filter *filter, const char *link)
{
	const char *port = strchrnul(link, '/');
	char name[DEVICE_NAME_SIZE];
	int err;

	snprintf(name, sizeof(name), "%.*s", (int)(port - link), link);
	err = filter_add(filter, schema_find(&conn_schema, "ifname"), name);
	if (!err && *port && port[1])
		err = filter_add(filter, schema_find(&conn_schema, "port"), port + 1);
	return err;
}

/* A snapshot's queries disturb nobody. */
static int measure(struct fleet *fleet, void *context, bool *stop)
{
	struct command_line *line = context;
	static const struct filter all;

	line->conns.queries = fleet->snapshot.has_queries ? &all :
			      line->queries		  ? &line->filter :
							    NULL;
	return conns_measure(&line->conns, &line->cli->session, line->interval_ns);
}

/* Returns 1 if some of the hosts failed. */
static int measure_all(struct cli *cli, struct command_line *line)
{
	struct fleet_outcome outcome;
	int err;

	if (!cli->fleet.is_many)
		return measure(&cli->fleet, line, NULL);
	line->conns.is_fleet = true;
	err = fleet_visit(&cli->fleet, &cli->session, measure, line, &outcome);
	return err ?: outcome.failed > 0;
}

static int show_if_matching(struct sink *sink, const struct record *record)
{
	const struct shower *shower = container_of(sink, struct shower, sink);

	if (!filter_matches(shower->filter, record))
		return 0;
	conn_mark_shown(shower->conn);
	return shower->output->put(shower->output, record);
}

static int put_rows(struct cli *cli, const struct command_line *line)
{
	struct shower shower = { { show_if_matching }, &line->filter, cli->output.sink };
	int err = 0;

	for (size_t i = 0; i < line->conns.count && !err; i++) {
		shower.conn = line->conns.list[i];
		fleet_speak_of(conn_host(shower.conn)->name);
		err = conn_put(shower.conn, &shower.sink);
	}
	return err;
}

/* The verdict comes last, where the eye falls. */
static int report(struct cli *cli, struct command_line *line)
{
	const int status = measure_all(cli, line);
	int err = status < 0 ? status : conns_join(&line->conns);

	err = output_close(cli, err ?: put_rows(cli, line)) ?: writer_flush(&cli->out);
	if (err)
		return err;
	fleet_print_messages();
	conns_warn(&line->conns);
	return status;
}

int cmd_conn(struct cli *cli)
{
	struct command_line line = { cli, .interval_ns = NS_PER_SECOND };
	const struct param params[] = {
		{ "dev", arg_link_name, &line.link },
		{ "link", arg_link_name, &line.link },
		{ "query", arg_flag, &line.queries },
		{ "interval", arg_seconds, &line.interval_ns },
		{},
	};
	int err;

	cli->usage =
		"Usage: rdma conn [show] [dev DEV | link DEV/PORT] [FIELD VALUE,...]... [query]\n"
		"                 [interval SECONDS] [fields FIELD,...] [sort FIELD [desc]]\n"
		"                 [limit N] [count [by FIELD,...]]\n";
	if (args_left(cli) && (args_at_cursor(cli) || starts_with(*cli->words, "sh")))
		args_accept(cli, "show");
	err = listing_parse(cli, &conn_schema, params, &line.filter, &line.shape);
	if (!err && line.link)
		err = filter_by_link(&line.filter, line.link);
	err = err ?: output_open(cli, &line.shape, FORMAT_TABLE);
	err = err ?: report(cli, &line);
	conns_free(&line.conns);
	filter_free(&line.filter);
	return err;
}
