/* SPDX-License-Identifier: GPL-2.0-only */
/* Shared receive queues. */
#ifndef RDMA_SIM_SRQ_H
#define RDMA_SIM_SRQ_H

#include "queue/queue.h"

extern const struct ib_device_ops sim_srq_ops;

struct ib_srq *sim_srq_get(const struct ib_xrcd *xrcd, u32 number);
void sim_srq_put(struct ib_srq *ibsrq);
bool sim_srq_take(struct ib_srq *ibsrq, struct sim_recv *recv);
void sim_srq_give_back(struct ib_srq *ibsrq, struct sim_recv *recv);
bool sim_srq_snapshot(struct ib_srq *ibsrq, struct rdma_sim_raw_srq *raw);

#endif
