/* SPDX-License-Identifier: GPL-2.0-only */
/* The inside of the switch, for this folder alone. */
#ifndef RDMA_SIM_SWITCH_H
#define RDMA_SIM_SWITCH_H

#include "subnet/subnet.h"

#define SIM_MLIDS 4096
#define SIM_NO_PORT 0xff
#define SIM_PORTS_PER_MASK 16
#define SIM_SWITCH_GUID 0x0200000000000001ULL /* no MAC address leads to this one */

#define SIM_CAPABILITIES \
	(IB_PORT_TRAP_SUP | IB_PORT_SYS_IMAGE_GUID_SUP | IB_PORT_EXTENDED_SPEEDS_SUP)

struct sim_switch {
	/* The first has no adapter: its endport is the switch's own. */
	struct sim_cable cables[SIM_SWITCH_PORTS + 1];
	u8 routes[SIM_FIRST_MLID]; /* from LID to port */
	u16 groups[SIM_MLIDS][DIV_ROUND_UP(SIM_SWITCH_PORTS + 1, SIM_PORTS_PER_MASK)];
	u16 top_lid;
	u8 packet_lifetime;
	bool port_changed; /* until the subnet manager has seen it */
	u32 plugged;
	u64 traps_sent;
};

/* An SMP at its agent, which turns it into the reply. */
struct sim_request {
	struct ib_smp *smp;
	struct sim_port *port; /* where it reached an adapter; NULL at the switch */
	u8 entry;	       /* the number of the port that it came in by */
};

/* Exists while any adapter does, and so for all that an adapter or its QPs do. */
extern struct sim_switch *sim_switch;
/* ib_core may hand over a MAD in any context. */
extern spinlock_t sim_switch_lock;

static inline struct sim_endport *sim_switch_endport(void)
{
	return &sim_switch->cables[0].endport;
}

static inline struct sim_port *sim_cable_port(const struct sim_cable *cable)
{
	return rcu_dereference_protected(cable->port, lockdep_is_held(&sim_switch_lock));
}

static inline bool sim_endport_has_lid(const struct sim_endport *endport, u16 lid)
{
	return lid && lid - sim_path_bits(endport, lid) == READ_ONCE(endport->lid);
}

/* A count of violations stops at what its 16 bits hold. */
static inline u16 sim_violations(const atomic_t *count)
{
	return min_t(u32, atomic_read(count), U16_MAX);
}

int sim_cable_plug(struct sim_port *port, __be64 guid);
void sim_cable_unplug(struct sim_port *port);

/* These need the lock. */
void sim_cable_train(struct sim_cable *cable);
void sim_cable_take_down(struct sim_cable *cable);
void sim_cable_set_state(struct sim_cable *cable, struct sim_cable_end *end,
			 enum ib_port_state state);
enum ib_port_phys_state sim_cable_phys_state(const struct sim_cable_end *end);
void sim_cable_event(const struct sim_cable *cable, enum ib_event_type type);

u8 sim_switch_port_for(u16 lid);
bool sim_switch_steer_smp(u8 entry, struct sim_packet *packet);

bool sim_sma_answer(const struct sim_request *request);
/* The port whose M_Key guards the PortInfo that is asked for; NULL if it has none. */
struct sim_endport *sim_port_info_guard(const struct sim_request *request);
u16 sim_get_port_info(const struct sim_request *request);
u16 sim_set_port_info(const struct sim_request *request);

void sim_trap_raise(struct sim_endport *endport);

/* Sleeps. */
void sim_trap_cancel(void);

#endif
