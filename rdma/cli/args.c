// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/text.h"
#include "rdma/cli/args.h"

bool args_at_cursor(const struct cli *cli)
{
	return cli->is_completing && cli->words[0] && !cli->words[1];
}

void args_offer(struct cli *cli, const char *word)
{
	const char *typed = cli->words[0], *item;
	char *whole;

	if (!args_at_cursor(cli))
		return;
	/* In a comma list it is the last item that is unfinished. */
	item = strrchr(typed, ',') ? strrchr(typed, ',') + 1 : typed;
	if (!starts_with(word, item) ||
	    asprintf(&whole, "%.*s%s", (int)(item - typed), typed, word) < 0)
		return;
	put_line_escaped(&cli->out, whole);
	put_char(&cli->out, '\n');
	free(whole);
}

bool args_accept(struct cli *cli, const char *keyword)
{
	args_offer(cli, keyword);
	if (!args_left(cli) || args_at_cursor(cli) || !abbreviates(*cli->words, keyword))
		return false;
	cli->keyword = keyword;
	cli->words++;
	return true;
}

bool args_accept_twin(struct cli *cli, const char *keyword)
{
	const char *twin = !strcmp(keyword, "dev")  ? "link" :
			   !strcmp(keyword, "link") ? "dev" :
						      NULL;

	return twin && args_left(cli) && !strcmp(*cli->words, twin) && !args_at_cursor(cli) &&
	       args_accept(cli, twin);
}

bool args_are_help(const struct cli *cli)
{
	return args_left(cli) && !strcmp(cli->words[0], "help") && !cli->words[1];
}

int args_unknown(struct cli *cli)
{
	return error_verbatim(EINVAL, "Unknown parameter '%s'.", *cli->words);
}

static int missing(const char *keyword)
{
	return error_set(EINVAL, "'%s' is missing; add 'help' for the usage", keyword);
}

int args_expect(struct cli *cli, const char *keyword)
{
	if (args_accept(cli, keyword) || args_accept_twin(cli, keyword))
		return 0;
	return args_left(cli) ? args_unknown(cli) : missing(keyword);
}

/* While completing there is always a word left, so no command gets past this. */
int args_end(struct cli *cli)
{
	if (args_left(cli))
		return args_unknown(cli);
	cli->is_parsed = true;
	return 0;
}

/* The index of the one whose keyword comes next, or -1. */
static int accept_param(struct cli *cli, const struct param *params, u64 seen)
{
	for (int i = 0; params[i].keyword; i++)
		if (!(args_at_cursor(cli) && seen & BIT(i)) && args_accept(cli, params[i].keyword))
			return i;
	for (int i = 0; params[i].keyword; i++)
		if (args_accept_twin(cli, params[i].keyword))
			return i;
	return -1;
}

int args_parse(struct cli *cli, const struct param *params)
{
	u64 seen = 0;
	int i, err;

	while (args_left(cli)) {
		i = accept_param(cli, params, seen);
		if (i < 0)
			return args_unknown(cli);
		if (seen & BIT(i))
			return error_set(EINVAL, "'%s' is given twice", params[i].keyword);
		seen |= BIT(i);
		err = params[i].read(cli, params[i].target);
		if (err)
			return err;
	}
	for (i = 0; params[i].keyword; i++)
		if (params[i].required && !(seen & BIT(i)))
			return missing(params[i].keyword);
	return args_end(cli);
}

int arg_word(struct cli *cli, void *target)
{
	if (!args_left(cli) || args_at_cursor(cli))
		return error_set(EINVAL, "a value is missing after '%s'", cli->keyword);
	*(const char **)target = *cli->words++;
	return 0;
}

int arg_flag(struct cli *cli, void *target)
{
	*(bool *)target = true;
	return 0;
}

int arg_choice(struct cli *cli, const char *const *choices, unsigned int *choice)
{
	struct writer expected = WRITER_TO_MEMORY;
	const char *word;
	int err;

	for (size_t i = 0; choices[i]; i++)
		args_offer(cli, choices[i]);
	err = arg_word(cli, &word);
	if (err)
		return err;
	for (*choice = 0; choices[*choice]; ++*choice)
		if (!strcmp(word, choices[*choice]))
			return 0;

	for (size_t i = 0; choices[i]; i++)
		put_format(&expected, "%s%s", !i ? "" : choices[i + 1] ? ", " : " or ", choices[i]);
	err = error_set(EINVAL, "bad %s '%s': expected %s", cli->keyword, word,
			writer_string(&expected));
	writer_free(&expected);
	return err;
}

int arg_on_off(struct cli *cli, void *target)
{
	static const char *const choices[] = { "on", "off", NULL };
	unsigned int choice;
	const int err = arg_choice(cli, choices, &choice);

	if (!err)
		*(bool *)target = choice == 0;
	return err;
}

int arg_u32(struct cli *cli, void *target)
{
	const char *word;

	return arg_word(cli, &word) ?: parse_number(cli->keyword, word, 0, UINT32_MAX, target);
}

int arg_seconds(struct cli *cli, void *target)
{
	const char *word;

	return arg_word(cli, &word) ?: parse_seconds(cli->keyword, word, target);
}

int arg_ranges(struct cli *cli, void *target)
{
	const char *word;

	return arg_word(cli, &word) ?: parse_ranges(cli->keyword, word, UINT32_MAX, target);
}
