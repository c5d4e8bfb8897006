/* SPDX-License-Identifier: GPL-2.0-only */
/* A port's counters, and the optional ones among them. */
#ifndef OBJ_PORT_COUNTERS_H
#define OBJ_PORT_COUNTERS_H

#include "obj/object.h"

extern const struct schema port_counters_schema;

/* Ports without counters are left out, unless @scope names the device. */
int port_counters_list(struct session *session, const struct scope *scope, struct sink *sink);
/* The optional counters that are on, or all that the ports have. */
int optional_counters_list(struct session *session, const struct scope *scope, bool only_enabled,
			   struct sink *sink);
/* Turn on those in the comma list @names, which may be NULL, and the others off. */
int optional_counters_set(struct session *session, const struct scope *port, const char *names);

int no_port_counters(const struct device *device, u32 port);

#endif
