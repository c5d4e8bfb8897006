/* SPDX-License-Identifier: GPL-2.0-only */
/* Regions that pin nothing and follow their process's address space. */
#ifndef RDMA_SIM_ODP_H
#define RDMA_SIM_ODP_H

#include <linux/mmu_notifier.h>

#include "mem/mem.h"
#include "mem/pager.h"

struct sim_odp {
	struct mmu_interval_notifier notifier;
	struct sim_owner owner;
	struct xarray pages; /* by virtual page number */
	/* In pages. */
	atomic64_t faults;
	atomic64_t invalidations;
	atomic64_t prefetched;
};

/* An implicit region is the whole address space. */
static inline bool sim_odp_is_implicit(const struct sim_mr *mr)
{
	return !mr->start && mr->ibmr.length == U64_MAX;
}

int sim_odp_attach(struct sim_mr *mr);

#endif
