/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Reading a command's words. Completion runs the same code: whichever reader
 * reaches the unfinished word offers what it would accept, and stops the command.
 */
#ifndef RDMA_CLI_ARGS_H
#define RDMA_CLI_ARGS_H

#include "rdma/cli/cli.h"

/* Read one value into @target. */
typedef int arg_reader(struct cli *cli, void *target);

struct param {
	const char *keyword;
	arg_reader *read;
	void *target;
	bool required;
};

static inline bool args_left(const struct cli *cli)
{
	return *cli->words;
}

/*
 * Read KEYWORD VALUE pairs, in any order, and then call args_end(). Keywords may
 * be abbreviated; an empty row ends @params.
 */
int args_parse(struct cli *cli, const struct param *params);
/* Step over @keyword, which must come next. */
int args_expect(struct cli *cli, const char *keyword);
/* Step over @keyword if it comes next. */
bool args_accept(struct cli *cli, const char *keyword);
/* Where the keyword `dev` or `link` was refused: step over the other, if that is spelt out. */
bool args_accept_twin(struct cli *cli, const char *keyword);
/* Step over `dev` or `link` before a name that needs no keyword. */
bool args_skip_scope_keyword(struct cli *cli);
/* Is `help` all that is left? For a command that would take it for a name. */
bool args_are_help(const struct cli *cli);
/* Refuse any further word. */
int args_end(struct cli *cli);
/* Refuse the next word as unknown. */
int args_unknown(struct cli *cli);

/* Is the next word the one being completed? */
bool args_at_cursor(const struct cli *cli);
/* Offer @word for completion, if it fits. Does nothing elsewhere. */
void args_offer(struct cli *cli, const char *word);

arg_reader arg_word;	/* const char * */
arg_reader arg_flag;	/* bool; the keyword stands alone */
arg_reader arg_on_off;	/* bool */
arg_reader arg_u32;	/* u64, so that VALUE_UNKNOWN can mean "not given" */
arg_reader arg_seconds; /* u64 nanoseconds */
arg_reader arg_ranges;	/* struct ranges, whose list the caller frees */
/* One of @choices, spelt out; NULL ends them. */
int arg_choice(struct cli *cli, const char *const *choices, unsigned int *choice);

arg_reader arg_process; /* u32: a process that exists, given by any of its threads */
arg_reader arg_netdev;	/* const char * */

/* These fill a struct scope. */
arg_reader arg_device; /* DEV; after `link` also DEV/PORT, if that is its only port */
arg_reader arg_link;   /* DEV, DEV/, DEV/PORT or DEV/- */
arg_reader arg_port;   /* DEV/PORT */

/* arg_device() in two steps, for a command that first enters another namespace. */
struct device_word {
	const char *text;
	bool is_link;
};

arg_reader arg_device_word;
int args_find_device(struct cli *cli, const struct device_word *word, struct scope *scope);

#endif
