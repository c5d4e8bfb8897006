/* SPDX-License-Identifier: GPL-2.0-only */
/* The parts of a QP's record that move, as plain data. */
#ifndef OBJ_QP_SAMPLE_H
#define OBJ_QP_SAMPLE_H

#include "obj/object.h"

/* Packet sequence numbers have 24 bits. */
#define PSN_COUNT BIT(24)
#define NOT_TOLD UINT32_MAX

/* Each may be NOT_TOLD. */
struct qp_sample {
	u32 state, sq_psn, rq_psn;
};

static inline struct qp_sample qp_sample_of(const struct object *qp)
{
	return (struct qp_sample){ object_number_or(qp, RDMA_NLDEV_ATTR_RES_STATE, NOT_TOLD),
				   object_number_or(qp, RDMA_NLDEV_ATTR_RES_SQ_PSN, NOT_TOLD),
				   object_number_or(qp, RDMA_NLDEV_ATTR_RES_RQ_PSN, NOT_TOLD) };
}

/* How far @to lies ahead of @from; 0 if either is not told. */
static inline u32 psn_step(u32 from, u32 to)
{
	return from == NOT_TOLD || to == NOT_TOLD ? 0 : (to - from) % PSN_COUNT;
}

#endif
