/* SPDX-License-Identifier: GPL-2.0-only */
/* The columns of each table: what they hold, how it reads, and how it sorts. */
#ifndef RDMA_TOP_COLUMNS_H
#define RDMA_TOP_COLUMNS_H

#include "base/writer.h"
#include "rdma/top/model.h"

#define MAX_COLUMNS 20

enum content {
	/* Labels */
	CONTENT_TEXT,
	CONTENT_PATH, /* its end says most */
	CONTENT_STATE,
	/* Figures */
	CONTENT_ID,
	CONTENT_COUNT,
	CONTENT_SIZE,
	/* Rates */
	CONTENT_THROUGHPUT,
	CONTENT_RATE,
	CONTENT_HISTORY,
};

struct column {
	const char *heading; /* NULL ends a table */
	enum content content;
	unsigned int source; /* an enum label or figure */
	unsigned int rank;   /* on a narrow screen the lowest get the room */
	bool is_alarming;    /* unless it is zero */
	bool sorts_first;
};

extern const struct column *const columns_of[SUBJECTS];

static inline bool column_is_text(const struct column *column)
{
	return column->content <= CONTENT_STATE;
}

/* NAN if it is unknown or no number. */
double column_number(const struct column *column, const struct entry *entry);
bool column_is_known(const struct column *column, const struct entry *entry);
/* Of two known values: names and ids rise, amounts fall. */
int column_compare(const struct column *column, const struct entry *a, const struct entry *b);
bool column_falls(const struct column *column);
/* Any cell but a history. */
void column_put(struct writer *writer, const struct column *column, const struct entry *entry,
		bool in_bytes);
void put_throughput(struct writer *writer, double bytes_per_second, bool in_bytes);

#endif
