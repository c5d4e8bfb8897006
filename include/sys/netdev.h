/* SPDX-License-Identifier: GPL-2.0-only */
/* Netdevs, their addresses and routes, in the host's present network namespace. */
#ifndef SYS_NETDEV_H
#define SYS_NETDEV_H

#include <net/if.h>
#include <netinet/in.h>

#include "host/host.h"

struct netdev {
	u32 index;
	char name[IFNAMSIZ];
	u64 mtu;
	bool is_up;	 /* as the administrator has set it */
	bool is_running; /* and it has a link */
	bool is_ipoib;
	u64 carrier_losses; /* or VALUE_UNKNOWN */
	u32 master;	    /* the bond, bridge or VRF that it is in, or 0 */
	u32 vlan_parent;    /* 0 unless it is a VLAN on one of these netdevs */
	/* What its link-layer address implies: IPoIB's own, Ethernet's link-local one, or zero. */
	struct in6_addr default_gid;
};

/* Addresses are held as GIDs hold them: IPv4 as ::ffff:a.b.c.d. */
struct netdev_address {
	u32 index; /* of its netdev */
	struct in6_addr address;
	unsigned int prefix_length; /* of the 128 bits */
};

#define IPV4_MAPPED_BITS 96

struct netdevs {
	struct netdev *list;
	size_t count;
	struct netdev_address *addresses;
	size_t address_count;
};

/* Free @all even after a failure. */
int netdevs_read(struct host *host, struct netdevs *all);
void netdevs_free(struct netdevs *all);
/* Where there is none, these give one without a name, an index or a known MTU. */
const struct netdev *netdev_by_name(const struct netdevs *all, const char *name);
const struct netdev *netdev_by_index(const struct netdevs *all, u32 index);
bool netdev_has_address(const struct netdevs *all, const char *name,
			const struct in6_addr *address);
/* Of one, without listing all; VALUE_UNKNOWN if there is no such netdev. */
u64 netdev_mtu(struct host *host, const char *name);

/* Is @netdev the same as @parent, or a VLAN on it? */
static inline bool netdev_carries(const struct netdev *parent, const struct netdev *netdev)
{
	return parent->index && (netdev == parent || netdev->vlan_parent == parent->index);
}

struct route {
	u32 netdev;
	struct in6_addr source;
	bool is_local; /* to an address of our own */
};

/* The route that the kernel would take to @destination, a numeric address. */
int route_get(struct host *host, const struct netdevs *all, const char *destination,
	      struct route *route);

/* Zero unless @bytes are as many as an IPv4 or an IPv6 address has. */
struct in6_addr address_from_bytes(struct span bytes);
/* Of IPv6, or of IPv4. */
bool address_is_link_local(const struct in6_addr *address);
bool address_has_prefix(const struct in6_addr *address, const struct in6_addr *prefix,
			unsigned int length);
void address_format(const struct in6_addr *address, char text[INET6_ADDRSTRLEN]);

#endif
