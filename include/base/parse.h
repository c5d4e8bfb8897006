/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Strict parsing of what users type. @what names the value in the error, such
 * as "lqpn".
 */
#ifndef BASE_PARSE_H
#define BASE_PARSE_H

#include "base/types.h"

struct range {
	u64 first, last;
};

struct ranges {
	struct range *list;
	size_t count;
};

/* Decimal, or hexadecimal after "0x". */
int parse_number(const char *what, const char *text, u64 min, u64 max, u64 *number);
/* Hexadecimal, with or without "0x". */
int parse_hex(const char *what, const char *text, u64 max, u64 *number);
/* A positive number of seconds, with up to nine decimals. */
int parse_seconds(const char *what, const char *text, u64 *nanoseconds);
/* Whole microseconds, or a number with the unit ns, us, ms or s. */
int parse_microseconds(const char *what, const char *text, u64 *nanoseconds);
/* "1,5-9". The caller frees @ranges->list, even after a failure. */
int parse_ranges(const char *what, const char *text, u64 max, struct ranges *ranges);
bool ranges_contain(const struct ranges *ranges, u64 number);

/* Call @each for every item of a comma list, until it fails. */
int parse_list(const char *what, const char *text, int (*each)(const char *item, void *context),
	       void *context);

bool starts_with(const char *text, const char *start);
/* Is @word a non-empty prefix of @keyword? */
bool abbreviates(const char *word, const char *keyword);

/* Is @word all of @name, which is KIND:ID, or its ID? */
bool is_name_or_id(const char *word, const char *name);

#endif
