/* SPDX-License-Identifier: GPL-2.0-only */
/* Who has a character device open, according to /proc. */
#ifndef SYS_HOLDER_H
#define SYS_HOLDER_H

#include <sys/types.h>

#include "host/host.h"

struct holder {
	u32 pid;
	int fd;
	dev_t device;
};

struct holders {
	struct holder *list; /* a process's are together */
	size_t count;
};

/*
 * The descriptors that @pid has on any character device, or with a @pid of 0 those
 * that any process we may look into has on @device. Only -ENOMEM leaves a message.
 * The caller frees the list, even after a failure.
 */
int holders_read(struct host *host, u32 pid, dev_t device, struct holders *holders);
bool holders_share_file(struct host *host, const struct holder *a, const struct holder *b);

struct sole_holder {
	u32 pid;
	size_t files; /* 0 if there is no such process, or more than one */
};

/* How many open files of the device @pid is known to own. */
typedef size_t owned_fn(u32 pid, void *context);

/* Find the one process that has @device open more often than @owned explains. */
int holders_find_sole(struct host *host, dev_t device, owned_fn *owned, void *context,
		      struct sole_holder *sole);

#endif
