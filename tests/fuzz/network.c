// SPDX-License-Identifier: GPL-2.0-only
/* The made-up host has one netdev, and no socket that leads anywhere. */
#include <arpa/inet.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <netdb.h>
#include <netpacket/packet.h>

#include "tests/fuzz/fuzz.h"

#define NETDEV_INDEX 2

static char netdev[] = "eth0";

FAKE(int, socket, int family, int type, int protocol)
{
	return family == AF_UNIX ? descriptor_open("/dev/null") : fail_with(EAFNOSUPPORT);
}

FAKE(int, setsockopt, int fd, int level, int name, const void *value, socklen_t length)
{
	return 0;
}

FAKE(int, getsockopt, int fd, int level, int name, void *value, socklen_t *length)
{
	return 0;
}

FAKE(int, getifaddrs, struct ifaddrs **all)
{
	static struct sockaddr_ll mac = { AF_PACKET, .sll_halen = 6, .sll_addr = { 2, [5] = 1 } };
	static struct sockaddr_in ipv4 = { AF_INET };
	static struct ifaddrs entries[] = {
		{ &entries[1], netdev, .ifa_addr = (struct sockaddr *)&mac },
		{ NULL, netdev, .ifa_addr = (struct sockaddr *)&ipv4 },
	};

	inet_pton(AF_INET, "192.0.2.1", &ipv4.sin_addr);
	*all = entries;
	return 0;
}

FAKE(void, freeifaddrs, struct ifaddrs *all)
{
}

FAKE(struct if_nameindex *, if_nameindex, void)
{
	static struct if_nameindex all[] = { { NETDEV_INDEX, netdev }, {} };

	return all;
}

FAKE(void, if_freenameindex, struct if_nameindex *all)
{
}

FAKE(char *, if_indextoname, unsigned int index, char name[IF_NAMESIZE])
{
	return index == NETDEV_INDEX ? memcpy(name, netdev, sizeof(netdev)) : NULL;
}

/* The real one asks the kernel about the netdev in "fe80::1%eth0". */
FAKE(int, getaddrinfo, const char *text, const char *service, const struct addrinfo *hints,
     struct addrinfo **found)
{
	static struct sockaddr_in6 ipv6 = { AF_INET6 };
	static struct sockaddr_in ipv4 = { AF_INET };
	static struct addrinfo result;

	if (inet_pton(AF_INET, text, &ipv4.sin_addr) == 1)
		result.ai_addr = (struct sockaddr *)&ipv4;
	else if (inet_pton(AF_INET6, text, &ipv6.sin6_addr) == 1)
		result.ai_addr = (struct sockaddr *)&ipv6;
	else
		return EAI_NONAME;
	*found = &result;
	return 0;
}

FAKE(void, freeaddrinfo, struct addrinfo *found)
{
}
