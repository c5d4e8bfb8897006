// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/clock.h"
#include "base/error.h"
#include "base/parse.h"

#define MAX_SECONDS 1000000000ULL

/* Unlike strtoull(), take no sign and no spaces. Returns the end, or NULL. */
static const char *scan_number(const char *text, unsigned int base, u64 *number)
{
	const char *digit;

	if (text[0] == '0' && tolower((u8)text[1]) == 'x') {
		text += 2;
		base = 16;
	}
	*number = 0;
	for (digit = text; base == 16 ? isxdigit((u8)*digit) : isdigit((u8)*digit); digit++) {
		const int value = isdigit((u8)*digit) ? *digit - '0' : tolower(*digit) - 'a' + 10;

		if (__builtin_mul_overflow(*number, base, number) ||
		    __builtin_add_overflow(*number, value, number))
			return NULL;
	}
	return digit == text ? NULL : digit;
}

int parse_number(const char *what, const char *text, u64 min, u64 max, u64 *number)
{
	const char *end = scan_number(text, 10, number);

	if (!end || *end || *number < min || *number > max)
		return error_set(EINVAL, "bad %s '%s': expected a number from %llu to %llu", what,
				 text, min, max);
	return 0;
}

int parse_hex(const char *what, const char *text, u64 max, u64 *number)
{
	const char *end = scan_number(text, 16, number);

	if (!end || *end || *number > max)
		return error_set(EINVAL, "bad %s '%s': expected a hexadecimal number up to %llx",
				 what, text, max);
	return 0;
}

int parse_seconds(const char *what, const char *text, u64 *nanoseconds)
{
	const char *next = text;
	u64 seconds = 0, fraction = 0;

	while (isdigit((u8)*next) && seconds <= MAX_SECONDS)
		seconds = 10 * seconds + (*next++ - '0');
	if (*next == '.' && next[1])
		next++;
	for (u64 unit = NS_PER_SECOND / 10; unit && isdigit((u8)*next); unit /= 10)
		fraction += unit * (*next++ - '0');
	if (*next || seconds > MAX_SECONDS || !(seconds || fraction))
		return error_set(EINVAL, "bad %s '%s': expected seconds above 0, such as 2 or 0.5",
				 what, text);
	*nanoseconds = seconds * NS_PER_SECOND + fraction;
	return 0;
}

int parse_microseconds(const char *what, const char *text, u64 *nanoseconds)
{
	static const char *const units[] = { "s", "ms", "us", "ns" };
	const int length = strspn(text, "0123456789.");
	char number[32];
	u64 divisor = 1;

	if (!parse_number(what, text, 0, UINT32_MAX, nanoseconds)) {
		*nanoseconds *= 1000;
		return 0;
	}
	snprintf(number, sizeof(number), "%.*s", length, text);
	for (size_t i = 0; i < ARRAY_SIZE(units); i++, divisor *= 1000) {
		if (strcmp(text + length, units[i]) != 0 || length >= (int)sizeof(number) ||
		    parse_seconds(what, number, nanoseconds))
			continue;
		*nanoseconds /= divisor;
		return 0;
	}
	return error_set(EINVAL,
			 "bad %s '%s': expected microseconds, or a time such as 500us, 1.5ms or 2s",
			 what, text);
}

int parse_ranges(const char *what, const char *text, u64 max, struct ranges *ranges)
{
	const char *next = text;

	do {
		struct range *range = array_add(ranges->list, ranges->count);

		if (!range)
			return -ENOMEM;
		next = scan_number(next, 10, &range->first);
		range->last = range->first;
		if (next && *next == '-')
			next = scan_number(next + 1, 10, &range->last);
		if (!next || (*next && *next != ','))
			return error_set(EINVAL,
					 "bad %s '%s': expected numbers and ranges, such as 1,5-9",
					 what, text);
		if (range->first > range->last)
			return error_set(EINVAL, "bad %s '%s': a range runs from low to high", what,
					 text);
		if (range->last > max)
			return error_set(EINVAL, "bad %s '%s': the highest is %llu", what, text,
					 max);
	} while (*next++);
	return 0;
}

bool ranges_contain(const struct ranges *ranges, u64 number)
{
	for (size_t i = 0; i < ranges->count; i++)
		if (number >= ranges->list[i].first && number <= ranges->list[i].last)
			return true;
	return false;
}

int parse_list(const char *what, const char *text, int (*each)(const char *item, void *context),
	       void *context)
{
	char *copy = strdup(text), *rest = copy;
	int err = 0;

	if (!copy)
		return error_no_memory();
	while (rest && !err) {
		const char *item = strsep(&rest, ",");

		err = *item ? each(item, context) :
			      error_set(EINVAL, "bad %s '%s': an item is empty", what, text);
	}
	free(copy);
	return err;
}

bool starts_with(const char *text, const char *start)
{
	return !strncmp(text, start, strlen(start));
}

bool abbreviates(const char *word, const char *keyword)
{
	return *word && starts_with(keyword, word);
}

bool is_name_or_id(const char *word, const char *name)
{
	const char *colon = strchr(name, ':');

	return !strcmp(word, name) || (colon && !strcmp(word, colon + 1));
}
