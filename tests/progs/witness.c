// SPDX-License-Identifier: GPL-2.0-only
/*
 * witness DEV: registers memory of every kind, and prints as one line of JSON
 * what it knows of its own objects. Then it moves verified data without end,
 * and counts the rounds in the second line of its output, a file.
 */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/verbs_endpoint.h"

#define HUGE_PAGE (2UL << 20)
#define PIECE 512

static void report_mr(const struct ibv_mr *mr, const char *mapping, const char *end)
{
	EXPECT(mr);
	printf("{\"fd\":%d,\"handle\":%u,\"lkey\":\"%x\",\"rkey\":\"%x\",\"iova\":\"%lx\",\"mrlen\":%zu,\"mapping\":\"%s\"}%s",
	       mr->context->cmd_fd, mr->handle, mr->lkey, mr->rkey, (unsigned long)mr->addr,
	       mr->length, mapping, end);
}

static void add_mr(struct ibv_pd *pd, void *address, size_t length, const char *mapping)
{
	EXPECT(address && address != MAP_FAILED);
	report_mr(ibv_reg_mr(pd, address, length, ENDPOINT_ACCESS), mapping, ",");
}

static void *map(size_t length, int flags, int fd)
{
	return mmap(NULL, length, PROT_READ | PROT_WRITE, flags, fd, 0);
}

static void report(const struct endpoint *a, const struct endpoint *b)
{
	const int file = open("/dev/shm/witness data", O_RDWR | O_CREAT | O_TRUNC, 0600);
	struct ibv_pd *pd = ibv_alloc_pd(a->context);
	static void *on_heap;

	EXPECT(pd && file >= 0 && !ftruncate(file, 8192));
	printf("{\"comp_vectors\":%d,\"pd\":[[%d,%u],[%d,%u],[%d,%u]],\"mr\":[",
	       a->context->num_comp_vectors, a->context->cmd_fd, a->pd->handle, a->context->cmd_fd,
	       pd->handle, b->context->cmd_fd, b->pd->handle);
	on_heap = malloc(100);
	add_mr(pd, on_heap, 100, "heap");
	add_mr(pd, (char *)map_anonymous(8192) + 7, 5000, "anonymous");
	add_mr(pd, map(8192, MAP_SHARED, file), 8192, "file");
	add_mr(pd, map(HUGE_PAGE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_HUGETLB, -1), HUGE_PAGE,
	       "hugepages");
	report_mr(a->mr, "anonymous", ",");
	report_mr(b->mr, "anonymous", "]}\n");
	/* The same open file again, which is no further context. */
	EXPECT(dup(a->context->cmd_fd) >= 0);
}

int main(int argc, char **argv)
{
	static struct endpoint a, b;
	long counter_at;

	if (argc != 2)
		errx(2, "usage: witness DEV");
	endpoint_open(&a, argv[1], IBV_QPT_RC);
	endpoint_open(&b, argv[1], IBV_QPT_RC);
	endpoint_connect_both(&a, &b);
	report(&a, &b);
	counter_at = ftell(stdout);

	for (unsigned int round = 1;; round++) {
		struct ibv_sge sge = endpoint_sge(&a, 0, PIECE);
		struct ibv_send_wr wr = endpoint_request(IBV_WR_RDMA_WRITE, &sge, &b);

		memset(a.memory, round, PIECE);
		endpoint_post(&a, &wr);
		endpoint_complete(&a, IBV_WC_SUCCESS);
		EXPECT(!memcmp(a.memory, b.memory, PIECE));
		printf("%u\n", round);
		fseek(stdout, counter_at, SEEK_SET);
		usleep(20000);
	}
}
