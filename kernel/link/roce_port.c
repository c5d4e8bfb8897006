// SPDX-License-Identifier: GPL-2.0-only
/* A RoCE v2 port, whose state and MTU are those of its netdev. */
#include <linux/rtnetlink.h>
#include <rdma/ib_mad.h>

#include "link/link.h"

#define MAX_GIDS_PER_PORT 256U
#define MIN_GIDS_PER_PORT 8U
#define GIDS_PER_DEVICE 2048U

/* Every entry costs three files in sysfs, so many ports get shorter tables. */
static u32 gid_table_len(const struct ib_device *ibdev)
{
	return clamp(GIDS_PER_DEVICE / ibdev->phys_port_cnt, MIN_GIDS_PER_PORT, MAX_GIDS_PER_PORT);
}

/* Management datagrams and the CM have eight bits for a port number. */
static bool is_managed(const struct ib_device *ibdev)
{
	return ibdev->phys_port_cnt <= U8_MAX;
}

/* Tells the consumers if the state is not the one that they last heard of. */
static void announce(struct sim_port *port)
{
	bool active = sim_port_active(port);
	struct ib_event event = {
		.device = &port->dev->ibdev,
		.element.port_num = port->num,
		.event = active ? IB_EVENT_PORT_ACTIVE : IB_EVENT_PORT_ERR,
	};

	ASSERT_RTNL();
	if (active == port->announced_active)
		return;
	port->announced_active = active;
	if (!active)
		atomic_inc(&port->counters.link_downed);
	ib_dispatch_event(&event);
}

void sim_ports_announce(struct ib_device *ibdev)
{
	u32 num;

	rdma_for_each_port(ibdev, num)
		announce(sim_port(ibdev, num));
}

/* Catches up with the netdev, whose events are missed while the device registers or moves. */
static int sim_enable_driver(struct ib_device *ibdev)
{
	rtnl_lock();
	sim_ports_announce(ibdev);
	rtnl_unlock();
	return 0;
}

static enum ib_port_phys_state phys_state(const struct sim_port *port)
{
	if (sim_port_active(port))
		return IB_PORT_PHYS_STATE_LINK_UP;
	return netif_running(port->netdev) ? IB_PORT_PHYS_STATE_POLLING :
					     IB_PORT_PHYS_STATE_DISABLED;
}

static int sim_query_port(struct ib_device *ibdev, u32 num, struct ib_port_attr *attr)
{
	const struct sim_port *port = sim_port(ibdev, num);

	*attr = (struct ib_port_attr){
		.state = sim_port_active(port) ? IB_PORT_ACTIVE : IB_PORT_DOWN,
		.phys_state = phys_state(port),
		.max_mtu = IB_MTU_4096,
		.active_mtu = sim_port_mtu(port),
		.gid_tbl_len = gid_table_len(ibdev),
		.ip_gids = true,
		.port_cap_flags = is_managed(ibdev) ? IB_PORT_CM_SUP : 0,
		.max_msg_sz = SIM_MAX_MESSAGE,
		.pkey_tbl_len = 1,
		.max_vl_num = 1,
		.active_width = IB_WIDTH_4X,
		.active_speed = IB_SPEED_EDR,
	};
	return 0;
}

static int sim_get_port_immutable(struct ib_device *ibdev, u32 num,
				  struct ib_port_immutable *immutable)
{
	immutable->gid_tbl_len = gid_table_len(ibdev);
	immutable->pkey_tbl_len = 1;
	if (is_managed(ibdev)) {
		immutable->core_cap_flags = RDMA_CORE_PORT_IBA_ROCE_UDP_ENCAP;
		immutable->max_mad_size = IB_MGMT_MAD_SIZE;
	} else {
		immutable->core_cap_flags = RDMA_CORE_CAP_PROT_ROCE_UDP_ENCAP |
					    RDMA_CORE_CAP_ETH_AH;
	}
	return 0;
}

static int sim_query_pkey(struct ib_device *ibdev, u32 num, u16 index, u16 *pkey)
{
	if (index)
		return -EINVAL;
	*pkey = IB_DEFAULT_PKEY_FULL;
	return 0;
}

static enum rdma_link_layer sim_get_link_layer(struct ib_device *ibdev, u32 num)
{
	return IB_LINK_LAYER_ETHERNET;
}

/*
 * In place of ib_device_set_netdev(): rdma_rxe looks its devices up by netdev
 * and driver id, and would take this one for its own.
 */
static struct net_device *sim_get_netdev(struct ib_device *ibdev, u32 num)
{
	struct net_device *netdev = sim_port(ibdev, num)->netdev;

	dev_hold(netdev);
	return netdev;
}

const struct ib_device_ops sim_port_ops = {
	.enable_driver = sim_enable_driver,
	.get_link_layer = sim_get_link_layer,
	.get_netdev = sim_get_netdev,
	.get_port_immutable = sim_get_port_immutable,
	.query_pkey = sim_query_pkey,
	.query_port = sim_query_port,
};
