// SPDX-License-Identifier: GPL-2.0-only
/* Does each of several ports in one subnet get its own traffic? */
#include <stdio.h>

#include "base/array.h"
#include "lib/check/checks.h"

#define RP_FILTER_STRICT 1
/* Above the numbers that the kernel keeps for itself. */
#define FIRST_FREE_TABLE 1000

static bool is_known(const struct address_facts *address, const struct facts *facts)
{
	return facts->has_routing && address->arp_ignore != VALUE_UNKNOWN &&
	       address->arp_filter != VALUE_UNKNOWN && address->rp_filter != VALUE_UNKNOWN;
}

static bool answers_for_others(const struct address_facts *address)
{
	return !address->arp_ignore && !address->arp_filter;
}

/* Those two drop ARP that comes in by another netdev than the route back leaves by. */
static bool is_cut_off(const struct address_facts *address, const struct facts *facts)
{
	return (address->rp_filter == RP_FILTER_STRICT || address->arp_filter) &&
	       !routing_singles_out(&facts->routing, address->address);
}

static void format_subnet(const struct netdev_address *address, char text[INET6_ADDRSTRLEN + 4])
{
	const unsigned int length = address->prefix_length - IPV4_MAPPED_BITS;
	struct in6_addr subnet = address->address;

	subnet.s6_addr32[3] &= htonl(length ? UINT32_MAX << (32 - length) : 0);
	address_format(&subnet, text);
	snprintf(strchr(text, '\0'), sizeof("/32"), "/%u", length % 100);
}

static void fix_member(const struct address_facts *member, const char *subnet,
		       struct diagnosis *out)
{
	const struct facts *facts = out->facts;
	const u64 table = max_u64(facts->routing.highest_table + 1, FIRST_FREE_TABLE) +
			  (u64)(member - facts->addresses);
	const char *netdev = QUOTED(member->netdev->name);
	char address[INET6_ADDRSTRLEN];

	address_format(&member->address->address, address);
	fix_in_netns(out,
		     "sysctl -qw net/ipv4/conf/%s/arp_ignore=1 net/ipv4/conf/%s/arp_announce=2",
		     netdev, netdev);
	if (routing_singles_out(&facts->routing, member->address))
		return;
	fix_in_netns(out, "ip route add %s dev %s src %s table %llu", subnet, netdev, address,
		     table);
	fix_in_netns(out, "ip rule add from %s table %llu", address, table);
}

static void found_shared(const struct address_facts *first, size_t count, bool is_by_arp,
			 struct diagnosis *out)
{
	const struct facts *facts = out->facts;
	char subnet[INET6_ADDRSTRLEN + 4];

	format_subnet(first->address, subnet);
	about_port(out, first->port);
	found(out, SEVERITY_WARNING, "%zu addresses of this host share the subnet %s, and %s",
	      count, subnet,
	      is_by_arp ?
		      "with arp_ignore at 0 one answers ARP for the others, so traffic reaches the wrong one" :
		      "without source rules, rp_filter or arp_filter lets only one of them answer ARP");
	label(out, "subnet", subnet);
	figure(out, "addresses", count);
	array_for_each(member, facts->addresses, facts->address_count)
		if (addresses_share_subnet(first, member))
			fix_member(member, subnet, out);
	caveat(out,
	       "that sets arp_ignore and source rules for peers in the subnet, until a netdev goes down; put them into the network's configuration too");
}

static void judge_subnet(const struct address_facts *first, struct diagnosis *out)
{
	const struct facts *facts = out->facts;
	bool is_by_arp = false, is_by_filter = false;
	size_t count = 0;

	array_for_each(member, facts->addresses, facts->address_count) {
		if (!addresses_share_subnet(first, member) || !is_new(out, member))
			continue;
		count++;
		if (!is_known(member, facts))
			continue;
		is_by_arp |= answers_for_others(member);
		is_by_filter |= is_cut_off(member, facts);
	}
	if (is_by_arp || is_by_filter)
		found_shared(first, count, is_by_arp, out);
}

bool check_same_subnet(const struct facts *facts, struct diagnosis *out)
{
	array_for_each(address, facts->addresses, facts->address_count)
		if (address->shares_subnet && address->port && address->port->device->is_judged)
			judge_subnet(address, out);
	return facts->address_count;
}
