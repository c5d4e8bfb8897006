/* SPDX-License-Identifier: GPL-2.0-only */
/* Looking into a device from outside, and breaking it to order. */
#ifndef RDMA_SIM_INSPECT_H
#define RDMA_SIM_INSPECT_H

#include <rdma/ib_verbs.h>

extern const struct ib_device_ops sim_mr_inspect_ops;
extern const struct ib_device_ops sim_queue_inspect_ops;

int sim_debugfs_init(void);
void sim_debugfs_exit(void);

#endif
