/* SPDX-License-Identifier: GPL-2.0-only */
/* What a process's own command descriptors can tell of its contexts, PDs and MRs. */
#ifndef QUERY_QUERY_H
#define QUERY_QUERY_H

#include "obj/device.h"
#include "host/queried.h"

struct query {
	u32 pid;
	struct scope scope;
	u64 fd, handle; /* VALUE_UNKNOWN for any */
};

/* One open uverbs file of the process. */
struct verbs_file {
	const struct device *device;
	struct uverbs_node node;
	u32 pid;
	int fd;	       /* the process's number for it */
	void *answers; /* an array of the kind's answers */
	size_t count;
};

struct query_kind {
	struct schema schema;
	size_t size;	     /* of an answer: a pointer to its file, what was queried, and more */
	size_t queried_size; /* of that middle part */
	int (*put)(struct session *session, const struct verbs_file *file, struct sink *sink);
};

extern const struct query_kind query_ctx, query_pd, query_mr;

int query_run(struct session *session, const struct query_kind *kind, const struct query *query,
	      struct sink *sink);

/* The data of every query record starts with a pointer to its file. */
field_getter query_get_ifindex, query_get_ifname, query_get_pid, query_get_fd;

/* clang-format off */
#define QUERY_HEAD \
	{ "ifindex", KIND_UINT, 0, FIELD_JSON_ONLY, .get = query_get_ifindex, .help = "device index" }, \
	{ "ifname", KIND_TEXT, .get = query_get_ifname, .before = "dev ", .help = "device name" }, \
	{ "pid", KIND_UINT, .get = query_get_pid, .help = "process id" }, \
	{ "fd", KIND_UINT, .get = query_get_fd, .help = "its descriptor for the context" }
/* clang-format on */

#endif
