/* SPDX-License-Identifier: GPL-2.0-only */
/* A port, an owner or a QP as top remembers it from one sample to the next. */
#ifndef RDMA_TOP_ENTRY_H
#define RDMA_TOP_ENTRY_H

#include "base/writer.h"
#include "port/port.h"
#include "rdma/top/columns.h"

#define HISTORY_LENGTH 120

enum health {
	HEALTH_NEUTRAL,
	HEALTH_GOOD,
	HEALTH_BAD
};

/* Rates, the newest first. Zeroed, it is empty. */
struct history {
	float rates[HISTORY_LENGTH];
	size_t count;
};

struct entry {
	u64 key;		  /* the same in each sample */
	u64 id;			  /* its pid or QP number, or VALUE_UNKNOWN */
	enum health health;	  /* of its state */
	struct row *now, *before; /* the latter may be NULL; a row's number is its time */
	char last_error[COUNTER_NAME_SIZE];
	struct history *history;
};

/* Those of one pane. */
struct entries {
	struct columns columns;
	struct entry *list, *fresh; /* of the last sample, and of the one under way */
	size_t count, fresh_count;
};

/* Add a copy of @record to the fresh ones. NULL if out of memory. */
struct entry *entries_add(struct entries *entries, u64 key, const struct record *record);
/* The fresh ones, read at @time, replace the others, even after a failure. */
int entries_advance(struct entries *entries, u64 time);
void entries_clear(struct entries *entries);

static inline struct cell *entry_cell(const struct entry *entry, const struct column *column)
{
	return &entry->now->cells[column->cell];
}

bool entry_knows(const struct entry *entry, const struct column *column);
/* A figure or its rate per second; NAN if that is unknown. */
double entry_number(const struct entry *entry, const struct column *column);
/* Any cell but a history, safe to print. It replaces what @text held. */
const char *entry_text(const struct entry *entry, const struct column *column, bool in_bytes,
		       struct writer *text);
void put_throughput(struct writer *writer, double bytes_per_second, bool in_bytes);

void history_add(struct history *history, double rate);
/* The highest of the newest @count rates; NAN if none is known. */
double history_peak(const struct history *history, size_t count);

#endif
