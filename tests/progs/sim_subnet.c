// SPDX-License-Identifier: GPL-2.0-only
/*
 * sim_subnet DEVICE PEER_DEVICE CHECK...
 *
 * Checks what only InfiniBand has. Silent if all is well. The checks of partitions
 * need both ports to have the P_Keys below.
 */
#include <endian.h>
#include <stdbool.h>
#include <string.h>

#include "common/verbs_checks.h"

#define SHARED_PARTITION 0x8001	 /* both are full members */
#define LIMITED_PARTITION 0x0002 /* both are limited ones */
#define MIXED_PARTITION 0x0003	 /* only the first is a full one */
#define FULL_MEMBER 0x8000
#define PAYLOAD 100
#define LEVEL 5

static struct endpoint a, b;

static struct ibv_port_attr port_of(const struct endpoint *end)
{
	struct ibv_port_attr port;

	EXPECT(!ibv_query_port(end->context, 1, &port));
	return port;
}

/* The sender's completion comes last, so by then the datagram has arrived or is lost. */
static bool arrives(struct ibv_ah_attr route, uint32_t qkey, struct ibv_wc *wc)
{
	struct ibv_sge source = endpoint_sge(&a, 0, PAYLOAD);
	struct ibv_sge dest = endpoint_sge(&b, 0, GRH_BYTES + PAYLOAD);
	struct ibv_send_wr wr = endpoint_request(IBV_WR_SEND, &source, &b);

	wr.wr.ud.ah = ibv_create_ah(a.pd, &route);
	wr.wr.ud.remote_qpn = b.qp->qp_num;
	wr.wr.ud.remote_qkey = qkey;
	EXPECT(wr.wr.ud.ah);
	endpoint_post_recv(&b, &dest, 1);
	endpoint_post(&a, &wr);
	endpoint_complete(&a, IBV_WC_SUCCESS);
	if (!ibv_poll_cq(b.cq, 1, wc))
		return false;
	EXPECT(wc->status == IBV_WC_SUCCESS && wc->byte_len == dest.length);
	EXPECT(!memcmp(b.memory + GRH_BYTES, a.memory, PAYLOAD));
	return true;
}

static void check_by_lid(void)
{
	struct ibv_ah_attr route = endpoint_route(&a, &b);
	const uint32_t violations = port_of(&b).qkey_viol_cntr;
	struct ibv_wc wc;

	endpoint_connect_both(&a, &b);
	route.sl = LEVEL;
	EXPECT(arrives(route, ENDPOINT_QKEY, &wc));
	EXPECT(wc.slid == a.lid && wc.sl == LEVEL && wc.src_qp == a.qp->qp_num);
	EXPECT(!(wc.wc_flags & IBV_WC_GRH));

	EXPECT(!arrives(route, ENDPOINT_QKEY + 1, &wc));
	EXPECT(port_of(&b).qkey_viol_cntr == violations + 1);
	route.dlid = 0x1234;
	EXPECT(!arrives(route, ENDPOINT_QKEY, &wc));
}

static void check_with_grh(void)
{
	const struct ibv_grh *grh = (const struct ibv_grh *)b.memory;
	struct ibv_ah_attr route = endpoint_route(&a, &b), back;
	struct ibv_wc wc;

	endpoint_connect_both(&a, &b);
	route.is_global = 1;
	EXPECT(arrives(route, ENDPOINT_QKEY, &wc) && wc.wc_flags & IBV_WC_GRH);
	EXPECT(!memcmp(&grh->dgid, &b.gid.gid, sizeof(grh->dgid)) && grh->next_hdr == 0x1b);
	EXPECT(!ibv_init_ah_from_wc(b.context, 1, &wc, (struct ibv_grh *)b.memory, &back));
	EXPECT(back.dlid == a.lid && !memcmp(&back.grh.dgid, &a.gid.gid, sizeof(grh->dgid)));

	route.grh.dgid.raw[15] ^= 0x80;
	EXPECT(!arrives(route, ENDPOINT_QKEY, &wc));
}

/* Needs an LMC of 1 or more. */
static void check_path_bits(void)
{
	struct ibv_ah_attr route = endpoint_route(&a, &b);
	struct ibv_wc wc;

	endpoint_connect_both(&a, &b);
	route.dlid++;
	route.src_path_bits = 1;
	EXPECT(arrives(route, ENDPOINT_QKEY, &wc));
	EXPECT(wc.slid == a.lid + 1 && wc.dlid_path_bits == 1);
}

static void join(struct endpoint *end, uint16_t pkey)
{
	const int index = ibv_get_pkey_index(end->context, 1, htobe16(pkey));

	EXPECT(index >= 0);
	end->pkey_index = index;
	endpoint_restart(end);
}

/* A refused request is tried three times, and each is a violation. */
static void write_between(uint16_t pkey, uint16_t peer_pkey, enum ibv_wc_status status)
{
	struct ibv_sge source = endpoint_sge(&a, 0, PAYLOAD);
	struct ibv_send_wr wr = endpoint_request(IBV_WR_RDMA_WRITE, &source, &b);
	const uint32_t violations = port_of(&b).bad_pkey_cntr;
	const bool passes = status == IBV_WC_SUCCESS;

	join(&a, pkey);
	join(&b, peer_pkey);
	endpoint_connect_both(&a, &b);
	memset(b.memory, 0, PAYLOAD);
	endpoint_post(&a, &wr);
	endpoint_complete(&a, status);
	EXPECT(!memcmp(a.memory, b.memory, PAYLOAD) == passes);
	EXPECT(port_of(&b).bad_pkey_cntr == violations + (passes ? 0 : 3));
	EXPECT(endpoint_state(&b) == IBV_QPS_RTS);
}

static void check_partitions(void)
{
	write_between(SHARED_PARTITION, SHARED_PARTITION, IBV_WC_SUCCESS);
	write_between(MIXED_PARTITION | FULL_MEMBER, MIXED_PARTITION, IBV_WC_SUCCESS);
	write_between(LIMITED_PARTITION, LIMITED_PARTITION, IBV_WC_RETRY_EXC_ERR);
	write_between(SHARED_PARTITION, MIXED_PARTITION, IBV_WC_RETRY_EXC_ERR);
}

static const struct verbs_check checks[] = {
	{ "by-lid", IBV_QPT_UD, check_by_lid },
	{ "with-grh", IBV_QPT_UD, check_with_grh },
	{ "path-bits", IBV_QPT_UD, check_path_bits },
	{ "partitions", IBV_QPT_RC, check_partitions },
	{},
};

int main(int argc, char **argv)
{
	verbs_checks_run(argc, argv, checks, &a, &b);
	return 0;
}
