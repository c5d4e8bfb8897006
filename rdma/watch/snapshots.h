/* SPDX-License-Identifier: GPL-2.0-only */
/* `snapshot FOLDER`: a child saves one on a failure, while the watch goes on. */
#ifndef RDMA_WATCH_SNAPSHOTS_H
#define RDMA_WATCH_SNAPSHOTS_H

#include <limits.h>

#include "rdma/watch/log.h"

struct snapshots {
	const char *folder; /* or NULL */
	char host[sizeof(((struct host_identity *)0)->name)];
	u64 started_at; /* the last one */

	/* While one is being taken: */
	pid_t child;
	int messages; /* the pipe from its standard error */
	char path[PATH_MAX], last_message[CAUSE_SIZE];
};

/* Make the folder if it is not there, and check that it can be written. */
int snapshots_prepare(struct snapshots *snapshots, struct host *host);
/* Start one if @log has had trouble and the last is long enough ago. Tell of one that is done. */
int snapshots_tend(struct snapshots *snapshots, struct log *log);
/* The same at the end, with a wait for the one under way. */
int snapshots_finish(struct snapshots *snapshots, struct log *log);

#endif
