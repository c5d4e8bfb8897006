// SPDX-License-Identifier: GPL-2.0-only
/* A device with InfiniBand ports, as ib_core sees it. */
#include "subnet/switch.h"

#define REPLY (IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_REPLY)
#define CONSUMED (IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_CONSUMED)
#define PASS_ON IB_MAD_RESULT_SUCCESS

static struct sim_endport *endport_of(struct ib_device *ibdev, u32 num)
{
	return &sim_port(ibdev, num)->cable->endport;
}

static int sim_query_port(struct ib_device *ibdev, u32 num, struct ib_port_attr *attr)
{
	const struct sim_port *port = sim_port(ibdev, num);
	const struct sim_endport *endport = &port->cable->endport;
	unsigned long flags;

	sim_port_describe(port, attr);
	attr->gid_tbl_len = SIM_GUIDS;
	attr->pkey_tbl_len = SIM_PKEYS;
	attr->bad_pkey_cntr = sim_violations(&endport->bad_pkeys);
	attr->qkey_viol_cntr = sim_violations(&endport->bad_qkeys);

	spin_lock_irqsave(&sim_switch_lock, flags);
	attr->state = port->cable->at_adapter.state;
	attr->phys_state = sim_cable_phys_state(&port->cable->at_adapter);
	attr->port_cap_flags = endport->capabilities;
	attr->subnet_prefix = be64_to_cpu(endport->gid_prefix);
	attr->lid = endport->lid;
	attr->lmc = endport->lmc;
	attr->sm_lid = endport->sm_lid;
	attr->sm_sl = endport->sm_sl;
	attr->subnet_timeout = endport->subnet_timeout;
	spin_unlock_irqrestore(&sim_switch_lock, flags);
	return 0;
}

static int sim_get_port_immutable(struct ib_device *ibdev, u32 num,
				  struct ib_port_immutable *immutable)
{
	immutable->gid_tbl_len = SIM_GUIDS;
	immutable->pkey_tbl_len = SIM_PKEYS;
	immutable->core_cap_flags = RDMA_CORE_PORT_IBA_IB;
	immutable->max_mad_size = IB_MGMT_MAD_SIZE;
	return 0;
}

/* An unused entry has the prefix too, as on hardware: ib_core reads it from the last. */
static int sim_query_gid(struct ib_device *ibdev, u32 num, int index, union ib_gid *gid)
{
	const struct sim_endport *endport = endport_of(ibdev, num);
	unsigned long flags;

	if ((u32)index >= SIM_GUIDS)
		return -EINVAL;
	spin_lock_irqsave(&sim_switch_lock, flags);
	gid->global.subnet_prefix = endport->gid_prefix;
	gid->global.interface_id = endport->guids[index];
	spin_unlock_irqrestore(&sim_switch_lock, flags);
	return 0;
}

static int sim_query_pkey(struct ib_device *ibdev, u32 num, u16 index, u16 *pkey)
{
	*pkey = sim_pkey_at(endport_of(ibdev, num), index);
	return index < SIM_PKEYS ? 0 : -EINVAL;
}

/* How a subnet manager, or the connection manager, says that it runs here. */
static int sim_modify_port(struct ib_device *ibdev, u32 num, int mask,
			   struct ib_port_modify *change)
{
	struct sim_endport *endport = endport_of(ibdev, num);
	unsigned long flags;
	u32 capabilities;

	if (mask)
		return -EOPNOTSUPP;
	spin_lock_irqsave(&sim_switch_lock, flags);
	capabilities = (endport->capabilities | change->set_port_cap_mask) &
		       ~change->clr_port_cap_mask;
	if (capabilities != endport->capabilities)
		sim_trap_raise(endport);
	WRITE_ONCE(endport->capabilities, capabilities);
	spin_unlock_irqrestore(&sim_switch_lock, flags);
	return 0;
}

static int sim_modify_device(struct ib_device *ibdev, int mask, struct ib_device_modify *change)
{
	unsigned long flags;
	u32 num;

	if (mask != IB_DEVICE_MODIFY_NODE_DESC)
		return -EOPNOTSUPP;
	spin_lock_irqsave(&sim_switch_lock, flags);
	memcpy(ibdev->node_desc, change->node_desc, sizeof(ibdev->node_desc));
	rdma_for_each_port(ibdev, num) {
		endport_of(ibdev, num)->renamed = true;
		sim_trap_raise(endport_of(ibdev, num));
	}
	spin_unlock_irqrestore(&sim_switch_lock, flags);
	return 0;
}

/* Replies, traps and questions about the subnet manager are for the one that runs here. */
static int process_smp(struct sim_port *port, const struct ib_mad *in, struct ib_mad *out)
{
	struct sim_request request = { (struct ib_smp *)out, port, port->num };
	unsigned long flags;
	bool answered;

	if (in->mad_hdr.method == IB_MGMT_METHOD_GET_RESP ||
	    in->mad_hdr.method == IB_MGMT_METHOD_TRAP || in->mad_hdr.attr_id == IB_SMP_ATTR_SM_INFO)
		return PASS_ON;
	*out = *in;
	spin_lock_irqsave(&sim_switch_lock, flags);
	answered = sim_sma_answer(&request);
	spin_unlock_irqrestore(&sim_switch_lock, flags);
	return answered ? REPLY : CONSUMED;
}

static int sim_process_mad(struct ib_device *ibdev, int flags, u32 num, const struct ib_wc *wc,
			   const struct ib_grh *grh, const struct ib_mad *in, struct ib_mad *out,
			   size_t *out_size, u16 *out_pkey_index)
{
	u32 selected = sim_pma_selected_port(in) ?: num;

	if (in->mad_hdr.mgmt_class == IB_MGMT_CLASS_SUBN_LID_ROUTED ||
	    in->mad_hdr.mgmt_class == IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE)
		return process_smp(sim_port(ibdev, num), in, out);
	if (!sim_pma_is_request(in))
		return PASS_ON;
	*out = *in;
	sim_pma_answer(out, rdma_is_port_valid(ibdev, selected) ?
				    &sim_port(ibdev, selected)->counters.link :
				    NULL);
	return REPLY;
}

static const struct ib_device_ops adapter_ops = {
	.get_port_immutable = sim_get_port_immutable,
	.modify_device = sim_modify_device,
	.modify_port = sim_modify_port,
	.process_mad = sim_process_mad,
	.query_gid = sim_query_gid,
	.query_pkey = sim_query_pkey,
	.query_port = sim_query_port,
};

/* A node's GUID has ff:fe in the middle of a MAC address. Further ports count down from that. */
static __be64 port_guid(const struct sim_port *port)
{
	return cpu_to_be64(be64_to_cpu(port->dev->ibdev.node_guid) - ((u64)(port->num - 1) << 24));
}

static int attach(struct sim_device *dev)
{
	int err = 0;

	ib_set_device_ops(&dev->ibdev, &adapter_ops);
	/* IPoIB takes a parent for granted: without one, ethtool crashes the kernel. */
	dev->ibdev.dev.parent = &dev->card->dev;
	for (u32 i = 0; i < dev->ibdev.phys_port_cnt && !err; i++)
		err = sim_cable_plug(&dev->ports[i], port_guid(&dev->ports[i]));
	return err;
}

static void detach(struct sim_device *dev)
{
	for (u32 i = 0; i < dev->ibdev.phys_port_cnt; i++)
		if (dev->ports[i].cable)
			sim_cable_unplug(&dev->ports[i]);
}

static void follow_carrier(struct sim_port *port)
{
	spin_lock_irq(&sim_switch_lock);
	sim_cable_train(port->cable);
	spin_unlock_irq(&sim_switch_lock);
}

const struct sim_link_layer sim_infiniband = {
	.attach = attach,
	.detach = detach,
	.follow_carrier = follow_carrier,
	.pkeys = SIM_PKEYS,
};
