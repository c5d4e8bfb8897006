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

#define SIM_ANY_CLASS (-1)

struct sim_port_faults {
	bool forced_down; /* written under RTNL */
	u8 rate;	  /* an index into link/port.c's table */
	u8 congestion_percent;
	s16 congestion_class;
	atomic64_t congestion_credit; /* hundredths of a mark */
};

u32 sim_fault_marks(struct sim_port_faults *faults, u8 class, u8 class_mask, u32 packets);
bool sim_fault_creation(struct ib_device *ibdev, enum sim_object kind);
bool sim_fault_completion(struct ib_device *ibdev, const struct ib_wc *wc);

#endif
