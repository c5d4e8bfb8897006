/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A provider's functions that post and poll. They have no symbols, so they are found
 * through the pointers in a process's own QPs, and named by their places in a file.
 */
#ifndef RDMA_TRACE_WR_FUNCTIONS_H
#define RDMA_TRACE_WR_FUNCTIONS_H

#include "base/map.h"
#include "bpf/wr.h"
#include "sys/maps.h"

struct function {
	enum wr_role role;
	int file;     /* open for as long as its finder */
	u64 identity; /* of that file, as far as one process can tell it from another */
	u64 offset;
};

struct functions {
	struct function *list;
	size_t count;
};

/* Set @host and @pid, and zero the rest. */
struct finder {
	struct host *host;
	u32 pid;
	struct functions found;
	struct map files;  /* by identity */
	bool has_seen_rts; /* on an extended QP */
	/* Both spare work while many QPs come at once; finder_rest() drops them. */
	struct maps maps;
	struct map files_by_address;
};

static inline bool function_is(const struct function *a, const struct function *b)
{
	return a->identity == b->identity && a->offset == b->offset;
}

/* Unless it is there. */
int functions_add(struct functions *functions, const struct function *function);
bool functions_have(const struct functions *functions, const struct function *function);

/*
 * Add the functions of the QP at @address. With no message, it returns -EAGAIN if none is
 * there yet, and -EINPROGRESS if it may get others: mlx5 changes one when the QP reaches RTS.
 */
int finder_add_qp(struct finder *finder, u64 address);
int finder_add_function(struct finder *finder, enum wr_role role, u64 address);
void finder_rest(struct finder *finder);
void finder_free(struct finder *finder);

/* wr_rehearsal.c: those of the host's own providers, as far as they can be had. */
void rehearse(struct finder *finder, const struct device *device);

#endif
