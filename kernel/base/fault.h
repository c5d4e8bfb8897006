/* SPDX-License-Identifier: GPL-2.0-only */
/* Faults that have been ordered through debugfs, and where the driver consults them. */
#ifndef RDMA_SIM_FAULT_H
#define RDMA_SIM_FAULT_H

#include "base/quota.h"

struct sim_faults {
	atomic_t fail_nth[SIM_OBJECTS]; /* each counts down to the creation that fails */
	atomic_t drop_completions;
	u32 completion_delay_us;
	bool refuse_bind;
};

bool sim_fault_creation(struct ib_device *ibdev, enum sim_object kind);
bool sim_fault_completion(struct ib_device *ibdev, const struct ib_wc *wc);

#endif
