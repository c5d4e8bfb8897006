// SPDX-License-Identifier: GPL-2.0-only
/* What a device is made of, and what it says about itself. */
#include <linux/dma-mapping.h>
#include <net/addrconf.h>

#include "base/compat.h"
#include "device.h"
#include "inspect/inspect.h"
#include "qp/qp.h"
#include "queue/cq.h"
#include "queue/srq.h"

/* With rxe's id, ABI version and rings, libibverbs' stock provider drives the device. */
#define RXE_ABI_VERSION 2

#define UD_ODP_CAPS (IB_ODP_SUPPORT_SEND | IB_ODP_SUPPORT_RECV | IB_ODP_SUPPORT_SRQ_RECV)
#define UC_ODP_CAPS (UD_ODP_CAPS | IB_ODP_SUPPORT_WRITE)
#define RC_ODP_CAPS (UC_ODP_CAPS | IB_ODP_SUPPORT_READ | IB_ODP_SUPPORT_ATOMIC)

static int sim_query_device(struct ib_device *ibdev, struct ib_device_attr *attr,
			    struct ib_udata *udata)
{
	const struct sim_quota *quotas = to_sim_device(ibdev)->quotas;

	if (udata && (udata->inlen || udata->outlen))
		return -EINVAL;

	/* Without IB_DEVICE_XRC: a program that saw it would ask a provider that has no XRC. */
	*attr = (struct ib_device_attr){
		.sys_image_guid = ibdev->node_guid,
		.vendor_id = SIM_VENDOR,
		.device_cap_flags = IB_DEVICE_SYS_IMAGE_GUID | IB_DEVICE_RC_RNR_NAK_GEN |
				    IB_DEVICE_PORT_ACTIVE_EVENT | IB_DEVICE_SRQ_RESIZE |
				    IB_DEVICE_MEM_MGT_EXTENSIONS | IB_DEVICE_MEM_WINDOW |
				    IB_DEVICE_MEM_WINDOW_TYPE_2B,
		.kernel_cap_flags = IBK_ALLOW_USER_UNREG | IBK_ON_DEMAND_PAGING,
		.max_mr_size = U64_MAX,
		.page_size_cap = PAGE_MASK,
		.max_qp = quotas[SIM_OBJECT_QP].limit,
		.max_qp_wr = SIM_MAX_WR,
		.max_send_sge = SIM_MAX_SGE,
		.max_recv_sge = SIM_MAX_SGE,
		.max_sge_rd = SIM_MAX_SGE,
		.max_cq = quotas[SIM_OBJECT_CQ].limit,
		.max_cqe = SIM_MAX_CQE,
		.max_mr = quotas[SIM_OBJECT_MR].limit,
		.max_mw = quotas[SIM_OBJECT_MW].limit,
		.max_pd = quotas[SIM_OBJECT_PD].limit,
		.max_ah = quotas[SIM_OBJECT_AH].limit,
		.max_qp_rd_atom = SIM_MAX_RD_ATOMIC,
		.max_qp_init_rd_atom = SIM_MAX_RD_ATOMIC,
		.max_res_rd_atom = INT_MAX,
		.atomic_cap = IB_ATOMIC_GLOB,
		.max_fast_reg_page_list_len = SIM_MAX_FAST_REG_PAGES,
		.max_srq = quotas[SIM_OBJECT_SRQ].limit,
		.max_srq_wr = SIM_MAX_WR,
		.max_srq_sge = SIM_MAX_SGE,
		.max_mcast_grp = SIM_MAX_MCAST_ATTACH,
		.max_mcast_qp_attach = SIM_MAX_MCAST_ATTACH,
		.max_total_mcast_qp_attach = SIM_MAX_MCAST_ATTACH,
		.odp_caps.general_caps = IB_ODP_SUPPORT | IB_ODP_SUPPORT_IMPLICIT,
		.odp_caps.per_transport_caps = { RC_ODP_CAPS, UC_ODP_CAPS, UD_ODP_CAPS },
		.max_pkeys = to_sim_device(ibdev)->layer->pkeys,
		.local_ca_ack_delay = 15,
	};
	return 0;
}

/* User space tells us from rxe by this. */
static void sim_get_dev_fw_str(struct ib_device *ibdev, char *str)
{
	strscpy(str, KBUILD_MODNAME, IB_FW_VERSION_NAME_MAX);
}

static ssize_t show_model(struct device *device, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%s\n", KBUILD_MODNAME);
}

/* Prometheus' node_exporter reads no device at all if one lacks these. */
static DEVICE_ATTR(board_id, 0444, show_model, NULL);
static DEVICE_ATTR(hca_type, 0444, show_model, NULL);

static struct attribute *device_attrs[] = {
	&dev_attr_board_id.attr,
	&dev_attr_hca_type.attr,
	NULL,
};

static const struct attribute_group device_group = {
	.attrs = device_attrs,
};

static const struct ib_device_ops device_ops = {
	.driver_id = RDMA_DRIVER_RXE,
	.uverbs_abi_ver = RXE_ABI_VERSION,
	.device_group = &device_group,
	.get_dev_fw_str = sim_get_dev_fw_str,
	.query_device = sim_query_device,
};

static const struct ib_device_ops *const all_ops[] = {
	&device_ops,	   &sim_ah_ops,	  &sim_context_ops,
	&sim_counter_ops,  &sim_cq_ops,	  &sim_queue_inspect_ops,
	&sim_mcast_ops,	   &sim_mr_ops,	  &sim_mr_inspect_ops,
	&sim_odp_ops,	   &sim_port_ops, &sim_qp_ops,
	&sim_qp_state_ops, &sim_ring_ops, &sim_srq_ops,
	&sim_window_ops,
};

static void describe_device(struct ib_device *ibdev, const struct net_device *netdev)
{
	u8 mac[ETH_ALEN] = {};

	memcpy(mac, netdev->dev_addr, min_t(size_t, netdev->addr_len, sizeof(mac)));
	addrconf_addr_eui48((u8 *)&ibdev->node_guid, (const char *)mac);
	strscpy(ibdev->node_desc, KBUILD_MODNAME, sizeof(ibdev->node_desc));
	ibdev->driver_def = sim_uapi;
	ibdev->node_type = RDMA_NODE_IB_CA;
	ibdev->num_comp_vectors = num_possible_cpus();
	ibdev->uverbs_cmd_mask |= BIT_ULL(IB_USER_VERBS_CMD_POST_SEND) |
				  BIT_ULL(IB_USER_VERBS_CMD_REQ_NOTIFY_CQ);
	for (size_t i = 0; i < ARRAY_SIZE(all_ops); i++)
		ib_set_device_ops(ibdev, all_ops[i]);
}

static void set_limits(struct sim_device *dev, u32 max_qp, u32 max_objects)
{
	u32 qp_numbers = min_t(u64, sim_limit_for(max_qp, false), SIM_MAX_QP);

	for (int kind = 0; kind < SIM_OBJECTS; kind++)
		dev->quotas[kind].limit = kind == SIM_OBJECT_QP ? max_qp : max_objects;
	sim_table_init(&dev->qps, SIM_FIRST_QPN, SIM_FIRST_QPN + qp_numbers - 1);
	sim_table_init(&dev->keys, 1, SIM_MAX_INDEX);
	sim_table_init(&dev->ahs, 1, SIM_MAX_INDEX);
	sim_table_init(&dev->xrc_srqs, 1, SIM_MAX_INDEX);
	sim_table_init(&dev->counter_sets, 1, SIM_MAX_INDEX);
}

struct sim_device *sim_device_alloc(struct net_device *netdev, u32 num_ports, u32 max_qp,
				    u32 max_objects)
{
	struct ib_device *ibdev;
	struct sim_device *dev;

	/* The ports share the device's memory, which outlives any RCU reader. */
	BUILD_BUG_ON(offsetof(struct sim_device, ibdev));
	ibdev = sim_alloc_ib_device(struct_size(dev, ports, num_ports));
	if (!ibdev)
		return NULL;
	ibdev->phys_port_cnt = num_ports;
	describe_device(ibdev, netdev);

	dev = to_sim_device(ibdev);
	INIT_LIST_HEAD(&dev->node);
	set_limits(dev, max_qp, max_objects);

	for (u32 i = 0; i < num_ports; i++) {
		struct sim_port *port = &dev->ports[i];

		dev_hold(netdev);
		port->netdev = netdev;
		port->dev = dev;
		port->num = i + 1;
		port->faults.congestion_class = SIM_ANY_CLASS;
	}
	return dev;
}

/* Callers of this and the next take turns. The next also cleans up after a failure here. */
int sim_device_attach(struct sim_device *dev, const struct sim_link_layer *layer)
{
	const struct platform_device_info info = {
		.name = KBUILD_MODNAME,
		.id = PLATFORM_DEVID_AUTO,
		.dma_mask = DMA_BIT_MASK(64),
	};
	struct platform_device *card = platform_device_register_full(&info);

	if (IS_ERR(card))
		return PTR_ERR(card);
	dev->card = card;
	dev->layer = layer;
	return layer->attach(dev);
}

void sim_device_cleanup(struct sim_device *dev)
{
	if (dev->layer && dev->layer->detach)
		dev->layer->detach(dev);
	platform_device_unregister(dev->card);
	for (int kind = 0; kind < SIM_OBJECTS; kind++)
		WARN_ON(atomic_read(&dev->quotas[kind].used));
	sim_table_destroy(&dev->qps);
	sim_table_destroy(&dev->keys);
	sim_table_destroy(&dev->ahs);
	sim_table_destroy(&dev->xrc_srqs);
	sim_table_destroy(&dev->counter_sets);
	for (u32 i = 0; i < dev->ibdev.phys_port_cnt; i++)
		dev_put(dev->ports[i].netdev);
}
