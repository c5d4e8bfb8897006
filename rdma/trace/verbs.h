/* SPDX-License-Identifier: GPL-2.0-only */
/* The parts of `rdma trace verbs`. */
#ifndef RDMA_TRACE_VERBS_H
#define RDMA_TRACE_VERBS_H

#include "bpf/verbs.h"
#include "rdma/trace/verb_figures.h"

struct verbs {
	struct figures figures;
	struct verbs_settings settings;
	struct map devices; /* by index: what verbs_put_reason() has read of each */
};

struct verb_name {
	char text[32];
};

struct verb_name verb_name(u64 verb);
/* Why a call has failed. Returns the cause in a word. */
const char *verbs_put_reason(struct trace *trace, struct writer *reason,
			     const struct verbs_call *call);
/* Print a struct verbs_call if the words ask for that, and draw it. */
int verbs_put_call(struct trace *trace, const void *event);

static inline bool verbs_are_selected(const struct verbs_settings *settings)
{
	return settings->wants_failed || settings->slower_ns != VERBS_NEVER_SLOW;
}

#endif
