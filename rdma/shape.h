/* SPDX-License-Identifier: GPL-2.0-only */
/* The words that shape a listing of cli->schema, and the output that obeys them. */
#ifndef RDMA_SHAPE_H
#define RDMA_SHAPE_H

#include "rdma/args.h"
#include "record/shape.h"

arg_reader arg_fields; /* const char *: FIELD,... */
arg_reader arg_sort;   /* struct shape: FIELD [desc] */
arg_reader arg_limit;  /* u64 */
arg_reader arg_count;  /* struct shape: [by FIELD,...] */

struct output {
	struct printer printer;
	struct shaper shaper; /* records go to its input */
};

int output_open(struct cli *cli, struct output *output, const struct shape *shape,
		enum format format);
/* @status is that of the records' source. */
int output_close(struct output *output, int status);

#endif
