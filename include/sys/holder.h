/* SPDX-License-Identifier: GPL-2.0-only */
/* Who has a character device open, according to /proc. */
#ifndef SYS_HOLDER_H
#define SYS_HOLDER_H

#include <sys/types.h>

#include "base/types.h"

struct holder {
	u32 pid;
	int fd;
	dev_t device;
};

typedef int holder_fn(const struct holder *holder, void *context);

/*
 * Call @visit, until it returns non-zero, for each descriptor that @pid has on
 * any character device. Fails with -ENOENT or -EACCES, and leaves no message.
 */
int holders_in_process(u32 pid, holder_fn *visit, void *context);
/* The same for every process that we may look into. */
int holders_in_system(holder_fn *visit, void *context);

bool holders_share_file(const struct holder *a, const struct holder *b);

struct heir {
	u32 pid;
	size_t files; /* 0 if there is no such process, or more than one */
};

/* How many open files of the device @pid is known to own. */
typedef size_t owned_fn(u32 pid, void *context);

/* Find the one process that has @device open more often than @owned explains. */
int holders_find_heir(dev_t device, owned_fn *owned, void *context, struct heir *heir);

#endif
