// SPDX-License-Identifier: GPL-2.0-only
/* The performance management agent, which ib_core asks for a port's counters/ in sysfs. */
#include <rdma/ib_pma.h>

#include "link/link.h"

#define WORD_BYTES 4

static u64 read_words(const struct sim_flow *flow)
{
	return (u64)atomic64_read(&flow->bytes) / WORD_BYTES;
}

/* The narrow counters stop at their limit. */
static __be32 saturate(u64 value)
{
	return cpu_to_be32(min_t(u64, value, U32_MAX));
}

/* Without a wire, the errors of one stay at zero. */
static void fill_basic(struct ib_pma_portcounters *reply, const struct sim_port_counters *port)
{
	reply->link_downed_counter = min_t(u32, atomic_read(&port->link_downed), U8_MAX);
	reply->port_xmit_data = saturate(read_words(&port->tx));
	reply->port_rcv_data = saturate(read_words(&port->rx));
	reply->port_xmit_packets = saturate(sim_flow_packets(&port->tx));
	reply->port_rcv_packets = saturate(sim_flow_packets(&port->rx));
}

static void fill_extended(struct ib_pma_portcounters_ext *reply,
			  const struct sim_port_counters *port)
{
	reply->port_xmit_data = cpu_to_be64(read_words(&port->tx));
	reply->port_rcv_data = cpu_to_be64(read_words(&port->rx));
	reply->port_xmit_packets = cpu_to_be64(sim_flow_packets(&port->tx));
	reply->port_rcv_packets = cpu_to_be64(sim_flow_packets(&port->rx));
	reply->port_unicast_xmit_packets = cpu_to_be64(atomic64_read(&port->tx.unicast));
	reply->port_unicast_rcv_packets = cpu_to_be64(atomic64_read(&port->rx.unicast));
	reply->port_multicast_xmit_packets = cpu_to_be64(atomic64_read(&port->tx.multicast));
	reply->port_multicast_rcv_packets = cpu_to_be64(atomic64_read(&port->rx.multicast));
}

/* Sees every MAD that reaches the port; success alone passes one on to the CM. */
static int sim_process_mad(struct ib_device *ibdev, int flags, u32 port_num, const struct ib_wc *wc,
			   const struct ib_grh *grh, const struct ib_mad *in, struct ib_mad *out,
			   size_t *out_size, u16 *out_pkey_index)
{
	const struct sim_port_counters *port = &sim_port(ibdev, port_num)->counters;
	struct ib_pma_mad *reply = (struct ib_pma_mad *)out;

	/* Only sysfs comes without a completion. RoCE has no management over the fabric. */
	if (wc || in->mad_hdr.mgmt_class != IB_MGMT_CLASS_PERF_MGMT ||
	    in->mad_hdr.method != IB_MGMT_METHOD_GET)
		return IB_MAD_RESULT_SUCCESS;

	switch (in->mad_hdr.attr_id) {
	case IB_PMA_CLASS_PORT_INFO:
		((struct ib_class_port_info *)reply->data)->capability_mask =
			IB_PMA_CLASS_CAP_EXT_WIDTH;
		break;
	case IB_PMA_PORT_COUNTERS:
		fill_basic((struct ib_pma_portcounters *)reply->data, port);
		break;
	case IB_PMA_PORT_COUNTERS_EXT:
		fill_extended((struct ib_pma_portcounters_ext *)reply->data, port);
		break;
	default:
		return IB_MAD_RESULT_FAILURE;
	}
	return IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_REPLY;
}

const struct ib_device_ops sim_pma_ops = {
	.process_mad = sim_process_mad,
};
