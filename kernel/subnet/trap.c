// SPDX-License-Identifier: GPL-2.0-only
/*
 * Traps, by which the subnet manager hears of a change before its next sweep. The switch
 * reports its links, and an adapter its capabilities and name. Each is sent once.
 */
#include "subnet/switch.h"

#define NOTICE_GENERIC 0x80
#define NOTICE_URGENT 1
#define NOTICE_INFORMATION 4
#define TRAP_LINK_CHANGE 128
#define OTHER_LOCAL_CHANGES 1

struct notice {
	u8 type;
	u8 producer[3];
	__be16 number;
	__be16 issuer_lid;
	__be16 count;
	union {
		__be16 switch_lid;
		struct {
			__be16 reserved;
			__be16 lid;
			__be16 local_changes;
			__be32 capabilities;
			__be16 changes;
		} __packed port;
	};
} __packed;

static void (*deliver_packet)(struct sim_packet *packet);

static void describe_link_change(struct notice *notice)
{
	notice->type = NOTICE_GENERIC | NOTICE_URGENT;
	notice->producer[2] = RDMA_NODE_IB_SWITCH;
	notice->number = cpu_to_be16(TRAP_LINK_CHANGE);
	notice->switch_lid = notice->issuer_lid;
}

static void describe_port_change(struct notice *notice, const struct sim_endport *endport)
{
	notice->type = NOTICE_GENERIC | NOTICE_INFORMATION;
	notice->producer[2] = RDMA_NODE_IB_CA;
	notice->number = IB_NOTICE_TRAP_CAP_MASK_CHG;
	notice->port.lid = notice->issuer_lid;
	notice->port.capabilities = cpu_to_be32(endport->capabilities);
	if (endport->renamed) {
		notice->port.local_changes = cpu_to_be16(OTHER_LOCAL_CHANGES);
		notice->port.changes = cpu_to_be16(IB_NOTICE_TRAP_NODE_DESC_CHG);
	}
}

static void build_trap(struct sim_packet *packet, const struct sim_endport *endport)
{
	struct notice *notice = (struct notice *)packet->smp.data;

	*packet = (struct sim_packet){ .slid = endport->lid,
				       .dlid = endport->sm_lid,
				       .switched = true };
	packet->smp.base_version = IB_MGMT_BASE_VERSION;
	packet->smp.mgmt_class = IB_MGMT_CLASS_SUBN_LID_ROUTED;
	packet->smp.class_version = 1;
	packet->smp.method = IB_MGMT_METHOD_TRAP;
	packet->smp.tid = cpu_to_be64(++sim_switch->traps_sent);
	packet->smp.attr_id = IB_SMP_ATTR_NOTICE;
	packet->smp.mkey = endport->mkey;
	notice->issuer_lid = cpu_to_be16(endport->lid);
	if (endport == sim_switch_endport())
		describe_link_change(notice);
	else
		describe_port_change(notice, endport);
}

static bool take_trap(u8 index, struct sim_packet *packet)
{
	struct sim_cable *cable = &sim_switch->cables[index];
	bool due;

	spin_lock_irq(&sim_switch_lock);
	due = cable->endport.trap_due && cable->at_switch.state != IB_PORT_DOWN;
	if (due) {
		build_trap(packet, &cable->endport);
		due = sim_switch_steer_smp(index, packet);
	}
	cable->endport.trap_due = false;
	cable->endport.renamed = false;
	spin_unlock_irq(&sim_switch_lock);
	return due;
}

static void send_traps(struct work_struct *work)
{
	struct sim_packet packet;

	for (int i = 0; i <= SIM_SWITCH_PORTS; i++)
		if (take_trap(i, &packet))
			deliver_packet(&packet);
}

static DECLARE_WORK(trap_work, send_traps);

void sim_trap_raise(struct sim_endport *endport)
{
	lockdep_assert_held(&sim_switch_lock);
	if (!endport->sm_lid)
		return;
	endport->trap_due = true;
	queue_work(sim_kernel_wq, &trap_work);
}

void sim_trap_cancel(void)
{
	cancel_work_sync(&trap_work);
}

/* The subnet knows no QPs. @deliver brings a packet to one, and may sleep. */
void sim_subnet_init(void (*deliver)(struct sim_packet *packet))
{
	deliver_packet = deliver;
}
