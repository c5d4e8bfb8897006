/* SPDX-License-Identifier: GPL-2.0-only */
/* Work on a process's pages that may never end, done where nothing waits for it. */
#ifndef RDMA_SIM_PAGER_H
#define RDMA_SIM_PAGER_H

#include <linux/mm_types.h>
#include <linux/uidgid.h>

/* The process behind a region. */
struct sim_owner {
	struct mm_struct *mm;
	struct mem_cgroup *memcg; /* pays for a fault, whichever task takes it */
	kuid_t user;
};

void sim_owner_init(struct sim_owner *owner);
void sim_owner_put(const struct sim_owner *owner);

int sim_pager_request(const struct sim_owner *owner, unsigned long addr, size_t length,
		      unsigned int flags);
void sim_pager_unpin_written(struct page *page);

#endif
