/* SPDX-License-Identifier: GPL-2.0-only */
/* What the parts of `rdma trace cq` share. */
#ifndef RDMA_TRACE_CQ_H
#define RDMA_TRACE_CQ_H

#include "bpf/cq.h"
#include "rdma/trace/tracer.h"

/* What a CQ did in one interval, or in the whole trace. */
struct cq_summary {
	struct cq_stats stats;
	u64 time_ns; /* when the interval ended, or VALUE_UNKNOWN */
	bool is_freed;
};

extern const struct schema cq_summary_schema, cq_event_schema;

const char *cq_event_name(const struct cq_event *event);

static inline bool cq_event_is_measure(const struct cq_event *event)
{
	return event->type <= CQ_EVENT_HANDLER;
}

#endif
