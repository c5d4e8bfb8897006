/* SPDX-License-Identifier: GPL-2.0-only */
/* A copy of a record's values that outlives the record. */
#ifndef RECORD_ROW_H
#define RECORD_ROW_H

#include "record/record.h"

/* Makes rows from records, and is the schema by which they are read. */
struct row_type {
	struct schema schema;
	const struct field **sources; /* in the records, for each field of @schema */
};

struct row {
	u64 number;	  /* for its keeper: a position, a count */
	struct row *next; /* likewise */
	struct cell {
		bool is_present;
		struct value value;
	} cells[];
};

/* Add a field that looks like @source, but has @flags. */
int row_type_add(struct row_type *type, const struct field *source, u16 flags);
/* Add those of @schema's fields that are printed without being asked for. */
int row_type_add_printed(struct row_type *type, const struct schema *schema);
void row_type_free(struct row_type *type);

/* NULL after error_no_memory(). */
struct row *row_copy(const struct row_type *type, const struct record *record);
/* @row may be NULL. */
void row_free(const struct row_type *type, struct row *row);

/* Can values of this field be ordered and grouped? Lists cannot. */
bool field_is_scalar(const struct field *field);
int value_compare(const struct field *field, const struct value *a, const struct value *b);
u64 value_hash(u64 seed, const struct field *field, const struct value *value);

#endif
