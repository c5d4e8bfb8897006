/* SPDX-License-Identifier: GPL-2.0-only */
/* How many objects a device holds, and who pays for them. */
#ifndef RDMA_SIM_QUOTA_H
#define RDMA_SIM_QUOTA_H

#include <rdma/ib_verbs.h>

/* What kernel consumers get beyond any limit, so that no process can shut them out. */
#define SIM_KERNEL_RESERVE 65536

enum sim_object {
	SIM_OBJECT_CTX,
	SIM_OBJECT_PD,
	SIM_OBJECT_CQ,
	SIM_OBJECT_QP,
	SIM_OBJECT_MR,
	SIM_OBJECT_SRQ,
	SIM_OBJECT_MW,
	SIM_OBJECT_AH,
	SIM_OBJECT_XRCD,
	SIM_OBJECTS
};

extern const char *const sim_object_names[SIM_OBJECTS];

struct sim_quota {
	atomic_t used;
	u32 limit;
};

/* One object's place in a quota. An empty one can be returned too. */
struct sim_ticket {
	struct sim_quota *quota;
	void *deposit;
};

static inline u64 sim_limit_for(u32 limit, bool user)
{
	return (u64)limit + (user ? 0 : SIM_KERNEL_RESERVE);
}

int sim_ticket_take(struct sim_ticket *ticket, struct ib_device *ibdev, enum sim_object kind,
		    bool user);
int sim_ticket_cover(struct sim_ticket *ticket, enum sim_object kind, size_t extra);
void sim_ticket_return(struct sim_ticket *ticket);

#endif
