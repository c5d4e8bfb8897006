// SPDX-License-Identifier: GPL-2.0-only
/* A user context: what the driver told its owner, and how many objects it holds. */
#include "base/error.h"
#include "query/query.h"

struct context_answer {
	const struct verbs_file *file;
	struct queried_context context;
};

#define AT(member) MEMBER(struct context_answer, context.member)

static bool get_sim(const struct field *field, const void *data, struct value *value)
{
	const struct context_answer *answer = data;

	return answer->file->node.is_sim && answer->context.comp_vectors != VALUE_UNKNOWN &&
	       member_get(field, data, value);
}

static bool get_mlx5(const struct field *field, const void *data, struct value *value)
{
	const struct context_answer *answer = data;

	return answer->file->node.driver_id == RDMA_DRIVER_MLX5 &&
	       answer->context.comp_vectors != VALUE_UNKNOWN && member_get(field, data, value);
}

/* clang-format off */
#define MLX5(name, text) \
	{ "drv_" #name, KIND_UINT, AT(reply.mlx5.name), .get = get_mlx5, .help = "mlx5: " text }
#define OBJECTS(name, type, getter, text) \
	{ name, KIND_UINT, AT(objects[UVERBS_OBJECT_##type]), .get = (getter), .help = (text) }
/* clang-format on */

static const struct field fields[] = {
	QUERY_HEAD,
	{ "ctxn", KIND_UINT, AT(reply.ctxn), .get = get_sim,
	  .help = "rdma_sim: its number in listings" },
	{ "comp_vectors", KIND_UINT, AT(comp_vectors), .help = "completion vectors" },
	{ "core_support", KIND_HEX_NUMBER, AT(core_support),
	  .help = "IB_UVERBS_CORE_SUPPORT_* flags" },
	OBJECTS("pd", PD, NULL, "protection domains"),
	OBJECTS("cq", CQ, NULL, "completion queues"),
	OBJECTS("qp", QP, NULL, "queue pairs"),
	OBJECTS("mr", MR, NULL, "memory regions"),
	OBJECTS("srq", SRQ, NULL, "shared receive queues"),
	OBJECTS("ah", AH, NULL, "address handles"),
	OBJECTS("mw", MW, NULL, "memory windows"),
	OBJECTS("comp_channel", COMP_CHANNEL, NULL, "completion channels"),
	OBJECTS("xrcd", XRCD, member_get_nonzero, "XRC domains, if any"),
	OBJECTS("wq", WQ, member_get_nonzero, "work queues, if any"),
	OBJECTS("rwq_ind_table", RWQ_IND_TBL, member_get_nonzero, "indirection tables, if any"),
	OBJECTS("flow", FLOW, member_get_nonzero, "flow rules, if any"),
	OBJECTS("flow_action", FLOW_ACTION, member_get_nonzero, "flow actions, if any"),
	OBJECTS("dm", DM, member_get_nonzero, "pieces of device memory, if any"),
	OBJECTS("counters", COUNTERS, member_get_nonzero, "flow counters, if any"),
	MLX5(qp_tab_size, "size of the QP table"),
	MLX5(bf_reg_size, "bytes in a BlueFlame register"),
	MLX5(tot_bfregs, "BlueFlame registers"),
	MLX5(num_dyn_bfregs, "dynamic BlueFlame registers"),
	MLX5(cache_line_size, "bytes in a cache line"),
	MLX5(max_sq_desc_sz, "largest send descriptor"),
	MLX5(max_rq_desc_sz, "largest receive descriptor"),
	MLX5(max_send_wqebb, "most blocks in a send queue"),
	MLX5(max_recv_wr, "most requests in a receive queue"),
	MLX5(max_srq_recv_wr, "most requests in an SRQ"),
	MLX5(num_ports, "ports"),
	MLX5(cqe_version, "completion entry format"),
	MLX5(log_uar_size, "log2 of a doorbell page's size"),
	MLX5(num_uars_per_page, "doorbell pages in a system page"),
};

/* MRs past the limit are found by trying each handle. */
static bool is_cut_at_limit(const struct field *field)
{
	const size_t index =
		(field->member.offset - offsetof(struct context_answer, context.objects)) /
		sizeof(u64);

	return index < UVERBS_OBJECT_ASYNC_EVENT && index != UVERBS_OBJECT_MR;
}

static int put(struct session *session, const struct verbs_file *file, struct sink *sink)
{
	const struct context_answer *answer = file->answers;
	struct value value;

	if (answer->context.comp_vectors == VALUE_UNKNOWN)
		warning("the driver of %s has no context query, so only the objects are counted",
			file->device->name);
	for (const struct field *field = fields; field < fields + ARRAY_SIZE(fields); field++)
		if (is_cut_at_limit(field) && member_get(field, answer, &value) &&
		    value.num == UVERBS_MAX_HANDLES)
			warning("the kernel counts no further than %d; descriptor %d may have more of %s",
				UVERBS_MAX_HANDLES, file->fd, field->name);
	return sink_put(sink, &query_ctx.schema, answer);
}

const struct query_kind query_ctx = { SCHEMA("ctx", fields, member_get),
				      sizeof(struct context_answer), sizeof(struct queried_context),
				      put };
