/* SPDX-License-Identifier: GPL-2.0-only */
/* "interval SECONDS [count N]": sample counters again and again, and print their rates. */
#ifndef RDMA_CLI_INTERVAL_H
#define RDMA_CLI_INTERVAL_H

#include "rdma/cli/args.h"

struct interval {
	u64 nanoseconds;    /* 0 if not asked for */
	u64 count;	    /* 0 for no end */
	const char *fields; /* a comma list, or NULL for all */
};

typedef int sample_fn(struct session *session, void *context, struct sink *sink);

arg_reader arg_interval; /* struct interval */

/* Devices are read anew for each sample, and @scope is updated to match. */
int interval_run(struct cli *cli, const struct interval *interval, struct scope *scope,
		 sample_fn *sample, void *context);

#endif
