/* SPDX-License-Identifier: GPL-2.0-only */
/* Snapshots of objects, from which netlink's driver fields and raw dumps are made. */
#ifndef RDMA_SIM_INSPECT_H
#define RDMA_SIM_INSPECT_H

#include "rdma_sim_abi.h"
#include "ring.h"

static inline struct rdma_sim_raw_ring sim_ring_snapshot(const struct sim_ring *ring)
{
	return (struct rdma_sim_raw_ring){
		.capacity = sim_ring_capacity(ring),
		.slot_bytes = 1U << ring->slot_shift,
		.producer = sim_ring_producer(ring),
		.consumer = sim_ring_consumer(ring),
	};
}

void sim_cq_snapshot(struct ib_cq *ibcq, struct rdma_sim_raw_cq *raw);
void sim_srq_snapshot(struct ib_srq *ibsrq, struct rdma_sim_raw_srq *raw);

#endif
