/* SPDX-License-Identifier: GPL-2.0-only */
/* Visits each of a device's objects of one kind once, in order of id. */
#ifndef LIB_LIVE_WALK_H
#define LIB_LIVE_WALK_H

#include "lib/live/cursor.h"

struct walk {
	const struct question *question;
	answer_fn *take;
	void *context;

	u64 next, end; /* the ids that are not settled yet */
	u64 found;
	u64 expected;	   /* finding that many ends the walk; may be VALUE_UNKNOWN */
	u64 qp_count;	   /* at the start; VALUE_UNKNOWN once it is of no use */
	bool is_uncertain; /* a lasting object may have been missed */
	bool shows_driver_qps;

	struct netlink *lookups;
	u32 port;   /* to ask on first */
	u64 misses; /* in a row, by id */

	struct cursor cursors[2];
	unsigned int active;
	unsigned int dumps;	 /* started so far */
	u64 stalled_at;		 /* the gap that the cursors are failing to span */
	unsigned int attempts;	 /* at that gap */
	unsigned int agreements; /* new dumps in a row that found it again */
	bool is_fresh;		 /* the active cursor was started for that gap */
};

/* Among walk.c, lookup.c and qp_lookup.c */

#define WALK_BLOCKED 1

static inline const char *walk_noun(const struct walk *walk)
{
	return walk->question->table->noun ?: walk->question->table->name;
}

/* Explain @err, the answer to the look-up of @id, or with ID_END to a dump. */
int walk_refused(const struct walk *walk, u64 id, int err);
int walk_take(struct walk *walk, struct span attrs);
/*
 * Settle the ids below @end by asking for each. Stops after @max_misses misses in
 * a row, and returns WALK_BLOCKED at an object that only a dump can deliver.
 */
int walk_look_up(struct walk *walk, u64 end, u64 max_misses);
/* Go on by id alone, after a record that stops every dump. */
int walk_past_oversized(struct walk *walk);

/* What walk->qp_count starts as. */
u64 walk_count_qps(const struct walk *walk);
/* The same as walk_look_up(), but it ends the walk if the kernel's count vouches for that. */
int walk_look_up_qps(struct walk *walk, u64 end, u64 max_misses);

/*
 * With serial ids, reaching the count ends the walk: either all that we found
 * was there at the start, or we have met a newer object and so passed the rest.
 */
static inline bool walk_is_done(const struct walk *walk)
{
	return walk->next >= walk->end || walk->found >= walk->expected;
}

#endif
