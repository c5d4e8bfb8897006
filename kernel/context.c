// SPDX-License-Identifier: GPL-2.0-only
/* User contexts and protection domains: both are identities and hold nothing. */
#include "sim.h"

struct sim_ucontext {
	struct ib_ucontext ibucontext;
};

struct sim_pd {
	struct ib_pd ibpd;
};

static int sim_alloc_ucontext(struct ib_ucontext *context, struct ib_udata *udata)
{
	return 0;
}

/*
 * Also serves for disassociation, without which a device cannot go while it is
 * open. Mapped rings hold their own pages, so there is nothing to take back.
 */
static void sim_release_ucontext(struct ib_ucontext *context)
{
}

static int sim_alloc_pd(struct ib_pd *pd, struct ib_udata *udata)
{
	return 0;
}

static int sim_dealloc_pd(struct ib_pd *pd, struct ib_udata *udata)
{
	return 0;
}

const struct ib_device_ops sim_context_ops = {
	.alloc_pd = sim_alloc_pd,
	.alloc_ucontext = sim_alloc_ucontext,
	.dealloc_pd = sim_dealloc_pd,
	.dealloc_ucontext = sim_release_ucontext,
	.disassociate_ucontext = sim_release_ucontext,

	INIT_RDMA_OBJ_SIZE(ib_pd, sim_pd, ibpd),
	INIT_RDMA_OBJ_SIZE(ib_ucontext, sim_ucontext, ibucontext),
};
