/* SPDX-License-Identifier: GPL-2.0-only */
/* The parts of `rdma trace mr`. */
#ifndef RDMA_TRACE_MR_H
#define RDMA_TRACE_MR_H

#include "bpf/mr.h"
#include "rdma/trace/tracer.h"

/* Those that tell where a call was refused. */
/* clang-format off */
#define MR_OBSTACLE_MEASURES \
	{ "the pinning of queues", "ib_uverbs", \
	  NAME_LIST("pin_end|pin_va_end|pin_peer_end") }, \
	{ "the rdma cgroup", "ib_core", NAME_LIST("charge_end") }
/* clang-format on */

struct program mr_program(const struct probe_measure *measures, const struct mr_settings *settings,
			  trace_event_fn *take_event);

/* Print a refusal, or with `events` any struct mr_call, and draw it. */
int mr_put_call(struct trace *trace, const void *event);
const char *mr_operation_name(const struct mr_call *call);
/* Why it was refused. Returns whether a limit is to blame. */
bool mr_put_reason(struct writer *reason, const struct mr_call *call);

#endif
