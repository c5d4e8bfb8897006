// SPDX-License-Identifier: GPL-2.0-only
#include "rdma/cli/shape.h"

int arg_fields(struct cli *cli, void *target)
{
	for (size_t i = 0; i < cli->schema->count; i++)
		args_offer(cli, cli->schema->fields[i].name);
	return arg_word(cli, target);
}

int arg_sort(struct cli *cli, void *target)
{
	struct shape *shape = target;
	const int err = arg_fields(cli, &shape->sort);

	/* Shorter than this, it is `dev`. */
	args_offer(cli, "desc");
	if (!err && args_left(cli) && abbreviates("des", *cli->words))
		shape->descending = args_accept(cli, "desc");
	return err;
}

int arg_limit(struct cli *cli, void *target)
{
	const char *word;

	return arg_word(cli, &word) ?: parse_number(cli->keyword, word, 1, UINT32_MAX, target);
}

int arg_count(struct cli *cli, void *target)
{
	struct shape *shape = target;

	shape->count = true;
	return args_accept(cli, "by") ? arg_fields(cli, &shape->by) : 0;
}
