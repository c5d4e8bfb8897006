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

/* How many of these packets meet congestion. The share is exact over time, not random. */
u32 sim_fault_marks(struct sim_port_faults *faults, u8 class, u8 class_mask, u32 packets)
{
	s16 congested = READ_ONCE(faults->congestion_class);
	u64 earned = (u64)packets * READ_ONCE(faults->congestion_percent);
	u64 credit;

	if (congested != SIM_ANY_CLASS && (class ^ congested) & class_mask)
		return 0;
	credit = atomic64_add_return(earned, &faults->congestion_credit);
	return div_u64(credit, 100) - div_u64(credit - earned, 100);
}
