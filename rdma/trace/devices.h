/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Without BTF a program knows a device only by its name or by its uverbs node.
 * Netlink tells the rest, but both pass on to later devices, so it matters when.
 */
#ifndef RDMA_TRACE_DEVICES_H
#define RDMA_TRACE_DEVICES_H

#include "bpf/tracer.h"
#include "obj/session.h"

/* Zeroed, it is empty. */
struct device_history {
	struct session session; /* its own, so that the command's devices stay */
	struct device_span *spans;
	size_t count;
	u64 updated_at; /* on clock_now() */
};

/* The device of the word `dev`, which also stands for any that takes its name. */
struct followed_device {
	struct traced_device device; /* as last seen */
	bool is_gone;
	bool has_changed; /* at any time */
};

struct traced_device device_describe(struct session *session, const struct device *device);

/* Look which devices there are now. What cannot be read stays unknown. */
void history_update(struct device_history *history);
/* Add what @device lacks, if only one device can have had its name or node at @time_ns. */
void history_complete(struct device_history *history, struct traced_device *device, u64 time_ns);
/* The device as it is after @time_ns, or NULL if it has gone. Valid until the next update. */
const struct device *history_find(struct device_history *history,
				  const struct traced_device *device, u64 time_ns);
/* Warn if the last update has found it gone, renamed or back under @name. */
void history_follow(const struct device_history *history, struct followed_device *followed,
		    const char *name);
void history_free(struct device_history *history);

#endif
