/* SPDX-License-Identifier: GPL-2.0-only */
/* What each send opcode does. */
#ifndef RDMA_SIM_OPCODE_H
#define RDMA_SIM_OPCODE_H

#include <rdma/ib_verbs.h>

/* A bit for each enum ib_qp_type. */
#define SIM_RELIABLE_TYPES (BIT(IB_QPT_RC) | BIT(IB_QPT_XRC_INI) | BIT(IB_QPT_XRC_TGT))
#define SIM_MANAGEMENT_TYPES (BIT(IB_QPT_SMI) | BIT(IB_QPT_GSI))
#define SIM_DATAGRAM_TYPES (BIT(IB_QPT_UD) | SIM_MANAGEMENT_TYPES)

enum sim_action {
	/* At the responder. */
	SIM_SEND,
	SIM_WRITE,
	SIM_READ,
	SIM_FETCH_ADD,
	SIM_COMPARE_SWAP,
	SIM_ATOMIC_WRITE,
	/* At the requester alone. */
	SIM_REGISTER,
	SIM_INVALIDATE,
	SIM_BIND,
};

struct sim_opcode {
	enum sim_action action;
	enum ib_wc_opcode wc_opcode;
	u32 qp_types;
	u32 remote_access; /* what the rkey must allow; 0 if there is none */
	bool local;	   /* nothing is sent */
	bool fetches;	   /* the payload flows back to the requester */
	bool immediate;
	bool invalidates; /* a key of the responder */
	bool kernel_only;
};

const struct sim_opcode *sim_opcode_find(u32 opcode, enum ib_qp_type type, bool user);

static inline bool sim_is_datagram(enum ib_qp_type type)
{
	return BIT(type) & SIM_DATAGRAM_TYPES;
}

static inline bool sim_opcode_is_atomic(const struct sim_opcode *op)
{
	return op->remote_access == IB_ACCESS_REMOTE_ATOMIC;
}

#endif
