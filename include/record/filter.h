/* SPDX-License-Identifier: GPL-2.0-only */
/* Conditions on fields, all of which a record must meet. Zeroed, it passes all. */
#ifndef RECORD_FILTER_H
#define RECORD_FILTER_H

#include "record/record.h"

struct condition {
	const struct field *field;
	struct ranges numbers;
	char **words;
	size_t word_count;
};

struct filter {
	struct condition *conditions;
	size_t count;
};

bool field_can_filter(const struct field *field);
/* @values is a comma list, of which one must match. */
int filter_add(struct filter *filter, const struct field *field, const char *values);
/* A record that lacks a field fails the condition on it. */
bool filter_matches(const struct filter *filter, const struct record *record);
/* The numbers that @filter allows in @field lie within the result. */
struct range filter_bounds(const struct filter *filter, const struct field *field);
void filter_free(struct filter *filter);

#endif
