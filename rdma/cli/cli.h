/* SPDX-License-Identifier: GPL-2.0-only */
/* The state of a running command, how it is chosen, and how it prints. */
#ifndef RDMA_CLI_CLI_H
#define RDMA_CLI_CLI_H

#include "obj/session.h"
#include "out/printer.h"
#include "rdma/cli/fleet.h"
#include "record/shape.h"

struct options {
	unsigned int details;
	bool json, pretty, oneline, raw, force, timestamp, debug, version, help;
	const char *batch;
};

/* Opened by a command, and ended by cli_run(). */
struct output {
	struct sink *sink; /* where the records go; NULL until it is open */
	struct printer printer;
	struct shaper shaper;
	struct sink add_time; /* for a stream */
	/* With several snapshots: */
	struct sink add_host, *after_host;
	struct schema shaped, printed; /* each with `host` in front */
	const char *if_empty;	       /* text to print if all went well and there was no record */
};

struct cli {
	struct options options;
	struct fleet fleet; /* of -S */
	struct session session;
	struct writer out;
	struct output output;

	char **line;		     /* all the words of the command */
	char **words;		     /* those not yet read; NULL ends them */
	char **after_dashes;	     /* the word that followed "--", or NULL */
	const char *keyword;	     /* the last one read, for messages about its value */
	struct scope scope;	     /* for commands that name a device before their verb */
	const char *usage;	     /* what help prints; each object sets its own */
	const struct schema *schema; /* whose fields help should list, if any */
	bool is_parsed;
	bool is_completing; /* the last word is unfinished: offer, do not act */
};

enum host_need {
	ANY_HOSTS, /* it is run for each */
	ALL_HOSTS, /* it is run once, and visits them itself */
	ONE_HOST,  /* live or a snapshot */
	LIVE_HOST
};

/*
 * A command returns 0, a negative errno with a message, or a positive exit
 * status. It changes and prints nothing before args_end() has succeeded.
 */
struct command {
	const char *name;
	int (*run)(struct cli *cli);
	enum host_need needs;
};

/*
 * Run the first of @commands that the next word abbreviates; an empty row ends
 * them. Without a word, run @by_default, or fail if that is NULL.
 */
int menu_run(struct cli *cli, const struct command *commands, int (*by_default)(struct cli *cli));
/* Refuse the keyword just read if -S does not meet its @need. */
int cli_require(const struct cli *cli, enum host_need need);
/* The `help` row of every menu. */
int cmd_help(struct cli *cli);
/* Run one command line, and print its error. Returns the exit status. */
int cli_run(struct cli *cli, char **words);
int batch_run(struct cli *cli, const char *path);
/* Print the error, if @result is one. Returns the exit status. */
int cli_report(int result);
/* As a line of stderr. */
void cli_print_message(const char *message);

/* output.c */

/* Print in @format, or under -j in the JSON that goes with it. @shape may be NULL. */
int output_open(struct cli *cli, const struct shape *shape, enum format format);
/* The same for a command that prints as things happen: text, or JSON Lines. */
void output_open_stream(struct cli *cli);
/* On stderr: that a stream is listening, as "@doing @what since TIME". */
void cli_announce(const char *doing, const char *what, u64 wall_ns);
/* The same for a stream of the host's, unless that is a snapshot. */
void output_announce(struct cli *cli, const char *doing, const char *what);
/* @status is that of the records' source. */
int output_close(struct cli *cli, int status);
/* A printer like the stream's, for a command that ends it itself. */
void cli_stream_printer(struct cli *cli, struct printer *printer);
/* A whole command: read a device or link, if one follows, and print what @list finds. */
int cli_show(struct cli *cli, int (*read_scope)(struct cli *cli, void *scope),
	     int (*list)(struct session *session, const struct scope *scope, struct sink *sink));
/* End a command that changed a device: it prints nothing, or under -j "[]". */
int cli_changed(struct cli *cli, int status);

int cmd_dev(struct cli *cli);
int cmd_link(struct cli *cli);
int cmd_resource(struct cli *cli);
int cmd_system(struct cli *cli);
int cmd_statistic(struct cli *cli);
int cmd_statistic_qp(struct cli *cli);
int cmd_monitor(struct cli *cli);
int cmd_usage(struct cli *cli);
int cmd_query(struct cli *cli);
int cmd_gid(struct cli *cli);
int cmd_doctor(struct cli *cli);
int cmd_trace(struct cli *cli);
int cmd_export(struct cli *cli);
int cmd_top(struct cli *cli);
int cmd_snapshot(struct cli *cli);
int cmd_diff(struct cli *cli);
int cmd_conn(struct cli *cli);
int cmd_watch(struct cli *cli);
int cmd_topo(struct cli *cli);

#endif
