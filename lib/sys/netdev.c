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
#include "sys/attrs.h"
#include "sys/netdev.h"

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

/* These return 0 or a positive errno. */
static int read_route(struct span datagram, struct route *route)
{
	const struct nlmsghdr *message = span_next_message(&datagram);
	const struct rtmsg *header;
	struct span attrs, source;

	if (!message || message->nlmsg_len < NLMSG_LENGTH(sizeof(*header)))
		return EBADMSG;
	if (message->nlmsg_type == NLMSG_ERROR)
		return message_errno(message) ?: EBADMSG;
	header = NLMSG_DATA(message);
	attrs = (struct span){ (const char *)(header + 1),
			       message_payload(message).length - sizeof(*header) };

	route->is_local = header->rtm_type == RTN_LOCAL;
	if_indextoname(attr_number_or(span_find(attrs, RTA_OIF), 0), route->netdev);
	source = attr_payload(span_find(attrs, RTA_PREFSRC));
	if (source.length == sizeof(struct in_addr))
		route->source = as_gid(AF_INET, source.data);
	else if (source.length == sizeof(struct in6_addr))
		route->source = as_gid(AF_INET6, source.data);
	return 0;
}

static int ask_for_route(const struct sockaddr *to, struct route *route)
{
	_Alignas(struct nlmsghdr) char buffer[ROUTE_BUFFER_SIZE];
	struct mnl_socket *socket = mnl_socket_open2(NETLINK_ROUTE, SOCK_CLOEXEC);
	struct nlmsghdr *request = mnl_nlmsg_put_header(buffer);
	struct rtmsg *header = mnl_nlmsg_put_extra_header(request, sizeof(*header));
	const struct span address = raw_address(to);
	ssize_t length;
	int code;

	if (!socket)
		return errno;
	request->nlmsg_type = RTM_GETROUTE;
	request->nlmsg_flags = NLM_F_REQUEST;
	*header = (struct rtmsg){ .rtm_family = to->sa_family, .rtm_dst_len = 8 * address.length };
	mnl_attr_put(request, RTA_DST, address.length, address.data);
	if (to->sa_family == AF_INET6)
		mnl_attr_put_u32(request, RTA_OIF,
				 ((const struct sockaddr_in6 *)to)->sin6_scope_id);

	length = mnl_socket_sendto(socket, request, request->nlmsg_len);
	if (length > 0)
		length = mnl_socket_recvfrom(socket, buffer, sizeof(buffer));
	code = length < 0 ? errno : read_route((struct span){ buffer, length }, route);
	mnl_socket_close(socket);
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

/* An IPv4 address may carry a label, as in "eth0:1". */
static bool belongs_to(const struct ifaddrs *entry, const char *netdev)
{
	const size_t length = strcspn(entry->ifa_name, ":");

	return entry->ifa_addr && length == strlen(netdev) &&
	       !memcmp(entry->ifa_name, netdev, length);
}

bool netdev_has_address(const struct ifaddrs *all, const char *netdev,
			const struct in6_addr *address)
{
	for (const struct ifaddrs *entry = all; entry; entry = entry->ifa_next) {
		const int family = belongs_to(entry, netdev) ? entry->ifa_addr->sa_family :
							       AF_UNSPEC;
		struct in6_addr own;

		if (family != AF_INET && family != AF_INET6)
			continue;
		own = as_gid(family, raw_address(entry->ifa_addr).data);
		if (IN6_ARE_ADDR_EQUAL(&own, address))
			return true;
	}
	return false;
}

bool netdev_default_gid(const struct ifaddrs *all, const char *netdev, struct in6_addr *gid)
{
	for (const struct ifaddrs *entry = all; entry; entry = entry->ifa_next) {
		const struct sockaddr_ll *link = (const struct sockaddr_ll *)entry->ifa_addr;
		const u8 *mac;

		if (!belongs_to(entry, netdev) || link->sll_family != AF_PACKET)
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
