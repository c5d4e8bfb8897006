// SPDX-License-Identifier: GPL-2.0-only
#include <libmnl/libmnl.h>

#include "host/queried.h"
#include "lib/snapshot/keys.h"

/* cxgb4 has keys among its fields. These two are known to have none; rdma_sim is among them. */
bool driver_fields_are_safe(struct span uverbs)
{
	const u64 driver = span_number(uverbs, RDMA_NLDEV_ATTR_UVERBS_DRIVER_ID, 0);

	return driver == RDMA_DRIVER_MLX5 || driver == RDMA_DRIVER_RXE;
}

static bool may_hold_key(u16 type)
{
	switch (type) {
	case RDMA_NLDEV_ATTR_RES_RKEY:
	case RDMA_NLDEV_ATTR_RES_LKEY:
	case RDMA_NLDEV_ATTR_RES_LOCAL_DMA_LKEY:
	case RDMA_NLDEV_ATTR_RES_UNSAFE_GLOBAL_RKEY:
	case RDMA_NLDEV_ATTR_RES_RAW:
		return true;
	default:
		return type >= NLDEV_ATTR_COUNT;
	}
}

static void put_mr(struct writer *writer, struct span entry)
{
	struct queried_mr mr = {};

	memcpy(&mr, entry.data, min_u64(entry.length, sizeof(mr)));
	mr.lkey = mr.rkey = VALUE_UNKNOWN;
	put_bytes(writer, &mr, sizeof(mr));
}

static void put_context(struct writer *writer, struct span entry)
{
	struct queried_context context = {};

	memcpy(&context, entry.data, min_u64(entry.length, sizeof(context)));
	context.reply.mlx5.dump_fill_mkey = 0;
	context.reply.mlx5.comp_mask &= ~MLX5_IB_ALLOC_UCONTEXT_RESP_MASK_DUMP_FILL_MKEY;
	put_bytes(writer, &context, sizeof(context));
}

static void put_qp(struct writer *writer, struct span entry)
{
	struct queried_qp qp = {};

	memcpy(&qp, entry.data, min_u64(entry.length, sizeof(qp)));
	memset(qp.reply + offsetof(struct ib_uverbs_query_qp_resp, qkey), 0, sizeof(u32));
	put_bytes(writer, &qp, sizeof(qp));
}

/* One field in their place, so that nobody thinks that the driver has none. */
static void put_omission(struct writer *writer)
{
	char buffer[MNL_NLMSG_HDRLEN + 64] __attribute__((aligned(MNL_ALIGNTO))) = {};
	struct nlmsghdr *message = mnl_nlmsg_put_header(buffer);
	struct nlattr *nest = mnl_attr_nest_start(message, RDMA_NLDEV_ATTR_DRIVER);

	mnl_attr_put_strz(message, RDMA_NLDEV_ATTR_DRIVER_STRING, "fields");
	mnl_attr_put_strz(message, RDMA_NLDEV_ATTR_DRIVER_STRING, "saved_only_with_keys");
	mnl_attr_nest_end(message, nest);
	put_bytes(writer, nest, nest->nla_len);
}

static void put_object(struct writer *writer, struct span entry, bool keeps_driver_fields)
{
	const struct nlattr *attr;

	while ((attr = span_next(&entry))) {
		if (attr_type(attr) == RDMA_NLDEV_ATTR_DRIVER && !keeps_driver_fields)
			put_omission(writer);
		else if (!may_hold_key(attr_type(attr)))
			put_bytes(writer, attr, entry.data - (const char *)attr);
	}
}

void put_without_keys(struct writer *writer, const struct question *question, struct span entry,
		      bool keeps_driver_fields)
{
	if (question->source == SOURCE_QUERY && !strcmp(question->name, "mr"))
		put_mr(writer, entry);
	else if (question->source == SOURCE_QUERY && !strcmp(question->name, "ctx"))
		put_context(writer, entry);
	else if (question->source == SOURCE_QUERY && !strcmp(question->name, "qp"))
		put_qp(writer, entry);
	else if (question->source == SOURCE_OBJECTS)
		put_object(writer, entry, keeps_driver_fields);
	else
		put_bytes(writer, entry.data, entry.length);
}
