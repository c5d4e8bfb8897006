/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What a process's own command descriptors can tell of its contexts, PDs and
 * MRs. Each is borrowed for one round of questions, and given back before
 * anything is printed: a borrowed one keeps a dead owner's memory pinned.
 */
#ifndef OBJ_QUERY_H
#define OBJ_QUERY_H

#include "obj/device.h"
#include "sys/uverbs.h"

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
	void *answers; /* what the kind's ask() left; one allocation */
	size_t count;
};

struct query_kind {
	struct schema schema;
	/* While the descriptor is borrowed: be quick, and print nothing, not even a warning. */
	int (*ask)(const struct query *query, const struct uverbs *uverbs, struct verbs_file *file);
	int (*put)(struct session *session, const struct verbs_file *file, struct sink *sink);
};

extern const struct query_kind query_ctx, query_pd, query_mr;

int query_run(struct session *session, const struct query_kind *kind, const struct query *query,
	      struct sink *sink);

/* For the kinds */

/* Returns -ENOENT or -EINVAL if @handle is not such an object. */
typedef int handle_fn(const struct uverbs *uverbs, u32 handle, struct verbs_file *file);

/*
 * Call @ask once for each object of @type, in order of handle. Past the kernel's
 * list, the older ones are found by trying each number, if @may_guess.
 */
int query_handles(const struct query *query, const struct uverbs *uverbs, u16 type, handle_fn *ask,
		  bool may_guess, struct verbs_file *file);
/* Add a zeroed answer to @file; NULL if out of memory. */
void *query_add_answer(struct verbs_file *file, size_t size);
/* Does the driver answer the context and PD queries? */
bool has_own_queries(const struct uverbs_node *node);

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
