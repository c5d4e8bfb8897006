/* SPDX-License-Identifier: GPL-2.0-only */
/* The limits that RDMA objects are charged to: locked memory, and the rdma cgroup. */
#ifndef SYS_LIMITS_H
#define SYS_LIMITS_H

#include <limits.h>
#include "host/host.h"

/* In bytes. Each may be VALUE_UNKNOWN, and the last two VALUE_UNLIMITED. */
struct memlock {
	u64 pinned; /* VmPin, which counts a page once for each registration */
	u64 limit;
	u64 headroom; /* CAP_IPC_LOCK lifts the limit */
};

void memlock_read(struct host *host, u32 pid, struct memlock *memlock);

enum cgroup_resource {
	CGROUP_HANDLES, /* hca_handle: user contexts */
	CGROUP_OBJECTS, /* hca_object: all else */
	CGROUP_RESOURCES
};

struct cgroup_limit {
	u64 max, current;
	u64 headroom;	    /* VALUE_UNLIMITED if there is no limit; then the rest is not set */
	size_t path_length; /* of the cgroup that sets it: this much of the one asked about */
};

/* Take apart the text of rdma.max or rdma.current. Returns false if it has no line for @device. */
bool cgroup_amounts_parse(char *text, const char *device, u64 amounts[CGROUP_RESOURCES]);
/*
 * For each resource, the limit with the least headroom in @cgroup and its ancestors.
 * Fails with a refusal if one of them cannot be read, and @limits then has none.
 */
int cgroup_limits_read(struct host *host, const char *cgroup, const char *device,
		       struct cgroup_limit limits[CGROUP_RESOURCES]);

#endif
