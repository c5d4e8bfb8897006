/* SPDX-License-Identifier: GPL-2.0-only */
/* Completion queues. */
#ifndef RDMA_SIM_CQ_H
#define RDMA_SIM_CQ_H

#include <rdma/ib_verbs.h>

#include "rdma_sim_abi.h"

extern const struct ib_device_ops sim_cq_ops;

bool sim_cq_push(struct ib_cq *ibcq, const struct ib_wc *wc, bool solicited);
void sim_cq_forget_qp(struct ib_cq *ibcq, const struct ib_qp *qp);
bool sim_cq_snapshot(struct ib_cq *ibcq, struct rdma_sim_raw_cq *raw);

#endif
