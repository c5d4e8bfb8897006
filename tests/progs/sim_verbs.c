// SPDX-License-Identifier: GPL-2.0-only
/*
 * sim_verbs DEVICE PEER_DEVICE CHECK...
 *
 * Checks verbs between two fresh endpoints, a and b. Silent if all is well.
 */
#include <poll.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "common/verbs_checks.h"

#define IMMEDIATE 0x01020304

/* Around the sizes of a packet and of a page, and over many pages. */
static const uint32_t lengths[] = { 0, 1, 1023, 1025, 4096, 4097, 300001 };

static struct endpoint a, b;
static uint8_t expected[ENDPOINT_BYTES];

/* Cuts @length bytes into unaligned pieces with gaps between them. */
static void scatter(struct ibv_sge *sge, int count, const struct endpoint *end, uint32_t length)
{
	size_t offset = 4093;

	for (int i = 0; i < count; i++) {
		uint32_t piece = i == count - 1 ? length : length / 3;

		sge[i] = endpoint_sge(end, offset, piece);
		offset += piece + 7;
		length -= piece;
	}
}

static size_t offset_in(const struct endpoint *end, const struct ibv_sge *sge)
{
	return sge->addr - (uintptr_t)end->memory;
}

/* Sets `expected` to what all of @to's memory must hold after the transfer. */
static void predict(const struct endpoint *to, const struct ibv_sge *dest,
		    const struct endpoint *from, const struct ibv_sge *source, uint32_t length)
{
	uint32_t read = 0, written = 0;

	memcpy(expected, to->memory, ENDPOINT_BYTES);
	while (length--) {
		for (; read == source->length; source++)
			read = 0;
		for (; written == dest->length; dest++)
			written = 0;
		expected[offset_in(to, dest) + written++] =
			from->memory[offset_in(from, source) + read++];
	}
}

static bool as_predicted(const struct endpoint *end)
{
	return !memcmp(end->memory, expected, ENDPOINT_BYTES);
}

static void run(struct ibv_send_wr *wr, enum ibv_wc_opcode opcode)
{
	static uint64_t id;
	struct ibv_wc wc;

	wr->wr_id = ++id;
	endpoint_post(&a, wr);
	wc = endpoint_complete(&a, IBV_WC_SUCCESS);
	EXPECT(wc.wr_id == id && wc.opcode == opcode && wc.qp_num == a.qp->qp_num);
}

static void check_send(void)
{
	endpoint_connect_both(&a, &b);
	for (size_t i = 0; i < ARRAY_SIZE(lengths); i++) {
		struct ibv_sge source[3], dest[ENDPOINT_SGES];
		struct ibv_send_wr wr = endpoint_request(IBV_WR_SEND, source, &b);
		struct ibv_wc wc;

		wr.num_sge = ARRAY_SIZE(source);
		scatter(source, wr.num_sge, &a, lengths[i]);
		scatter(dest, ENDPOINT_SGES, &b, lengths[i] + 100);
		predict(&b, dest, &a, source, lengths[i]);
		endpoint_post_recv(&b, dest, ENDPOINT_SGES);
		run(&wr, IBV_WC_SEND);
		wc = endpoint_complete(&b, IBV_WC_SUCCESS);
		EXPECT(wc.opcode == IBV_WC_RECV && wc.byte_len == lengths[i] && !wc.wc_flags);
		EXPECT(as_predicted(&b));
	}
}

static void check_one_sided(enum ibv_wr_opcode opcode)
{
	bool read = opcode == IBV_WR_RDMA_READ;

	endpoint_connect_both(&a, &b);
	for (size_t i = 0; i < ARRAY_SIZE(lengths); i++) {
		/* Ends with the region's last byte. */
		struct ibv_sge remote = endpoint_sge(&b, ENDPOINT_BYTES - lengths[i], lengths[i]);
		struct ibv_sge local[ENDPOINT_SGES];
		struct ibv_send_wr wr = endpoint_request(opcode, local, &b);

		wr.num_sge = ENDPOINT_SGES;
		wr.wr.rdma.remote_addr = remote.addr;
		scatter(local, ENDPOINT_SGES, &a, lengths[i]);
		if (read)
			predict(&a, local, &b, &remote, lengths[i]);
		else
			predict(&b, &remote, &a, local, lengths[i]);
		run(&wr, read ? IBV_WC_RDMA_READ : IBV_WC_RDMA_WRITE);
		EXPECT(as_predicted(read ? &a : &b));
	}
}

static void check_write(void)
{
	check_one_sided(IBV_WR_RDMA_WRITE);
}

static void check_read(void)
{
	check_one_sided(IBV_WR_RDMA_READ);
}

static void check_inline_immediate(void)
{
	struct ibv_sge source = endpoint_sge(&a, 5, ENDPOINT_INLINE);
	struct ibv_sge dest = endpoint_sge(&b, 0, ENDPOINT_INLINE);
	struct ibv_send_wr wr = endpoint_request(IBV_WR_RDMA_WRITE_WITH_IMM, &source, &b);
	struct ibv_wc wc;

	endpoint_connect_both(&a, &b);
	source.lkey = 0; /* inline data needs none */
	wr.send_flags |= IBV_SEND_INLINE;
	wr.imm_data = IMMEDIATE;
	predict(&b, &dest, &a, &source, ENDPOINT_INLINE);
	endpoint_post_recv(&b, NULL, 0);
	run(&wr, IBV_WC_RDMA_WRITE);
	wc = endpoint_complete(&b, IBV_WC_SUCCESS);
	EXPECT(wc.opcode == IBV_WC_RECV_RDMA_WITH_IMM && wc.byte_len == ENDPOINT_INLINE);
	EXPECT(wc.wc_flags == IBV_WC_WITH_IMM && wc.imm_data == IMMEDIATE);
	EXPECT(as_predicted(&b));
}

static void check_atomics(void)
{
	uint64_t *result = (uint64_t *)a.memory, *word = (uint64_t *)b.memory;
	struct ibv_sge sge = endpoint_sge(&a, 0, sizeof(*result));
	struct ibv_send_wr wr = endpoint_request(IBV_WR_ATOMIC_FETCH_AND_ADD, &sge, &b);

	endpoint_connect_both(&a, &b);
	*word = 40;
	wr.wr.atomic.compare_add = 2;
	run(&wr, IBV_WC_FETCH_ADD);
	EXPECT(*result == 40 && *word == 42);

	wr.opcode = IBV_WR_ATOMIC_CMP_AND_SWP;
	wr.wr.atomic.swap = 7;
	run(&wr, IBV_WC_COMP_SWAP);
	EXPECT(*result == 42 && *word == 42);
	wr.wr.atomic.compare_add = 42;
	run(&wr, IBV_WC_COMP_SWAP);
	EXPECT(*result == 42 && *word == 7);
}

static void check_datagram(void)
{
	struct ibv_sge source = endpoint_sge(&a, 1, 100), dest = endpoint_sge(&b, 0, 140);
	struct ibv_send_wr wr = endpoint_request(IBV_WR_SEND, &source, &b);
	struct ibv_ah_attr route = endpoint_route(&a, &b), back;
	struct ibv_wc wc;

	endpoint_connect_both(&a, &b);
	wr.wr.ud.ah = ibv_create_ah(a.pd, &route);
	EXPECT(wr.wr.ud.ah);
	wr.wr.ud.remote_qpn = b.qp->qp_num;
	endpoint_post_recv(&b, &dest, 1);

	wr.wr.ud.remote_qkey = ENDPOINT_QKEY + 1;
	run(&wr, IBV_WC_SEND);
	EXPECT(ibv_poll_cq(b.cq, 1, &wc) == 0);

	wr.wr.ud.remote_qkey = ENDPOINT_QKEY;
	run(&wr, IBV_WC_SEND);
	wc = endpoint_complete(&b, IBV_WC_SUCCESS);
	EXPECT(wc.byte_len == dest.length && wc.src_qp == a.qp->qp_num);
	/* Like mlx5, it has the IP version here: 2 for IPv4. */
	EXPECT(wc.sl == 2);
	EXPECT(!memcmp(b.memory + GRH_BYTES, a.memory + 1, source.length));
	EXPECT(!ibv_init_ah_from_wc(b.context, 1, &wc, (struct ibv_grh *)b.memory, &back));
	EXPECT(!memcmp(back.grh.dgid.raw, a.gid.gid.raw, sizeof(back.grh.dgid.raw)));
}

/* The sender's completion comes last, so by then any event has been raised. */
static bool send_wakes_receiver(unsigned int flags)
{
	struct ibv_sge source = endpoint_sge(&a, 0, 8), dest = endpoint_sge(&b, 0, 8);
	struct ibv_send_wr wr = endpoint_request(IBV_WR_SEND, &source, &b);
	struct pollfd channel = { .fd = b.channel->fd, .events = POLLIN };
	struct ibv_cq *cq;
	void *context;

	wr.send_flags |= flags;
	endpoint_post_recv(&b, &dest, 1);
	run(&wr, IBV_WC_SEND);
	endpoint_complete(&b, IBV_WC_SUCCESS);
	if (poll(&channel, 1, 0) != 1)
		return false;
	EXPECT(!ibv_get_cq_event(b.channel, &cq, &context) && cq == b.cq);
	ibv_ack_cq_events(cq, 1);
	return true;
}

static void check_events(void)
{
	endpoint_connect_both(&a, &b);
	EXPECT(!send_wakes_receiver(0));
	EXPECT(!ibv_req_notify_cq(b.cq, 0));
	EXPECT(send_wakes_receiver(0));
	EXPECT(!send_wakes_receiver(IBV_SEND_SOLICITED));
	EXPECT(!ibv_req_notify_cq(b.cq, 1));
	EXPECT(!send_wakes_receiver(0));
	EXPECT(send_wakes_receiver(IBV_SEND_SOLICITED));
}

static void fails(struct ibv_send_wr *wr, enum ibv_wc_status status)
{
	memcpy(expected, b.memory, ENDPOINT_BYTES);
	endpoint_post(&a, wr);
	endpoint_complete(&a, status);
	EXPECT(endpoint_state(&a) == IBV_QPS_ERR && as_predicted(&b));
	endpoint_post(&a, wr);
	endpoint_complete(&a, IBV_WC_WR_FLUSH_ERR);
}

static void write_fails(uint64_t addr, uint32_t rkey)
{
	struct ibv_sge sge = endpoint_sge(&a, 0, 8);
	struct ibv_send_wr wr = endpoint_request(IBV_WR_RDMA_WRITE, &sge, &b);
	struct ibv_async_event event;

	endpoint_connect_both(&a, &b);
	wr.wr.rdma.remote_addr = addr;
	wr.wr.rdma.rkey = rkey;
	endpoint_post_recv(&b, NULL, 0);
	fails(&wr, IBV_WC_REM_ACCESS_ERR);
	endpoint_complete(&b, IBV_WC_WR_FLUSH_ERR);
	EXPECT(!ibv_get_async_event(b.context, &event));
	EXPECT(event.event_type == IBV_EVENT_QP_ACCESS_ERR && event.element.qp == b.qp);
}

static void check_past_the_end(void)
{
	write_fails((uintptr_t)b.memory + ENDPOINT_BYTES - 7, b.mr->rkey);
}

static void check_wrong_rkey(void)
{
	write_fails((uintptr_t)b.memory, b.mr->rkey ^ 1);
}

static void write_to_region_fails(struct ibv_pd *pd, unsigned int access)
{
	struct ibv_mr *mr = ibv_reg_mr(pd, b.memory, ENDPOINT_BYTES, access);

	EXPECT(mr);
	write_fails((uintptr_t)b.memory, mr->rkey);
}

static void check_read_only(void)
{
	write_to_region_fails(b.pd, IBV_ACCESS_REMOTE_READ);
}

static void check_foreign_pd(void)
{
	write_to_region_fails(ibv_alloc_pd(b.context), ENDPOINT_ACCESS);
}

static void send_fails(struct ibv_sge sge, enum ibv_wc_status status)
{
	struct ibv_send_wr wr = endpoint_request(IBV_WR_SEND, &sge, &b);

	fails(&wr, status);
}

static void check_wrong_lkey(void)
{
	struct ibv_sge sge = endpoint_sge(&a, 0, 8);

	endpoint_connect_both(&a, &b);
	sge.lkey ^= 1;
	send_fails(sge, IBV_WC_LOC_PROT_ERR);
	EXPECT(endpoint_state(&b) == IBV_QPS_RTS);
}

static void check_too_long(void)
{
	struct ibv_sge dest = endpoint_sge(&b, 0, 7);

	endpoint_connect_both(&a, &b);
	endpoint_post_recv(&b, &dest, 1);
	send_fails(endpoint_sge(&a, 0, 8), IBV_WC_REM_INV_REQ_ERR);
	endpoint_complete(&b, IBV_WC_LOC_LEN_ERR);
}

static void check_no_peer(void)
{
	endpoint_connect(&a, &b);
	send_fails(endpoint_sge(&a, 0, 8), IBV_WC_RETRY_EXC_ERR);
}

static void check_no_buffer(void)
{
	a.rnr_retry = 2;
	endpoint_connect_both(&a, &b);
	send_fails(endpoint_sge(&a, 0, 8), IBV_WC_RNR_RETRY_EXC_ERR);
}

static void check_late_buffer(void)
{
	struct ibv_sge source = endpoint_sge(&a, 0, 8), dest = endpoint_sge(&b, 0, 8);
	struct ibv_send_wr wr = endpoint_request(IBV_WR_SEND, &source, &b);

	endpoint_connect_both(&a, &b);
	predict(&b, &dest, &a, &source, 8);
	endpoint_post(&a, &wr);
	endpoint_post_recv(&b, &dest, 1);
	endpoint_complete(&a, IBV_WC_SUCCESS);
	EXPECT(as_predicted(&b));
}

static const struct verbs_check checks[] = {
	{ "send", IBV_QPT_RC, check_send },
	{ "write", IBV_QPT_RC, check_write },
	{ "read", IBV_QPT_RC, check_read },
	{ "inline-immediate", IBV_QPT_RC, check_inline_immediate },
	{ "atomics", IBV_QPT_RC, check_atomics },
	{ "uc-send", IBV_QPT_UC, check_send },
	{ "uc-write", IBV_QPT_UC, check_write },
	{ "datagram", IBV_QPT_UD, check_datagram },
	{ "events", IBV_QPT_RC, check_events },
	{ "past-the-end", IBV_QPT_RC, check_past_the_end },
	{ "wrong-rkey", IBV_QPT_RC, check_wrong_rkey },
	{ "read-only", IBV_QPT_RC, check_read_only },
	{ "foreign-pd", IBV_QPT_RC, check_foreign_pd },
	{ "wrong-lkey", IBV_QPT_RC, check_wrong_lkey },
	{ "too-long", IBV_QPT_RC, check_too_long },
	{ "no-peer", IBV_QPT_RC, check_no_peer },
	{ "no-buffer", IBV_QPT_RC, check_no_buffer },
	{ "late-buffer", IBV_QPT_RC, check_late_buffer },
	{},
};

int main(int argc, char **argv)
{
	verbs_checks_run(argc, argv, checks, &a, &b);
	return 0;
}
