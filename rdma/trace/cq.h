/* SPDX-License-Identifier: GPL-2.0-only */
/* What the parts of `rdma trace cq` share. */
#ifndef RDMA_TRACE_CQ_H
#define RDMA_TRACE_CQ_H

#include "bpf/cq.h"
#include "rdma/trace/processes.h"
#include "rdma/trace/tracer.h"

struct cq_trace {
	struct cq_settings settings;
	bool wants_changes, wants_kernel_cqs, times_handlers;
	struct map reported; /* by slot: the struct cq_stats of the last interval's end */
	u64 silent_cqs;	     /* of processes */
	struct process_names silent_processes;
};

/* A CQ that has a place in the program's table. */
struct cq_entry {
	u64 key; /* by cq_key() */
	u32 slot;
};

/* In order of key. */
struct cq_entries {
	struct cq_entry *list;
	size_t count;
};

/* What a CQ did in one interval, or in the whole trace. */
struct cq_summary {
	struct cq_stats stats;
	u64 time_ns; /* when the interval ended, or VALUE_UNKNOWN */
	bool is_freed;
};

/* cq_listed.c */
/* How many CQs there are that the filters admit. */
u64 cq_count_listed(struct trace *trace);
/* For a CQ that never raised an event. */
void cq_count_silent(struct cq_trace *state, const struct traced_owner *owner);
/* Of those counted so far, and of those that exist and are not @active. */
void cq_warn_of_silent(struct trace *trace, const struct cq_entries *active);

/* cq_fields.c */
extern const struct schema cq_summary_schema, cq_event_schema;

const char *cq_event_name(const struct cq_event *event);

static inline u64 cq_key(u32 device_index, u32 cqn)
{
	return (u64)device_index << 32 | cqn;
}

static inline int cq_compare_entries(const void *a, const void *b)
{
	return compare_u64(((const struct cq_entry *)a)->key, ((const struct cq_entry *)b)->key);
}

static inline bool cq_event_is_measure(const struct cq_event *event)
{
	return event->type <= CQ_EVENT_HANDLER;
}

#endif
