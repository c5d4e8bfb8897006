// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/hostlist.h"

#define MAX_DIGITS 18

/* A name around its last number before the domain. */
struct parts {
	const char *prefix, *digits, *suffix;
	u64 number;
};

static struct parts split(const char *name)
{
	const char *end = name + strcspn(name, ".@"), *start;

	while (end > name && !isdigit((u8)end[-1]))
		end--;
	for (start = end; start > name && isdigit((u8)start[-1]) && end - start < MAX_DIGITS;)
		start--;
	if (start == end)
		start = end = strchr(name, '\0');
	return (struct parts){ name, start, end, strtoull(start, NULL, 10) };
}

static int width(const struct parts *name)
{
	return name->suffix - name->digits;
}

/* Zero if only their numbers differ. */
static int compare_families(const struct parts *a, const struct parts *b)
{
	const size_t left = a->digits - a->prefix, right = b->digits - b->prefix;

	return strncmp(a->prefix, b->prefix, min_u64(left, right)) ?:
		       compare_u64(left, right)			   ?:
		       !width(b) - !width(a)			   ?:
								     strcmp(a->suffix, b->suffix);
}

static int compare_names(const void *left, const void *right)
{
	const struct parts a = split(*(const char *const *)left),
			   b = split(*(const char *const *)right);

	return compare_families(&a, &b) ?: width(&a) - width(&b) ?: compare_u64(a.number, b.number);
}

/* 9 leads to 10, and 09 to 10, but 9 not to 010. */
static bool leads_to(const struct parts *a, const struct parts *b)
{
	char next[MAX_DIGITS + 2];

	return snprintf(next, sizeof(next), "%0*llu", width(a), a->number + 1) == width(b) &&
	       !strncmp(next, b->digits, width(b));
}

static void put_numbers(struct writer *writer, const char *const *names, size_t count)
{
	for (size_t i = 0; i < count;) {
		const struct parts first = split(names[i]);
		struct parts last = first, next;

		put_string(writer, i ? "," : "");
		put_bytes(writer, first.digits, width(&first));
		for (i++; i < count; i++, last = next) {
			next = split(names[i]);
			if (!leads_to(&last, &next) && strcmp(last.prefix, next.prefix) != 0)
				break;
		}
		if (last.number != first.number)
			put_format(writer, "-%.*s", width(&last), last.digits);
	}
}

static size_t count_family(const char *const *names, size_t count)
{
	const struct parts first = split(names[0]);
	size_t members = 1;

	for (struct parts next; members < count; members++) {
		next = split(names[members]);
		if (compare_families(&first, &next))
			break;
	}
	return members;
}

void put_hostlist(struct writer *writer, const char **names, size_t count)
{
	if (count)
		qsort(names, count, sizeof(*names), compare_names);
	for (size_t i = 0, members; i < count; i += members) {
		const struct parts first = split(names[i]);

		members = count_family(names + i, count - i);
		put_string(writer, i ? "," : "");
		if (!strcmp(names[i], names[i + members - 1])) {
			put_string(writer, names[i]);
			continue;
		}
		put_format(writer, "%.*s[", (int)(first.digits - first.prefix), first.prefix);
		put_numbers(writer, names + i, members);
		put_format(writer, "]%s", first.suffix);
	}
}
