/* SPDX-License-Identifier: GPL-2.0-only */
/* Ports and addresses of either link layer, and how RoCE finds the port behind an address. */
#ifndef RDMA_SIM_LINK_H
#define RDMA_SIM_LINK_H

#include <rdma/ib_mad.h>

#include "base/sim.h"

/* How soon an agent promises to answer a MAD: 2^18 times 4 us, a second. */
#define SIM_RESPONSE_TIME 18

#define SIM_SL_MASK 0xf

struct sim_link_layer {
	int (*attach)(struct sim_device *dev);	/* before it registers; adds the layer's verbs */
	void (*detach)(struct sim_device *dev); /* optional; also after a failed attach */
	void (*follow_carrier)(struct sim_port *port); /* under RTNL */
	u16 pkeys;
};

struct sim_rate {
	u8 gbps;
	enum ib_port_width width;
	enum ib_port_speed speed;
};

/* Holds no reference, so it can be copied and kept. */
struct sim_path {
	/* These five only if @global, as on RoCE always. */
	union ib_gid sgid;
	union ib_gid dgid;
	u32 flow_label;
	u8 hop_limit;
	u8 traffic_class;
	bool global;
	bool multicast;
	union {
		u8 dmac[ETH_ALEN];
		struct {
			u16 dlid;
			u8 sl;
			u8 path_bits; /* which of the sender's LIDs */
		};
	};
};

static inline bool sim_gid_equal(const union ib_gid *a, const union ib_gid *b)
{
	return !memcmp(a, b, sizeof(*a));
}

extern const struct ib_device_ops sim_ah_ops;
extern const struct ib_device_ops sim_gid_ops;
extern const struct ib_device_ops sim_port_ops;
extern const struct sim_link_layer sim_roce;

const struct sim_rate *sim_port_rate(const struct sim_port *port);
int sim_port_set_rate(struct sim_port *port, u64 gbps);
void sim_port_describe(const struct sim_port *port, struct ib_port_attr *attr);
void sim_port_event(const struct sim_port *port, enum ib_event_type type);
void sim_port_announce(struct sim_port *port, bool active);
void sim_ports_follow_carrier(struct ib_device *ibdev);

bool sim_pma_is_request(const struct ib_mad *mad);
u8 sim_pma_selected_port(const struct ib_mad *mad);
void sim_pma_answer(struct ib_mad *mad, struct sim_link_counters *link);

const struct sim_port *sim_roce_route(const struct sim_port *from, const struct sim_path *path,
				      u16 *vlan_id);
bool sim_roce_has_gid(const struct sim_port *port, const union ib_gid *gid);
bool sim_roce_floods(const struct sim_port *from, const struct sim_path *path,
		     const struct sim_port *to, u16 *vlan_id);

int sim_path_init(struct sim_path *path, const struct rdma_ah_attr *attr);
const struct sim_path *sim_ah_path(struct ib_ah *ibah);
bool sim_ah_lookup(const struct ib_pd *pd, u32 index, struct sim_path *path);

#endif
