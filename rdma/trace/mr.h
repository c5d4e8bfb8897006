/* SPDX-License-Identifier: GPL-2.0-only */
/* The parts of `rdma trace mr`. */
#ifndef RDMA_TRACE_MR_H
#define RDMA_TRACE_MR_H

#include "bpf/mr.h"
#include "rdma/trace/tracer.h"

/* Those that tell where a call was refused. */
/* clang-format off */
#define MR_OBSTACLE_MEASURES_IF(flag) \
	{ "the pinning of queues", "ib_uverbs", \
	  NAME_LIST("pin_end|pin_va_end|pin_peer_end"), .is_wanted = (flag) }, \
	{ "the rdma cgroup", "ib_core", NAME_LIST("charge_end"), .is_wanted = (flag) }
#define MR_OBSTACLE_MEASURES MR_OBSTACLE_MEASURES_IF(NULL)

/* What a call's record begins with, for a ROW() that has a `type` and a struct mr_call `call`. */
#define MR_CALL_FIELDS \
	{ "type", KIND_TEXT, ROW(type), .before = "" }, \
	{ "time_ns", KIND_UINT, ROW(call.started_at), .flags = FIELD_JSON_ONLY }, \
	{ "ifindex", KIND_UINT, ROW(call.device.index), .get = number_get, \
	  .flags = FIELD_JSON_ONLY }, \
	{ "ifname", KIND_TEXT, ROW(call.device.name), .before = "dev " }, \
	{ "pid", KIND_UINT, ROW(call.owner), .get = owner_get_pid }, \
	{ "comm", KIND_OWNER, ROW(call.owner), .get = owner_get_comm }, \
	JOB_FIELDS(ROW(call.owner))
/* clang-format on */

struct program mr_program(const struct probe_measure *measures, const struct mr_settings *settings,
			  trace_event_fn *take_event);

/* Print a refusal, or with `events` any struct mr_call, and draw it. */
int mr_put_call(struct trace *trace, const void *event);
/* On the track of its thread, if there is a timeline. */
int mr_draw_call(struct trace *trace, const struct mr_call *call, const char *name,
		 const struct record *details);
const char *mr_operation_name(const struct mr_call *call);
/* After a refusal: "memlock", "cgroup" or "other". */
const char *mr_cause(const struct mr_call *call);
/* Why it was refused. Returns whether a limit is to blame. */
bool mr_put_reason(struct writer *reason, const struct mr_call *call);

#endif
