// SPDX-License-Identifier: GPL-2.0-only
/* The opcode table. Decoding, checks, counting and completions all follow from a row. */
#include <linux/nospec.h>

#include "base/compat.h"
#include "base/opcode.h"

#define RELIABLE SIM_RELIABLE_TYPES
#define CONNECTED (RELIABLE | BIT(IB_QPT_UC))
#define ANY (CONNECTED | SIM_DATAGRAM_TYPES)

static const struct sim_opcode opcodes[] = {
	[IB_WR_SEND] = {
		.action = SIM_SEND,
		.wc_opcode = IB_WC_SEND,
		.qp_types = ANY,
	},
	[IB_WR_SEND_WITH_IMM] = {
		.action = SIM_SEND,
		.wc_opcode = IB_WC_SEND,
		.qp_types = ANY,
		.immediate = true,
	},
	[IB_WR_SEND_WITH_INV] = {
		.action = SIM_SEND,
		.wc_opcode = IB_WC_SEND,
		.qp_types = CONNECTED,
		.invalidates = true,
	},
	[IB_WR_RDMA_WRITE] = {
		.action = SIM_WRITE,
		.wc_opcode = IB_WC_RDMA_WRITE,
		.qp_types = CONNECTED,
		.remote_access = IB_ACCESS_REMOTE_WRITE,
	},
	[IB_WR_RDMA_WRITE_WITH_IMM] = {
		.action = SIM_WRITE,
		.wc_opcode = IB_WC_RDMA_WRITE,
		.qp_types = CONNECTED,
		.remote_access = IB_ACCESS_REMOTE_WRITE,
		.immediate = true,
	},
	[IB_WR_RDMA_READ] = {
		.action = SIM_READ,
		.wc_opcode = IB_WC_RDMA_READ,
		.qp_types = RELIABLE,
		.remote_access = IB_ACCESS_REMOTE_READ,
		.fetches = true,
	},
	[IB_WR_ATOMIC_FETCH_AND_ADD] = {
		.action = SIM_FETCH_ADD,
		.wc_opcode = IB_WC_FETCH_ADD,
		.qp_types = RELIABLE,
		.remote_access = IB_ACCESS_REMOTE_ATOMIC,
		.fetches = true,
	},
	[IB_WR_ATOMIC_CMP_AND_SWP] = {
		.action = SIM_COMPARE_SWAP,
		.wc_opcode = IB_WC_COMP_SWAP,
		.qp_types = RELIABLE,
		.remote_access = IB_ACCESS_REMOTE_ATOMIC,
		.fetches = true,
	},
	[IB_WR_ATOMIC_WRITE] = {
		.action = SIM_ATOMIC_WRITE,
		.wc_opcode = IB_WC_ATOMIC_WRITE,
		.qp_types = RELIABLE,
		.remote_access = IB_ACCESS_REMOTE_WRITE,
	},
	[IB_WR_LOCAL_INV] = {
		.action = SIM_INVALIDATE,
		.wc_opcode = IB_WC_LOCAL_INV,
		.qp_types = CONNECTED,
		.local = true,
	},
	[IB_WR_BIND_MW] = {
		.action = SIM_BIND,
		.wc_opcode = IB_WC_BIND_MW,
		.qp_types = CONNECTED,
		.local = true,
	},
	[IB_WR_REG_MR] = {
		.action = SIM_REGISTER,
		.wc_opcode = IB_WC_REG_MR,
		.qp_types = CONNECTED,
		.local = true,
		.kernel_only = true,
	},
};

/* NULL if such a QP may not use @opcode, which can be any number. */
const struct sim_opcode *sim_opcode_find(u32 opcode, enum ib_qp_type type, bool user)
{
	const struct sim_opcode *op;

	if (opcode >= ARRAY_SIZE(opcodes))
		return NULL;
	op = &opcodes[array_index_nospec(opcode, ARRAY_SIZE(opcodes))];
	if (!(op->qp_types & BIT(type)) || (user && op->kernel_only))
		return NULL;
	return op;
}
