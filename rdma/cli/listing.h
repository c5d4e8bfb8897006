/* SPDX-License-Identifier: GPL-2.0-only */
/* What the commands that list objects share: their filters and their output. */
#ifndef RDMA_CLI_LISTING_H
#define RDMA_CLI_LISTING_H

#include "obj/listing.h"
#include "rdma/cli/args.h"

typedef int list_fn(struct session *session, const struct listing *listing, struct sink *sink);
typedef int show_fn(struct session *session, const struct scope *scope, struct sink *sink);

/* Read "[dev DEV | link LINK] [FILTER VALUE]..." and print what @list finds. */
int listing_run(struct cli *cli, const struct resource *resource, list_fn *list);
/* The same for "[NAME] [FILTER VALUE]...". A device's name wins over a field's. */
int listing_show(struct cli *cli, const struct schema *schema, arg_reader *read_name,
		 show_fn *list);

/* For the usage of both. */
#define LISTING_USAGE \
	"After the filters: [fields FIELD,...] [sort FIELD [desc]] [limit N] [count [by FIELD,...]]\n"
/* For a command that lists by itself: read filters, a shape and its @own keywords. Free @filter. */
int listing_parse(struct cli *cli, const struct schema *schema, const struct param *own,
		  struct filter *filter, struct shape *shape);

#endif
