/* SPDX-License-Identifier: GPL-2.0-only */
/* What the kernel says of a port. */
#ifndef PORT_LINK_H
#define PORT_LINK_H

#include "port/port.h"

/* The data of link_schema's records. */
struct link {
	struct object object; /* first, for the getters of objects */
	struct port port;     /* only its state, until link_port() */
	bool has_figures, has_all_counters, has_rate;
	int error; /* from reading them; it ends the listing */
};

extern const struct schema link_schema;

/* With its counters and figures, which the first call reads. */
const struct port *link_port(const struct link *link);
/* Also with the standard counters that have no role. */
const struct port *link_port_in_full(const struct link *link);
int link_list(struct session *session, const struct scope *scope, struct sink *sink);

#endif
