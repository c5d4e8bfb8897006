// SPDX-License-Identifier: GPL-2.0-only
/* The names of verbs. */
#include <stdio.h>

#include "rdma/trace/verbs.h"

/* clang-format off */
static const char *const commands[] = {
	"get_context", "query_device", "query_port", "alloc_pd", "dealloc_pd", "create_ah",
	"modify_ah", "query_ah", "destroy_ah", "reg_mr", "reg_smr", "rereg_mr", "query_mr",
	"dereg_mr", "alloc_mw", "bind_mw", "dealloc_mw", "create_comp_channel", "create_cq",
	"resize_cq", "destroy_cq", "poll_cq", "peek_cq", "req_notify_cq", "create_qp", "query_qp",
	"modify_qp", "destroy_qp", "post_send", "post_recv", "attach_mcast", "detach_mcast",
	"create_srq", "modify_srq", "query_srq", "destroy_srq", "post_srq_recv", "open_xrcd",
	"close_xrcd", "create_xsrq", "open_qp",
	[IB_USER_VERBS_EX_CMD_CREATE_FLOW] =
	"create_flow", "destroy_flow", "create_wq", "modify_wq", "destroy_wq",
	"create_rwq_ind_table", "destroy_rwq_ind_table", "modify_cq",
};
/* clang-format on */

/* The program gives any other method the number of the command whose work it does. */
static const struct {
	u64 verb;
	const char *name;
} others[] = {
	{ METHOD_OF(DEVICE, INFO_HANDLES), "info_handles" },
	{ METHOD_OF(DEVICE, QUERY_CONTEXT), "query_context" },
	{ METHOD_OF(DEVICE, QUERY_GID_TABLE), "query_gid_table" },
	{ METHOD_OF(DEVICE, QUERY_GID_ENTRY), "query_gid_entry" },
	{ VERB_METHOD(UVERBS_OBJECT_DEVICE, 7), "query_port_speed" },
	{ VERB_METHOD(UVERBS_OBJECT_DEVICE, 8), "query_comp_cntr_caps" },
	{ VERB_METHOD(UVERBS_OBJECT_QP, 2), "attach_comp_cntr" },
	{ METHOD_OF(MR, DM_MR_REG), "reg_dm_mr" },
	{ METHOD_OF(MR, ADVISE_MR), "advise_mr" },
	{ VERB_QUERY_MR, "query_mr" },
	{ VERB_REG_DMABUF_MR, "reg_dmabuf_mr" },
	{ METHOD_OF(FLOW_ACTION, FLOW_ACTION_ESP_CREATE), "create_flow_action_esp" },
	{ METHOD_OF(FLOW_ACTION, FLOW_ACTION_DESTROY), "destroy_flow_action" },
	{ METHOD_OF(FLOW_ACTION, FLOW_ACTION_ESP_MODIFY), "modify_flow_action_esp" },
	{ METHOD_OF(DM, DM_ALLOC), "alloc_dm" },
	{ METHOD_OF(DM, DM_FREE), "free_dm" },
	{ METHOD_OF(COUNTERS, COUNTERS_CREATE), "create_counters" },
	{ METHOD_OF(COUNTERS, COUNTERS_DESTROY), "destroy_counters" },
	{ METHOD_OF(COUNTERS, COUNTERS_READ), "read_counters" },
	{ METHOD_OF(ASYNC_EVENT, ASYNC_EVENT_ALLOC), "alloc_async_event" },
	{ VERB_METHOD(VERB_OBJECT_DMAH, 0), "alloc_dmah" },
	{ VERB_METHOD(VERB_OBJECT_DMAH, 1), "free_dmah" },
	{ VERB_METHOD(VERB_OBJECT_DMABUF, 0), "alloc_dmabuf" },
	{ VERB_METHOD(VERB_OBJECT_COMP_CNTR, 0), "create_comp_cntr" },
	{ VERB_METHOD(VERB_OBJECT_COMP_CNTR, 1), "destroy_comp_cntr" },
	{ VERB_METHOD(VERB_OBJECT_COMP_CNTR, 2), "modify_comp_cntr" },
	{ VERB_METHOD(VERB_OBJECT_COMP_CNTR, 3), "read_comp_cntr" },
	{ VERB_PROBE, "probe" },
	{ VERB_UNREADABLE, "unknown" },
};

static const char *known_name(u64 verb)
{
	if (verb < ARRAY_SIZE(commands))
		return commands[verb];
	for (size_t i = 0; i < ARRAY_SIZE(others); i++)
		if (others[i].verb == verb)
			return others[i].name;
	return NULL;
}

struct verb_name verb_name(u64 verb)
{
	const char *known = known_name(verb);
	struct verb_name name;

	if (known)
		snprintf(name.text, sizeof(name.text), "%s", known);
	else if (VERB_IS_METHOD(verb))
		snprintf(name.text, sizeof(name.text), "method_0x%x_0x%x", VERB_OBJECT_ID(verb),
			 VERB_METHOD_ID(verb));
	else
		snprintf(name.text, sizeof(name.text), "command_%llu", verb);
	return name;
}
