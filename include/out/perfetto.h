/* SPDX-License-Identifier: GPL-2.0-only */
/* A timeline in Chrome's JSON trace format, which Perfetto opens. It is written as it grows. */
#ifndef OUT_PERFETTO_H
#define OUT_PERFETTO_H

#include "base/writer.h"
#include "record/record.h"

/* Zeroed, it ignores everything. */
struct perfetto {
	const char *path;
	struct writer writer;
	u32 track_count;
};

/* @title names the group that holds the tracks. */
int perfetto_open(struct perfetto *perfetto, const char *path, const char *title);
int perfetto_flush(struct perfetto *perfetto);
/* Returns @status, or else a failure to write. */
int perfetto_close(struct perfetto *perfetto, int status);

/* Returns the number of the new track, counted from 1. */
__printf(2, 3) u32 perfetto_track(struct perfetto *perfetto, const char *format, ...);
/* The slices of a track may nest, but not overlap. @details may be NULL. */
void perfetto_slice(struct perfetto *perfetto, u32 track, const char *name, u64 start_ns,
		    u64 duration_ns, const struct record *details);
void perfetto_instant(struct perfetto *perfetto, u32 track, const char *name, u64 time_ns,
		      const struct record *details);

#endif
