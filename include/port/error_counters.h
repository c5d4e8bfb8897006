/* SPDX-License-Identifier: GPL-2.0-only */
/* What the error counters of mlx5, rdma_sim, rxe and the InfiniBand standard mean. */
#ifndef PORT_ERROR_COUNTERS_H
#define PORT_ERROR_COUNTERS_H

#include "base/types.h"

struct error_counter {
	const char *name;
	const char *meaning, *remedy;
	bool is_routine; /* it moves on healthy hosts too */
};

/* NULL for a counter that is not known to count errors. */
const struct error_counter *error_counter_find(const char *name);

#endif
