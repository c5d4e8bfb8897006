// SPDX-License-Identifier: GPL-2.0-only
/* A context's memory regions, joined to the kernel's listing and the process's mappings. */
#include <rdma/ib_user_ioctl_cmds.h>

#include "base/error.h"
#include "obj/query.h"
#include "obj/resource.h"
#include "sys/capability.h"
#include "sys/maps.h"

struct mr_answer {
	const struct verbs_file *file;
	u32 handle;
	struct uverbs_mr mr;
	u64 mrn, pdn;
	u64 mapping;
	const char *path;
};

struct join {
	struct sink sink;
	struct map by_lkey;
};

#define AT(member) MEMBER(struct mr_answer, member)

static const char *const mapping_names[] = { "heap", "stack",	  "anonymous",
					     "file", "hugepages", "device" };

static const struct field fields[] = {
	QUERY_HEAD,
	{ "handle", KIND_UINT, AT(handle), .help = "the process's number for it" },
	{ "mrn", KIND_UINT, AT(mrn), .help = "its number in listings (needs CAP_NET_ADMIN)" },
	{ "pdn", KIND_UINT, AT(pdn), .help = "its protection domain (likewise)" },
	{ "lkey", KIND_HEX, AT(mr.lkey), .help = "local key" },
	{ "rkey", KIND_HEX, AT(mr.rkey), .help = "remote key" },
	{ "iova", KIND_HEX, AT(mr.iova), .help = "address of its first byte" },
	{ "mrlen", KIND_UINT, AT(mr.length), .help = "length in bytes" },
	{ "mapping", KIND_ENUM, AT(mapping), .names = NAMES(mapping_names, "unknown"),
	  .help = "what the process has at that address" },
	{ "path", KIND_TEXT, AT(path), .help = "the file or device mapped there" },
};

static int ask_mr(const struct uverbs *uverbs, u32 handle, struct verbs_file *file)
{
	struct mr_answer *answer;
	struct uverbs_mr mr = {};
	const int err = uverbs_query_mr(uverbs, handle, &mr);

	if (err)
		return err;
	answer = query_add_answer(file, sizeof(*answer));
	if (!answer)
		return -ENOMEM;
	*answer =
		(struct mr_answer){ file, handle, mr, VALUE_UNKNOWN, VALUE_UNKNOWN, VALUE_UNKNOWN };
	return 0;
}

static int ask(const struct query *query, const struct uverbs *uverbs, struct verbs_file *file)
{
	return query_handles(query, uverbs, UVERBS_OBJECT_MR, ask_mr, true, file);
}

static int take_listed(struct sink *sink, const struct record *record)
{
	const struct join *join = container_of(sink, struct join, sink);
	const struct object *mr = record->data;
	struct mr_answer *answer = map_get(&join->by_lkey,
					   object_number(mr, RDMA_NLDEV_ATTR_RES_LKEY));

	if (answer) {
		attr_number(object_attr(mr, RDMA_NLDEV_ATTR_RES_MRN), &answer->mrn);
		attr_number(object_attr(mr, RDMA_NLDEV_ATTR_RES_PDN), &answer->pdn);
	}
	return 0;
}

/* Handles and netlink's ids have nothing in common but the key. */
static int join_listing(struct session *session, const struct verbs_file *file)
{
	const struct listing listing = { &resource_mr,
					 { .device = file->device },
					 .any_order = true };
	struct mr_answer *answers = file->answers;
	struct join join = { { take_listed } };
	int err = 0;

	if (!has_host_capability(CAP_NET_ADMIN)) {
		warning("mrn and pdn are hidden: the kernel lists keys only with CAP_NET_ADMIN");
		return 0;
	}
	for (size_t i = 0; i < file->count && !err; i++)
		err = map_put(&join.by_lkey, answers[i].mr.lkey, &answers[i]);
	err = err ?: resource_list(session, &listing, &join.sink);
	map_clear(&join.by_lkey, NULL);
	return unless_refused(err);
}

static int put(struct session *session, const struct verbs_file *file, struct sink *sink)
{
	struct mr_answer *answers = file->answers;
	struct maps maps;
	int err = maps_read(file->pid, &maps) ?: join_listing(session, file);

	for (size_t i = 0; i < file->count && !err; i++) {
		const struct mapping *mapping = maps_find(&maps, answers[i].mr.iova);

		if (mapping) {
			answers[i].mapping = mapping->kind;
			answers[i].path = mapping->path;
		}
		err = sink_put(sink, &query_mr.schema, &answers[i]);
	}
	maps_free(&maps);
	return err;
}

const struct query_kind query_mr = { SCHEMA("mr", fields, member_get), ask, put };
