// SPDX-License-Identifier: GPL-2.0-only
#include <linux/fib_rules.h>
#include <linux/rtnetlink.h>
#include <stdlib.h>

#include "base/array.h"
#include "sys/routing.h"

struct reader {
	struct routing *routing;
	const struct netdevs *netdevs;
};

/* A rule begins as a route does, and has its table under the same number. */
static const struct rtmsg *take_header(struct span *message, struct routing *routing)
{
	const struct rtmsg *header = span_take(message, sizeof(*header));
	const u64 table = span_number(*message, RTA_TABLE, 0);

	if (table < RT_TABLE_COMPAT || (table > RT_TABLE_LOCAL && table < INT32_MAX))
		routing->highest_table = max_u64(routing->highest_table, table);
	if (header && header->rtm_family != AF_INET && header->rtm_family != AF_INET6)
		return NULL;
	return header;
}

static struct routing_entry entry_of(const struct rtmsg *header, struct span message, u16 prefix,
				     unsigned int length, u32 netdev)
{
	const bool is_ipv4 = header->rtm_family == AF_INET;

	return (struct routing_entry){ address_from_bytes(attr_payload(span_find(message, prefix))),
				       length ? length + (is_ipv4 ? IPV4_MAPPED_BITS : 0) : 0,
				       is_ipv4, span_number(message, RTA_TABLE, 0), netdev };
}

static int take_route(struct span message, void *context)
{
	struct routing *routing = ((const struct reader *)context)->routing;
	const struct rtmsg *header = take_header(&message, routing);
	struct routing_entry *route;

	if (!header || (header->rtm_type != RTN_UNICAST && header->rtm_type != RTN_LOCAL))
		return 0;
	route = array_add(routing->routes, routing->route_count);
	if (!route)
		return -ENOMEM;
	*route = entry_of(header, message, RTA_DST, header->rtm_dst_len,
			  header->rtm_type == RTN_LOCAL ? 0 : span_number(message, RTA_OIF, 0));
	return 0;
}

static int take_rule(struct span message, void *context)
{
	const struct reader *reader = context;
	const struct rtmsg *header = take_header(&message, reader->routing);
	struct routing_entry *rule;

	if (!header)
		return 0;
	rule = array_add(reader->routing->rules, reader->routing->rule_count);
	if (!rule)
		return -ENOMEM;
	*rule = entry_of(header, message, FRA_SRC, header->rtm_src_len,
			 netdev_by_name(reader->netdevs, span_string(message, FRA_OIFNAME))->index);
	return 0;
}

int routing_read(struct host *host, const struct netdevs *netdevs, struct routing *routing)
{
	struct reader reader = { routing, netdevs };
	int err = host->ask(host, &(const struct question){ SOURCE_ROUTES }, take_route, &reader);

	err = err ?: host->ask(host, &(const struct question){ SOURCE_RULES }, take_rule, &reader);
	/* A kernel may be built without rules. */
	return err == -EOPNOTSUPP || err == -EAFNOSUPPORT ?
		       0 :
		       as_refusal(err, "cannot read the routes");
}

void routing_free(struct routing *routing)
{
	free(routing->routes);
	free(routing->rules);
}

static bool covers(const struct routing_entry *entry, const struct in6_addr *address)
{
	return entry->is_ipv4 == !!IN6_IS_ADDR_V4MAPPED(address) &&
	       address_has_prefix(address, &entry->prefix, entry->prefix_length);
}

bool routing_leads_to(const struct routing *routing, u32 netdev, const struct in6_addr *address)
{
	array_for_each(route, routing->routes, routing->route_count)
		if ((!route->netdev || route->netdev == netdev) && covers(route, address))
			return true;
	return false;
}

static bool table_has_way(const struct routing *routing, u32 table,
			  const struct netdev_address *address)
{
	array_for_each(route, routing->routes, routing->route_count)
		if (route->table == table && route->netdev == address->index &&
		    covers(route, &address->address))
			return true;
	return false;
}

bool routing_singles_out(const struct routing *routing, const struct netdev_address *address)
{
	array_for_each(rule, routing->rules, routing->rule_count)
		if (covers(rule, &address->address) &&
		    (rule->netdev == address->index ||
		     rule->prefix_length > address->prefix_length) &&
		    table_has_way(routing, rule->table, address))
			return true;
	return false;
}
