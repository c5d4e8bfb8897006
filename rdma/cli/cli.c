// SPDX-License-Identifier: GPL-2.0-only
/* From a line of words to a command, and from its result to an exit status. */
#include <unistd.h>

#include "base/error.h"
#include "base/text.h"
#include "rdma/cli/args.h"

static const char usage[] =
	"Usage: rdma [OPTIONS] OBJECT [COMMAND | help]\n"
	"       rdma help OBJECT\n"
	"       rdma [OPTIONS] [-f] -b FILE\n"
	"\n"
	"Objects:\n"
	"  dev        devices\n"
	"  link       ports, and software devices on a netdev\n"
	"  resource   QPs, CM ids, CQs, MRs, PDs, contexts and SRQs\n"
	"  system     settings of the RDMA subsystem\n"
	"  statistic  counters of ports, QPs and MRs\n"
	"  monitor    devices as they come and go\n"
	"  trace      latency inside the kernel, measured with eBPF\n"
	"  top        ports and processes, live\n"
	"  usage      what each process, cgroup, user or device holds\n"
	"  conn       who talks to whom, and who is stuck\n"
	"  watch      a line for each failure, with its process, peer and cause\n"
	"  query      a process's contexts, PDs, MRs and QPs in detail\n"
	"  gid        GID tables, and the index to use for a peer\n"
	"  topo       where each device sits: PCIe, NUMA node and nearest GPUs\n"
	"  doctor     what is wrong, and what mends it\n"
	"  export     metrics for Prometheus\n"
	"  snapshot   save all that the commands above can read\n"
	"  diff       what differs among snapshots\n"
	"\n"
	"Options:\n"
	"  -V[ersion]    print the version\n"
	"  -d[etails]    more fields; twice for the driver's own\n"
	"  -j[son]       JSON output\n"
	"  -p[retty]     indent JSON\n"
	"  -r[aw]        the driver's binary context in place of fields\n"
	"  -o[neline]    keep each record on one line\n"
	"  -b[atch]      run the commands in FILE; - is standard input\n"
	"  -f[orce]      go on with a batch after a failure\n"
	"  -S FILE       answer from a snapshot; several, or a folder, for a fleet\n"
	"  -t[imestamp]  begin each record of a stream with its time\n"
	"  -deb[ug]      log what is said to the kernel, for a fault report\n";

static int help_with_object(struct cli *cli);

/* clang-format off */
static const struct command objects[] = {
	{ "help", help_with_object },
	{ "dev", cmd_dev },
	{ "link", cmd_link },
	{ "resource", cmd_resource },
	{ "system", cmd_system },
	{ "statistic", cmd_statistic },
	{ "monitor", cmd_monitor, LIVE_HOST },
	{ "trace", cmd_trace, LIVE_HOST },
	{ "top", cmd_top, ONE_HOST },
	{ "usage", cmd_usage },
	{ "query", cmd_query },
	{ "gid", cmd_gid },
	{ "doctor", cmd_doctor },
	{ "export", cmd_export, ONE_HOST },
	{ "snapshot", cmd_snapshot, LIVE_HOST },
	{ "diff", cmd_diff, LIVE_HOST },
	{ "conn", cmd_conn, ALL_HOSTS },
	{ "watch", cmd_watch, LIVE_HOST },
	{ "topo", cmd_topo },
	{},
};
/* clang-format on */

int cli_require(const struct cli *cli, enum host_need need)
{
	if (need == LIVE_HOST && cli->fleet.count)
		return error_set(EINVAL, "'%s' does not go with -S: a snapshot can only be read",
				 cli->keyword);
	if (need == ONE_HOST && cli->fleet.is_many)
		return error_set(EINVAL, "'%s' takes one snapshot, and no folder", cli->keyword);
	return 0;
}

int menu_run(struct cli *cli, const struct command *commands, int (*by_default)(struct cli *cli))
{
	if (!args_left(cli) && by_default)
		return by_default(cli);
	if (!args_left(cli))
		return error_set(EINVAL,
				 "the command is incomplete after '%s'; add 'help' for the usage",
				 cli->keyword);

	for (const struct command *command = commands; command->name; command++)
		if (args_accept(cli, command->name))
			return cli_require(cli, command->needs) ?: command->run(cli);
	if (commands == objects)
		return error_verbatim(EINVAL, "Unknown object '%s'.", *cli->words);
	for (const struct command *command = commands; command->name; command++)
		if (args_accept_twin(cli, command->name))
			return cli_require(cli, command->needs) ?: command->run(cli);
	return args_unknown(cli);
}

static void put_fields(struct writer *out, const struct schema *schema)
{
	put_format(out, "\nFields of %s:\n", schema->name);
	for (size_t i = 0; i < schema->count; i++)
		put_format(out, "  %-20s %s\n", schema->fields[i].name, schema->fields[i].help);
}

int cmd_help(struct cli *cli)
{
	if (cli->is_completing)
		return 0;
	put_string(&cli->out, cli->usage);
	if (cli->schema)
		put_fields(&cli->out, cli->schema);
	return 0;
}

/* `help OBJECT`. Further words are dropped, or `help` might become the value of a change. */
static int help_with_object(struct cli *cli)
{
	char *words[] = { *cli->words, (char *)"help", NULL };

	if (!args_left(cli))
		return cmd_help(cli);
	if (cli->is_completing)
		return args_at_cursor(cli) ? menu_run(cli, objects, NULL) : 0;
	if (abbreviates(*cli->words, "help"))
		return cmd_help(cli);
	cli->words = words;
	cli->after_dashes = NULL;
	/* Those that have no menu fail on the word, with their usage set. */
	if (menu_run(cli, objects, NULL) < 0)
		cmd_help(cli);
	cli->words = NULL;
	return 0;
}

static bool ends_in_help(char *const *words)
{
	while (words[0] && words[1])
		words++;
	return words[0] && !strcmp(words[0], "help");
}

void cli_print_message(const char *message)
{
	struct writer stream = WRITER_TO_FD(STDERR_FILENO);

	put_line_escaped(&stream, message);
	put_char(&stream, '\n');
	writer_flush(&stream);
	writer_free(&stream);
}

int cli_report(int result)
{
	if (result >= 0)
		return result;
	cli_print_message(error_message());
	return 1;
}

static int run_line(struct cli *cli)
{
	int result;

	cli->words = cli->line;
	cli->scope = (struct scope){};
	cli->usage = usage;
	cli->schema = NULL;
	cli->is_parsed = false;
	result = menu_run(cli, objects, cmd_help);
	session_forget(&cli->session);
	return result;
}

/* Help and a mistake in the words are the same on every host. */
static int run_on_host(struct fleet *fleet, void *context, bool *stop)
{
	struct cli *cli = context;
	const int result = run_line(cli);
	const bool is_full = shaper_is_full(&cli->output.shaper);

	*stop = is_full || cli->out.error ||
		(!cli->is_parsed && (!result || result == -EINVAL || ends_in_help(cli->line)));
	return is_full ? 0 : result;
}

static bool visits_hosts_itself(const char *object)
{
	const struct command *command = objects;

	while (object && command->name && !abbreviates(object, command->name))
		command++;
	return object && command->needs == ALL_HOSTS;
}

/* The hosts that answered are printed, sorted and counted whatever the others did. */
static int run_on_fleet(struct cli *cli, struct fleet_outcome *outcome)
{
	int err;

	if (visits_hosts_itself(*cli->line))
		return output_close(cli, run_line(cli));
	err = fleet_visit(&cli->fleet, &cli->session, run_on_host, cli, outcome);
	if (outcome->failed)
		cli->output.if_empty = NULL;
	err = output_close(cli, err ?: !outcome->answered);
	return err ?: outcome->status ?: outcome->failed > 0;
}

static int run_on_one(struct cli *cli)
{
	const int err = cli->fleet.count ? fleet_open(&cli->fleet, 0, &cli->session) : 0;

	if (err)
		return err;
	return output_close(cli, fleet_check_gaps(&cli->fleet, cli->session.host, run_line(cli)));
}

int cli_run(struct cli *cli, char **words)
{
	struct fleet_outcome outcome = {};
	int result;

	warning_set_handler(cli->is_completing ? NULL : cli_print_message);
	cli->line = words;
	/* Until a command begins: a snapshot that cannot be read is no case for help. */
	cli->is_parsed = !cli->is_completing;
	result = cli->fleet.is_many && !cli->is_completing ? run_on_fleet(cli, &outcome) :
							     run_on_one(cli);
	/* So `help` works after any word, yet can still be a name. */
	if (result < 0 && !cli->is_parsed && (cli->is_completing || ends_in_help(words)))
		result = cmd_help(cli) ?: outcome.failed > 0;
	result = writer_flush(&cli->out) ?: result;
	fleet_print_messages();
	return cli_report(result);
}
