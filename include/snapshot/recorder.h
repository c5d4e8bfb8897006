/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The live host, with each answer kept in a snapshot. A frame asks each question once,
 * and waiting begins the next. No question can hang it, and no frame outlasts its limit.
 */
#ifndef SNAPSHOT_RECORDER_H
#define SNAPSHOT_RECORDER_H

#include "live/guard.h"
#include "snapshot/replay.h"

#define FRAME_SECONDS 30

struct recorder {
	struct host host;
	struct snapshot *snapshot;
	struct guard guard;
	u64 start, deadline;
	char view[VIEW_SIZE];
	struct map silent; /* what did not answer once, and so is asked no more */
	size_t unread_count;
	char first_unread[512];
	bool is_full, is_out_of_memory;
};

/* @snapshot is empty, but for its interval and what it is to have. Close it in either case. */
int recorder_open(struct recorder *recorder, struct snapshot *snapshot);
/* Would the file stay within its limits with another frame? */
bool recorder_has_room(struct recorder *recorder);
void recorder_close(struct recorder *recorder);

#endif
