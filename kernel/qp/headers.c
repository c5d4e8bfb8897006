// SPDX-License-Identifier: GPL-2.0-only
/* What the headers of a message would say: whether a QP admits it, and what its owner is told. */
#include <linux/if_vlan.h>
#include <linux/ip.h>
#include <net/inet_ecn.h>
#include <net/ip.h>
#include <net/ipv6.h>
#include <rdma/ib_pack.h>

#include "qp/qp.h"

#define NEXT_HEADER_IBA 0x1b
/* RoCE has no service level. mlx5 puts the IP version in its place, and UCX relies on that. */
#define SL_FOR_IPV6 1
#define SL_FOR_IPV4 2

static bool is_ipv4(const struct sim_path *path)
{
	return ipv6_addr_v4mapped((const struct in6_addr *)&path->dgid);
}

static void build_grh(struct ib_grh *grh, const struct sim_path *path, u8 traffic_class, u16 length,
		      u8 next_header)
{
	grh->version_tclass_flow = cpu_to_be32(6 << 28 | traffic_class << 20 | path->flow_label);
	grh->paylen = cpu_to_be16(length);
	grh->next_hdr = next_header;
	grh->hop_limit = path->hop_limit;
	grh->sgid = path->sgid;
	grh->dgid = path->dgid;
}

static void build_ipv4(struct iphdr *ip, const struct sim_path *path, u8 tos, u16 length)
{
	ip->version = 4;
	ip->ihl = sizeof(*ip) / 4;
	ip->tos = tos;
	ip->tot_len = cpu_to_be16(sizeof(*ip) + length);
	ip->frag_off = cpu_to_be16(IP_DF);
	ip->ttl = path->hop_limit;
	ip->protocol = IPPROTO_UDP;
	ip->saddr = ((const struct in6_addr *)&path->sgid)->s6_addr32[3];
	ip->daddr = ((const struct in6_addr *)&path->dgid)->s6_addr32[3];
	ip_send_check(ip);
}

/* What comes before a datagram in its buffer: a GRH, RoCE v2's IP header, or nothing. */
void sim_build_network_header(const struct sim_qp *qp, const struct sim_message *msg,
			      union rdma_network_hdr *hdr)
{
	const struct sim_path *path = msg->path;
	u8 tos = path->traffic_class | (msg->marked ? INET_ECN_CE : 0);
	u16 length = IB_BTH_BYTES + IB_DETH_BYTES + ALIGN(msg->length, 4) + IB_ICRC_BYTES +
		     (msg->send->op->immediate ? sizeof(__be32) : 0);

	memset(hdr, 0, sizeof(*hdr));
	if (!path->global)
		return;
	if (qp->port->cable)
		build_grh(&hdr->ibgrh, path, path->traffic_class, length, NEXT_HEADER_IBA);
	else if (is_ipv4(path))
		build_ipv4(&hdr->roce4grh, path, tos, IB_UDP_BYTES + length);
	else
		build_grh(&hdr->ibgrh, path, tos, IB_UDP_BYTES + length, IPPROTO_UDP);
}

static void describe_roce_datagram(const struct sim_qp *qp, const struct sim_message *msg,
				   struct ib_wc *wc)
{
	bool ipv4 = is_ipv4(msg->path);

	wc->wc_flags |= IB_WC_WITH_NETWORK_HDR_TYPE;
	wc->network_hdr_type = ipv4 ? RDMA_NETWORK_IPV4 : RDMA_NETWORK_IPV6;
	wc->vlan_id = msg->vlan_id;
	if (msg->vlan_id < VLAN_N_VID)
		wc->wc_flags |= IB_WC_WITH_VLAN;
	if (qp->user)
		wc->sl = ipv4 ? SL_FOR_IPV4 : SL_FOR_IPV6;
}

/* Adds to a receive's completion where the message came from. */
void sim_describe_origin(const struct sim_qp *qp, const struct sim_message *msg, struct ib_wc *wc)
{
	const struct sim_cable *cable = qp->port->cable;

	if (cable) {
		wc->slid = msg->slid;
		wc->sl = msg->path->sl;
		wc->pkey_index = msg->pkey_index;
		wc->dlid_path_bits = sim_path_bits(&cable->endport, msg->path->dlid);
	}
	if (!sim_qp_is_datagram(qp))
		return;
	wc->byte_len += SIM_GRH_BYTES;
	if (msg->path->global)
		wc->wc_flags |= IB_WC_GRH;
	if (!cable)
		describe_roce_datagram(qp, msg, wc);
}

/* QP 1 is in all of its port's partitions, and any other in one. */
static bool admits_pkey(const struct sim_qp *qp, struct sim_message *msg)
{
	struct sim_endport *endport = &qp->port->cable->endport;
	int index = qp->attr.pkey_index;

	if (qp->ibqp.qp_type == IB_QPT_GSI)
		index = sim_pkey_find(endport, msg->pkey);
	else if (!sim_pkeys_match(sim_pkey_at(endport, index), msg->pkey))
		index = -ENOENT;
	if (index < 0) {
		sim_qp_dbg(qp, "dropped P_Key %#x from LID %u\n", msg->pkey, msg->slid);
		atomic_inc(&endport->bad_pkeys);
		return false;
	}
	msg->pkey_index = index;
	return true;
}

static bool admits_qkey(const struct sim_qp *qp, const struct sim_message *msg)
{
	if (msg->qkey == qp->attr.qkey)
		return true;
	sim_qp_dbg(qp, "dropped a wrong Q_Key from QP %u\n", msg->from.qpn);
	if (qp->port->cable)
		atomic_inc(&qp->port->cable->endport.bad_qkeys);
	return false;
}

static bool is_connected_to(const struct sim_qp *qp, const struct sim_message *msg)
{
	enum ib_qp_type type = msg->from.type == IB_QPT_XRC_INI ? IB_QPT_XRC_TGT : msg->from.type;

	return qp->ibqp.qp_type == type && qp->attr.dest_qp_num == msg->from.qpn &&
	       (qp->port->cable ? qp->path.dlid == msg->slid :
				  sim_gid_equal(&qp->path.dgid, &msg->path->sgid));
}

/* The caller holds the responder's lock. What is not admitted is dropped without an answer. */
bool sim_admits(const struct sim_qp *qp, struct sim_message *msg)
{
	if (qp->ibqp.qp_type == IB_QPT_SMI)
		return msg->from.type == IB_QPT_SMI;
	if (qp->port->cable && !admits_pkey(qp, msg))
		return false;
	if (sim_qp_is_datagram(qp))
		return sim_is_datagram(msg->from.type) && admits_qkey(qp, msg);
	return is_connected_to(qp, msg);
}
