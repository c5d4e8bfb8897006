/* SPDX-License-Identifier: GPL-2.0-only */
/* A snapshot as a host. Waiting takes no time, and leads to the next frame. */
#ifndef SNAPSHOT_REPLAY_H
#define SNAPSHOT_REPLAY_H

#include "snapshot/snapshot.h"

#define VIEW_SIZE 96

struct replay {
	struct host host;
	const struct snapshot *snapshot;
	size_t frame;
	u64 time;
	char view[VIEW_SIZE];
	/* The first file or the like that was not read, since its caller may take it for absent. */
	char unread[HOST_GAP_SIZE];
};

/* At the first frame. */
void replay_init(struct replay *replay, const struct snapshot *snapshot);

#endif
