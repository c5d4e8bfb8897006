/* SPDX-License-Identifier: GPL-2.0-only */
/* Shapes a stream of records: group, then choose fields, then sort and limit. */
#ifndef RECORD_SHAPE_H
#define RECORD_SHAPE_H

#include "record/group.h"
#include "record/sort.h"

/* Zeroed, it changes nothing. */
struct shape {
	const char *fields; /* a comma list */
	const char *sort;
	bool descending;
	u64 limit;
	bool count;
	const char *by; /* a comma list */
};

struct shaper {
	struct sink *input; /* where the records go */

	struct sink notice, choose, take_first;
	struct sink *output;
	struct schema by, chosen;
	struct grouper grouper;
	struct sorter sorter;
	bool groups, sorts;
	u64 unseen; /* of the first 64 chosen fields, the picked pairs that no record has had */
	bool has_noticed;
	u64 room; /* for records, under the limit */
};

/* Fails for a field that @schema lacks. Call shaper_free() in either case. */
int shaper_init(struct shaper *shaper, const struct shape *shape, const struct schema *schema,
		struct sink *output);
/* Has the limit been reached, so that it takes no more? */
static inline bool shaper_is_full(const struct shaper *shaper)
{
	return shaper->input && !shaper->room;
}

/* Look which of the picked pairs @record has. What comes through the input is noticed anyway. */
void shaper_notice(struct shaper *shaper, const struct record *record);
/* Fails if there were records, and none had one of the picked pairs. */
int shaper_check_picks(const struct shaper *shaper);
/* Pass on what was held back. @status is that of the records' source. */
int shaper_finish(struct shaper *shaper, int status);
void shaper_free(struct shaper *shaper);

#endif
