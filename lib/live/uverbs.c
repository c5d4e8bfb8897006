// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <rdma/ib_user_ioctl_cmds.h>
#include <rdma/mlx5_user_ioctl_cmds.h>
#include <rdma/rdma_user_ioctl_cmds.h>
#include <string.h>
#include <sys/ioctl.h>

#include "lib/live/uverbs.h"

#define MAX_ATTRS 5
/* The kernel's IB_QP_STATE, PORT, AV to RQ_PSN, MIN_RNR_TIMER, SQ_PSN and DEST_QPN */
#define PATH_ATTRIBUTES (BIT(0) | BIT(5) | (BIT(13) - BIT(7)) | BIT(15) | BIT(16) | BIT(20))

static struct ib_uverbs_attr output(u16 id, void *buffer, u16 size)
{
	return (struct ib_uverbs_attr){ .attr_id = id, .len = size, .data = (uintptr_t)buffer };
}

/* A handle has no length; a constant has. */
static struct ib_uverbs_attr input(u16 id, u64 value, u16 size)
{
	return (struct ib_uverbs_attr){
		.attr_id = id, .len = size, .flags = UVERBS_ATTR_F_MANDATORY, .data = value
	};
}

static int call(const struct uverbs *uverbs, u16 object, u16 method,
		const struct ib_uverbs_attr *attrs, u16 count)
{
	union {
		struct ib_uverbs_ioctl_hdr header;
		char bytes[sizeof(struct ib_uverbs_ioctl_hdr) + MAX_ATTRS * sizeof(*attrs)];
	} request = { .header = {
			      .length = sizeof(request.header) + count * sizeof(*attrs),
			      .object_id = object,
			      .method_id = method,
			      .num_attrs = count,
			      .driver_id = uverbs->driver_id,
		      } };

	memcpy(request.bytes + sizeof(request.header), attrs, count * sizeof(*attrs));
	return ioctl(uverbs->fd, RDMA_VERBS_IOCTL, &request) ? -errno : 0;
}

int uverbs_list_handles(const struct uverbs *uverbs, u16 type, u32 handles[UVERBS_MAX_HANDLES])
{
	u32 count = 0;
	const struct ib_uverbs_attr attrs[] = {
		input(UVERBS_ATTR_INFO_OBJECT_ID, type, sizeof(u64)),
		output(UVERBS_ATTR_INFO_TOTAL_HANDLES, &count, sizeof(count)),
		output(UVERBS_ATTR_INFO_HANDLES_LIST, handles, UVERBS_MAX_HANDLES * sizeof(u32)),
	};
	const int err = call(uverbs, UVERBS_OBJECT_DEVICE, UVERBS_METHOD_INFO_HANDLES, attrs,
			     ARRAY_SIZE(attrs));

	return err ?: (int)min_u64(count, UVERBS_MAX_HANDLES);
}

int uverbs_query_context(const struct uverbs *uverbs, struct queried_context *context,
			 u16 reply_size)
{
	u32 vectors = 0;
	/* rdma_sim numbers its reply, and the PD query below, as mlx5 does. */
	const struct ib_uverbs_attr attrs[] = {
		output(UVERBS_ATTR_QUERY_CONTEXT_NUM_COMP_VECTORS, &vectors, sizeof(vectors)),
		output(UVERBS_ATTR_QUERY_CONTEXT_CORE_SUPPORT, &context->core_support, sizeof(u64)),
		output(MLX5_IB_ATTR_QUERY_CONTEXT_RESP_UCTX, &context->reply, reply_size),
	};
	const int err = call(uverbs, UVERBS_OBJECT_DEVICE, UVERBS_METHOD_QUERY_CONTEXT, attrs,
			     ARRAY_SIZE(attrs) - !reply_size);

	context->comp_vectors = err ? VALUE_UNKNOWN : vectors;
	return err;
}

int uverbs_query_pd(const struct uverbs *uverbs, u32 handle, u32 *pdn)
{
	const struct ib_uverbs_attr attrs[] = {
		input(MLX5_IB_ATTR_QUERY_PD_HANDLE, handle, 0),
		output(MLX5_IB_ATTR_QUERY_PD_RESP_PDN, pdn, sizeof(*pdn)),
	};

	return call(uverbs, UVERBS_OBJECT_PD, MLX5_IB_METHOD_PD_QUERY, attrs, ARRAY_SIZE(attrs));
}

int uverbs_query_mr(const struct uverbs *uverbs, u32 handle, struct queried_mr *mr)
{
	u32 lkey = 0, rkey = 0;
	const struct ib_uverbs_attr attrs[] = {
		input(UVERBS_ATTR_QUERY_MR_HANDLE, handle, 0),
		output(UVERBS_ATTR_QUERY_MR_RESP_LKEY, &lkey, sizeof(lkey)),
		output(UVERBS_ATTR_QUERY_MR_RESP_RKEY, &rkey, sizeof(rkey)),
		output(UVERBS_ATTR_QUERY_MR_RESP_LENGTH, &mr->length, sizeof(mr->length)),
		output(UVERBS_ATTR_QUERY_MR_RESP_IOVA, &mr->iova, sizeof(mr->iova)),
	};
	const int err = call(uverbs, UVERBS_OBJECT_MR, UVERBS_METHOD_QUERY_MR, attrs,
			     ARRAY_SIZE(attrs));

	mr->handle = handle;
	mr->lkey = lkey;
	mr->rkey = rkey;
	return err;
}

/* A command of the write interface, which only in this wrapping works for another process. */
int uverbs_query_qp(const struct uverbs *uverbs, u32 handle, struct queried_qp *qp)
{
	/* efa refuses to be asked for what it lacks. */
	const struct ib_uverbs_query_qp command = {
		.qp_handle = handle,
		.attr_mask = uverbs->driver_id == RDMA_DRIVER_EFA ? 0 : PATH_ATTRIBUTES,
	};
	const struct ib_uverbs_attr attrs[] = {
		input(UVERBS_ATTR_WRITE_CMD, IB_USER_VERBS_CMD_QUERY_QP, sizeof(u64)),
		input(UVERBS_ATTR_CORE_IN, (uintptr_t)&command, sizeof(command)),
		output(UVERBS_ATTR_CORE_OUT, qp->reply, sizeof(qp->reply)),
	};

	*qp = (struct queried_qp){ handle };
	return call(uverbs, UVERBS_OBJECT_DEVICE, UVERBS_METHOD_INVOKE_WRITE, attrs,
		    ARRAY_SIZE(attrs));
}
