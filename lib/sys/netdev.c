// SPDX-License-Identifier: GPL-2.0-only
#include <arpa/inet.h>
#include <linux/if_ether.h>
#include <linux/if_infiniband.h>
#include <linux/rtnetlink.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/array.h"
#include "base/error.h"
#include "sys/netdev.h"

#define IPV4_OFFSET 12

static const struct netdev no_netdev = { .mtu = VALUE_UNKNOWN, .carrier_losses = VALUE_UNKNOWN };

struct in6_addr address_from_bytes(struct span bytes)
{
	struct in6_addr gid = { .s6_addr = { [10] = 0xff, [11] = 0xff } };

	if (bytes.length != sizeof(struct in_addr) && bytes.length != sizeof(gid))
		return in6addr_any;
	memcpy(gid.s6_addr + sizeof(gid) - bytes.length, bytes.data, bytes.length);
	return gid;
}

bool address_is_link_local(const struct in6_addr *address)
{
	if (IN6_IS_ADDR_V4MAPPED(address))
		return address->s6_addr[IPV4_OFFSET] == 169 &&
		       address->s6_addr[IPV4_OFFSET + 1] == 254;
	return IN6_IS_ADDR_LINKLOCAL(address);
}

bool address_has_prefix(const struct in6_addr *address, const struct in6_addr *prefix,
			unsigned int length)
{
	const size_t bytes = min_u64(length / 8, sizeof(*address));

	return !memcmp(address, prefix, bytes) &&
	       (bytes == sizeof(*address) ||
		!((address->s6_addr[bytes] ^ prefix->s6_addr[bytes]) >> (8 - length % 8)));
}

/* inet_ntop() goes through sprintf(), which is slow for an address in each of many rows. */
static void format_ipv4(const u8 *bytes, char *text)
{
	for (size_t i = 0; i < sizeof(struct in_addr); i++) {
		if (bytes[i] >= 100)
			*text++ = (char)('0' + bytes[i] / 100);
		if (bytes[i] >= 10)
			*text++ = (char)('0' + bytes[i] / 10 % 10);
		*text++ = (char)('0' + bytes[i] % 10);
		*text++ = '.';
	}
	text[-1] = '\0';
}

void address_format(const struct in6_addr *address, char text[INET6_ADDRSTRLEN])
{
	if (IN6_IS_ADDR_V4MAPPED(address))
		format_ipv4(address->s6_addr + IPV4_OFFSET, text);
	else
		inet_ntop(AF_INET6, address, text, INET6_ADDRSTRLEN);
}

static struct in6_addr implied_gid(struct span address)
{
	const u8 *mac = (const u8 *)address.data;
	struct in6_addr gid = {};

	if (address.length == INFINIBAND_ALEN)
		memcpy(&gid, mac + INFINIBAND_ALEN - sizeof(gid), sizeof(gid));
	else if (address.length == ETH_ALEN)
		gid = (struct in6_addr){ .s6_addr = { 0xfe, 0x80, [8] = mac[0] ^ 2, mac[1], mac[2],
						      0xff, 0xfe, mac[3], mac[4], mac[5] } };
	return gid;
}

static int add_netdev(struct span message, void *context)
{
	const struct ifinfomsg *header = span_take(&message, sizeof(*header));
	const struct span info = attr_payload(span_find(message, IFLA_LINKINFO));
	const struct span address = attr_payload(span_find(message, IFLA_ADDRESS));
	struct netdevs *all = context;
	struct netdev *new = header ? array_add(all->list, all->count) : NULL;

	if (!new)
		return header ? -ENOMEM : malformed_message();
	new->index = header->ifi_index;
	snprintf(new->name, sizeof(new->name), "%s", span_string(message, IFLA_IFNAME));
	new->mtu = span_number(message, IFLA_MTU, VALUE_UNKNOWN);
	new->is_up = header->ifi_flags &IFF_UP;
	new->is_running = header->ifi_flags &IFF_RUNNING;
	new->carrier_losses = span_number(message, IFLA_CARRIER_DOWN_COUNT, VALUE_UNKNOWN);
	new->master = span_number(message, IFLA_MASTER, 0);
	new->is_ipoib = address.length == INFINIBAND_ALEN;
	new->default_gid = implied_gid(address);
	/* With a namespace id, the index is not one of ours. */
	if (!strcmp(span_string(info, IFLA_INFO_KIND), "vlan") &&
	    !span_find(message, IFLA_LINK_NETNSID))
		new->vlan_parent = span_number(message, IFLA_LINK, 0);
	return 0;
}

static int add_address(struct span message, void *context)
{
	const struct ifaddrmsg *header = span_take(&message, sizeof(*header));
	/* On a point-to-point link the latter is the peer's. */
	const struct nlattr *own = span_find(message, IFA_LOCAL) ?: span_find(message, IFA_ADDRESS);
	struct netdevs *all = context;
	struct netdev_address *new;

	if (!header)
		return malformed_message();
	if (header->ifa_family != AF_INET && header->ifa_family != AF_INET6)
		return 0;
	new = array_add(all->addresses, all->address_count);
	if (!new)
		return -ENOMEM;
	*new = (struct netdev_address){
		header->ifa_index, address_from_bytes(attr_payload(own)),
		header->ifa_prefixlen + (header->ifa_family == AF_INET ? IPV4_MAPPED_BITS : 0)
	};
	return 0;
}

int netdevs_read(struct host *host, struct netdevs *all)
{
	int err;

	*all = (struct netdevs){};
	err = host->ask(host, &(const struct question){ SOURCE_NETDEVS }, add_netdev, all);
	if (!err)
		err = host->ask(host, &(const struct question){ SOURCE_ADDRESSES }, add_address,
				all);
	return as_refusal(err, "cannot list the netdevs");
}

void netdevs_free(struct netdevs *all)
{
	free(all->list);
	free(all->addresses);
}

const struct netdev *netdev_by_name(const struct netdevs *all, const char *name)
{
	array_for_each(netdev, all->list, all->count)
		if (!strcmp(netdev->name, name))
			return netdev;
	return &no_netdev;
}

const struct netdev *netdev_by_index(const struct netdevs *all, u32 index)
{
	array_for_each(netdev, all->list, all->count)
		if (netdev->index == index)
			return netdev;
	return &no_netdev;
}

bool netdev_has_address(const struct netdevs *all, const char *name, const struct in6_addr *address)
{
	const u32 index = netdev_by_name(all, name)->index;

	array_for_each(own, all->addresses, all->address_count)
		if (own->index == index && IN6_ARE_ADDR_EQUAL(&own->address, address))
			return true;
	return false;
}

u64 netdev_mtu(struct host *host, const char *name)
{
	struct netdevs one = {};
	u64 mtu;

	host->ask(host, &(const struct question){ SOURCE_NETDEVS, .name = name }, add_netdev, &one);
	mtu = netdev_by_name(&one, name)->mtu;
	netdevs_free(&one);
	return mtu;
}

static int take_route(struct span message, void *route)
{
	const struct rtmsg *header = span_take(&message, sizeof(*header));

	if (!header)
		return malformed_message();
	*(struct route *)route = (struct route){
		.netdev = span_number(message, RTA_OIF, 0),
		.source = address_from_bytes(attr_payload(span_find(message, RTA_PREFSRC))),
		.is_local = header->rtm_type == RTN_LOCAL,
	};
	return 0;
}

/* An IPv6 address may end in "%" and a netdev's name or index. */
static bool parse_destination(const struct netdevs *all, const char *text,
			      char address[INET6_ADDRSTRLEN], u64 *netdev)
{
	const char *zone = strchrnul(text, '%');
	struct in6_addr binary;

	snprintf(address, INET6_ADDRSTRLEN, "%.*s", (int)(zone - text), text);
	if (!strchr(address, ':'))
		return inet_pton(AF_INET, text, &binary) == 1;
	*netdev = *zone ? netdev_by_name(all, zone + 1)->index : 0;
	return zone - text < INET6_ADDRSTRLEN && inet_pton(AF_INET6, address, &binary) == 1 &&
	       (!*zone || *netdev || !parse_number("zone", zone + 1, 0, UINT32_MAX, netdev));
}

int route_get(struct host *host, const struct netdevs *all, const char *destination,
	      struct route *route)
{
	char address[INET6_ADDRSTRLEN];
	struct question question = { SOURCE_ROUTE, .name = address };
	int err;

	if (!parse_destination(all, destination, address, &question.id))
		return error_set(EINVAL, "bad address '%s': expected an IPv4 or IPv6 address",
				 destination);
	err = host->ask(host, &question, take_route, route);
	if (is_unread(err))
		return as_refusal(err, "the route to %s is unknown", destination);
	return err ? error_errno(-err, "there is no route to %s", destination) : 0;
}
