/* SPDX-License-Identifier: GPL-2.0-only */
/* The limits that RDMA objects are charged to: a process's own, and the rdma cgroup. */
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

enum allowance_kind {
	ALLOWANCE_ADDRESS_SPACE, /* in bytes, as is the next */
	ALLOWANCE_DATA,
	ALLOWANCE_FILES,
	ALLOWANCE_MAPPINGS,
	ALLOWANCES
};

/* Each may be VALUE_UNKNOWN, and the limit VALUE_UNLIMITED. */
struct allowance {
	u64 used, limit;
	u64 ceiling; /* of files: the hard limit, or 0 */
};

/* All but the mappings. Files are counted only if they may be near their limit. */
void allowances_read(struct host *host, u32 pid, struct allowance allowances[ALLOWANCES]);

/* From a list such as "0-7,16", which a newline may end. NULL or a flawed one gives none. */
void cpus_parse(const char *text, struct ranges *cpus);

enum cgroup_resource {
	CGROUP_HANDLES, /* hca_handle: user contexts */
	CGROUP_OBJECTS, /* hca_object: all else */
	CGROUP_RESOURCES
};

struct cgroup_limit {
	u64 max, current;
	u64 headroom;	    /* VALUE_UNLIMITED if there is no limit; then the rest is not set */
	const char *root;   /* where the controller is mounted */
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
