/* SPDX-License-Identifier: GPL-2.0-only */
/* A sink that keeps the first records in some order, and no others. */
#ifndef RECORD_SORT_H
#define RECORD_SORT_H

#include "record/row.h"

struct sorter {
	struct sink sink;
	struct row_type type; /* its last field is the key */
	bool descending;
	u64 limit;
	u64 seen;
	struct row **rows;
	size_t count;
	const struct row *cutoff; /* a record that does not sort before this is out */
};

/* Records that lack @key come last; equal ones keep their order. */
int sorter_init(struct sorter *sorter, const struct schema *schema, const struct field *key,
		bool descending, u64 limit);
int sorter_flush(struct sorter *sorter, struct sink *next);
void sorter_free(struct sorter *sorter);

#endif
