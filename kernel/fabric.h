/* SPDX-License-Identifier: GPL-2.0-only */
/* Addresses, and finding the QP that one leads to. */
#ifndef RDMA_SIM_FABRIC_H
#define RDMA_SIM_FABRIC_H

#include "sim.h"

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

struct sim_qp *sim_fabric_get_qp(const struct sim_port *from, const struct sim_path *path, u32 qpn,
				 u16 *vlan_id);
bool sim_fabric_floods(const struct sim_port *from, const struct sim_path *path,
		       const struct sim_port *to, u16 *vlan_id);
struct sim_qp *sim_mcast_get_next(const union ib_gid *group, struct sim_qp *previous);

int sim_path_init(struct sim_path *path, const struct rdma_ah_attr *attr);
const struct sim_path *sim_ah_path(struct ib_ah *ibah);
bool sim_ah_lookup(const struct ib_pd *pd, u32 index, struct sim_path *path);

#endif
