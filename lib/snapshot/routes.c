// SPDX-License-Identifier: GPL-2.0-only
#include <arpa/inet.h>
#include <linux/fib_rules.h>
#include <linux/rtnetlink.h>
#include <stdlib.h>

#include "base/array.h"
#include "base/error.h"
#include "snapshot/routes.h"
#include "sys/netdev.h"

#define SOME_NEIGHBOUR "fe80::8000:0:0:1"
#define IPV4_START ((u128)0xffff << 32)
#define IPV4_PREFIX(first_byte, bits) PREFIX(IPV4_START | (u128)(first_byte) << 24, 32 - (bits))
#define IPV6_PREFIX(first_word, bits) PREFIX((u128)(first_word) << 112, 128 - (bits))
#define PREFIX(start, host_bits)                                   \
	{                                                          \
		(start), (start) | ~(u128)0 >> (128 - (host_bits)) \
	}

typedef unsigned __int128 u128;

/* IPv4 lies where GIDs have it, within IPv6. */
struct prefix {
	u128 first, last;
	bool has_many_paths;
};

struct prefixes {
	struct prefix *list;
	size_t count;
};

/* All addresses, and those that the kernel treats in its own way without any route saying so. */
static const struct prefix implied[] = {
	IPV6_PREFIX(0, 0),	IPV6_PREFIX(0, 8),	IPV6_PREFIX(0xfe80, 10),
	IPV6_PREFIX(0xff00, 8), IPV6_PREFIX(0x2000, 3), IPV6_PREFIX(0xfc00, 7),
	IPV4_PREFIX(0, 0),	IPV4_PREFIX(0, 8),	IPV4_PREFIX(127, 8),
	IPV4_PREFIX(224, 4),	IPV4_PREFIX(240, 4),
};

static u128 as_number(struct in6_addr address)
{
	u128 number = 0;

	for (size_t i = 0; i < sizeof(address); i++)
		number = number << 8 | address.s6_addr[i];
	return number;
}

static void format_number(u128 number, char text[INET6_ADDRSTRLEN])
{
	struct in6_addr address;

	for (size_t i = sizeof(address); i--; number >>= 8)
		address.s6_addr[i] = number;
	address_format(&address, text);
}

static int add(struct prefixes *all, struct prefix prefix)
{
	struct prefix *slot = array_add(all->list, all->count);

	if (!slot)
		return -ENOMEM;
	*slot = prefix;
	return 0;
}

/* A rule begins as a route does, and has its destination under the same number. */
static int add_message(struct prefixes *all, struct span message, bool is_route)
{
	const struct rtmsg *header = span_take(&message, sizeof(*header));
	const struct span bytes = attr_payload(span_find(message, RTA_DST));
	const bool is_ipv4 = header && header->rtm_family == AF_INET;
	const unsigned int bits = is_ipv4 ? 32 : 128;
	u128 start, mask;

	if (!header || (!is_ipv4 && header->rtm_family != AF_INET6) || header->rtm_dst_len > bits)
		return 0;
	start = as_number(address_from_bytes(bytes)) | (is_ipv4 ? IPV4_START : 0);
	mask = header->rtm_dst_len == bits ? 0 : ~(u128)0 >> (128 - bits + header->rtm_dst_len);
	return add(all, (struct prefix){ start & ~mask, start | mask,
					 is_route && span_find(message, RTA_MULTIPATH) });
}

static int add_route(struct span message, void *all)
{
	return add_message(all, message, true);
}

static int add_rule(struct span message, void *all)
{
	return add_message(all, message, false);
}

/* So each prefix is followed by those within it. */
static int compare_prefixes(const void *left, const void *right)
{
	const struct prefix *a = left, *b = right;

	if (a->first != b->first)
		return a->first < b->first ? -1 : 1;
	return (a->last < b->last) - (a->last > b->last) ?: a->has_many_paths - b->has_many_paths;
}

/* The caller frees the list. */
static int read_prefixes(struct host *host, struct prefixes *all)
{
	int err = 0;

	for (size_t i = 0; i < ARRAY_SIZE(implied) && !err; i++)
		err = add(all, implied[i]);
	err = err ?: host->ask(host, &(const struct question){ SOURCE_ROUTES }, add_route, all);
	if (!err)
		err = host->ask(host, &(const struct question){ SOURCE_RULES }, add_rule, all);
	/* A kernel may be built without rules. */
	if (err && err != -EOPNOTSUPP && err != -EAFNOSUPPORT)
		return err;
	qsort(all->list, all->count, sizeof(*all->list), compare_prefixes);
	return 0;
}

/* An address of @prefix that no later one within it has, and if possible not its first. */
static bool find_stand_in(const struct prefixes *all, const struct prefix *prefix, u128 *address)
{
	const struct prefix *end = all->list + all->count;

	for (int skip = prefix->first != prefix->last; skip >= 0; skip--) {
		bool is_used_up = false;

		*address = prefix->first + skip;
		for (const struct prefix *inner = prefix + 1;
		     inner < end && inner->first <= *address && !is_used_up; inner++) {
			is_used_up = inner->last == prefix->last;
			if (inner->last >= *address)
				*address = inner->last + 1;
		}
		if (!is_used_up)
			return true;
	}
	return false;
}

/* The route to a link-local address depends on the netdev that is named with it. */
static void ask_with_zones(struct host *host)
{
	char own[INET6_ADDRSTRLEN], neighbour[INET6_ADDRSTRLEN];
	struct netdevs netdevs;

	if (!netdevs_read(host, &netdevs) &&
	    !routes_find_stand_in(host, SOME_NEIGHBOUR, neighbour)) {
		array_for_each(each, netdevs.addresses, netdevs.address_count) {
			if (!IN6_IS_ADDR_LINKLOCAL(&each->address))
				continue;
			address_format(&each->address, own);
			host_confirm(host, &(const struct question){
						   SOURCE_ROUTE, .id = each->index, .name = own });
			host_confirm(host,
				     &(const struct question){ SOURCE_ROUTE, .id = each->index,
							       .name = neighbour });
		}
	}
	netdevs_free(&netdevs);
}

void routes_ask_all(struct host *host)
{
	char text[INET6_ADDRSTRLEN];
	struct prefixes all = {};
	const int err = read_prefixes(host, &all);
	u128 address;

	for (size_t i = 0; !err && i < all.count; i++) {
		if (!find_stand_in(&all, &all.list[i], &address))
			continue;
		format_number(address, text);
		host_confirm(host, &(const struct question){ SOURCE_ROUTE, .name = text });
	}
	free(all.list);
	ask_with_zones(host);
}

static int choose_stand_in(const struct prefixes *all, u128 address, char text[INET6_ADDRSTRLEN])
{
	const struct prefix *narrowest = all->list;
	bool has_many_paths = false;

	array_for_each(prefix, all->list, all->count) {
		if (address < prefix->first || address > prefix->last)
			continue;
		narrowest = prefix;
		has_many_paths = prefix->has_many_paths;
	}
	if (has_many_paths)
		return error_set(
			ENOMSG,
			"the route has several paths, and only the host can tell which one it takes");
	find_stand_in(all, narrowest, &address);
	format_number(address, text);
	return 0;
}

int routes_find_stand_in(struct host *host, const char *address, char stand_in[INET6_ADDRSTRLEN])
{
	const bool is_ipv6 = strchr(address, ':');
	struct prefixes all = {};
	struct in6_addr bytes = {};
	const struct span given = { (const char *)&bytes,
				    is_ipv6 ? sizeof(bytes) : sizeof(struct in_addr) };
	int err = read_prefixes(host, &all);

	inet_pton(is_ipv6 ? AF_INET6 : AF_INET, address, &bytes);
	if (!err)
		err = choose_stand_in(&all, as_number(address_from_bytes(given)), stand_in);
	free(all.list);
	return err && !is_unread(err) ?
		       error_set(ENOMSG, "the routes could not be read: %s", error_reason()) :
		       err;
}
