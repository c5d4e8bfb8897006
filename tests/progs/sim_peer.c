// SPDX-License-Identifier: GPL-2.0-only
/*
 * sim_peer DEVICE CHECK... [-- COMMAND...]
 *
 * Checks regions on the memory of rdma_sim_peer. Silent if all is well.
 */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/memory_check.h"

#define BYTES (100 * PAGE)
#define RACES 20

static uint8_t *map_peer(int protection)
{
	int fd = open("/dev/rdma_sim_peer", O_RDWR | O_CLOEXEC);
	uint8_t *memory = mmap(NULL, BYTES, protection, MAP_SHARED, fd, 0);

	EXPECT(memory != MAP_FAILED && !close(fd));
	return memory;
}

/* For a device that knows no peers. */
static void check_unpinnable(void)
{
	uint8_t *memory = map_peer(PROT_READ | PROT_WRITE);

	EXPECT(!ibv_reg_mr(owner.pd, memory, BYTES, ENDPOINT_ACCESS) && errno == EFAULT);
}

/* Starts and ends in mid-block, in a mapping that has lost its first page. */
static void check_traffic(void)
{
	uint8_t *memory = map_peer(PROT_READ | PROT_WRITE), *start = memory + 19 * PAGE + 8;
	uint32_t length = 70 * PAGE;
	struct ibv_mr *mr;

	EXPECT(!munmap(memory, PAGE));
	mr = must_register(start, length, ENDPOINT_ACCESS);
	EXPECT(write_lands(start, length, mr->rkey, start) && !start[-1] && !start[length]);
	write_is_refused(start + 1, length, mr->rkey);

	memset(start, 5, length);
	visit(IBV_WR_RDMA_READ, start, length, mr->rkey, IBV_WC_SUCCESS);
	EXPECT(!memcmp(visitor.memory, start, length));
	visit(IBV_WR_ATOMIC_FETCH_AND_ADD, start, 8, mr->rkey, IBV_WC_SUCCESS);
	EXPECT(*start == 6 && query_iova(mr) == (uintptr_t)start);
	observe();
	EXPECT(!ibv_dereg_mr(mr));
}

static void check_refusals(void)
{
	uint8_t *memory = map_peer(PROT_READ);

	EXPECT(!ibv_reg_mr(owner.pd, memory + 1, BYTES, 0) && errno == EFAULT);
	EXPECT(!ibv_reg_mr(owner.pd, memory, BYTES, ENDPOINT_ACCESS) && errno == EFAULT);
}

static void check_reregister(void)
{
	uint8_t *memory = map_peer(PROT_READ | PROT_WRITE);
	struct ibv_mr *mr = must_register(memory, BYTES, ENDPOINT_ACCESS);

	for (int flag = 1; flag <= IBV_REREG_MR_CHANGE_ACCESS; flag *= 2)
		EXPECT(reregister(mr, flag, owner.pd, owner.memory, PAGE, 0) == EOPNOTSUPP);
	EXPECT(write_lands(memory, BYTES, mr->rkey, memory));
}

static void check_invalidation(void)
{
	uint8_t *memory = map_peer(PROT_READ | PROT_WRITE);
	struct ibv_mr *mr = must_register(memory, BYTES, ENDPOINT_ACCESS);
	struct ibv_sge source = { (uintptr_t)memory, 8, mr->lkey };
	struct ibv_send_wr wr = endpoint_request(IBV_WR_RDMA_WRITE, &source, &visitor);

	request(&owner, &wr, IBV_WC_SUCCESS);
	EXPECT(!munmap(memory, BYTES));
	request(&owner, &wr, IBV_WC_LOC_PROT_ERR);
	write_is_refused(memory, 8, mr->rkey);
	visit(IBV_WR_RDMA_READ, memory, 8, mr->rkey, IBV_WC_REM_ACCESS_ERR);
	visit(IBV_WR_ATOMIC_FETCH_AND_ADD, memory, 8, mr->rkey, IBV_WC_REM_ACCESS_ERR);
	observe();
	EXPECT(!ibv_dereg_mr(mr));
}

static void *unmap_once_written(void *memory)
{
	while (!atomic_load((atomic_uchar *)memory))
		;
	EXPECT(!munmap(memory, BYTES));
	return NULL;
}

/* The source is paged on demand, so the copy needs the lock that munmap() holds. */
static void race_once(const struct ibv_mr *source)
{
	uint8_t *memory = map_peer(PROT_READ | PROT_WRITE);
	struct ibv_mr *mr = must_register(memory, BYTES, ENDPOINT_ACCESS);
	struct ibv_sge sge = { (uintptr_t)source->addr, BYTES, source->lkey };
	struct ibv_send_wr wr = endpoint_request(IBV_WR_RDMA_WRITE, &sge, &owner);
	struct ibv_wc wc;
	pthread_t thread;

	wr.wr.rdma.remote_addr = (uintptr_t)memory;
	wr.wr.rdma.rkey = mr->rkey;
	EXPECT(!pthread_create(&thread, NULL, unmap_once_written, memory));
	do {
		endpoint_post(&visitor, &wr);
		while (ibv_poll_cq(visitor.cq, 1, &wc) != 1)
			;
	} while (wc.status == IBV_WC_SUCCESS);
	EXPECT(wc.status == IBV_WC_REM_ACCESS_ERR);
	EXPECT(!pthread_join(thread, NULL) && !ibv_dereg_mr(mr));
	reconnect();
}

static void check_race(void)
{
	struct ibv_mr *source = ibv_reg_mr(visitor.pd, visitor.memory, BYTES, IBV_ACCESS_ON_DEMAND);

	EXPECT(source);
	memset(visitor.memory, 1, BYTES);
	for (int i = 0; i < RACES; i++)
		race_once(source);
}

static int unload_client(void)
{
	return syscall(SYS_delete_module, "rdma_sim_peer", O_NONBLOCK) ? errno : 0;
}

/* Without a mapping or an open file, only the region holds the module. */
static void check_unload(void)
{
	uint8_t *memory = map_peer(PROT_READ | PROT_WRITE);
	struct ibv_mr *mr = must_register(memory, BYTES, ENDPOINT_ACCESS);

	EXPECT(!munmap(memory, BYTES));
	EXPECT(unload_client() == EWOULDBLOCK);
	EXPECT(!ibv_dereg_mr(mr));
	EXPECT(!unload_client());
	must_register(owner.memory, PAGE, ENDPOINT_ACCESS);
}

int main(int argc, char **argv)
{
	static const struct memory_check checks[] = {
		{ "unpinnable", check_unpinnable },
		{ "traffic", check_traffic },
		{ "refusals", check_refusals },
		{ "reregister", check_reregister },
		{ "invalidation", check_invalidation },
		{ "race", check_race },
		{ "unload", check_unload },
		{},
	};

	return run_memory_checks(argc, argv, checks);
}
