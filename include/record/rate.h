/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Turns the counters in records, their KIND_PAIRS field, into
 * rates: NAME becomes NAME_per_s. Their other fields tell the records apart.
 */
#ifndef RECORD_RATE_H
#define RECORD_RATE_H

#include "base/map.h"
#include "record/row.h"

#define RATE_SUFFIX "_per_s"

struct rates {
	struct sink *next;
	struct row_type type;
	struct map before, now; /* samples, by a hash of what they are of */
};

/*
 * @schema has one field of pairs. In @rates->type any of them can be picked. @fields is the
 * comma list that will be chosen from that, or NULL; no other field on request is read.
 */
int rates_init(struct rates *rates, const struct schema *schema, const char *fields,
	       struct sink *next);
/* Take a sample that was read at @time, in nanoseconds. */
int rates_put(struct rates *rates, const struct record *record, u64 time);
/*
 * Call between two samplings. Only what both had is passed on, and of that no
 * counter that went back, since its rate cannot be known.
 */
void rates_advance(struct rates *rates);
void rates_free(struct rates *rates);

#endif
