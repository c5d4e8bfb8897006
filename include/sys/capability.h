/* SPDX-License-Identifier: GPL-2.0-only */
/* Our own privileges, to tell the causes of EPERM apart. */
#ifndef SYS_CAPABILITY_H
#define SYS_CAPABILITY_H

#include "base/types.h"

/* Do we have CAP_NET_ADMIN in the initial user namespace? RDMA netlink asks for that. */
bool is_host_net_admin(void);

#endif
