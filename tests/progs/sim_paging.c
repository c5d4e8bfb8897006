// SPDX-License-Identifier: GPL-2.0-only
/*
 * sim_paging DEVICE CHECK... [-- COMMAND...]
 *
 * Checks on-demand paging. After each step it prints the step's name and runs
 * COMMAND, which is to show the counters.
 */
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/memory_check.h"

#define ON_DEMAND (ENDPOINT_ACCESS | IBV_ACCESS_ON_DEMAND)
#define PAGES 16
#define GSI_QPN 1
#define GSI_QKEY 0x80010000
#define MAD_BYTES 256

static void step(const char *name)
{
	printf("%s: ", name);
	observe();
}

static size_t resident(void *pages)
{
	unsigned char present[PAGES];
	size_t count = 0;

	EXPECT(!mincore(pages, PAGES * PAGE, present));
	for (size_t i = 0; i < PAGES; i++)
		count += present[i] & 1;
	return count;
}

/* Huge pages would come and go in units of their own. */
static uint8_t *map_small_pages(void)
{
	uint8_t *pages = map_pages(PAGES);

	EXPECT(!madvise(pages, PAGES * PAGE, MADV_NOHUGEPAGE) || errno == EINVAL);
	return pages;
}

static void check_faults(void)
{
	uint8_t *pages = map_small_pages(), *last = pages + (PAGES - 1) * PAGE;
	struct ibv_mr *mr = must_register(pages, PAGES * PAGE, ON_DEMAND);

	EXPECT(resident(pages) == 0);
	step("registered");
	EXPECT(write_lands(pages + 1, 3 * PAGE, mr->rkey, pages + 1) && resident(pages) == 4);
	EXPECT(write_lands(pages, 4 * PAGE, mr->rkey, pages));
	step("4 pages written twice");

	*last = 41;
	visit(IBV_WR_RDMA_READ, last, 8, mr->rkey, IBV_WC_SUCCESS);
	EXPECT(*visitor.memory == 41);
	visit(IBV_WR_ATOMIC_FETCH_AND_ADD, last, 8, mr->rkey, IBV_WC_SUCCESS);
	EXPECT(*last == 42);
	step("1 read, then written");

	EXPECT(!madvise(pages + 2 * PAGE, 6 * PAGE, MADV_DONTNEED));
	step("2 of them dropped");
	EXPECT(mmap(pages, PAGE, PROT_READ | PROT_WRITE, MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS,
		    -1, 0) == pages);
	EXPECT(write_lands(pages, 3 * PAGE, mr->rkey, pages));
	step("1 replaced, 3 written");

	EXPECT(!mprotect(last, PAGE, PROT_READ) && !munmap(pages, PAGE));
	write_is_refused(last, 8, mr->rkey);
	write_is_refused(pages, 8, mr->rkey);
	step("1 protected, 1 unmapped");
	EXPECT(!ibv_dereg_mr(mr));
}

static void check_prefetch(void)
{
	uint8_t *pages = map_small_pages();
	struct ibv_mr *mr = must_register(pages, PAGES * PAGE, ON_DEMAND);

	EXPECT(!advise(IBV_ADVISE_MR_ADVICE_PREFETCH_WRITE, pages + 1, 4 * PAGE, mr->lkey));
	EXPECT(resident(pages) == 5 && write_lands(pages, 5 * PAGE, mr->rkey, pages));
	step("5 prefetched and written");

	pages[7 * PAGE] = 1;
	EXPECT(!advise(IBV_ADVISE_MR_ADVICE_PREFETCH_NO_FAULT, pages, PAGES * PAGE, mr->lkey));
	EXPECT(resident(pages) == 6);
	step("1 more present");

	EXPECT(!advise(IBV_ADVISE_MR_ADVICE_PREFETCH, pages, PAGES * PAGE, mr->lkey));
	visit(IBV_WR_RDMA_READ, pages, PAGES * PAGE, mr->rkey, IBV_WC_SUCCESS);
	step("all 16 prefetched and read");
	EXPECT(!ibv_dereg_mr(mr));
}

static void check_bad_advice(void)
{
	enum ibv_advise_mr_advice read = IBV_ADVISE_MR_ADVICE_PREFETCH;
	uint8_t *pages = map_small_pages();
	struct ibv_mr *mr = must_register(pages, 2 * PAGE, IBV_ACCESS_ON_DEMAND);

	EXPECT(advise(read, pages, 2 * PAGE + 1, mr->lkey) == EFAULT);
	EXPECT(advise(read, pages, PAGE, mr->lkey ^ 1) == EFAULT);
	EXPECT(advise(IBV_ADVISE_MR_ADVICE_PREFETCH_WRITE, pages, PAGE, mr->lkey) == EFAULT);
	EXPECT(advise(read, owner.memory, PAGE, owner.mr->lkey) == ENOENT);
	EXPECT(resident(pages) == 0 && !munmap(pages, PAGE));
	EXPECT(advise(read, pages, PAGE, mr->lkey) == EFAULT);
	EXPECT(!ibv_dereg_mr(mr));
}

/* The region stays for the exit to remove, after the address space. */
static void check_implicit(void)
{
	struct ibv_mr *mr = must_register(NULL, SIZE_MAX, ON_DEMAND);
	uint8_t *pages = map_small_pages();
	struct ibv_sge source = { (uintptr_t)pages, 2 * PAGE, mr->lkey };
	struct ibv_send_wr wr = endpoint_request(IBV_WR_RDMA_WRITE, &source, &visitor);

	memset(pages, 7, 2 * PAGE);
	request(&owner, &wr, IBV_WC_SUCCESS);
	EXPECT(!memcmp(visitor.memory, pages, 2 * PAGE));
	EXPECT(!munmap(pages, PAGE));
	request(&owner, &wr, IBV_WC_LOC_PROT_ERR);
	step("2 sent, 1 unmapped");
}

/* Must be the first check, in a process without CAP_IPC_LOCK. */
static void check_unlocked(void)
{
	rlim_t bytes = 2 * (rlim_t)ENDPOINT_BYTES;
	uint8_t *pages = map_small_pages();
	struct ibv_mr *mr;

	EXPECT(!setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){ bytes, bytes }));
	mr = must_register(pages, PAGES * PAGE, ON_DEMAND);
	EXPECT(reregister(mr, IBV_REREG_MR_CHANGE_ACCESS, NULL, NULL, 0, ENDPOINT_ACCESS) ==
	       ENOMEM);
	EXPECT(write_lands(pages, PAGES * PAGE, mr->rkey, pages));
}

/* For a child, which spends nearly all of its time in the driver's copy. */
static void fill_without_end(const struct ibv_mr *mr, enum ibv_wr_opcode opcode)
{
	struct ibv_sge all = { (uintptr_t)mr->addr, ENDPOINT_BYTES, mr->lkey };

	/* Only its opener may ring a context's doorbell. */
	endpoint_open(&visitor, ibv_get_device_name(owner.context->device), IBV_QPT_RC);
	reconnect();
	memset(visitor.memory, 1, ENDPOINT_BYTES);
	for (;;) {
		if (opcode == IBV_WR_SEND)
			endpoint_post_recv(&owner, &all, 1);
		visit(opcode, mr->addr, ENDPOINT_BYTES, mr->rkey, IBV_WC_SUCCESS);
		if (opcode == IBV_WR_SEND)
			endpoint_complete(&owner, IBV_WC_SUCCESS);
	}
}

static void kill_in_mid_copy(enum ibv_wr_opcode opcode)
{
	struct ibv_mr *mr = must_register(map_anonymous(ENDPOINT_BYTES), ENDPOINT_BYTES, ON_DEMAND);
	const volatile uint8_t *first_byte = mr->addr;
	pid_t child = fork();

	EXPECT(child >= 0);
	if (!child)
		fill_without_end(mr, opcode);
	for (; !*first_byte; usleep(1000))
		EXPECT(!waitpid(child, NULL, WNOHANG));
	EXPECT(!kill(child, SIGKILL) && waitpid(child, NULL, 0) == child);
	EXPECT(endpoint_state(&owner) == IBV_QPS_RTS);
}

static void check_killed_writer(void)
{
	kill_in_mid_copy(IBV_WR_RDMA_WRITE);
}

static void check_killed_sender(void)
{
	kill_in_mid_copy(IBV_WR_SEND);
}

/* Sends the port's QP 1 a datagram whose key is good and whose memory is gone. */
static void check_unmapped_mad(void)
{
	struct ibv_mr *mr = must_register(map_pages(1), PAGE, IBV_ACCESS_ON_DEMAND);
	struct ibv_ah_attr route = endpoint_route(&owner, &owner);
	struct ibv_sge source = { (uintptr_t)mr->addr, MAD_BYTES, mr->lkey };
	struct ibv_send_wr wr = endpoint_request(IBV_WR_SEND, &source, &owner);

	endpoint_create_qp(&owner, IBV_QPT_UD, NULL);
	endpoint_connect(&owner, &owner);
	EXPECT(!ibv_modify_qp(owner.qp, &(struct ibv_qp_attr){ .qkey = GSI_QKEY }, IBV_QP_QKEY));
	wr.wr.ud.ah = ibv_create_ah(owner.pd, &route);
	wr.wr.ud.remote_qpn = GSI_QPN;
	wr.wr.ud.remote_qkey = GSI_QKEY;
	EXPECT(wr.wr.ud.ah && !munmap(mr->addr, PAGE));
	endpoint_post(&owner, &wr);
	endpoint_complete(&owner, IBV_WC_LOC_PROT_ERR);
}

int main(int argc, char **argv)
{
	static const struct memory_check checks[] = {
		{ "faults", check_faults },
		{ "prefetch", check_prefetch },
		{ "bad-advice", check_bad_advice },
		{ "implicit", check_implicit },
		{ "unlocked", check_unlocked },
		{ "killed-writer", check_killed_writer },
		{ "killed-sender", check_killed_sender },
		{ "unmapped-mad", check_unmapped_mad },
		{},
	};

	return run_memory_checks(argc, argv, checks);
}
