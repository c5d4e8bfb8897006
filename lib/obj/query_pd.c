// SPDX-License-Identifier: GPL-2.0-only
/* A context's protection domains. */
#include <rdma/ib_user_ioctl_cmds.h>

#include "base/error.h"
#include "obj/query.h"

struct pd_answer {
	const struct verbs_file *file;
	u32 handle;
	u64 hw_pdn;
};

static const struct field fields[] = {
	QUERY_HEAD,
	{ "handle", KIND_UINT, MEMBER(struct pd_answer, handle),
	  .help = "the process's number for it" },
	{ "hw_pdn", KIND_UINT, MEMBER(struct pd_answer, hw_pdn),
	  .help = "the device's number for it, which is not pdn" },
};

static int ask_pd(const struct uverbs *uverbs, u32 handle, struct verbs_file *file)
{
	const bool can_ask = has_own_queries(&file->node);
	struct pd_answer *answer;
	u32 pdn = 0;
	const int err = can_ask ? uverbs_query_pd(uverbs, handle, &pdn) : 0;

	if (err)
		return err;
	answer = query_add_answer(file, sizeof(*answer));
	if (!answer)
		return -ENOMEM;
	answer->handle = handle;
	answer->hw_pdn = can_ask ? pdn : VALUE_UNKNOWN;
	return 0;
}

static int ask(const struct query *query, const struct uverbs *uverbs, struct verbs_file *file)
{
	return query_handles(query, uverbs, UVERBS_OBJECT_PD, ask_pd, has_own_queries(&file->node),
			     file);
}

static int put(struct session *session, const struct verbs_file *file, struct sink *sink)
{
	const struct pd_answer *answers = file->answers;
	int err = 0;

	if (!has_own_queries(&file->node))
		warning("the driver of %s has no PD query, so only handles are known%s",
			file->device->name,
			file->count == UVERBS_MAX_HANDLES ? ", and only the newest" : "");
	for (size_t i = 0; i < file->count && !err; i++)
		err = sink_put(sink, &query_pd.schema, &answers[i]);
	return err;
}

const struct query_kind query_pd = { SCHEMA("pd", fields, member_get), ask, put };
