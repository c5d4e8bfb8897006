/* SPDX-License-Identifier: GPL-2.0-only */
/* How a netdev sorts traffic into priorities, and what it does for each under congestion. */
#ifndef SYS_DCB_H
#define SYS_DCB_H

#include "host/host.h"

#define PRIORITIES 8
#define DSCPS 64

/* The masks have a bit for each priority, or are VALUE_UNKNOWN. */
struct dcb {
	u64 pfc;
	u64 lacks_ecn; /* only OFED tells */
	bool trusts_dscp;
	u8 priority[DSCPS];
};

void dcb_read(struct host *host, const char *netdev, struct dcb *dcb);

#endif
