/* SPDX-License-Identifier: GPL-2.0-only */
/* A sink that counts the records with equal values in some fields. */
#ifndef RECORD_GROUP_H
#define RECORD_GROUP_H

#include "base/map.h"
#include "record/row.h"

struct grouper {
	struct sink sink;
	struct row_type type; /* the fields of @by, and last "count" */
	struct map by_hash;   /* of rows, chained where hashes collide */
	struct row **rows;    /* in order of first appearance */
	size_t count;
};

/* @by must outlive @grouper. */
int grouper_init(struct grouper *grouper, const struct schema *by);
/* Without fields there is one group, even of no records. */
int grouper_flush(struct grouper *grouper, struct sink *next);
void grouper_free(struct grouper *grouper);

#endif
