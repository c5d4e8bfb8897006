/* SPDX-License-Identifier: GPL-2.0-only */
/* InfiniBand: one switch for the whole host, and what QPs need of it. */
#ifndef RDMA_SIM_SUBNET_H
#define RDMA_SIM_SUBNET_H

#include <rdma/ib_smi.h>

#include "link/link.h"

#define SIM_SWITCH_PORTS 254 /* all that eight bits can number, besides port 0 and "none" */
#define SIM_PKEYS 128
#define SIM_GUIDS 8

#define SIM_FIRST_MLID 0xc000
#define SIM_PERMISSIVE_LID 0xffff /* "whoever is at the other end" */

/* The switch's lock covers all of these. The data path reads without it, a field at a time. */
struct sim_cable_end {
	enum ib_port_state state;
	bool disabled;
	/* The subnet manager sets these and expects them back. They have no effect. */
	u8 packet_lifetimes;
	u8 error_thresholds;
};

/* A port that has an address: an adapter's, or port 0 of the switch. */
struct sim_endport {
	u16 lid;
	u8 lmc; /* it has 2^lmc LIDs */
	u16 sm_lid;
	u8 sm_sl;
	u8 subnet_timeout;
	u8 mkey_protection;
	__be16 mkey_lease;
	__be64 mkey;
	__be64 gid_prefix;
	__be64 guids[SIM_GUIDS];
	u16 pkeys[SIM_PKEYS];
	u32 capabilities;
	atomic_t bad_mkeys;
	atomic_t bad_pkeys;
	atomic_t bad_qkeys;
	bool trap_due;
	bool renamed; /* since the last trap */
};

/* A port of the switch, and the adapter's port that is plugged into it. */
struct sim_cable {
	struct sim_port __rcu *port;
	struct sim_endport endport;
	struct sim_cable_end at_adapter;
	struct sim_cable_end at_switch;
	struct sim_link_counters counters; /* of the switch's port */
};

/* A management datagram that the switch handles itself, or sends. */
struct sim_packet {
	union {
		struct ib_mad mad;
		struct ib_smp smp;
	};
	struct sim_cable *to;
	u32 src_qpn;
	u32 dest_qpn;
	u16 slid;
	u16 dlid;
	u16 pkey;
	u8 sl;
	bool switched; /* it has been on a cable */
};

static inline u16 sim_path_bits(const struct sim_endport *endport, u16 lid)
{
	return lid & (BIT(READ_ONCE(endport->lmc)) - 1);
}

static inline u16 sim_source_lid(const struct sim_endport *endport, u8 path_bits)
{
	return READ_ONCE(endport->lid) | sim_path_bits(endport, path_bits);
}

static inline u16 sim_pkey_at(const struct sim_endport *endport, u16 index)
{
	return index < SIM_PKEYS ? READ_ONCE(endport->pkeys[index]) : 0;
}

extern const struct sim_link_layer sim_infiniband;

void sim_subnet_init(void (*deliver)(struct sim_packet *packet));

struct sim_cable *sim_switch_forward(struct sim_cable *from, const struct sim_path *path);
bool sim_switch_floods(const struct sim_cable *from, u16 mlid, const struct sim_cable *to);
bool sim_switch_hears(const struct sim_cable *from);
bool sim_switch_has_lid(u16 lid);
bool sim_switch_relay(struct sim_cable *from, struct sim_packet *packet);

bool sim_pkeys_match(u16 a, u16 b);
int sim_pkey_find(const struct sim_endport *endport, u16 pkey);

#endif
