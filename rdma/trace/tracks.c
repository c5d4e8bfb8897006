// SPDX-License-Identifier: GPL-2.0-only
/*
 * The tracks of the timeline. They go by name, so what is renamed, or takes over
 * the number of something else, never shows under the old name.
 */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "rdma/trace/tracer.h"

/* Then all are forgotten, and what is still active goes on in a new track. */
#define MAX_TRACKS 32768

struct track {
	struct perfetto *perfetto;
	u32 number;
	u64 busy_until_ns;
};

struct track *trace_track(struct trace *trace, const char *format, ...)
{
	struct track *track;
	char name[256];
	va_list args;
	u64 key;

	va_start(args, format);
	vsnprintf(name, sizeof(name), format, args);
	va_end(args);
	key = hash_bytes(0, name, strlen(name));
	track = map_get(&trace->tracks, key);
	if (track)
		return track;
	if (trace->tracks.count == MAX_TRACKS)
		map_clear(&trace->tracks, free);
	track = map_get_or_add(&trace->tracks, key, sizeof(*track));
	if (track)
		*track = (struct track){ &trace->perfetto,
					 perfetto_track(&trace->perfetto, "%s", name) };
	return track;
}

void track_slice(struct track *track, const char *name, u64 start_ns, u64 duration_ns,
		 const struct record *details)
{
	const u64 start = max_u64(start_ns, track->busy_until_ns);

	track->busy_until_ns = max_u64(start, start_ns + duration_ns);
	perfetto_slice(track->perfetto, track->number, name, start, track->busy_until_ns - start,
		       details);
}

void track_instant(const struct track *track, const char *name, u64 time_ns,
		   const struct record *details)
{
	perfetto_instant(track->perfetto, track->number, name, time_ns, details);
}
