// SPDX-License-Identifier: GPL-2.0-only
/*
 * Counting objects, and charging for them.
 *
 * ib_core charges its share of an object to no memory cgroup, and a module can
 * charge only what it allocates. So a process leaves a deposit: unused memory, at
 * least as large as that share. The host then pays at most twice what the cgroup does.
 */
#include <linux/sizes.h>

#include "base/sim.h"

const char *const sim_object_names[SIM_OBJECTS] = {
	"ctx", "pd", "cq", "qp", "mr", "srq", "mw", "ah", "xrcd",
};

/* A queue needs none: its ring is charged, and is larger than ib_core's share. */
static const size_t deposits[SIM_OBJECTS] = {
	[SIM_OBJECT_CTX] = SZ_4K, [SIM_OBJECT_PD] = SZ_1K,  [SIM_OBJECT_MR] = SZ_512,
	[SIM_OBJECT_MW] = SZ_512, [SIM_OBJECT_AH] = SZ_512, [SIM_OBJECT_XRCD] = SZ_512,
};

/* Raises the deposit, for an object on which ib_core has spent @extra bytes more than usual. */
int sim_ticket_cover(struct sim_ticket *ticket, enum sim_object kind, size_t extra)
{
	kvfree(ticket->deposit);
	ticket->deposit = kvmalloc(deposits[kind] + extra, GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
	return ticket->deposit ? 0 : -ENOMEM;
}

/* Sleeps only for a @user. */
int sim_ticket_take(struct sim_ticket *ticket, struct ib_device *ibdev, enum sim_object kind,
		    bool user)
{
	struct sim_quota *quota = &to_sim_device(ibdev)->quotas[kind];
	int err = 0;

	*ticket = (struct sim_ticket){ .quota = quota };
	if (atomic_inc_return(&quota->used) > sim_limit_for(quota->limit, user))
		err = -ENOSPC;
	else if (user)
		err = sim_ticket_cover(ticket, kind, 0);
	if (err) {
		ibdev_dbg(ibdev, "no room for another %s: error %d\n", sim_object_names[kind], err);
		sim_ticket_return(ticket);
	}
	return err;
}

void sim_ticket_return(struct sim_ticket *ticket)
{
	if (ticket->quota)
		atomic_dec(&ticket->quota->used);
	/* A kernel consumer has none, and may be atomic. */
	if (ticket->deposit)
		kvfree(ticket->deposit);
	*ticket = (struct sim_ticket){};
}
