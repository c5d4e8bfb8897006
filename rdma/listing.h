/* SPDX-License-Identifier: GPL-2.0-only */
/* What the commands that list objects share: their filters and their output. */
#ifndef RDMA_LISTING_H
#define RDMA_LISTING_H

#include "obj/resource.h"
#include "rdma/cli.h"

typedef int list_fn(struct session *session, const struct listing *listing, struct sink *sink);

/* Read "[dev DEV | link LINK] [FILTER VALUE]..." and print what @list finds. */
int listing_run(struct cli *cli, const struct resource *resource, list_fn *list);

#endif
