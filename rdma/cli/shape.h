/* SPDX-License-Identifier: GPL-2.0-only */
/* The words that shape a listing of cli->schema. */
#ifndef RDMA_CLI_SHAPE_H
#define RDMA_CLI_SHAPE_H

#include "rdma/cli/args.h"

arg_reader arg_fields; /* const char *: FIELD,... */
arg_reader arg_sort;   /* struct shape: FIELD [desc] */
arg_reader arg_limit;  /* u64 */
arg_reader arg_count;  /* struct shape: [by FIELD,...] */

#endif
