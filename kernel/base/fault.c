// SPDX-License-Identifier: GPL-2.0-only
/* Where the driver consults the faults that have been ordered. */
#include <linux/delay.h>

#include "base/sim.h"

/* The QP's locks are held meanwhile. */
#define MAX_COMPLETION_DELAY_US USEC_PER_SEC

/* Is this the creation that must fail? */
bool sim_fault_creation(struct ib_device *ibdev, enum sim_object kind)
{
	return atomic_dec_if_positive(&to_sim_device(ibdev)->faults.fail_nth[kind]) == 0;
}

/*
 * Delays a completion, or returns true if it is to be dropped. Errors always
 * get through at once, or a kernel consumer could never drain its QP.
 */
bool sim_fault_completion(struct ib_device *ibdev, const struct ib_wc *wc)
{
	struct sim_faults *faults = &to_sim_device(ibdev)->faults;
	u32 delay_us = min_t(u32, READ_ONCE(faults->completion_delay_us), MAX_COMPLETION_DELAY_US);

	if (wc->status != IB_WC_SUCCESS)
		return false;
	if (atomic_dec_if_positive(&faults->drop_completions) >= 0)
		return true;
	/* fsleep() may take twice as long. */
	if (delay_us)
		usleep_range(delay_us, delay_us + delay_us / 128);
	return false;
}
