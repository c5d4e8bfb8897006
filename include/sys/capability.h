/* SPDX-License-Identifier: GPL-2.0-only */
/* Privileges and namespaces, to tell what is refused or hidden, and why. */
#ifndef SYS_CAPABILITY_H
#define SYS_CAPABILITY_H

#include <linux/capability.h>

#include "host/host.h"

/* Do we have this CAP_* in the initial user namespace? The RDMA stack asks for that. */
bool has_host_capability(struct host *host, unsigned int capability);
/* Both give true where it cannot be told. A @pid of 0 is this process. */
bool in_host_user_namespace(struct host *host, u32 pid);
bool in_host_pid_namespace(struct host *host);
/* Of a @kind such as "net". False where it cannot be told. */
bool namespaces_differ(struct host *host, u32 a, u32 b, const char *kind);
/* Has it another mount namespace or root than ours? Likewise. */
bool has_other_files(struct host *host, u32 pid);

#endif
