// SPDX-License-Identifier: GPL-2.0-only
/*
 * sim_scribble DEVICE SEED ROUNDS
 *
 * Writes to the rings of a QP that is its own peer, behind libibverbs' back:
 * requests with one flaw, noise, and noise while the driver is reading. Checks
 * that the driver keeps to the memory that the QP may use. Silent if all is well.
 */
#include <pthread.h>
#include <rdma/ib_user_verbs.h>
#include <rdma/rdma_user_rxe.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/verbs_endpoint.h"

#define PICK(array) ((array)[below(ARRAY_SIZE(array))])

/* Regions begin and end inside pages, so the bytes next to them are pinned too. */
#define REGION_BYTES 5000U
#define REGION_PITCH 5128U
#define MAX_LENGTH 512U
#define GUARD 0xa5
#define PUBLIC 0x3c
#define PATIENCE_SECONDS 200

enum region {
	USABLE,
	READ_ONLY,
	FOREIGN,
	STALE,
	NUM_REGIONS
};

enum flaw {
	BAD_OPCODE,
	LONG_LIST,
	LONG_INLINE,
	BAD_LOCAL,
	BAD_REMOTE, /* or a bad receive request */
	NUM_FLAWS,
	NO_FLAW = NUM_FLAWS
};

/* The geometry is read before the first scribble. */
struct ring {
	struct rxe_queue_buf *shared;
	uint32_t mask;
	uint32_t slot_bytes;
};

static struct endpoint end;
static struct ring sq, rq, cq;
static uint32_t keys[NUM_REGIONS], ah_num, window_key;
static uint8_t arena[(NUM_REGIONS + 1) * REGION_PITCH] __attribute__((aligned(8)));
static uint8_t pristine[sizeof(arena)];
static _Thread_local unsigned int seed;
static atomic_bool racing;

static uint32_t any(void)
{
	return (uint32_t)rand_r(&seed) << 16 ^ rand_r(&seed);
}

static uint32_t below(uint32_t limit)
{
	return any() % limit;
}

static uint8_t *start_of(enum region region)
{
	return arena + 1000 + (size_t)region * REGION_PITCH;
}

static void reset_arena(void)
{
	memset(arena, GUARD, sizeof(arena));
	memset(start_of(READ_ONLY), PUBLIC, REGION_BYTES);
	for (uint32_t i = 0; i < REGION_BYTES; i++)
		start_of(USABLE)[i] = i % 61;
	memcpy(pristine, arena, sizeof(arena));
}

static void register_regions(void)
{
	const struct ibv_mw *window = ibv_alloc_mw(end.pd, IBV_MW_TYPE_2);

	EXPECT(window);
	window_key = window->rkey;
	for (enum region region = 0; region < NUM_REGIONS; region++) {
		struct ibv_pd *pd = region == FOREIGN ? ibv_alloc_pd(end.context) : end.pd;
		unsigned int access = region == READ_ONLY ? IBV_ACCESS_REMOTE_READ :
							    ENDPOINT_ACCESS;
		struct ibv_mr *mr = ibv_reg_mr(pd, start_of(region), REGION_BYTES,
					       access | IBV_ACCESS_MW_BIND);

		EXPECT(mr && mr->lkey == mr->rkey);
		keys[region] = mr->lkey;
		if (region == STALE)
			EXPECT(!ibv_dereg_mr(mr));
	}
}

/* Tells them apart by the size of their slots. */
static void find_rings(void)
{
	FILE *maps = fopen("/proc/self/maps", "re");
	char line[256];

	EXPECT(maps);
	while (fgets(line, sizeof(line), maps)) {
		struct ring ring;

		if (!strstr(line, "/dev/infiniband/uverbs"))
			continue;
		EXPECT(sscanf(line, "%p", (void **)&ring.shared) == 1);
		ring.mask = ring.shared->index_mask;
		ring.slot_bytes = 1U << ring.shared->log2_elem_size;
		if (ring.slot_bytes < 2 * sizeof(struct ib_uverbs_wc))
			cq = ring;
		else if (ring.slot_bytes < sizeof(struct rxe_send_wqe))
			rq = ring;
		else
			sq = ring;
	}
	fclose(maps);
	EXPECT(sq.shared && rq.shared && cq.shared);
}

static void *next_slot(const struct ring *ring)
{
	return ring->shared->data +
	       (size_t)(ring->shared->producer_index & ring->mask) * ring->slot_bytes;
}

static void produce(const struct ring *ring)
{
	__atomic_store_n(&ring->shared->producer_index,
			 (ring->shared->producer_index + 1) & ring->mask, __ATOMIC_RELEASE);
}

static void reconnect(void)
{
	endpoint_restart(&end);
	endpoint_connect(&end, &end);
	cq.shared->consumer_index = cq.shared->producer_index;
}

static struct rxe_sge range_in(enum region region, uint32_t length)
{
	uint32_t offset = below(REGION_BYTES - length + 1) & ~7U;

	return (struct rxe_sge){ (uintptr_t)start_of(region) + offset, length, keys[region] };
}

/* Most of these miss by very little. */
static struct rxe_sge bad_range(uint32_t length, bool written)
{
	struct rxe_sge range = range_in(USABLE, length);
	uint64_t start = (uintptr_t)start_of(USABLE);

	switch (below(7)) {
	case 0:
		range.addr = start - 1 - below(8);
		break;
	case 1:
		range.addr = start + REGION_BYTES - length + 1 + below(8);
		break;
	case 2:
		range.addr = -(uint64_t)below(length + 1); /* its end wraps round */
		break;
	case 3:
		range.addr += 1ULL << (32 + below(32));
		break;
	case 4:
		range.lkey ^= 1U << below(32); /* no other region has this address */
		break;
	case 5:
		return range_in(STALE, length);
	default:
		return range_in(written && below(2) ? READ_ONLY : FOREIGN, length);
	}
	return range;
}

static void post_recv(struct rxe_sge range)
{
	struct rxe_recv_wqe *wqe = next_slot(&rq);

	wqe->dma.num_sge = 1;
	wqe->dma.sge[0] = range;
	produce(&rq);
}

static void aim(struct rxe_send_wr *wr, struct rxe_sge remote, bool atomic)
{
	if (end.qp->qp_type == IBV_QPT_UD) {
		wr->wr.ud.remote_qpn = end.qp->qp_num;
		wr->wr.ud.remote_qkey = ENDPOINT_QKEY;
		wr->wr.ud.ah_num = ah_num;
	} else if (atomic) {
		wr->wr.atomic.remote_addr = remote.addr;
		wr->wr.atomic.rkey = remote.lkey;
		wr->wr.atomic.compare_add = 1;
	} else {
		wr->wr.rdma.remote_addr = remote.addr;
		wr->wr.rdma.rkey = remote.lkey;
	}
}

static void damage(struct rxe_send_wqe *wqe, enum flaw flaw, bool fetches)
{
	static const uint32_t excesses[] = { 1, 2, 1U << 16, 1U << 28, 1U << 31, -100U };
	static const uint32_t opcodes[] = { 11, 12, 13, 16, 32, 33, 1U << 31, -1U };
	struct rxe_sge *local = &wqe->dma.sge[0];

	if (flaw == BAD_OPCODE) {
		wqe->wr.opcode = PICK(opcodes);
	} else if (flaw == LONG_LIST) {
		wqe->dma.num_sge = ENDPOINT_SGES + PICK(excesses);
	} else if (flaw == LONG_INLINE) {
		wqe->wr.send_flags |= IBV_SEND_INLINE;
		wqe->dma.length = ENDPOINT_INLINE + PICK(excesses);
	} else if (flaw == BAD_LOCAL && below(4)) {
		*local = bad_range(local->length, fetches);
	} else if (flaw == BAD_LOCAL) {
		local->length = REGION_BYTES + PICK(excesses) % (1U << 31) + 1;
	}
}

static void post_request(enum flaw flaw)
{
	static const enum ibv_wr_opcode opcodes[] = {
		IBV_WR_SEND,	  IBV_WR_SEND_WITH_IMM,	     IBV_WR_RDMA_WRITE,
		IBV_WR_RDMA_READ, IBV_WR_ATOMIC_CMP_AND_SWP, IBV_WR_ATOMIC_FETCH_AND_ADD,
	};
	static const uint32_t usable[] = { [IBV_QPT_RC] = 6, [IBV_QPT_UC] = 3, [IBV_QPT_UD] = 2 };
	enum ibv_qp_type type = end.qp->qp_type;
	enum ibv_wr_opcode opcode = opcodes[below(usable[type])];
	bool atomic = opcode >= IBV_WR_ATOMIC_CMP_AND_SWP, read = opcode == IBV_WR_RDMA_READ;
	uint32_t length = atomic ? sizeof(uint64_t) : 1 + below(MAX_LENGTH);
	uint32_t room = length + (type == IBV_QPT_UD ? GRH_BYTES : 0);
	struct rxe_sge remote = flaw == BAD_REMOTE ? bad_range(room, !read) :
						     range_in(USABLE, room);
	struct rxe_send_wqe *wqe = next_slot(&sq);

	memset(wqe, 0, sizeof(*wqe));
	wqe->wr.opcode = opcode;
	wqe->wr.send_flags = IBV_SEND_SIGNALED;
	wqe->dma.num_sge = 1;
	wqe->dma.sge[0] = range_in(USABLE, length);
	aim(&wqe->wr, remote, atomic);
	damage(wqe, flaw, atomic || read);
	if (opcode == IBV_WR_SEND || opcode == IBV_WR_SEND_WITH_IMM)
		post_recv(remote);
	produce(&sq);
}

/* Opens a window, often on the wrong memory, writes through it and closes it. */
static void post_window(void)
{
	struct rxe_sge range = below(2) ? range_in(USABLE, MAX_LENGTH) :
					  bad_range(MAX_LENGTH, true);
	struct rxe_send_wqe *wqe = next_slot(&sq);

	*wqe = (struct rxe_send_wqe){
		.wr.opcode = IBV_WR_BIND_MW,
		.wr.wr.mw = { range.addr, range.length, range.lkey, window_key, window_key,
			      IBV_ACCESS_REMOTE_WRITE },
	};
	produce(&sq);

	wqe = next_slot(&sq);
	*wqe = (struct rxe_send_wqe){
		.wr.opcode = IBV_WR_RDMA_WRITE,
		.wr.wr.rdma = { range.addr, window_key },
		.dma.num_sge = 1,
	};
	wqe->dma.sge[0] = range_in(USABLE, MAX_LENGTH);
	produce(&sq);

	*(struct rxe_send_wr *)next_slot(&sq) = (struct rxe_send_wr){
		.opcode = IBV_WR_LOCAL_INV,
		.ex.invalidate_rkey = window_key,
	};
	produce(&sq);
}

/* Waits for @count completions of send requests, and returns how many were errors. */
static uint32_t count_errors(uint32_t count)
{
	uint32_t errors = 0;
	struct ibv_wc wc;

	while (count) {
		if (ibv_poll_cq(end.cq, 1, &wc) != 1 || wc.opcode & IBV_WC_RECV)
			continue;
		errors += wc.status != IBV_WC_SUCCESS;
		count--;
	}
	return errors;
}

/* A sound request comes first: it shows that the other fails for its flaw alone. */
static void try_flaw(void)
{
	enum flaw flaw = below(2) ? BAD_LOCAL + below(2) : below(NUM_FLAWS);
	bool is_reported = flaw != BAD_REMOTE || end.qp->qp_type == IBV_QPT_RC;

	reconnect();
	post_request(NO_FLAW);
	EXPECT(!endpoint_ring_doorbell(&end));
	EXPECT(count_errors(1) == 0);

	memcpy(start_of(USABLE), pristine + (start_of(USABLE) - arena), REGION_BYTES);
	post_request(flaw);
	EXPECT(!endpoint_ring_doorbell(&end));
	EXPECT(count_errors(1) == is_reported);
	EXPECT(!memcmp(arena, pristine, sizeof(arena)));
}

static void try_noise(void)
{
	uint32_t count = 1 + below(sq.mask);

	reconnect();
	for (uint32_t i = 0; i < count; i++) {
		uint32_t *words = next_slot(&sq);

		for (size_t word = 0; word < sq.slot_bytes / sizeof(*words); word++)
			words[word] = any();
		/* Half of them get past the first check. */
		if (below(2))
			((struct rxe_send_wqe *)words)->wr.opcode = below(16);
		produce(&sq);
	}
	EXPECT(!endpoint_ring_doorbell(&end));
	EXPECT(count_errors(count) == count);
	EXPECT(!memcmp(arena, pristine, sizeof(arena)));
}

/* One word that the driver reads, set to a value that may well make sense there. */
static void scribble(const struct ring *ring)
{
	static const size_t header[] = { offsetof(struct rxe_queue_buf, log2_elem_size),
					 offsetof(struct rxe_queue_buf, index_mask),
					 offsetof(struct rxe_queue_buf, producer_index),
					 offsetof(struct rxe_queue_buf, consumer_index) };
	const uint32_t values[] = {
		any(),	    below(16), below(2 * REGION_BYTES),
		PICK(keys), -1U,       (uintptr_t)arena + below(sizeof(arena))
	};
	size_t offset = sizeof(*ring->shared) + below((ring->mask + 1) * ring->slot_bytes);

	if (!below(256))
		offset = PICK(header);
	((volatile uint32_t *)ring->shared)[offset / sizeof(uint32_t)] = PICK(values);
}

static void *scribble_on_queues(void *first_seed)
{
	seed = *(const unsigned int *)first_seed;
	/* In bursts, or no request would last long enough to get past the first check. */
	for (; racing; usleep(100))
		for (uint32_t left = below(256); left; left--)
			scribble(below(3) ? &sq : &rq);
	return NULL;
}

/* Some requests are sound by chance, so only the usable region may change, and not to guards. */
static void check_guards(void)
{
	size_t offset = start_of(USABLE) - arena;
	uint8_t guards[sizeof(uint64_t)];

	memset(guards, GUARD, sizeof(guards));
	EXPECT(!memmem(start_of(USABLE), REGION_BYTES, guards, sizeof(guards)));
	memcpy(pristine + offset, start_of(USABLE), REGION_BYTES);
	EXPECT(!memcmp(arena, pristine, sizeof(arena)));
}

static void try_race(unsigned int rounds)
{
	unsigned int other_seed = any();
	pthread_t thread;

	racing = true;
	EXPECT(!pthread_create(&thread, NULL, scribble_on_queues, &other_seed));
	for (unsigned int round = 0; round < rounds; round++) {
		reconnect();
		for (int i = 0; i < 8; i++)
			post_request(NO_FLAW);
		post_window();
		/* An overrun ends the CQ for good, so it is spared until near the end. */
		for (int i = 0; round > rounds - rounds / 8 && i < 256; i++)
			scribble(&cq);
		EXPECT(!endpoint_ring_doorbell(&end));
		check_guards();
	}
	racing = false;
	pthread_join(thread, NULL);
}

/* The provider keeps the number to itself, but writes it to the ring. */
static void learn_ah_num(void)
{
	struct ibv_ah_attr route = endpoint_route(&end, &end);
	struct ibv_send_wr wr = { .opcode = IBV_WR_SEND,
				  .wr.ud.ah = ibv_create_ah(end.pd, &route) };
	const struct rxe_send_wqe *wqe = next_slot(&sq);

	EXPECT(wr.wr.ud.ah);
	reconnect();
	endpoint_post(&end, &wr);
	ah_num = wqe->wr.wr.ud.ah_num;
}

static void try_all(const char *device, enum ibv_qp_type type, unsigned int rounds)
{
	endpoint_open(&end, device, type);
	end.rnr_retry = 0;
	EXPECT(!ibv_dereg_mr(end.mr));
	reset_arena();
	register_regions();
	find_rings();
	if (type == IBV_QPT_UD)
		learn_ah_num();

	for (unsigned int round = 0; round < rounds; round++) {
		try_flaw();
		if (round % 4 == 0)
			try_noise();
	}
	try_race(rounds);
	EXPECT(!ibv_destroy_qp(end.qp) && !ibv_destroy_cq(end.cq));
}

int main(int argc, char **argv)
{
	static const enum ibv_qp_type types[] = { IBV_QPT_RC, IBV_QPT_UC, IBV_QPT_UD };

	if (argc != 4)
		errx(2, "usage: sim_scribble DEVICE SEED ROUNDS");
	seed = strtoul(argv[2], NULL, 10);
	alarm(PATIENCE_SECONDS);
	for (size_t i = 0; i < ARRAY_SIZE(types); i++)
		try_all(argv[1], types[i], strtoul(argv[3], NULL, 10));
	return 0;
}
