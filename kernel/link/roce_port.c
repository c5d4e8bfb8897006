// SPDX-License-Identifier: GPL-2.0-only
/* A RoCE v2 port, whose state and MTU are those of its netdev. */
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

static enum ib_port_phys_state phys_state(const struct sim_port *port)
{
	if (sim_port_has_carrier(port))
		return IB_PORT_PHYS_STATE_LINK_UP;
	return netif_running(port->netdev) ? IB_PORT_PHYS_STATE_POLLING :
					     IB_PORT_PHYS_STATE_DISABLED;
}

static int sim_query_port(struct ib_device *ibdev, u32 num, struct ib_port_attr *attr)
{
	const struct sim_port *port = sim_port(ibdev, num);

	sim_port_describe(port, attr);
	attr->state = sim_port_has_carrier(port) ? IB_PORT_ACTIVE : IB_PORT_DOWN;
	attr->phys_state = phys_state(port);
	attr->gid_tbl_len = gid_table_len(ibdev);
	attr->ip_gids = true;
	attr->port_cap_flags = is_managed(ibdev) ? IB_PORT_CM_SUP : 0;
	attr->pkey_tbl_len = 1;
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

/* Sees every MAD that reaches the port; success alone passes one on to the CM. */
static int sim_process_mad(struct ib_device *ibdev, int flags, u32 num, const struct ib_wc *wc,
			   const struct ib_grh *grh, const struct ib_mad *in, struct ib_mad *out,
			   size_t *out_size, u16 *out_pkey_index)
{
	/* Only sysfs comes without a completion. RoCE has no management over the fabric. */
	if (wc || !sim_pma_is_request(in))
		return IB_MAD_RESULT_SUCCESS;
	*out = *in;
	sim_pma_answer(out, &sim_port(ibdev, num)->counters.link);
	return IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_REPLY;
}

static const struct ib_device_ops roce_ops = {
	.get_link_layer = sim_get_link_layer,
	.get_netdev = sim_get_netdev,
	.get_port_immutable = sim_get_port_immutable,
	.process_mad = sim_process_mad,
	.query_pkey = sim_query_pkey,
	.query_port = sim_query_port,
};

static int attach(struct sim_device *dev)
{
	ib_set_device_ops(&dev->ibdev, &roce_ops);
	ib_set_device_ops(&dev->ibdev, &sim_gid_ops);
	for (u32 i = 0; i < dev->ibdev.phys_port_cnt; i++)
		dev->ports[i].announced_active = sim_port_has_carrier(&dev->ports[i]);
	return 0;
}

static void follow_carrier(struct sim_port *port)
{
	bool active = sim_port_has_carrier(port);

	if (port->announced_active && !active)
		atomic64_inc(&port->counters.link.link_downed);
	sim_port_announce(port, active);
}

const struct sim_link_layer sim_roce = {
	.attach = attach,
	.follow_carrier = follow_carrier,
	.pkeys = 1,
};
