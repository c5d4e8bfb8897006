/* SPDX-License-Identifier: GPL-2.0-only */
/* The parts of `rdma trace mr`. */
#ifndef RDMA_TRACE_MR_H
#define RDMA_TRACE_MR_H

#include "bpf/mr.h"
#include "rdma/trace/tracer.h"

/* Print a refusal, or with `events` any struct mr_call, and draw it. */
int mr_put_call(struct trace *trace, const void *event);

#endif
