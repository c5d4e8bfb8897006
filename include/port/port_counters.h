/* SPDX-License-Identifier: GPL-2.0-only */
/* A port's counters, and the optional ones among them. */
#ifndef PORT_PORT_COUNTERS_H
#define PORT_PORT_COUNTERS_H

#include "obj/object.h"

extern const struct schema port_counters_schema;

/* Ports without counters are left out, unless @scope names the device. */
int port_counters_list(struct session *session, const struct scope *scope, struct sink *sink);
/* The optional counters that are on, or all that the ports have. */
int optional_counters_list(struct session *session, const struct scope *scope, bool only_enabled,
			   struct sink *sink);

/*
 * The reply to either source of counters. -EOPNOTSUPP if the port has no counters,
 * and -ENOSYS if the kernel has no optional ones.
 */
int port_counters_fetch(struct object *object, struct session *session, enum source source,
			const struct device *device, u32 port);
int no_port_counters(const struct device *device, u32 port);

struct optional_counter {
	const char *name;
	u64 index, is_on;
};

/* Take the next one from the counters in a reply. */
bool optional_counter_next(struct span *entries, struct optional_counter *counter);

#endif
