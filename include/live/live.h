/* SPDX-License-Identifier: GPL-2.0-only */
/* The system that we run on, as a host. */
#ifndef LIVE_LIVE_H
#define LIVE_LIVE_H

#include "host/host.h"
#include "live/netlink.h"

extern struct host live_host;

/* Its socket for single requests, opened on first use. */
int live_socket(struct netlink **netlink);

/* Begin a request about a device, and about a port unless that is PORT_ANY. */
void device_request(struct request *request, u16 command, const struct device *device, u32 port);
/* The kernel has no errno for a device that is gone. Returns -ENODEV if so, and otherwise @err. */
int unless_gone(const struct device *device, int err);

#endif
