/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The entries of SOURCE_QUERY, for the kinds "ctx", "pd", "mr" and "qp". Snapshots hold
 * them, so a member can only be added at the end. Each may be VALUE_UNKNOWN.
 */
#ifndef HOST_QUERIED_H
#define HOST_QUERIED_H

#include <rdma/ib_user_ioctl_cmds.h>
#include <rdma/ib_user_ioctl_verbs.h>
#include <rdma/ib_user_verbs.h>
#include <rdma/mlx5-abi.h>
#include <rdma/rdma_user_ioctl_cmds.h>

#include "host/question.h"

/* The length of the kernel's list is 16 bits, in bytes. */
#define UVERBS_MAX_HANDLES 16383

struct queried_context {
	u64 comp_vectors, core_support;
	u64 objects[UVERBS_OBJECT_ASYNC_EVENT];
	union {
		u32 ctxn; /* RDMA_SIM_ATTR_QUERY_CONTEXT_RESP_CTXN */
		struct mlx5_ib_alloc_ucontext_resp mlx5;
	} reply;
};

struct queried_pd {
	u64 handle, hw_pdn;
};

struct queried_mr {
	u64 handle, lkey, rkey, iova, length;
};

struct queried_qp {
	u64 handle;
	u8 reply[sizeof(
		struct ib_uverbs_query_qp_resp)]; /* that struct, which cannot be a member */
};

/* Does the driver answer the context and PD queries? */
static inline bool has_own_queries(const struct uverbs_node *node)
{
	return node->is_sim || node->driver_id == RDMA_DRIVER_MLX5;
}

#endif
