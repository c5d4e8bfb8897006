// SPDX-License-Identifier: GPL-2.0-only
/* The words that all tracers share. */
#include <limits.h>

#include "base/error.h"
#include "rdma/trace/tracer.h"

static int arg_pid(struct cli *cli, void *target)
{
	const char *word;

	return arg_word(cli, &word) ?: parse_number("pid", word, 1, INT_MAX, target);
}

int arg_microseconds(struct cli *cli, void *target)
{
	const char *word;

	return arg_word(cli, &word) ?: parse_microseconds(cli->keyword, word, target);
}

static int parse_words(struct cli *cli, const struct tracer *tracer, struct trace_words *words)
{
	const struct param common[] = {
		{ "duration", arg_seconds, &words->duration_ns },
		{ "dev", arg_device, &words->scope },
		{ "pid", arg_pid, &words->pid },
		{ "events", arg_flag, &words->events },
		{ "interval", arg_seconds, &words->interval_ns },
		{ "perfetto", arg_word, &words->perfetto },
		{ "job", arg_word, &words->jobs },
	};
	const struct param of_recorder[] = {
		{ "duration", arg_seconds, &words->duration_ns },
		{ "pid", arg_pid, &words->pid },
		{ "job", arg_word, &words->jobs },
	};
	struct param params[ARRAY_SIZE(common) + TRACER_MAX_PARAMS + 1] = {};
	struct param *own = tracer->is_recorder ?
				    mempcpy(params, of_recorder, sizeof(of_recorder)) :
				    mempcpy(params, common, sizeof(common));

	memcpy(own, tracer->params, sizeof(tracer->params));
	return args_parse(cli, params);
}

int trace_read_words(struct cli *cli, const struct tracer *tracer, struct trace_words *words)
{
	char *program;
	int err;

	/* In "rdma -- trace cq" the dashes only end the options. */
	if (!cli->after_dashes || cli->after_dashes < cli->words)
		return parse_words(cli, tracer, words);

	program = *cli->after_dashes;
	if (!program || cli->is_completing)
		return error_set(EINVAL, "a command is missing after '--'");
	*cli->after_dashes = NULL;
	err = parse_words(cli, tracer, words);
	*cli->after_dashes = program;
	words->command = cli->after_dashes;
	return err;
}
