/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Netlink messages as lines of debug(). People paste these in public, so only
 * values that are known to be harmless appear: a memory key could be anywhere else.
 */
#ifndef LIB_LIVE_NETLINK_LOG_H
#define LIB_LIVE_NETLINK_LOG_H

#include "host/attrs.h"

enum attr_form {
	FORM_OPAQUE,
	FORM_SECRET,
	FORM_NUMBER,
	FORM_HEX,
	FORM_STRING,
	FORM_IP_ADDRESS,
	FORM_SOCKET_ADDRESS,
	FORM_NEST,
};

struct attr_name {
	const char *name;
	enum attr_form form;
	const struct attr_names *inner; /* of a nest; NULL if they are those around it */
};

/* By type; holes have no name. */
struct attr_names {
	const struct attr_name *table;
	size_t count;
};

struct message_kind {
	const char *name; /* NULL if unknown */
	size_t header_size;
	const struct attr_names *attrs;
};

typedef struct message_kind netlink_protocol(u16 message_type);

netlink_protocol nldev_protocol, route_protocol;

/* Both do nothing unless debug_is_on(). */
void netlink_log_sent(netlink_protocol *protocol, const struct mnl_socket *socket,
		      struct span datagram);
void netlink_log_received(netlink_protocol *protocol, const struct mnl_socket *socket,
			  struct span datagram);

#endif
