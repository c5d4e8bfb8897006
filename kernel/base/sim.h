/* SPDX-License-Identifier: GPL-2.0-only */
/* The device, its ports and its limits. */
#ifndef RDMA_SIM_SIM_H
#define RDMA_SIM_SIM_H

#include <linux/netdevice.h>
#include <linux/platform_device.h>
#include <rdma/ib_addr.h>
#include <rdma/ib_verbs.h>
#include <rdma/uverbs_ioctl.h>

#include "base/counters.h"
#include "base/fault.h"
#include "base/quota.h"
#include "base/table.h"

#define SIM_MAX_INDEX 0xffffff /* QP numbers, PSNs and the index in a key have 24 bits */
#define SIM_FIRST_QPN 16
#define SIM_MAX_QP (SIM_MAX_INDEX - SIM_FIRST_QPN + 1)
#define SIM_MAX_OBJECTS 1048576 /* of each kind, unless a module parameter says otherwise */
#define SIM_MAX_WR 32767
#define SIM_MAX_CQE 1048575
#define SIM_MAX_SGE 32
#define SIM_MAX_INLINE 512
#define SIM_MAX_MESSAGE BIT(31)
#define SIM_MAX_RD_ATOMIC 128
#define SIM_MAX_FAST_REG_PAGES 512
#define SIM_MAX_MCAST_ATTACH 65536
#define SIM_MAX_PORTS 1024
#define SIM_VENDOR 0xffffff /* the OUI that belongs to nobody */

struct sim_port {
	struct sim_device *dev;
	struct net_device *netdev; /* held for the life of the device */
	struct sim_cable *cable;   /* to the InfiniBand switch; NULL on RoCE */
	u32 num;
	bool announced_active; /* under RTNL, or the switch's lock if there is a cable */
	struct sim_port_faults faults;
	struct sim_port_counters counters;
};

struct sim_device {
	struct ib_device ibdev;
	struct list_head node;
	const struct sim_link_layer *layer;
	struct platform_device *card; /* stands in for hardware where another driver wants some */
	struct sim_quota quotas[SIM_OBJECTS];
	struct sim_table qps;
	struct sim_table keys;
	struct sim_table ahs;
	struct sim_table xrc_srqs;
	struct sim_table counter_sets;
	atomic_t num_counter_sets;
	u32 mcast_attachments; /* under mcast.c's lock */
	struct dentry *debugfs;
	struct sim_faults faults;
	struct sim_port ports[];
};

static inline struct sim_device *to_sim_device(struct ib_device *ibdev)
{
	return container_of(ibdev, struct sim_device, ibdev);
}

static inline struct sim_port *sim_port(struct ib_device *ibdev, u32 num)
{
	return &to_sim_device(ibdev)->ports[num - 1];
}

static inline bool sim_port_has_carrier(const struct sim_port *port)
{
	return netif_running(port->netdev) && netif_carrier_ok(port->netdev) &&
	       !READ_ONCE(port->faults.forced_down);
}

static inline enum ib_mtu sim_port_mtu(const struct sim_port *port)
{
	if (port->cable)
		return IB_MTU_4096;
	return iboe_get_mtu(READ_ONCE(port->netdev->mtu)) ?: IB_MTU_256;
}

/* For dynamic debug. Some objects get their number only after the verb, so those give %p. */
#define sim_dbg(object, ...) ibdev_dbg((object)->device, __VA_ARGS__)

/* Apart, so that no process can keep the kernel's QPs from running, and no page fault any QP. */
extern struct workqueue_struct *sim_kernel_wq, *sim_user_wq, *sim_pager_wq;

#endif
