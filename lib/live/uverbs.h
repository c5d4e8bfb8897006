/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Questions to the kernel on a uverbs command descriptor. They return its errno
 * and leave no message, since most refusals are answers.
 */
#ifndef LIB_LIVE_UVERBS_H
#define LIB_LIVE_UVERBS_H

#include "host/queried.h"

struct uverbs {
	int fd;
	u32 driver_id; /* the kernel checks it */
};

/* The newest objects of @type, a UVERBS_OBJECT_*. Returns how many; a full list may be cut. */
int uverbs_list_handles(const struct uverbs *uverbs, u16 type, u32 handles[UVERBS_MAX_HANDLES]);
/* @context->reply takes @reply_size bytes of the driver's own answer. */
int uverbs_query_context(const struct uverbs *uverbs, struct queried_context *context,
			 u16 reply_size);

/*
 * These hold the object while they run, so that its owner could not destroy it
 * at that instant. A free handle gives -ENOENT, one of another type -EINVAL.
 */
int uverbs_query_pd(const struct uverbs *uverbs, u32 handle, u32 *pdn);
int uverbs_query_mr(const struct uverbs *uverbs, u32 handle, struct queried_mr *mr);
int uverbs_query_qp(const struct uverbs *uverbs, u32 handle, struct queried_qp *qp);

#endif
