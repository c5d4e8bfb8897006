// SPDX-License-Identifier: GPL-2.0-only
/*
 * sim_slow_pages DEVICE CHECK... [-- COMMAND...]
 *
 * Checks transfers that meet a page which comes late, or never.
 */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "common/memory_check.h"
#include "common/slow_file.h"

#define LENGTH (3 * PAGE)

static struct slow_file *file;
static struct ibv_mr *region;
/* The owner's: one page that is there, and two of the file. */
static uint8_t *slow;
static struct ibv_sge slow_sge;

static void map_slow_memory(void)
{
	file = slow_file_map();
	slow = file->pages - PAGE;
	region = must_register(slow, SLOW_FILE_BYTES + 2 * PAGE,
			       ENDPOINT_ACCESS | IBV_ACCESS_ON_DEMAND);
	slow_sge = (struct ibv_sge){ (uintptr_t)slow, LENGTH, region->lkey };
	for (size_t i = 0; i < LENGTH; i++)
		visitor.memory[i] = i % 251;
}

static void expect_no_completion(const struct endpoint *end)
{
	struct ibv_wc wc;

	EXPECT(ibv_poll_cq(end->cq, 1, &wc) == 0);
}

static void post_and_stall(const struct endpoint *end, struct ibv_send_wr *wr)
{
	endpoint_post(end, wr);
	slow_file_await_read(file);
	expect_no_completion(&visitor);
	expect_no_completion(&owner);
}

static void visit_and_stall(enum ibv_wr_opcode opcode)
{
	struct ibv_sge sge = endpoint_sge(&visitor, 0, LENGTH);
	struct ibv_send_wr wr = endpoint_request(opcode, &sge, &owner);

	wr.wr.rdma.remote_addr = (uintptr_t)slow;
	wr.wr.rdma.rkey = region->rkey;
	post_and_stall(&visitor, &wr);
}

static void let_through(const struct endpoint *sender)
{
	file->answers = true;
	endpoint_complete(sender, IBV_WC_SUCCESS);
}

/* With a single receive request, so it must be kept while the page is on its way. */
static void deliver_late(enum ibv_wr_opcode opcode)
{
	map_slow_memory();
	endpoint_post_recv(&owner, &slow_sge, 1);
	visit_and_stall(opcode);
	let_through(&visitor);
	EXPECT(endpoint_complete(&owner, IBV_WC_SUCCESS).byte_len == LENGTH);
	EXPECT(!memcmp(slow, visitor.memory, LENGTH));
}

static void check_send(void)
{
	deliver_late(IBV_WR_SEND);
}

static void check_write(void)
{
	deliver_late(IBV_WR_RDMA_WRITE_WITH_IMM);
}

/* What was copied before the wait is not copied again. */
static void check_read(void)
{
	map_slow_memory();
	slow[0] = 1;
	visit_and_stall(IBV_WR_RDMA_READ);
	slow[0] = 2;
	let_through(&visitor);
	EXPECT(visitor.memory[0] == 1 && !memcmp(slow + 1, visitor.memory + 1, LENGTH - 1));
	EXPECT(visitor.memory[LENGTH - 1] == SLOW_FILE_FILLING);
}

/* The word is changed once, however long its old value waits for a place. */
static void check_atomic(void)
{
	struct ibv_sge result;
	struct ibv_send_wr wr = endpoint_request(IBV_WR_ATOMIC_FETCH_AND_ADD, &result, &visitor);
	uint64_t *word = (uint64_t *)visitor.memory;

	map_slow_memory();
	result = (struct ibv_sge){ (uintptr_t)file->pages, sizeof(*word), region->lkey };
	*word = 41;
	wr.wr.atomic.compare_add = 1;
	post_and_stall(&owner, &wr);
	let_through(&owner);
	EXPECT(*word == 42 && *(uint64_t *)file->pages == 41);
}

static void check_flush(void)
{
	map_slow_memory();
	endpoint_post_recv(&owner, &slow_sge, 1);
	visit_and_stall(IBV_WR_SEND);
	endpoint_move(&owner, &visitor, IBV_QPS_ERR);
	endpoint_complete(&owner, IBV_WC_WR_FLUSH_ERR);
	endpoint_complete(&visitor, IBV_WC_RETRY_EXC_ERR);
}

static struct ibv_send_wr datagram(struct endpoint *from, struct endpoint *to, struct ibv_sge *sge)
{
	struct ibv_ah_attr route = endpoint_route(from, to);
	struct ibv_send_wr wr = endpoint_request(IBV_WR_SEND, sge, to);

	wr.wr.ud.ah = ibv_create_ah(from->pd, &route);
	wr.wr.ud.remote_qpn = to->qp->qp_num;
	wr.wr.ud.remote_qkey = ENDPOINT_QKEY;
	EXPECT(wr.wr.ud.ah);
	return wr;
}

static void switch_to_datagrams(void)
{
	map_slow_memory();
	endpoint_create_qp(&visitor, IBV_QPT_UD, NULL);
	endpoint_create_qp(&owner, IBV_QPT_UD, NULL);
	endpoint_connect_both(&visitor, &owner);
	slow_sge = (struct ibv_sge){ (uintptr_t)file->pages, 256, region->lkey };
}

/* The sender goes on, and the buffer stays for the next datagram. */
static void check_slow_receiver(void)
{
	struct ibv_sge sge = endpoint_sge(&visitor, 0, 100);
	struct ibv_send_wr wr;

	switch_to_datagrams();
	wr = datagram(&visitor, &owner, &sge);
	endpoint_post_recv(&owner, &slow_sge, 1);
	request(&visitor, &wr, IBV_WC_SUCCESS);
	expect_no_completion(&owner);

	file->answers = true;
	EXPECT(!advise(IBV_ADVISE_MR_ADVICE_PREFETCH_WRITE, file->pages, PAGE, region->lkey));
	request(&visitor, &wr, IBV_WC_SUCCESS);
	endpoint_complete(&owner, IBV_WC_SUCCESS);
	EXPECT(!memcmp(file->pages + GRH_BYTES, visitor.memory, sge.length));
}

/* The receiver, with one buffer, takes another's datagram meanwhile. */
static void check_slow_sender(void)
{
	struct ibv_sge buffer = endpoint_sge(&visitor, PAGE, PAGE);
	struct ibv_sge sge = endpoint_sge(&visitor, 0, 100);
	struct ibv_send_wr stuck, other;

	switch_to_datagrams();
	stuck = datagram(&owner, &visitor, &slow_sge);
	other = datagram(&visitor, &visitor, &sge);
	endpoint_post_recv(&visitor, &buffer, 1);
	post_and_stall(&owner, &stuck);
	endpoint_post(&visitor, &other);
	EXPECT(endpoint_complete(&visitor, IBV_WC_SUCCESS).byte_len == GRH_BYTES + sge.length);
}

static void check_past_end(void)
{
	map_slow_memory();
	file->answers = true;
	write_is_refused(file->pages + SLOW_FILE_BYTES, 8, region->rkey);
	EXPECT(advise(IBV_ADVISE_MR_ADVICE_PREFETCH, file->pages + SLOW_FILE_BYTES, 8,
		      region->lkey) == EFAULT);
}

static void check_never(void)
{
	map_slow_memory();
	visit_and_stall(IBV_WR_RDMA_WRITE);
	EXPECT(advise(IBV_ADVISE_MR_ADVICE_PREFETCH, slow, LENGTH, region->lkey) == ETIMEDOUT);
	endpoint_complete(&visitor, IBV_WC_REM_ACCESS_ERR);
	EXPECT(!ibv_dereg_mr(region));
}

/* Runs COMMAND before and after. */
static void check_whole_file(void)
{
	map_slow_memory();
	file->answers = true;
	observe();
	EXPECT(!advise(IBV_ADVISE_MR_ADVICE_PREFETCH, file->pages, SLOW_FILE_BYTES, region->lkey));
	observe();
}

/* Prints "ready" and stays, with a fault that does not end. */
static void check_stay(void)
{
	map_slow_memory();
	endpoint_post_recv(&owner, &slow_sge, 1);
	visit_and_stall(IBV_WR_SEND);
	EXPECT(puts("ready") >= 0 && !fflush(stdout));
	pause();
}

int main(int argc, char **argv)
{
	static const struct memory_check checks[] = {
		{ "send", check_send },
		{ "write", check_write },
		{ "read", check_read },
		{ "atomic", check_atomic },
		{ "flush", check_flush },
		{ "slow-receiver", check_slow_receiver },
		{ "slow-sender", check_slow_sender },
		{ "past-end", check_past_end },
		{ "never", check_never },
		{ "whole-file", check_whole_file },
		{ "stay", check_stay },
		{},
	};

	return run_memory_checks(argc, argv, checks);
}
