/* SPDX-License-Identifier: GPL-2.0-only */
/* Who has a character device open, according to /proc. */
#ifndef SYS_HOLDER_H
#define SYS_HOLDER_H

#include <sys/types.h>

#include "base/map.h"
#include "host/host.h"

struct holder {
	u32 pid;
	int fd;
	dev_t device;
	u32 file; /* the same for those in one list that share an open file */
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

struct sole_holder {
	u32 pid;
	size_t files; /* 0 if there is no such process, or more than one */
};

/*
 * Find the one process that has @device open more often than is explained. @owned has
 * a size_t for each pid: how many open files of the device it is known to own.
 */
int holders_find_sole(struct host *host, dev_t device, const struct map *owned,
		      struct sole_holder *sole);

#endif
