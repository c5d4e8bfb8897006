// SPDX-License-Identifier: GPL-2.0-only
/* PortInfo, the attribute by which the subnet manager gives a port its address and state. */
#include <linux/bitfield.h>

#include "subnet/switch.h"

/* Bytes that struct ib_port_info lacks. */
#define EXTENDED_SPEEDS_BYTE 62
#define EXTENDED_SPEEDS_ENABLED_BYTE 63

#define ALL_WIDTHS (IB_WIDTH_1X | IB_WIDTH_4X)
#define BASE_SPEEDS (IB_SPEED_SDR | IB_SPEED_DDR | IB_SPEED_QDR)
#define EXTENDED(speeds) ((speeds) / IB_SPEED_FDR)
#define ONE_LANE 1 /* VL 0 */

/* The parts of the bytes that hold several fields. */
#define HIGH GENMASK(7, 4)
#define LOW GENMASK(3, 0)
#define MKEY_PROTECTION GENMASK(7, 6)
#define LMC GENMASK(2, 0)
#define CLIENT_REREGISTER BIT(7)
#define SUBNET_TIMEOUT GENMASK(4, 0)

/* The port that a request names. */
struct target {
	struct sim_cable *cable;
	struct sim_cable_end *end;
	struct sim_endport *endport; /* NULL for the switch's outer ports */
};

static bool find_target(const struct sim_request *request, struct target *target)
{
	u8 num = be32_to_cpu(request->smp->attr_mod);
	struct sim_cable *cable;

	if (request->port) {
		if (num > request->port->dev->ibdev.phys_port_cnt)
			return false;
		cable = num ? sim_port(&request->port->dev->ibdev, num)->cable :
			      request->port->cable;
		*target = (struct target){ cable, &cable->at_adapter, &cable->endport };
	} else {
		if (num > SIM_SWITCH_PORTS)
			return false;
		cable = &sim_switch->cables[num];
		*target = (struct target){ cable, &cable->at_switch, num ? NULL : &cable->endport };
	}
	return true;
}

struct sim_endport *sim_port_info_guard(const struct sim_request *request)
{
	struct target target;

	return find_target(request, &target) ? target.endport : NULL;
}

static u8 nibbles(u8 high, u8 low)
{
	return FIELD_PREP(HIGH, high) | FIELD_PREP(LOW, low);
}

static void describe_address(struct ib_port_info *info, const struct sim_endport *endport,
			     const struct ib_smp *smp)
{
	/* The subnet manager learns from the reply that its new key holds. */
	if (!endport->mkey_protection || smp->mkey == endport->mkey ||
	    smp->method == IB_MGMT_METHOD_SET)
		info->mkey = endport->mkey;
	info->gid_prefix = endport->gid_prefix;
	info->lid = cpu_to_be16(endport->lid);
	info->sm_lid = cpu_to_be16(endport->sm_lid);
	info->cap_mask = cpu_to_be32(endport->capabilities);
	info->mkey_lease_period = endport->mkey_lease;
	info->mkeyprot_resv_lmc = FIELD_PREP(MKEY_PROTECTION, endport->mkey_protection) |
				  endport->lmc;
	info->neighbormtu_mastersmsl |= endport->sm_sl;
	info->mkey_violations = cpu_to_be16(sim_violations(&endport->bad_mkeys));
	info->pkey_violations = cpu_to_be16(sim_violations(&endport->bad_pkeys));
	info->qkey_violations = cpu_to_be16(sim_violations(&endport->bad_qkeys));
	info->guid_cap = SIM_GUIDS;
	info->clientrereg_resv_subnetto = endport->subnet_timeout;
	info->resv_resptimevalue = SIM_RESPONSE_TIME;
}

/* With an extended speed, the older field says QDR. */
static void describe_link(u8 *data, const struct target *target)
{
	const struct sim_rate *rate = sim_port_rate(sim_cable_port(target->cable));
	const u8 extended_speeds = EXTENDED(IB_SPEED_FDR | IB_SPEED_EDR);
	struct ib_port_info *info = (struct ib_port_info *)data;

	info->link_width_enabled = ALL_WIDTHS;
	info->link_width_supported = ALL_WIDTHS;
	info->link_width_active = rate->width;
	info->linkspeed_portstate = nibbles(BASE_SPEEDS, target->end->state);
	info->portphysstate_linkdown = nibbles(sim_cable_phys_state(target->end),
					       IB_PORT_PHYS_STATE_POLLING);
	info->linkspeedactive_enabled = nibbles(min_t(u8, rate->speed, IB_SPEED_QDR), BASE_SPEEDS);
	info->neighbormtu_mastersmsl = nibbles(IB_MTU_4096, 0);
	info->vlcap_inittype = nibbles(ONE_LANE, 0);
	info->inittypereply_mtucap = IB_MTU_4096;
	info->vlstallcnt_hoqlife = target->end->packet_lifetimes;
	info->operationalvl_pei_peo_fpi_fpo = nibbles(ONE_LANE, 0);
	info->localphyerrors_overrunerrors = target->end->error_thresholds;
	data[EXTENDED_SPEEDS_BYTE] = nibbles(EXTENDED(rate->speed), extended_speeds);
	data[EXTENDED_SPEEDS_ENABLED_BYTE] = extended_speeds;
}

u16 sim_get_port_info(const struct sim_request *request)
{
	struct ib_port_info *info = (struct ib_port_info *)request->smp->data;
	struct target target;

	if (!find_target(request, &target))
		return IB_MGMT_MAD_STATUS_INVALID_ATTRIB_VALUE;
	info->local_port_num = request->entry;
	describe_link(request->smp->data, &target);
	if (target.endport)
		describe_address(info, target.endport, request->smp);
	return 0;
}

static bool address_is_valid(const struct ib_port_info *info)
{
	u16 lid = be16_to_cpu(info->lid);

	return lid < SIM_FIRST_MLID && be16_to_cpu(info->sm_lid) < SIM_FIRST_MLID &&
	       IS_ALIGNED(lid, BIT(FIELD_GET(LMC, info->mkeyprot_resv_lmc)));
}

static bool both_ends_are_armed(const struct sim_cable *cable)
{
	return cable->at_adapter.state >= IB_PORT_ARMED && cable->at_switch.state >= IB_PORT_ARMED;
}

/*
 * A port goes up one step at a time, and can be taken down from anywhere. The last
 * step waits for the far end, of which the subnet manager may have an outdated view.
 */
static bool states_are_valid(const struct ib_port_info *info, const struct target *target)
{
	u8 phys_state = FIELD_GET(HIGH, info->portphysstate_linkdown);
	u8 state = FIELD_GET(LOW, info->linkspeed_portstate);

	if (phys_state && phys_state != IB_PORT_PHYS_STATE_POLLING &&
	    phys_state != IB_PORT_PHYS_STATE_DISABLED)
		return false;
	if (state == IB_PORT_ACTIVE)
		return !phys_state && both_ends_are_armed(target->cable);
	if (state == IB_PORT_ARMED)
		return !phys_state &&
		       (target->end->state == IB_PORT_INIT || target->end->state == IB_PORT_ARMED);
	return state == IB_PORT_NOP || state == IB_PORT_DOWN;
}

static void announce_address(const struct sim_cable *cable, const struct ib_port_info *info)
{
	const struct sim_endport *old = &cable->endport;

	if (old->gid_prefix != info->gid_prefix)
		sim_cable_event(cable, IB_EVENT_GID_CHANGE);
	if (old->lid != be16_to_cpu(info->lid) ||
	    old->lmc != FIELD_GET(LMC, info->mkeyprot_resv_lmc))
		sim_cable_event(cable, IB_EVENT_LID_CHANGE);
	if (old->sm_lid != be16_to_cpu(info->sm_lid))
		sim_cable_event(cable, IB_EVENT_SM_CHANGE);
	if (info->clientrereg_resv_subnetto & CLIENT_REREGISTER)
		sim_cable_event(cable, IB_EVENT_CLIENT_REREGISTER);
}

static void clear_if_zero(atomic_t *count, __be16 value)
{
	if (!value)
		atomic_set(count, 0);
}

static void store_address(struct sim_endport *endport, const struct ib_port_info *info)
{
	endport->mkey = info->mkey;
	endport->mkey_lease = info->mkey_lease_period;
	endport->mkey_protection = FIELD_GET(MKEY_PROTECTION, info->mkeyprot_resv_lmc);
	endport->gid_prefix = info->gid_prefix;
	WRITE_ONCE(endport->lid, be16_to_cpu(info->lid));
	WRITE_ONCE(endport->lmc, FIELD_GET(LMC, info->mkeyprot_resv_lmc));
	endport->sm_lid = be16_to_cpu(info->sm_lid);
	endport->sm_sl = FIELD_GET(LOW, info->neighbormtu_mastersmsl);
	endport->subnet_timeout = FIELD_GET(SUBNET_TIMEOUT, info->clientrereg_resv_subnetto);
	clear_if_zero(&endport->bad_mkeys, info->mkey_violations);
	clear_if_zero(&endport->bad_pkeys, info->pkey_violations);
	clear_if_zero(&endport->bad_qkeys, info->qkey_violations);
}

static void change_link(const struct target *target, const struct ib_port_info *info)
{
	u8 phys_state = FIELD_GET(HIGH, info->portphysstate_linkdown);
	u8 state = FIELD_GET(LOW, info->linkspeed_portstate);

	target->end->packet_lifetimes = info->vlstallcnt_hoqlife;
	target->end->error_thresholds = info->localphyerrors_overrunerrors;
	if (phys_state)
		target->end->disabled = phys_state == IB_PORT_PHYS_STATE_DISABLED;
	if (phys_state || state == IB_PORT_DOWN) {
		sim_cable_take_down(target->cable);
		sim_cable_train(target->cable);
	} else if (state != IB_PORT_NOP) {
		sim_cable_set_state(target->cable, target->end, state);
	}
}

/* Changes all or nothing. Widths, speeds, lanes and the MTU are not open to change. */
u16 sim_set_port_info(const struct sim_request *request)
{
	const struct ib_port_info *info = (const struct ib_port_info *)request->smp->data;
	struct target target;
	bool has_link;

	if (!find_target(request, &target))
		return IB_MGMT_MAD_STATUS_INVALID_ATTRIB_VALUE;
	has_link = target.cable != sim_switch->cables;
	if ((target.endport && !address_is_valid(info)) ||
	    (has_link && !states_are_valid(info, &target)))
		return IB_MGMT_MAD_STATUS_INVALID_ATTRIB_VALUE;

	if (target.endport) {
		/* Whoever hears of it asks under our lock, and so finds the new values. */
		announce_address(target.cable, info);
		store_address(target.endport, info);
	}
	if (has_link)
		change_link(&target, info);
	return 0;
}
