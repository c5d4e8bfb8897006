/* SPDX-License-Identifier: GPL-2.0-only */
/* What a borrowed descriptor tells of its context and the objects in it. */
#ifndef LIB_LIVE_HANDLES_H
#define LIB_LIVE_HANDLES_H

#include "base/writer.h"
#include "lib/live/uverbs.h"

struct round {
	const struct question *question;
	struct writer *answers; /* structs of host/queried.h, end to end */
	struct uverbs uverbs;
};

/* They return the kernel's errno and leave no message. */
int query_context(const struct round *round);
int query_pds(const struct round *round);
int query_mrs(const struct round *round);
int query_qps(const struct round *round);

#endif
