/* SPDX-License-Identifier: GPL-2.0-only */
/* The parts of `rdma trace qp`. */
#ifndef RDMA_TRACE_QP_H
#define RDMA_TRACE_QP_H

#include "base/writer.h"
#include "bpf/qp.h"
#include "rdma/trace/tracer.h"

struct program qp_program(const struct probe_measure *measures, const struct qp_settings *settings,
			  trace_event_fn *take_event);

/* Look up the source GID of the event's path, if it has one and the program could not. */
void qp_look_up_path(struct trace *trace, struct qp_event *event);
/* The name that libibverbs has for an asynchronous event, without its prefix. */
const char *qp_async_name(const struct qp_event *event);
/* Only for one that is an error. */
const char *qp_async_meaning(const struct qp_event *event);
/* In bytes, or 0 if it is not known. */
u32 qp_path_mtu(const struct qp_attributes *qp);
/*
 * Why a modification failed or what an error means; nothing for other events.
 * @sees_core: a hook tells whether a command has reached the core.
 */
void qp_put_reason(struct writer *writer, const struct qp_event *event, bool sees_core);
/* What will not work although the kernel has accepted it, if anything. */
void qp_put_warning(struct writer *writer, const struct qp_event *event);

#endif
