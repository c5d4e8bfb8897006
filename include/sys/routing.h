/* SPDX-License-Identifier: GPL-2.0-only */
/* The routes of all tables, and the rules that choose among those. */
#ifndef SYS_ROUTING_H
#define SYS_ROUTING_H

#include "sys/netdev.h"

/* A route to the prefix, or a rule for what comes from it. */
struct routing_entry {
	struct in6_addr prefix;
	unsigned int prefix_length; /* of the 128 bits */
	bool is_ipv4;
	u32 table;
	u32 netdev; /* 0 for a route that has several, or a rule that names none */
};

struct routing {
	struct routing_entry *routes, *rules;
	size_t route_count, rule_count;
	u64 highest_table; /* among those that people number */
};

/* Free @routing even after a failure, which is a refusal. */
int routing_read(struct host *host, const struct netdevs *netdevs, struct routing *routing);
void routing_free(struct routing *routing);

/* In any table */
bool routing_leads_to(const struct routing *routing, u32 netdev, const struct in6_addr *address);
/* Does a rule lead the traffic of this address or its netdev to a route by that netdev? */
bool routing_singles_out(const struct routing *routing, const struct netdev_address *address);

#endif
