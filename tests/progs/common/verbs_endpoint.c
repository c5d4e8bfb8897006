// SPDX-License-Identifier: GPL-2.0-only
#include <netinet/in.h>
#include <stdbool.h>
#include <string.h>
#include <time.h>

#include "uverbs_call.h"
#include "verbs_endpoint.h"

#define PORT 1
#define PATIENCE_SECONDS 30

static struct ibv_context *open_device(const char *name)
{
	struct ibv_device **devices = ibv_get_device_list(NULL);
	struct ibv_context *context = NULL;

	EXPECT(devices);
	for (struct ibv_device **device = devices; *device; device++)
		if (!strcmp(ibv_get_device_name(*device), name))
			context = ibv_open_device(*device);
	ibv_free_device_list(devices);
	if (!context)
		errx(1, "cannot open %s", name);
	return context;
}

static void find_address(struct endpoint *end)
{
	struct ibv_port_attr port;
	struct in6_addr address;
	uint32_t index = 0;

	EXPECT(!ibv_query_port(end->context, PORT, &port));
	end->lid = port.lid;
	do {
		EXPECT(!ibv_query_gid_ex(end->context, PORT, index++, &end->gid, 0));
		memcpy(&address, end->gid.gid.raw, sizeof(address));
	} while (port.link_layer == IBV_LINK_LAYER_ETHERNET && !IN6_IS_ADDR_V4MAPPED(&address));
}

void endpoint_create_qp(struct endpoint *end, enum ibv_qp_type type, struct ibv_srq *srq)
{
	struct ibv_qp_init_attr init = {
		.send_cq = end->cq,
		.recv_cq = end->cq,
		.srq = srq,
		.cap = { ENDPOINT_DEPTH, ENDPOINT_DEPTH, ENDPOINT_SGES, ENDPOINT_SGES,
			 ENDPOINT_INLINE },
		.qp_type = type,
	};

	end->qp = ibv_create_qp(end->pd, &init);
	EXPECT(end->qp);
	endpoint_move(end, end, IBV_QPS_INIT);
}

void endpoint_open(struct endpoint *end, const char *device, enum ibv_qp_type type)
{
	*end = (struct endpoint){ .context = open_device(device), .rnr_retry = 7, .timeout = 12 };
	find_address(end);
	end->pd = ibv_alloc_pd(end->context);
	end->channel = ibv_create_comp_channel(end->context);
	end->cq = ibv_create_cq(end->context, 2 * ENDPOINT_DEPTH, NULL, end->channel, 0);
	end->memory = map_anonymous(ENDPOINT_BYTES);
	EXPECT(end->pd && end->channel && end->cq);
	end->mr = ibv_reg_mr(end->pd, end->memory, ENDPOINT_BYTES, ENDPOINT_ACCESS);
	EXPECT(end->mr);
	endpoint_create_qp(end, type, NULL);
}

struct ibv_ah_attr endpoint_route(const struct endpoint *from, const struct endpoint *to)
{
	return (struct ibv_ah_attr){
		.grh = { .dgid = to->gid.gid,
			 .sgid_index = from->gid.gid_index,
			 .hop_limit = 1,
			 .traffic_class = from->traffic_class },
		.dlid = to->lid,
		.is_global = !to->lid,
		.port_num = PORT,
	};
}

static int required_attributes(const struct ibv_qp *qp, enum ibv_qp_state state)
{
	const bool rc = qp->qp_type == IBV_QPT_RC, ud = qp->qp_type == IBV_QPT_UD;
	const bool target = qp->qp_type == IBV_QPT_XRC_RECV;
	const bool initiator = qp->qp_type == IBV_QPT_XRC_SEND;
	const int path = IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN;
	const int retries = IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY;

	if (state == IBV_QPS_INIT)
		return IBV_QP_PKEY_INDEX | IBV_QP_PORT | (ud ? IBV_QP_QKEY : IBV_QP_ACCESS_FLAGS);
	if (state == IBV_QPS_RTR && !ud)
		return path | (rc || target ? IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER : 0);
	if (state == IBV_QPS_RTS && qp->state == IBV_QPS_RTR)
		return IBV_QP_SQ_PSN | (target ? IBV_QP_TIMEOUT : 0) |
		       (rc || initiator ? IBV_QP_MAX_QP_RD_ATOMIC | retries : 0);
	return 0;
}

void endpoint_move(struct endpoint *end, const struct endpoint *peer, enum ibv_qp_state state)
{
	struct ibv_qp_attr attr = {
		.qp_state = state,
		.port_num = PORT,
		.pkey_index = end->pkey_index,
		.qkey = ENDPOINT_QKEY,
		.qp_access_flags = ENDPOINT_ACCESS,
		.path_mtu = IBV_MTU_1024,
		.dest_qp_num = peer->qp->qp_num,
		.ah_attr = endpoint_route(end, peer),
		.max_rd_atomic = 1,
		.max_dest_rd_atomic = 1,
		.min_rnr_timer = 12,
		.timeout = end->timeout,
		.retry_cnt = 2,
		.rnr_retry = end->rnr_retry,
	};

	EXPECT(!ibv_modify_qp(end->qp, &attr, IBV_QP_STATE | required_attributes(end->qp, state)));
}

void endpoint_connect(struct endpoint *end, const struct endpoint *peer)
{
	endpoint_move(end, peer, IBV_QPS_RTR);
	endpoint_move(end, peer, IBV_QPS_RTS);
}

void endpoint_connect_both(struct endpoint *a, struct endpoint *b)
{
	endpoint_connect(a, b);
	endpoint_connect(b, a);
}

void endpoint_restart(struct endpoint *end)
{
	endpoint_move(end, end, IBV_QPS_RESET);
	endpoint_move(end, end, IBV_QPS_INIT);
}

enum ibv_qp_state endpoint_state(const struct endpoint *end)
{
	struct ibv_qp_init_attr init;
	struct ibv_qp_attr attr;

	EXPECT(!ibv_query_qp(end->qp, &attr, IBV_QP_STATE, &init));
	return attr.qp_state;
}

struct ibv_sge endpoint_sge(const struct endpoint *end, size_t offset, uint32_t length)
{
	return (struct ibv_sge){ (uintptr_t)end->memory + offset, length, end->mr->lkey };
}

struct ibv_send_wr endpoint_request(enum ibv_wr_opcode opcode, struct ibv_sge *sge,
				    const struct endpoint *peer)
{
	struct ibv_send_wr wr = {
		.sg_list = sge,
		.num_sge = 1,
		.opcode = opcode,
		.send_flags = IBV_SEND_SIGNALED,
	};

	if (opcode == IBV_WR_ATOMIC_FETCH_AND_ADD || opcode == IBV_WR_ATOMIC_CMP_AND_SWP) {
		wr.wr.atomic.remote_addr = (uintptr_t)peer->memory;
		wr.wr.atomic.rkey = peer->mr->rkey;
	} else {
		wr.wr.rdma.remote_addr = (uintptr_t)peer->memory;
		wr.wr.rdma.rkey = peer->mr->rkey;
	}
	return wr;
}

void endpoint_post(const struct endpoint *end, struct ibv_send_wr *wr)
{
	struct ibv_send_wr *bad;

	EXPECT(!ibv_post_send(end->qp, wr, &bad));
}

int endpoint_ring_doorbell(const struct endpoint *end)
{
	struct ib_uverbs_post_send_resp reply;
	const struct ib_uverbs_post_send request = {
		.response = (uintptr_t)&reply,
		.qp_handle = end->qp->handle,
		.wqe_size = sizeof(struct ib_uverbs_send_wr),
	};

	return uverbs_write(end->context->cmd_fd, IB_USER_VERBS_CMD_POST_SEND, &request,
			    sizeof(request), &reply, sizeof(reply));
}

void endpoint_post_recv(const struct endpoint *end, struct ibv_sge *sge, int num_sge)
{
	struct ibv_recv_wr wr = { .sg_list = sge, .num_sge = num_sge }, *bad;

	EXPECT(!ibv_post_recv(end->qp, &wr, &bad));
}

struct ibv_wc endpoint_complete(const struct endpoint *end, enum ibv_wc_status status)
{
	time_t deadline = time(NULL) + PATIENCE_SECONDS;
	struct ibv_wc wc;

	while (ibv_poll_cq(end->cq, 1, &wc) != 1)
		EXPECT(time(NULL) < deadline);
	if (wc.status != status)
		errx(1, "completed with \"%s\", not \"%s\"", ibv_wc_status_str(wc.status),
		     ibv_wc_status_str(status));
	return wc;
}
