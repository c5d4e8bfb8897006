// SPDX-License-Identifier: GPL-2.0-only
/* The entry point: options, and then one command, a batch, or completion. */
#include <fcntl.h>
#include <getopt.h>
#include <malloc.h>
#include <stdlib.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/error.h"
#include "live/live.h"
#include "rdma/cli/cli.h"

/* The release whose interface we match, for scripts that test the version. */
#define IPROUTE2_VERSION "7.1.0"
#define COMPLETE_OPTION "--complete"
/* Not among long_options, where it would make --d and --de ambiguous. */
#define DEBUG_OPTION "debug"

static const char short_options[] = "-:Vhdjproftb:S:";
static const struct option long_options[] = {
	{ "version", no_argument, NULL, 'V' },	   { "help", no_argument, NULL, 'h' },
	{ "details", no_argument, NULL, 'd' },	   { "json", no_argument, NULL, 'j' },
	{ "pretty", no_argument, NULL, 'p' },	   { "raw", no_argument, NULL, 'r' },
	{ "oneline", no_argument, NULL, 'o' },	   { "force", no_argument, NULL, 'f' },
	{ "batch", required_argument, NULL, 'b' }, { "snapshot", required_argument, NULL, 'S' },
	{ "timestamp", no_argument, NULL, 't' },   {},
};

/* Turn "-json" and "-js" into "-j", but leave "-jp" and "-pr" as the bundles they are. */
static void shorten(char *word)
{
	if (word[0] != '-' || !word[1 + strspn(word + 1, "Vhdjproft")])
		return;
	for (const struct option *option = long_options; option->name; option++) {
		if ((word[1] == option->val || word[1] == option->name[0]) &&
		    abbreviates(word + 2, option->name + 1)) {
			word[1] = option->val;
			word[2] = '\0';
		}
	}
}

static bool is_debug_option(const char *word)
{
	if (word[0] != '-')
		return false;
	word += word[1] == '-' ? 2 : 1;
	return abbreviates(word, DEBUG_OPTION) && !abbreviates(word, "details");
}

static int set_option(struct options *options, int letter, const char *word)
{
	switch (letter) {
	case 'V':
		options->version = true;
		return 0;
	case 'h':
		options->help = true;
		return 0;
	case 'd':
		options->details++;
		return 0;
	case 'j':
		options->json = true;
		return 0;
	case 'p':
		options->pretty = true;
		return 0;
	case 'r':
		options->raw = true;
		return 0;
	case 'o':
		options->oneline = true;
		return 0;
	case 'f':
		options->force = true;
		return 0;
	case 't':
		options->timestamp = true;
		return 0;
	case 'b':
		options->batch = optarg;
		return 0;
	case ':':
		return error_set(EINVAL, "option '%s' needs a file name", word);
	default:
		return error_set(EINVAL, "unknown option '%s'; see 'rdma help'", word);
	}
}

/* Options may stand anywhere. What is left goes to @words, which has room for all. */
static int read_options(struct cli *cli, int argc, char **argv, char **words)
{
	int err = 0;

	while (!err && optind < argc && strcmp(argv[optind], "--") != 0) {
		char *word = argv[optind];
		int letter;

		if (is_debug_option(word)) {
			cli->options.debug = true;
			optind++;
			continue;
		}
		shorten(word);
		letter = getopt_long(argc, argv, short_options, long_options, NULL);
		if (letter == 1)
			*words++ = optarg;
		else if (letter == 'S')
			err = fleet_add(&cli->fleet, optarg);
		else
			err = set_option(&cli->options, letter, word);
	}
	if (!err && optind < argc) {
		cli->after_dashes = words;
		memcpy(words, argv + optind + 1, (argc - optind - 1) * sizeof(*words));
	}
	return err;
}

static void offer_option(struct cli *cli, const char *typed, const char *name)
{
	const int dashes = typed[1] == '-' ? 2 : 1;

	if (!typed[dashes] || abbreviates(typed + dashes, name))
		put_format(&cli->out, "%.*s%s\n", dashes, "--", name);
}

static void offer_options(struct cli *cli, const char *typed)
{
	for (const struct option *option = long_options; option->name; option++)
		offer_option(cli, typed, option->name);
	offer_option(cli, typed, DEBUG_OPTION);
}

static bool reads_input(const struct fleet *fleet)
{
	for (size_t i = 0; i < fleet->count; i++)
		if (!strcmp(fleet->paths[i], "-"))
			return true;
	return false;
}

/* The shells call us as: rdma --complete WORD... UNFINISHED */
static int complete(struct cli *cli, int argc, char **argv, char **words)
{
	size_t count = 0;

	if (argc < 2 || read_options(cli, argc - 1, argv, words) || cli->options.batch ||
	    reads_input(&cli->fleet))
		return 0;
	if (argv[argc - 1][0] == '-' && !cli->after_dashes) {
		offer_options(cli, argv[argc - 1]);
		return cli_report(writer_flush(&cli->out));
	}
	while (words[count])
		count++;
	words[count] = argv[argc - 1];
	cli->is_completing = true;
	return cli_run(cli, words);
}

static void start_debug(void)
{
	struct utsname host = {};

	uname(&host);
	debug_set_handler(cli_print_message);
	debug("rdma-tools %s on Linux %s %s", VERSION, host.release, host.machine);
}

static int run(struct cli *cli, int argc, char **argv, char **words)
{
	int err;

	if (argc > 1 && !strcmp(argv[1], COMPLETE_OPTION))
		return complete(cli, argc - 1, argv + 1, words);
	err = read_options(cli, argc, argv, words);
	if (err)
		return cli_report(err);
	if (cli->options.debug)
		start_debug();
	if (cli->options.version) {
		put_format(&cli->out, "%s utility, iproute2-%s compatible (rdma-tools %s)\n",
			   program_invocation_short_name, IPROUTE2_VERSION, VERSION);
		return cli_report(writer_flush(&cli->out));
	}
	if (cli->options.help)
		return cli_run(cli, (char *[]){ (char *)"help", *words, NULL });
	if (cli->options.batch && *words)
		return cli_report(
			error_set(EINVAL, "'%s' cannot be given with a batch file", *words));
	if (cli->options.batch && reads_input(&cli->fleet) &&
	    (!strcmp(cli->options.batch, "-") || cli->fleet.is_many))
		return cli_report(error_set(
			EINVAL,
			"standard input can be read only once; save the snapshot to a file"));
	return cli->options.batch ? batch_run(cli, cli->options.batch) : cli_run(cli, words);
}

/* If one is closed, a socket would take its place and swallow our output. */
static void reserve_standard_descriptors(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0 && open("/", O_PATH) != fd)
			exit(EXIT_FAILURE);
}

/*
 * Left to itself, glibc puts large blocks on the heap once one has been freed. A
 * socket's buffer would then stay resident, and a long run would creep upwards.
 */
static void return_large_blocks(void)
{
#ifdef M_MMAP_THRESHOLD
	mallopt(M_MMAP_THRESHOLD, 128 * 1024);
#endif
}

int main(int argc, char **argv)
{
	struct cli cli = { .out = WRITER_TO_FD(STDOUT_FILENO) };
	char **words = calloc(argc + 1, sizeof(*words));
	int status;

	reserve_standard_descriptors();
	return_large_blocks();
	session_open(&cli.session, &live_host);
	status = words ? run(&cli, argc, argv, words) : cli_report(error_no_memory());
	session_close(&cli.session);
	fleet_free(&cli.fleet);
	writer_free(&cli.out);
	free(words);
	return status;
}
