// SPDX-License-Identifier: GPL-2.0-only
/* A context's memory regions, joined to the kernel's listing and the process's mappings. */

#include "obj/listing.h"
#include "base/error.h"
#include "query/query.h"
#include "sys/capability.h"
#include "sys/maps.h"

struct mr_answer {
	const struct verbs_file *file;
	struct queried_mr mr;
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
	{ "handle", KIND_UINT, AT(mr.handle), .help = "the process's number for it" },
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

	for (size_t i = 0; i < file->count; i++)
		answers[i].mrn = answers[i].pdn = VALUE_UNKNOWN;
	if (session->host->omits_keys) {
		warning("mrn and pdn are found by the keys, and this snapshot was taken without 'keys'");
		return 0;
	}
	if (!has_host_capability(session->host, CAP_NET_ADMIN)) {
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
	int err = maps_read(session->host, file->pid, &maps) ?: join_listing(session, file);

	for (size_t i = 0; i < file->count && !err; i++) {
		const struct mapping *mapping = maps_find(&maps, answers[i].mr.iova);

		answers[i].mapping = mapping ? mapping->kind : VALUE_UNKNOWN;
		answers[i].path = mapping ? mapping->path : NULL;
		err = sink_put(sink, &query_mr.schema, &answers[i]);
	}
	maps_free(&maps);
	return err;
}

const struct query_kind query_mr = { SCHEMA("mr", fields, member_get), sizeof(struct mr_answer),
				     sizeof(struct queried_mr), put };
