/* SPDX-License-Identifier: GPL-2.0-only */
/* Counter sets for QPs: a port's mode, and binding by hand. */
#ifndef OBJ_QP_COUNTERS_H
#define OBJ_QP_COUNTERS_H

#include "obj/resource.h"

struct counter_mode {
	enum rdma_nl_counter_mode mode;
	u32 criteria; /* RDMA_COUNTER_MASK_*; in auto mode only */
	bool with_optional;
};

int counter_mode_get(struct session *session, const struct device *device, u32 port,
		     struct counter_mode *mode);
int counter_mode_list(struct session *session, const struct scope *scope, struct sink *sink);
/* On every port in @scope, or on none. No criteria turns auto mode off. */
int counter_mode_set(struct session *session, const struct scope *scope,
		     const struct counter_mode *mode);

/* With *@cntn as VALUE_UNKNOWN, make a new counter set and return its number there. */
int counter_bind(struct session *session, const struct scope *port, u32 lqpn, u64 *cntn);
/* With @lqpn as VALUE_UNKNOWN, unbind all its QPs. */
int counter_unbind(struct session *session, const struct scope *port, u32 cntn, u64 lqpn);

/* Bind all of @qps to one counter set, or none. @cntn may be VALUE_UNKNOWN. */
int counter_bind_all(struct session *session, const struct scope *port, const struct ranges *qps,
		     u64 cntn);
/* The QPs on @port that any thread of @pid made; fails if none. The caller frees the list. */
int process_qps(struct session *session, const struct scope *port, u32 pid, struct ranges *qps);

#endif
