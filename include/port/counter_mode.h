/* SPDX-License-Identifier: GPL-2.0-only */
/* Whether a port binds its QPs to counter sets by itself. */
#ifndef PORT_COUNTER_MODE_H
#define PORT_COUNTER_MODE_H

#include "obj/resource.h"

struct counter_mode {
	enum rdma_nl_counter_mode mode;
	u32 criteria; /* RDMA_COUNTER_MASK_*; in auto mode only */
	bool with_optional;
};

int counter_mode_get(struct session *session, const struct device *device, u32 port,
		     struct counter_mode *mode);
int counter_mode_list(struct session *session, const struct scope *scope, struct sink *sink);

#endif
