// SPDX-License-Identifier: GPL-2.0-only
/* From an input to a run of the command. */
#include <getopt.h>
#include <stdarg.h>
#include <stdlib.h>

#include "base/array.h"
#include "base/error.h"
#include "tests/fuzz/fuzz.h"

/* What `seal` makes of main(), and of each call that has no fake. */
int rdma_main(int argc, char **argv);
_Noreturn void forbidden_call(void);

void __sanitizer_print_stack_trace(void);

struct run run;
FILE *__wrap_stdin;

void finding(const char *format, ...)
{
	va_list args;

	fprintf(stderr, "Output:\n%s\nErrors:\n%s\nFINDING: ", writer_string(&run.out),
		writer_string(&run.errors));
	va_start(args, format);
	vfprintf(stderr, format, args);
	va_end(args);
	fputc('\n', stderr);
	abort();
}

void forbidden_call(void)
{
	__sanitizer_print_stack_trace();
	finding("the call above is neither faked nor in pure.txt");
}

struct span take_line(struct span *text)
{
	const char *newline = memchr(text->data, '\n', text->length);
	const struct span line = { text->data,
				   newline ? (size_t)(newline - text->data) : text->length };
	const size_t step = line.length + !!newline;

	*text = (struct span){ text->data + step, text->length - step };
	return line;
}

struct span take_command(struct span *input)
{
	struct span command = take_line(input);

	while (command.length && !command.data[command.length - 1] && input->length)
		command.length += 1 + take_line(input).length;
	return command;
}

/* Each word is an allocation of its own, so that reading past one is noticed. */
static char **split_words(struct span command, size_t *count)
{
	char **words = NULL;

	*array_add(words, *count) = strdup("rdma");
	for (size_t i = 0; command.length && i <= command.length; i++) {
		struct writer word = WRITER_TO_MEMORY;

		for (; i < command.length && command.data[i] != ' '; i++) {
			i += !command.data[i] && i + 1 < command.length;
			put_char(&word, command.data[i]);
		}
		*array_add(words, *count) = strdup(writer_string(&word));
		writer_free(&word);
	}
	*array_add(words, *count) = NULL;
	--*count;
	return words;
}

/* The judge learns of the options from the command's own parser. */
FAKE(int, getopt_long, int argc, char *const *argv, const char *letters,
     const struct option *options, int *index)
{
	const int letter = getopt_long(argc, argv, letters, options, index);

	run.wants_json |= letter == 'j';
	run.is_batch |= letter == 'b';
	run.is_replaying |= letter == 'S';
	return letter;
}

/* Forget a bundle of options that the last run left half read. */
static void reset_getopt(void)
{
	optind = 0;
	getopt_long(1, (char *[]){ NULL, NULL }, "-", NULL, NULL);
}

void run_command(struct span command, struct span standard_input, struct span snapshots)
{
	size_t count = 0;
	char **words = split_words(command, &count);

	run = (struct run){
		.out = WRITER_TO_MEMORY,
		.errors = WRITER_TO_MEMORY,
		.is_completing = count > 1 && !strcmp(words[1], "--complete"),
		.snapshots = snapshots,
	};
	__wrap_stdin = fmemopen((void *)(standard_input.data ?: ""), standard_input.length, "r");
	reset_getopt();
	debug_set_handler(NULL);
	/* A failure that leaves no message then shows as an empty line. */
	error_format("", "%s", "");

	judge_run(rdma_main(count, words));

	fclose(__wrap_stdin);
	writer_free(&run.out);
	writer_free(&run.errors);
	while (count)
		free(words[--count]);
	free(words);
}
