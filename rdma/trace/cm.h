/* SPDX-License-Identifier: GPL-2.0-only */
/* The parts of `rdma trace cm`. */
#ifndef RDMA_TRACE_CM_H
#define RDMA_TRACE_CM_H

#include <netinet/in.h>

#include "bpf/cm.h"
#include "rdma/trace/tracer.h"

#define CM_REASON_SIZE 160

/* Those that it takes to tell how an attempt ends. */
/* clang-format off */
#define CM_ATTEMPT_MEASURES \
	{ "connections", "rdma_cm", NAME_LIST("event_record"), MEASURE_ESSENTIAL, \
	  .needs = LAYOUT_CM_RECORD, .unless = LAYOUT_CM }, \
	{ "connections", "rdma_cm", \
	  NAME_LIST("event_handler", "event_done", "destroy", "resolve_addr_end", \
		    "resolve_addr", "connect_end", "connect", "datagram_reply", \
		    "accept_end", "accept"), \
	  MEASURE_ESSENTIAL }, \
	{ "the route phase", "rdma_cm", NAME_LIST("resolve_route_end", "resolve_route") }, \
	{ "refusals by this host's programs", "rdma_cm", NAME_LIST("reject") }, \
	{ "devices that come and go", "rdma_cm", \
	  NAME_LIST("device_added", "device_removed") }
/* clang-format on */

enum cm_outcome {
	OUTCOME_ESTABLISHED,
	OUTCOME_REJECTED,
	OUTCOME_UNREACHABLE,
	OUTCOME_ADDR_ERROR,
	OUTCOME_ROUTE_ERROR,
	OUTCOME_PENDING,
	OUTCOME_ABANDONED,
	OUTCOMES
};

struct cm_verdict {
	enum cm_outcome outcome;
	char reason[CM_REASON_SIZE]; /* empty if established */
};

/* What has happened since the last report. Zeroed, it is empty. */
struct cm_summary {
	u64 outcomes[OUTCOMES];
	struct map failures;
	/* What the program had gathered by then. */
	struct histogram reported[CM_MEASURES];
	u64 reported_lost;
};

struct program cm_program(const struct probe_measure *measures, const struct cm_settings *settings,
			  trace_event_fn *take_event);

/* cm_reason.c */
extern const char *const cm_outcome_names[OUTCOMES];
void cm_judge(const struct cm_attempt *attempt, struct cm_verdict *verdict);

/* cm_record.c */
extern const char *const cm_measure_names[CM_MEASURES];
extern const struct schema cm_attempt_schema;
/* Returns NULL if @endpoint has no address. */
const char *cm_format_address(const struct cm_endpoint *endpoint, char text[INET6_ADDRSTRLEN]);
int cm_put_attempt(struct trace *trace, const struct cm_attempt *attempt);
/* For a connection whose attempt has been printed. */
int cm_put_disconnect(struct trace *trace, const struct cm_attempt *attempt);
int cm_put_transition(struct trace *trace, const struct cm_transition *transition);
/* Give the attempt a track, for the phases that it has been through. */
void cm_draw(struct trace *trace, const struct cm_attempt *attempt);

/* cm_summary.c */
int cm_summary_add(struct cm_summary *summary, const struct cm_attempt *attempt);
int cm_summary_report(struct cm_summary *summary, struct trace *trace);
void cm_summary_free(struct cm_summary *summary);

#endif
