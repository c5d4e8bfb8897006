// SPDX-License-Identifier: GPL-2.0-only
/*
 * sim_traffic DEVICE [SECOND_DEVICE]
 *
 * Makes two RC QPs in INIT and prints their numbers. Then it obeys its input,
 * answering each line with "done". The first QP acts, or after "second" the other:
 *
 *   class NUMBER                 connect with this traffic class
 *   connect                      bring both to RTS
 *   reset|init|rtr|rts|sqd|err   move to that state
 *   send|write|read|add BYTES    a transfer that succeeds
 *   bad-rkey|too-long|no-buffer|no-peer
 *                                one that fails for this reason
 *   receive                      post a receive request
 *   flush                        have a send and a receive request flushed, in ERR
 *   arm                          ask the CQ for an event
 *   overrun                      complete more requests than the CQ holds
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/verbs_endpoint.h"

#define RNR_RETRIES 3

static const char *const states[] = {
	[IBV_QPS_RESET] = "reset", [IBV_QPS_INIT] = "init", [IBV_QPS_RTR] = "rtr",
	[IBV_QPS_RTS] = "rts",	   [IBV_QPS_SQD] = "sqd",   [IBV_QPS_SQE] = "sqe",
	[IBV_QPS_ERR] = "err",
};

static const struct transfer {
	const char *name;
	enum ibv_wr_opcode opcode;
	enum ibv_wc_status status;
	uint32_t room; /* of the peer's receive request, if it posts one */
	uint32_t rkey_damage;
} transfers[] = {
	{ "send", IBV_WR_SEND, IBV_WC_SUCCESS, .room = ENDPOINT_BYTES },
	{ "write", IBV_WR_RDMA_WRITE, IBV_WC_SUCCESS },
	{ "read", IBV_WR_RDMA_READ, IBV_WC_SUCCESS },
	{ "add", IBV_WR_ATOMIC_FETCH_AND_ADD, IBV_WC_SUCCESS },
	{ "bad-rkey", IBV_WR_RDMA_WRITE, IBV_WC_REM_ACCESS_ERR, .rkey_damage = 1 },
	{ "too-long", IBV_WR_SEND, IBV_WC_REM_INV_REQ_ERR, .room = 1 },
	{ "no-buffer", IBV_WR_SEND, IBV_WC_RNR_RETRY_EXC_ERR },
	{ "no-peer", IBV_WR_SEND, IBV_WC_RETRY_EXC_ERR },
};

static struct endpoint first, second;

static void transfer(const struct transfer *how, const struct endpoint *from,
		     const struct endpoint *to, uint32_t bytes)
{
	struct ibv_sge local = endpoint_sge(from, 0, bytes), dest = endpoint_sge(to, 0, how->room);
	struct ibv_send_wr wr = endpoint_request(how->opcode, &local, to);

	wr.wr.rdma.rkey ^= how->rkey_damage;
	if (how->room)
		endpoint_post_recv(to, &dest, 1);
	endpoint_post(from, &wr);
	endpoint_complete(from, how->status);
	if (how->room)
		endpoint_complete(to, how->room < bytes ? IBV_WC_LOC_LEN_ERR : IBV_WC_SUCCESS);
}

static void post_writes(const struct endpoint *from, const struct endpoint *to, int count)
{
	struct ibv_sge local = endpoint_sge(from, 0, 1);
	struct ibv_send_wr wr = endpoint_request(IBV_WR_RDMA_WRITE, &local, to);

	while (count--)
		endpoint_post(from, &wr);
}

static void act(struct endpoint *end, const struct endpoint *peer, const char *verb)
{
	if (!strcmp(verb, "connect")) {
		endpoint_connect_both(&first, &second);
	} else if (!strcmp(verb, "receive")) {
		endpoint_post_recv(end, NULL, 0);
	} else if (!strcmp(verb, "flush")) {
		endpoint_post_recv(end, NULL, 0);
		post_writes(end, peer, 1);
		endpoint_complete(end, IBV_WC_WR_FLUSH_ERR);
		endpoint_complete(end, IBV_WC_WR_FLUSH_ERR);
	} else if (!strcmp(verb, "arm")) {
		EXPECT(!ibv_req_notify_cq(end->cq, 0));
	} else if (!strcmp(verb, "overrun")) {
		post_writes(end, peer, end->cq->cqe + 1);
	} else {
		errx(2, "unknown command %s", verb);
	}
}

static void obey(struct endpoint *end, const struct endpoint *peer, char *line)
{
	const char *verb = strsep(&line, " \n");
	uint32_t bytes = strtoul(line ?: "", NULL, 10) ?: sizeof(uint64_t);

	if (!strcmp(verb, "class")) {
		end->traffic_class = bytes;
		return;
	}
	for (size_t state = 0; state < ARRAY_SIZE(states); state++) {
		if (!strcmp(verb, states[state])) {
			endpoint_move(end, peer, state);
			return;
		}
	}
	for (size_t i = 0; i < ARRAY_SIZE(transfers); i++) {
		if (!strcmp(verb, transfers[i].name)) {
			transfer(&transfers[i], end, peer, bytes);
			return;
		}
	}
	act(end, peer, verb);
}

int main(int argc, char **argv)
{
	static const char other[] = "second ";
	char line[64];

	if (argc != 2 && argc != 3)
		errx(2, "usage: sim_traffic DEVICE [SECOND_DEVICE]");
	setlinebuf(stdout);
	endpoint_open(&first, argv[1], IBV_QPT_RC);
	endpoint_open(&second, argv[argc - 1], IBV_QPT_RC);
	first.rnr_retry = RNR_RETRIES;
	printf("%u %u\n", first.qp->qp_num, second.qp->qp_num);

	while (fgets(line, sizeof(line), stdin)) {
		if (!strncmp(line, other, strlen(other)))
			obey(&second, &first, line + strlen(other));
		else
			obey(&first, &second, line);
		puts("done");
	}
	return 0;
}
