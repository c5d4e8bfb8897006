/* SPDX-License-Identifier: GPL-2.0-only */
/* Netdevs, their addresses and routes, in the caller's network namespace. */
#ifndef SYS_NETDEV_H
#define SYS_NETDEV_H

#include <ifaddrs.h>
#include <net/if.h>
#include <netinet/in.h>

#include "base/types.h"

/* Addresses are held as GIDs hold them: IPv4 as ::ffff:a.b.c.d. */

struct route {
	char netdev[IFNAMSIZ];
	struct in6_addr source;
	bool is_local; /* to an address of our own */
};

/* The route that the kernel would take to @destination, a numeric address. */
int route_get(const char *destination, struct route *route);

struct netdev_address {
	char netdev[IFNAMSIZ];
	struct in6_addr address;
};

/* Every netdev and address. The caller frees them with freeifaddrs(). */
int netdevs_read(struct ifaddrs **all);
/* False if @entry is not an IP address. */
bool netdev_entry_read(const struct ifaddrs *entry, struct netdev_address *found);
/* Is @netdev the same as @parent, or a VLAN on it? */
bool netdev_carries(const char *parent, const char *netdev);

void address_format(const struct in6_addr *address, char text[INET6_ADDRSTRLEN]);
bool netdev_has_address(const struct ifaddrs *all, const char *netdev,
			const struct in6_addr *address);
/* The GID that its link-layer address implies: IPoIB's own, or Ethernet's link-local one. */
bool netdev_default_gid(const struct ifaddrs *all, const char *netdev, struct in6_addr *gid);
/* VALUE_UNKNOWN if there is no such netdev. */
u64 netdev_mtu(const char *netdev);

#endif
