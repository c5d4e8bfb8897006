/* SPDX-License-Identifier: GPL-2.0-only */
/* How often to look: what a look costs in CPU and firmware commands is paid off by waiting. */
#ifndef RDMA_WATCH_PACE_H
#define RDMA_WATCH_PACE_H

#include "base/clock.h"

struct pace {
	u64 period_ns;	 /* the least */
	u32 cpu_divisor; /* the looks get one part in so many of a CPU */
	u64 credit_ns;	 /* how far in debt a look in a hurry may start */
	u64 looked_at, paid_at;
	u64 last_cpu_ns;
	u64 next_excuse_at; /* from then on, one dear look is taken for an accident */
	bool is_hurried;    /* there is reason to look now, on credit if need be */
};

bool pace_is_due(const struct pace *pace, u64 now);
void pace_pay(struct pace *pace, u64 now, u64 cpu_ns, u64 firmware_commands);

#endif
