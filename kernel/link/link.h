/* SPDX-License-Identifier: GPL-2.0-only */
/* Addresses, and finding the port that one leads to. */
#ifndef RDMA_SIM_LINK_H
#define RDMA_SIM_LINK_H

#include "base/sim.h"

/* Holds no reference, so it can be copied and kept. */
struct sim_path {
	union ib_gid sgid;
	union ib_gid dgid;
	u32 flow_label;
	u8 dmac[ETH_ALEN];
	u8 hop_limit;
	u8 traffic_class;
};

static inline bool sim_gid_equal(const union ib_gid *a, const union ib_gid *b)
{
	return !memcmp(a, b, sizeof(*a));
}

extern const struct ib_device_ops sim_ah_ops;
extern const struct ib_device_ops sim_fabric_ops;
extern const struct ib_device_ops sim_pma_ops;
extern const struct ib_device_ops sim_port_ops;

void sim_ports_announce(struct ib_device *ibdev);

const struct sim_port *sim_roce_route(const struct sim_port *from, const struct sim_path *path,
				      u16 *vlan_id);
bool sim_roce_has_gid(const struct sim_port *port, const union ib_gid *gid);
bool sim_roce_floods(const struct sim_port *from, const struct sim_path *path,
		     const struct sim_port *to, u16 *vlan_id);

int sim_path_init(struct sim_path *path, const struct rdma_ah_attr *attr);
const struct sim_path *sim_ah_path(struct ib_ah *ibah);
bool sim_ah_lookup(const struct ib_pd *pd, u32 index, struct sim_path *path);

#endif
