/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Routes to any address, from a few. The prefixes of all tables and rules divide the
 * addresses into groups that the kernel routes alike, and one stands in for each group.
 */
#ifndef SNAPSHOT_ROUTES_H
#define SNAPSHOT_ROUTES_H

#include <netinet/in.h>

#include "host/host.h"

/* Far more than a node has, unless it takes a full feed of BGP. */
#define MAX_ROUTES 8192

/* Ask @host for the route of every stand-in. */
void routes_ask_all(struct host *host);
/* Fails with -ENOMSG where no other address can stand in for @address. */
int routes_find_stand_in(struct host *host, const char *address, char stand_in[INET6_ADDRSTRLEN]);

#endif
