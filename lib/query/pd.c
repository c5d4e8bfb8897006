// SPDX-License-Identifier: GPL-2.0-only
/* A context's protection domains. */
#include "base/error.h"
#include "query/query.h"

struct pd_answer {
	const struct verbs_file *file;
	struct queried_pd pd;
};

static const struct field fields[] = {
	QUERY_HEAD,
	{ "handle", KIND_UINT, MEMBER(struct pd_answer, pd.handle),
	  .help = "the process's number for it" },
	{ "hw_pdn", KIND_UINT, MEMBER(struct pd_answer, pd.hw_pdn),
	  .help = "the device's number for it, which is not pdn" },
};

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

const struct query_kind query_pd = { SCHEMA("pd", fields, member_get), sizeof(struct pd_answer),
				     sizeof(struct queried_pd), put };
