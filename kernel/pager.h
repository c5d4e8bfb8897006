/* SPDX-License-Identifier: GPL-2.0-only */
/* Page faults that may never end, taken where nothing waits for them. */
#ifndef RDMA_SIM_PAGER_H
#define RDMA_SIM_PAGER_H

#include <linux/kref.h>
#include <linux/uidgid.h>
#include <linux/workqueue.h>

/* Serves one region, and outlives it and its device while a fault lasts. */
struct sim_pager {
	struct kref ref;
	struct work_struct work;
	struct mm_struct *mm;
	struct mem_cgroup *memcg; /* pays for a fault, whichever task takes it */
	kuid_t user;
	/* The last range asked for. Under pager.c's lock, and fixed while @node is listed. */
	struct list_head node;
	unsigned long start;
	unsigned long end;
	unsigned int flags;
	bool failed; /* at @start */
};

struct sim_pager *sim_pager_create(void);
void sim_pager_put(struct sim_pager *pager);
int sim_pager_request(struct sim_pager *pager, unsigned long addr, size_t length,
		      unsigned int flags);

#endif
