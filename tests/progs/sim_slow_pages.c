// SPDX-License-Identifier: GPL-2.0-only
/*
 * sim_slow_pages DEVICE CHECK... [-- COMMAND...]
 *
 * Checks transfers that meet a page which comes late, or never.
 */
#include <errno.h>
#include <linux/userfaultfd.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/memory_check.h"
#include "common/slow_file.h"

#define LENGTH (3 * PAGE)
#define ON_DEMAND (ENDPOINT_ACCESS | IBV_ACCESS_ON_DEMAND)
#define MEMBERS 8

static struct slow_file *file;
static struct ibv_mr *region;
/* The owner's: one page that is there, and two of the file. */
static uint8_t *slow;
static struct ibv_sge slow_sge;

static void map_slow_memory(void)
{
	file = slow_file_map();
	slow = file->pages - PAGE;
	region = must_register(NULL, SIZE_MAX, ON_DEMAND);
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

static void switch_to_datagrams(struct ibv_srq *srq)
{
	map_slow_memory();
	endpoint_create_qp(&visitor, IBV_QPT_UD, NULL);
	endpoint_create_qp(&owner, IBV_QPT_UD, srq);
	endpoint_connect_both(&visitor, &owner);
	slow_sge = (struct ibv_sge){ (uintptr_t)file->pages, 256, region->lkey };
}

/* The sender goes on, and the buffer stays for the next datagram. */
static void check_slow_receiver(void)
{
	struct ibv_sge sge = endpoint_sge(&visitor, 0, 100);
	struct ibv_send_wr wr;

	switch_to_datagrams(NULL);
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

	switch_to_datagrams(NULL);
	stuck = datagram(&owner, &visitor, &slow_sge);
	other = datagram(&visitor, &visitor, &sge);
	endpoint_post_recv(&visitor, &buffer, 1);
	post_and_stall(&owner, &stuck);
	endpoint_post(&visitor, &other);
	EXPECT(endpoint_complete(&visitor, IBV_WC_SUCCESS).byte_len == GRH_BYTES + sge.length);
}

static struct ibv_srq *create_srq(void)
{
	struct ibv_srq_init_attr init = { .attr = { .max_wr = 1, .max_sge = 1 } };
	struct ibv_srq *srq = ibv_create_srq(owner.pd, &init);

	EXPECT(srq);
	return srq;
}

static void post_slow_buffer(struct ibv_srq *srq)
{
	struct ibv_recv_wr wr = { .sg_list = &slow_sge, .num_sge = 1 }, *bad;

	EXPECT(!ibv_post_srq_recv(srq, &wr, &bad));
}

/* The buffer of a lost datagram serves another QP of the SRQ. */
static void check_shared_queue(void)
{
	struct ibv_sge sge = endpoint_sge(&visitor, 0, 100);
	struct ibv_srq *srq = create_srq();
	struct ibv_send_wr wr;

	switch_to_datagrams(srq);
	post_slow_buffer(srq);
	wr = datagram(&visitor, &owner, &sge);
	request(&visitor, &wr, IBV_WC_SUCCESS);

	file->answers = true;
	EXPECT(!advise(IBV_ADVISE_MR_ADVICE_PREFETCH_WRITE, file->pages, PAGE, region->lkey));
	endpoint_create_qp(&owner, IBV_QPT_UD, srq);
	endpoint_connect(&owner, &visitor);
	wr = datagram(&visitor, &owner, &sge);
	request(&visitor, &wr, IBV_WC_SUCCESS);
	EXPECT(endpoint_complete(&owner, IBV_WC_SUCCESS).qp_num == owner.qp->qp_num);
}

/* So does the buffer of a QP that is reset in mid-message. */
static void check_reset(void)
{
	struct ibv_srq *srq = create_srq();

	map_slow_memory();
	post_slow_buffer(srq);
	endpoint_create_qp(&owner, IBV_QPT_RC, srq);
	reconnect();
	visit_and_stall(IBV_WR_SEND);
	reconnect();
	visit_and_stall(IBV_WR_SEND);
	let_through(&visitor);
	endpoint_complete(&owner, IBV_WC_SUCCESS);
	EXPECT(!memcmp(slow, visitor.memory, LENGTH));
}

/* Each member has buffers for two copies, and gets one, wherever the slow member comes. */
static void check_group(void)
{
	struct ibv_ah_attr route = endpoint_route(&visitor, &owner);
	struct ibv_sge sge = endpoint_sge(&visitor, 0, 100), buffer = endpoint_sge(&owner, 0, PAGE);
	struct ibv_send_wr wr;

	switch_to_datagrams(NULL);
	route.grh.dgid = (union ibv_gid){ .raw = { [10] = 0xff, 0xff, 239, 1, 1, 1 } };
	for (int i = 0; i < MEMBERS; i++) {
		endpoint_create_qp(&owner, IBV_QPT_UD, NULL);
		endpoint_connect(&owner, &visitor);
		EXPECT(!ibv_attach_mcast(owner.qp, &route.grh.dgid, 0));
		endpoint_post_recv(&owner, i == MEMBERS / 2 ? &slow_sge : &buffer, 1);
		endpoint_post_recv(&owner, &buffer, 1);
	}
	wr = datagram(&visitor, &owner, &sge);
	wr.wr.ud.ah = ibv_create_ah(visitor.pd, &route);
	wr.wr.ud.remote_qpn = 0xffffff;
	EXPECT(wr.wr.ud.ah);
	request(&visitor, &wr, IBV_WC_SUCCESS);
	for (int i = 1; i < MEMBERS; i++)
		endpoint_complete(&owner, IBV_WC_SUCCESS);
	expect_no_completion(&owner);
}

static void check_shared(void)
{
	uint8_t *pages = mmap(NULL, LENGTH, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1,
			      0);

	EXPECT(pages != MAP_FAILED);
	EXPECT(write_lands(pages, LENGTH, must_register(pages, LENGTH, ON_DEMAND)->rkey, pages));
}

/* One stuck page does not keep the region from getting others. */
static void check_other_file(void)
{
	struct slow_file *other = slow_file_map();

	map_slow_memory();
	visit_and_stall(IBV_WR_RDMA_WRITE);
	reconnect();
	other->answers = true;
	EXPECT(write_lands(other->pages, LENGTH, region->rkey, other->pages));
}

static void check_userfaultfd(void)
{
	uint8_t *page = map_pages(1);
	struct uffdio_register range = { { (uintptr_t)page, PAGE }, UFFDIO_REGISTER_MODE_MISSING };
	struct uffdio_copy copy = { (uintptr_t)page, (uintptr_t)owner.memory, PAGE };
	struct ibv_sge sge = endpoint_sge(&visitor, 0, PAGE);
	struct ibv_send_wr wr = endpoint_request(IBV_WR_RDMA_READ, &sge, &owner);
	const int fd = syscall(SYS_userfaultfd, 0);
	struct uffd_msg fault;

	EXPECT(!ioctl(fd, UFFDIO_API, &(struct uffdio_api){ UFFD_API }));
	EXPECT(!ioctl(fd, UFFDIO_REGISTER, &range));
	wr.wr.rdma.remote_addr = (uintptr_t)page;
	wr.wr.rdma.rkey = must_register(page, PAGE, ON_DEMAND)->rkey;
	endpoint_post(&visitor, &wr);
	EXPECT(read(fd, &fault, sizeof(fault)) > 0);
	*owner.memory = 42;
	EXPECT(!ioctl(fd, UFFDIO_COPY, &copy));
	endpoint_complete(&visitor, IBV_WC_SUCCESS);
	EXPECT(*visitor.memory == 42);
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
		{ "shared-queue", check_shared_queue },
		{ "reset", check_reset },
		{ "group", check_group },
		{ "shared", check_shared },
		{ "other-file", check_other_file },
		{ "userfaultfd", check_userfaultfd },
		{ "past-end", check_past_end },
		{ "never", check_never },
		{ "whole-file", check_whole_file },
		{ "stay", check_stay },
		{},
	};

	return run_memory_checks(argc, argv, checks);
}
