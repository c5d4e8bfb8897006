/* SPDX-License-Identifier: GPL-2.0-only */
/* Putting a device together from the layers beneath. */
#ifndef RDMA_SIM_DEVICE_H
#define RDMA_SIM_DEVICE_H

#include "base/sim.h"

extern const struct ib_device_ops sim_context_ops;
extern const struct uapi_definition sim_uapi[];

struct sim_device *sim_device_alloc(struct net_device *netdev, u32 num_ports, u32 max_qp,
				    u32 max_objects);
int sim_device_attach(struct sim_device *dev, const struct sim_link_layer *layer);
void sim_device_cleanup(struct sim_device *dev);

#endif
