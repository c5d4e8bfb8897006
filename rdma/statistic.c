// SPDX-License-Identifier: GPL-2.0-only
/* rdma statistic, for ports and MRs */
#include "change/change.h"
#include "port/port_counters.h"
#include "rdma/cli/args.h"
#include "rdma/cli/interval.h"
#include "rdma/cli/listing.h"
#include "rdma/cli/shape.h"

static int sample_ports(struct session *session, void *scope, struct sink *sink)
{
	return port_counters_list(session, scope, sink);
}

/* "interval SECONDS [count N]" and "fields FIELD,...", in either order. */
static int read_rate_words(struct cli *cli)
{
	struct interval interval = {};
	const struct param params[] = {
		{ "interval", arg_interval, &interval, .required = true },
		{ "fields", arg_fields, &interval.fields },
		{},
	};

	cli->schema = &port_counters_schema;
	return args_parse(cli, params) ?:
		       interval_run(cli, &interval, &cli->scope, sample_ports, &cli->scope);
}

/* The menu has taken the first of them. */
static int show_rates(struct cli *cli)
{
	cli->words--;
	return read_rate_words(cli);
}

static int show_ports(struct cli *cli)
{
	/* The link is optional, but a device may be called "interval" too. */
	const bool has_link = args_left(cli) &&
			      (strcmp(cli->words[0], "interval") != 0 || !cli->words[1]);
	const int err = has_link ? arg_link(cli, &cli->scope) : 0;

	if (err)
		return err;
	return args_left(cli) ? read_rate_words(cli) : cli_show(cli, arg_link, port_counters_list);
}

static int show_mrs(struct cli *cli)
{
	return listing_run(cli, &resource_mr_counters, resource_list);
}

static int show(struct cli *cli)
{
	static const struct command commands[] = {
		{ "link", show_ports },	    { "mr", show_mrs },	      { "help", cmd_help },
		{ "interval", show_rates }, { "fields", show_rates }, {},
	};

	return menu_run(cli, commands, show_ports);
}

static int list_enabled(struct session *session, const struct scope *scope, struct sink *sink)
{
	return optional_counters_list(session, scope, true, sink);
}

static int list_supported(struct session *session, const struct scope *scope, struct sink *sink)
{
	return optional_counters_list(session, scope, false, sink);
}

static int mode_enabled(struct cli *cli)
{
	return cli_show(cli, arg_link, list_enabled);
}

static int mode_supported(struct cli *cli)
{
	const int err = args_left(cli) ? args_expect(cli, "link") : 0;

	return err ?: cli_show(cli, arg_link, list_supported);
}

static int mode(struct cli *cli)
{
	static const struct command commands[] = {
		{ "link", mode_enabled },
		{ "show", mode_enabled },
		{ "supported", mode_supported },
		{ "help", cmd_help },
		{},
	};

	return menu_run(cli, commands, mode_enabled);
}

struct offering {
	struct sink sink;
	struct cli *cli;
};

static int offer_counters(struct sink *sink, const struct record *record)
{
	struct cli *cli = container_of(sink, struct offering, sink)->cli;
	struct value names;

	record_get(record, &record->schema->fields[record->schema->count - 1], &names);
	for (size_t i = 0; i < names.count; i++)
		args_offer(cli, names.items[i].value.text);
	return 0;
}

static int read_port(struct cli *cli)
{
	const int err = args_expect(cli, "link") ?: arg_port(cli, &cli->scope);

	return err ?: args_expect(cli, "optional-counters");
}

static int set(struct cli *cli)
{
	struct offering offering = { { offer_counters }, cli };
	const char *names;
	int err = read_port(cli);

	if (!err && args_at_cursor(cli))
		list_supported(&cli->session, &cli->scope, &offering.sink);
	err = err ?: arg_word(cli, &names) ?: args_end(cli);
	return err ?: cli_changed(cli, optional_counters_set(&cli->session, &cli->scope, names));
}

static int unset(struct cli *cli)
{
	const int err = read_port(cli) ?: args_end(cli);

	return err ?: cli_changed(cli, optional_counters_set(&cli->session, &cli->scope, NULL));
}

int cmd_statistic(struct cli *cli)
{
	static const struct command commands[] = {
		{ "show", show },
		{ "list", show },
		{ "help", cmd_help },
		{ "qp", cmd_statistic_qp },
		{ "mr", show_mrs },
		{ "mode", mode },
		{ "set", set, LIVE_HOST },
		{ "unset", unset, LIVE_HOST },
		{},
	};

	cli->usage =
		"Usage: rdma statistic show [link LINK]\n"
		"                           [interval SECONDS [count N] [fields FIELD,...]]\n"
		"       rdma statistic mr [dev DEV] [mrn N]\n"
		"       rdma statistic mode [supported] [link LINK]\n"
		"       rdma statistic set link DEV/PORT optional-counters NAME[,NAME]...\n"
		"       rdma statistic unset link DEV/PORT optional-counters\n"
		"       rdma statistic qp show [link LINK] [FIELD VALUE]...\n"
		"                              [interval SECONDS [count N] [fields FIELD,...]]\n"
		"       rdma statistic qp mode [link LINK]\n"
		"       rdma statistic qp set link LINK auto off\n"
		"       rdma statistic qp set link LINK auto type | pid | type,pid on\n"
		"                             [optional-counters on | off]\n"
		"       rdma statistic qp bind link DEV/PORT lqpn LIST | pid PID [cntn N]\n"
		"       rdma statistic qp bind link DEV/PORT job ID | cgroup PATH | all\n"
		"       rdma statistic qp unbind link DEV/PORT cntn N [lqpn N]\n"
		"       rdma statistic qp unbind link DEV/PORT pid PID | job ID\n"
		"                                | cgroup PATH | all\n"
		"\n"
		"LINK is DEV/PORT, or DEV for all its ports.\n";
	return menu_run(cli, commands, show);
}
