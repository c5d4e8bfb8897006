// SPDX-License-Identifier: GPL-2.0-only
#include <arpa/inet.h>
#include <linux/if_ether.h>
#include <linux/if_infiniband.h>
#include <linux/rtnetlink.h>
#include <netdb.h>
#include <netpacket/packet.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/error.h"
#include "sys/netdev.h"
#include "sys/netlink_log.h"

#define ROUTE_BUFFER_SIZE 8192
#define IPV4_OFFSET 12

static struct in6_addr as_gid(int family, const void *address)
{
	struct in6_addr gid = { .s6_addr = { [10] = 0xff, [11] = 0xff } };
	const size_t offset = family == AF_INET ? IPV4_OFFSET : 0;

	memcpy(gid.s6_addr + offset, address, sizeof(gid) - offset);
	return gid;
}

static struct span raw_address(const struct sockaddr *address)
{
	if (address->sa_family == AF_INET)
		return (struct span){
			(const char *)&((const struct sockaddr_in *)address)->sin_addr,
			sizeof(struct in_addr)
		};
	return (struct span){ (const char *)&((const struct sockaddr_in6 *)address)->sin6_addr,
			      sizeof(struct in6_addr) };
}

void address_format(const struct in6_addr *address, char text[INET6_ADDRSTRLEN])
{
	if (IN6_IS_ADDR_V4MAPPED(address))
		inet_ntop(AF_INET, address->s6_addr + IPV4_OFFSET, text, INET6_ADDRSTRLEN);
	else
		inet_ntop(AF_INET6, address, text, INET6_ADDRSTRLEN);
}

/* One question to rtnetlink, and then its answer in the same place. */
struct exchange {
	_Alignas(struct nlmsghdr) char buffer[ROUTE_BUFFER_SIZE];
	size_t header_size;
	struct span attrs; /* of the answer */
};

/* Returns the family's header, zeroed. The answer's will lie there too. */
static void *exchange_begin(struct exchange *exchange, u16 type, size_t header_size)
{
	struct nlmsghdr *request = mnl_nlmsg_put_header(exchange->buffer);

	request->nlmsg_type = type;
	request->nlmsg_flags = NLM_F_REQUEST;
	exchange->header_size = header_size;
	return mnl_nlmsg_put_extra_header(request, header_size);
}

static void exchange_put(struct exchange *exchange, u16 type, const void *value, size_t size)
{
	mnl_attr_put((struct nlmsghdr *)exchange->buffer, type, size, value);
}

/* These return 0 or a positive errno. */
static int read_answer(struct exchange *exchange, struct span datagram)
{
	const struct nlmsghdr *message = span_next_message(&datagram);

	if (!message || message->nlmsg_len < NLMSG_LENGTH(exchange->header_size))
		return EBADMSG;
	if (message->nlmsg_type == NLMSG_ERROR)
		return message_errno(message) ?: EBADMSG;
	exchange->attrs = message_payload(message);
	exchange->attrs.data += exchange->header_size;
	exchange->attrs.length -= exchange->header_size;
	return 0;
}

static int exchange_run(struct exchange *exchange)
{
	struct mnl_socket *socket = mnl_socket_open2(NETLINK_ROUTE, SOCK_CLOEXEC);
	char *buffer = exchange->buffer;
	ssize_t length = ((const struct nlmsghdr *)buffer)->nlmsg_len;
	int code;

	if (!socket)
		return errno ?: EIO;
	netlink_log_sent(route_protocol, socket, (struct span){ buffer, length });
	length = mnl_socket_sendto(socket, buffer, length);
	if (length > 0)
		length = mnl_socket_recvfrom(socket, buffer, sizeof(exchange->buffer));
	if (length > 0)
		netlink_log_received(route_protocol, socket, (struct span){ buffer, length });
	code = length < 0 ? errno : read_answer(exchange, (struct span){ buffer, length });
	mnl_socket_close(socket);
	return code;
}

static void read_route(const struct rtmsg *header, struct span attrs, struct route *route)
{
	const struct span source = attr_payload(span_find(attrs, RTA_PREFSRC));

	route->is_local = header->rtm_type == RTN_LOCAL;
	if_indextoname(attr_number_or(span_find(attrs, RTA_OIF), 0), route->netdev);
	if (source.length == sizeof(struct in_addr))
		route->source = as_gid(AF_INET, source.data);
	else if (source.length == sizeof(struct in6_addr))
		route->source = as_gid(AF_INET6, source.data);
}

static int ask_for_route(const struct sockaddr *to, struct route *route)
{
	struct exchange exchange = {};
	struct rtmsg *header = exchange_begin(&exchange, RTM_GETROUTE, sizeof(*header));
	const struct span address = raw_address(to);
	int code;

	*header = (struct rtmsg){ .rtm_family = to->sa_family, .rtm_dst_len = 8 * address.length };
	exchange_put(&exchange, RTA_DST, address.data, address.length);
	if (to->sa_family == AF_INET6)
		exchange_put(&exchange, RTA_OIF, &((const struct sockaddr_in6 *)to)->sin6_scope_id,
			     sizeof(u32));
	code = exchange_run(&exchange);
	if (!code)
		read_route(header, exchange.attrs, route);
	return code;
}

int route_get(const char *destination, struct route *route)
{
	/* One type gives one result; to sort several, glibc would open sockets. */
	const struct addrinfo hints = { .ai_flags = AI_NUMERICHOST, .ai_socktype = SOCK_DGRAM };
	struct addrinfo *found;
	struct in_addr ipv4;
	int code;

	/* getaddrinfo() alone would take "10" for 0.0.0.10. */
	if ((!strchr(destination, ':') && inet_pton(AF_INET, destination, &ipv4) != 1) ||
	    getaddrinfo(destination, NULL, &hints, &found))
		return error_set(EINVAL, "bad address '%s': expected an IPv4 or IPv6 address",
				 destination);
	*route = (struct route){};
	code = ask_for_route(found->ai_addr, route);
	freeaddrinfo(found);
	return code ? error_errno(code, "there is no route to %s", destination) : 0;
}

static bool is_vlan_of(const char *netdev, const char *parent)
{
	struct exchange exchange = {};
	char lower[IFNAMSIZ];
	struct span info;

	exchange_begin(&exchange, RTM_GETLINK, sizeof(struct ifinfomsg));
	exchange_put(&exchange, IFLA_IFNAME, netdev, strlen(netdev) + 1);
	/* With a namespace id, the index is not one of ours. */
	if (exchange_run(&exchange) || span_find(exchange.attrs, IFLA_LINK_NETNSID))
		return false;
	info = attr_payload(span_find(exchange.attrs, IFLA_LINKINFO));
	return !strcmp(attr_string(span_find(info, IFLA_INFO_KIND)) ?: "", "vlan") &&
	       if_indextoname(attr_number_or(span_find(exchange.attrs, IFLA_LINK), 0), lower) &&
	       !strcmp(lower, parent);
}

bool netdev_carries(const char *parent, const char *netdev)
{
	return *parent && (!strcmp(netdev, parent) || is_vlan_of(netdev, parent));
}

bool netdev_entry_read(const struct ifaddrs *entry, struct netdev_address *found)
{
	const int family = entry->ifa_addr ? entry->ifa_addr->sa_family : AF_UNSPEC;

	if (family != AF_INET && family != AF_INET6)
		return false;
	/* An IPv4 address may carry a label, as in "eth0:1". */
	snprintf(found->netdev, sizeof(found->netdev), "%.*s", (int)strcspn(entry->ifa_name, ":"),
		 entry->ifa_name);
	found->address = as_gid(family, raw_address(entry->ifa_addr).data);
	return true;
}

/* The C library has its own socket, so the log gets only the result. */
int netdevs_read(struct ifaddrs **all)
{
	char text[INET6_ADDRSTRLEN];
	struct netdev_address found;

	if (getifaddrs(all))
		return error_errno(errno, "cannot list the netdevs");
	for (const struct ifaddrs *entry = *all; entry && debug_is_on(); entry = entry->ifa_next) {
		if (netdev_entry_read(entry, &found)) {
			address_format(&found.address, text);
			debug("getifaddrs: netdev %s has %s", found.netdev, text);
		} else {
			debug("getifaddrs: netdev %s flags 0x%x", entry->ifa_name,
			      entry->ifa_flags);
		}
	}
	return 0;
}

bool netdev_has_address(const struct ifaddrs *all, const char *netdev,
			const struct in6_addr *address)
{
	struct netdev_address own;

	for (const struct ifaddrs *entry = all; entry; entry = entry->ifa_next)
		if (netdev_entry_read(entry, &own) && !strcmp(own.netdev, netdev) &&
		    IN6_ARE_ADDR_EQUAL(&own.address, address))
			return true;
	return false;
}

bool netdev_default_gid(const struct ifaddrs *all, const char *netdev, struct in6_addr *gid)
{
	for (const struct ifaddrs *entry = all; entry; entry = entry->ifa_next) {
		const struct sockaddr_ll *link = (const struct sockaddr_ll *)entry->ifa_addr;
		const u8 *mac;

		if (!link || link->sll_family != AF_PACKET || strcmp(entry->ifa_name, netdev) != 0)
			continue;
		/* glibc leaves room for addresses longer than the struct's. */
		mac = (const u8 *)link + offsetof(struct sockaddr_ll, sll_addr);
		if (link->sll_halen == INFINIBAND_ALEN)
			memcpy(gid, mac + INFINIBAND_ALEN - sizeof(*gid), sizeof(*gid));
		else if (link->sll_halen == ETH_ALEN)
			*gid = (struct in6_addr){ .s6_addr = { 0xfe, 0x80, [8] = mac[0] ^ 2, mac[1],
							       mac[2], 0xff, 0xfe, mac[3], mac[4],
							       mac[5] } };
		return link->sll_halen == INFINIBAND_ALEN || link->sll_halen == ETH_ALEN;
	}
	return false;
}

u64 netdev_mtu(const char *netdev)
{
	const int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	struct ifreq request = {};
	u64 mtu = VALUE_UNKNOWN;

	if (fd < 0)
		return mtu;
	snprintf(request.ifr_name, sizeof(request.ifr_name), "%s", netdev);
	if (!ioctl(fd, SIOCGIFMTU, &request))
		mtu = request.ifr_mtu;
	close(fd);
	return mtu;
}
