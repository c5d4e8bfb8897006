// SPDX-License-Identifier: GPL-2.0-only
/* What the ports of both link layers share: a carrier, a rate, and telling consumers of changes. */
#include <linux/rtnetlink.h>

#include "link/link.h"

/* The first is that of a sound link. */
static const struct sim_rate rates[] = {
	{ 100, IB_WIDTH_4X, IB_SPEED_EDR }, { 56, IB_WIDTH_4X, IB_SPEED_FDR },
	{ 40, IB_WIDTH_4X, IB_SPEED_QDR },  { 25, IB_WIDTH_1X, IB_SPEED_EDR },
	{ 20, IB_WIDTH_4X, IB_SPEED_DDR },  { 10, IB_WIDTH_4X, IB_SPEED_SDR },
};

/* @port may be NULL, for a port of the switch with nothing in it. */
const struct sim_rate *sim_port_rate(const struct sim_port *port)
{
	return &rates[port ? READ_ONCE(port->faults.rate) : 0];
}

int sim_port_set_rate(struct sim_port *port, u64 gbps)
{
	for (u8 i = 0; i < ARRAY_SIZE(rates); i++) {
		if (rates[i].gbps == gbps) {
			WRITE_ONCE(port->faults.rate, i);
			return 0;
		}
	}
	return -EINVAL;
}

void sim_port_describe(const struct sim_port *port, struct ib_port_attr *attr)
{
	const struct sim_rate *rate = sim_port_rate(port);

	*attr = (struct ib_port_attr){
		.max_mtu = IB_MTU_4096,
		.active_mtu = sim_port_mtu(port),
		.max_msg_sz = SIM_MAX_MESSAGE,
		.max_vl_num = 1,
		.active_width = rate->width,
		.active_speed = rate->speed,
	};
}

void sim_port_event(const struct sim_port *port, enum ib_event_type type)
{
	struct ib_event event = {
		.device = &port->dev->ibdev,
		.element.port_num = port->num,
		.event = type,
	};

	ibdev_dbg(event.device, "port %u: %s\n", port->num, ib_event_msg(type));
	ib_dispatch_event(&event);
}

/* Tells the consumers if the state is not the one that they last heard of. */
void sim_port_announce(struct sim_port *port, bool active)
{
	if (active == port->announced_active)
		return;
	port->announced_active = active;
	sim_port_event(port, active ? IB_EVENT_PORT_ACTIVE : IB_EVENT_PORT_ERR);
}

void sim_ports_follow_carrier(struct ib_device *ibdev)
{
	u32 num;

	ASSERT_RTNL();
	rdma_for_each_port(ibdev, num)
		to_sim_device(ibdev)->layer->follow_carrier(sim_port(ibdev, num));
}

/* Catches up with the netdev, whose events are missed while the device registers or moves. */
static int sim_enable_driver(struct ib_device *ibdev)
{
	rtnl_lock();
	sim_ports_follow_carrier(ibdev);
	rtnl_unlock();
	return 0;
}

const struct ib_device_ops sim_port_ops = {
	.enable_driver = sim_enable_driver,
};
