/* SPDX-License-Identifier: GPL-2.0-only */
/* Work and completion queues, laid out as libibverbs' rxe provider expects. */
#ifndef RDMA_SIM_RING_H
#define RDMA_SIM_RING_H

#include <rdma/ib_verbs.h>
#include <rdma/rdma_user_rxe.h>

#include "rdma_sim_abi.h"

/*
 * A process can rewrite all of @shared at any moment. So the geometry and the
 * indices that the driver moves are kept here, and its index is masked on every
 * read. Callers serialize the producers of a ring, and its consumers.
 */
struct sim_ring {
	struct rxe_queue_buf *shared;
	size_t size;
	u32 mask;
	u32 slot_shift;
	u32 head; /* next to consume, if the driver consumes */
	u32 tail; /* next to produce, if the driver produces */
	bool user;
	struct rdma_user_mmap_entry mapping;
};

extern const struct ib_device_ops sim_ring_ops;

struct sim_ring *sim_ring_create(u32 entries, size_t entry_size, struct ib_udata *udata);
void sim_ring_destroy(struct sim_ring *ring);
void sim_ring_retire(struct sim_ring **ring, spinlock_t *lock);
int sim_ring_replace(struct sim_ring **ring, struct sim_ring **spare, u32 from, u32 to,
		     spinlock_t *lock);
struct mminfo sim_ring_mminfo(const struct sim_ring *ring);
struct rdma_sim_raw_ring sim_ring_snapshot(const struct sim_ring *ring);

static inline int sim_respond_to_user(struct ib_udata *udata, void *resp, size_t size)
{
	return udata->outlen < size ? -EINVAL : ib_copy_to_udata(udata, resp, size);
}

static inline u32 sim_ring_capacity(const struct sim_ring *ring)
{
	return ring->mask;
}

static inline u32 sim_ring_count(const struct sim_ring *ring, u32 from, u32 to)
{
	return (to - from) & ring->mask;
}

static inline void *sim_ring_slot(const struct sim_ring *ring, u32 index)
{
	return ring->shared->data + ((size_t)(index & ring->mask) << ring->slot_shift);
}

static inline u32 sim_ring_producer(const struct sim_ring *ring)
{
	/* Pairs with the producer's release: the slots before it are filled. */
	return smp_load_acquire(&ring->shared->producer_index) & ring->mask;
}

static inline u32 sim_ring_consumer(const struct sim_ring *ring)
{
	/* Pairs with the consumer's release: the slots before it have been read. */
	return smp_load_acquire(&ring->shared->consumer_index) & ring->mask;
}

/* The oldest entry, or NULL. */
static inline void *sim_ring_peek(const struct sim_ring *ring)
{
	return sim_ring_producer(ring) == ring->head ? NULL : sim_ring_slot(ring, ring->head);
}

static inline void sim_ring_consume_to(struct sim_ring *ring, u32 index)
{
	ring->head = index & ring->mask;
	/* Hands the slots back to the producer. */
	smp_store_release(&ring->shared->consumer_index, ring->head);
}

static inline void sim_ring_consume(struct sim_ring *ring)
{
	sim_ring_consume_to(ring, ring->head + 1);
}

static inline void sim_ring_discard(struct sim_ring *ring)
{
	sim_ring_consume_to(ring, sim_ring_producer(ring));
}

/* The slot to fill before sim_ring_produce(), or NULL if the ring is full. */
static inline void *sim_ring_reserve(const struct sim_ring *ring)
{
	if (((ring->tail + 1) & ring->mask) == sim_ring_consumer(ring))
		return NULL;
	return sim_ring_slot(ring, ring->tail);
}

static inline void sim_ring_produce(struct sim_ring *ring)
{
	ring->tail = (ring->tail + 1) & ring->mask;
	/* Publishes the slot to the consumer. */
	smp_store_release(&ring->shared->producer_index, ring->tail);
}

#endif
