// SPDX-License-Identifier: GPL-2.0-only
/*
 * Management datagrams in the switch. Those of subnet management (SMPs) pass any link
 * that is up. Before there are LIDs, they carry their route with them, port by port.
 */
#include "subnet/switch.h"

static bool is_directed(const struct ib_smp *smp)
{
	return smp->mgmt_class == IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE;
}

static u8 route_by_lid(u16 lid)
{
	return sim_switch_has_lid(lid) ? 0 : sim_switch_port_for(lid);
}

/* These return the port by which the packet leaves; 0 is the switch's own agent. */
static u8 follow_route(u8 entry, struct sim_packet *packet)
{
	struct ib_smp *smp = &packet->smp;

	if (smp->hop_ptr > smp->hop_cnt)
		return SIM_NO_PORT;
	if (smp->hop_ptr)
		smp->return_path[smp->hop_ptr] = entry;
	if (smp->hop_ptr++ == smp->hop_cnt)
		return 0;
	packet->slid = SIM_PERMISSIVE_LID;
	packet->dlid = SIM_PERMISSIVE_LID;
	return smp->initial_path[smp->hop_ptr] ?: SIM_NO_PORT;
}

static u8 retrace_route(struct sim_packet *packet)
{
	struct ib_smp *smp = &packet->smp;

	if (!smp->hop_ptr || smp->hop_ptr > smp->hop_cnt + 1)
		return SIM_NO_PORT;
	if (--smp->hop_ptr) {
		packet->slid = SIM_PERMISSIVE_LID;
		packet->dlid = SIM_PERMISSIVE_LID;
		return smp->return_path[smp->hop_ptr] ?: SIM_NO_PORT;
	}
	/* The request had come this far by LID. */
	packet->slid = sim_switch_endport()->lid;
	packet->dlid = be16_to_cpu(smp->dr_slid);
	return route_by_lid(packet->dlid) ?: SIM_NO_PORT;
}

static u8 choose_exit(u8 entry, struct sim_packet *packet)
{
	struct ib_smp *smp = &packet->smp;

	if (packet->dlid != SIM_PERMISSIVE_LID && !sim_switch_has_lid(packet->dlid))
		return sim_switch_port_for(packet->dlid) ?: SIM_NO_PORT;
	if (!is_directed(smp))
		return 0;
	if (smp->hop_cnt >= IB_SMP_MAX_PATH_HOPS)
		return SIM_NO_PORT;
	return ib_get_smp_direction(smp) ? retrace_route(packet) : follow_route(entry, packet);
}

static void turn_round(struct sim_packet *packet)
{
	swap(packet->slid, packet->dlid);
	swap(packet->src_qpn, packet->dest_qpn);
}

static u8 answer_smp(u8 entry, struct sim_packet *packet)
{
	struct sim_request request = { .smp = &packet->smp, .entry = entry };

	if (!sim_sma_answer(&request))
		return SIM_NO_PORT;
	turn_round(packet);
	if (is_directed(&packet->smp))
		return retrace_route(packet);
	return packet->dlid == SIM_PERMISSIVE_LID ? entry : sim_switch_port_for(packet->dlid);
}

/* Sets packet->to, or returns false where the SMP ends. The caller holds the lock. */
bool sim_switch_steer_smp(u8 entry, struct sim_packet *packet)
{
	u8 out = choose_exit(entry, packet) ?: answer_smp(entry, packet);

	if (!out || out == SIM_NO_PORT)
		return false;
	packet->to = &sim_switch->cables[out];
	return packet->to->at_switch.state != IB_PORT_DOWN &&
	       (packet->dlid == SIM_PERMISSIVE_LID ||
		sim_endport_has_lid(&packet->to->endport, packet->dlid));
}

static bool relay_smp(struct sim_cable *from, struct sim_packet *packet)
{
	if (packet->dest_qpn ||
	    (!is_directed(&packet->smp) && packet->smp.mgmt_class != IB_MGMT_CLASS_SUBN_LID_ROUTED))
		return false;
	if (sim_endport_has_lid(&from->endport, packet->dlid))
		return true;
	packet->switched = from->at_adapter.state != IB_PORT_DOWN;
	return packet->switched && sim_switch_steer_smp(from - sim_switch->cables, packet);
}

/* Of the general services, the switch has only performance management. */
static bool answer_gmp(const struct sim_cable *from, struct sim_packet *packet)
{
	int pkey_index = sim_pkey_find(sim_switch_endport(), packet->pkey);
	u8 selected = sim_pma_selected_port(&packet->mad);

	packet->switched = sim_switch_hears(from);
	if (!packet->switched || packet->dest_qpn != 1)
		return false;
	if (pkey_index < 0) {
		atomic_inc(&sim_switch_endport()->bad_pkeys);
		return false;
	}
	if (!sim_pma_is_request(&packet->mad))
		return false;
	sim_pma_answer(&packet->mad, selected <= SIM_SWITCH_PORTS ?
					     &sim_switch->cables[selected].counters :
					     NULL);
	turn_round(packet);
	packet->pkey = sim_pkey_at(sim_switch_endport(), pkey_index);
	return true;
}

/*
 * Takes any SMP, and other MADs to the switch's LID. Returns true if the packet, which
 * may have become the reply, is to be delivered at packet->to.
 */
bool sim_switch_relay(struct sim_cable *from, struct sim_packet *packet)
{
	bool onward;

	packet->to = from;
	spin_lock_irq(&sim_switch_lock);
	onward = packet->src_qpn ? answer_gmp(from, packet) : relay_smp(from, packet);
	spin_unlock_irq(&sim_switch_lock);
	return onward;
}
