// SPDX-License-Identifier: GPL-2.0-only
#include <arpa/inet.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "base/array.h"
#include "base/error.h"
#include "base/writer.h"
#include "record/filter.h"

static const char *const bool_names[] = { "off", "on" };

static int add_number(struct condition *condition, u64 number)
{
	struct range *range = array_add(condition->numbers.list, condition->numbers.count);

	if (!range)
		return -ENOMEM;
	*range = (struct range){ number, number };
	return 0;
}

static int add_word(const char *word, void *context)
{
	struct condition *condition = context;
	char **slot = array_add(condition->words, condition->word_count);

	if (!slot)
		return -ENOMEM;
	*slot = strdup(word);
	return *slot ? 0 : error_no_memory();
}

static bool lies_within(const char *path, const char *parent)
{
	const size_t length = strlen(parent);

	return !strncmp(path, parent, length) &&
	       (parent[length - 1] == '/' || path[length] == '/' || !path[length]);
}

/* With one slash before it, and none behind. */
static int add_path(const char *path, struct condition *condition)
{
	int length, err;
	char *word;

	path += strspn(path, "/");
	for (length = strlen(path); length && path[length - 1] == '/';)
		length--;
	if (asprintf(&word, "/%.*s", length, path) < 0)
		return error_no_memory();
	err = add_word(word, condition);
	free(word);
	return err;
}

/* People also copy its folder. The second mount may as well be a cgroup of that name. */
static int add_cgroup(const char *path, void *context)
{
	static const char *const mounts[] = { "/sys/fs/cgroup", "/sys/fs/cgroup/rdma",
					      "/sys/fs/cgroup/unified" };
	int err = add_path(path, context);

	for (size_t i = 0; i < ARRAY_SIZE(mounts) && !err; i++)
		if (lies_within(path, mounts[i]) && (!i || strcmp(path, mounts[i]) != 0))
			err = add_path(path + strlen(mounts[i]), context);
	return err;
}

static int refuse_name(const struct field *field, const struct names *names, const char *name)
{
	struct writer choices = WRITER_TO_MEMORY;
	int err;

	for (size_t i = 0; i < names->count; i++)
		if (names->table[i])
			put_format(&choices, " %s", names->table[i]);
	err = error_set(EINVAL, "bad %s '%s': expected one of%s", field->name, name,
			writer_string(&choices));
	writer_free(&choices);
	return err;
}

static int add_name(const char *name, void *context)
{
	struct condition *condition = context;
	const struct field *field = condition->field;
	const struct names *names = field->kind == KIND_BOOL ? NAMES(bool_names, "") : field->names;

	for (size_t i = 0; i < names->count; i++)
		if (names->table[i] && !strcasecmp(name, names->table[i]))
			return add_number(condition, i);
	return refuse_name(field, names, name);
}

/* An IPv6 address has many spellings; keep the one that records have. */
static int add_address(const char *address, void *context)
{
	const struct condition *condition = context;
	const int family = strchr(address, ':') ? AF_INET6 : AF_INET;
	char canonical[INET6_ADDRSTRLEN];
	struct in6_addr binary;

	if (inet_pton(family, address, &binary) != 1)
		return error_set(EINVAL, "bad %s '%s': expected an IP address without a port",
				 condition->field->name, address);
	return add_word(inet_ntop(family, &binary, canonical, sizeof(canonical)), context);
}

/* JSON has these without "0x", so take that too where it cannot be decimal. */
static int parse_hex_values(struct condition *condition, const char *values)
{
	const char *name = condition->field->name;
	u64 number;

	if (!strpbrk(values, "abcdefABCDEF") || strpbrk(values, "xX,-"))
		return parse_ranges(name, values, UINT64_MAX, &condition->numbers);
	return parse_hex(name, values, UINT64_MAX, &number) ?: add_number(condition, number);
}

static int parse_values(struct condition *condition, const char *values)
{
	const char *name = condition->field->name;

	switch (condition->field->kind) {
	case KIND_BOOL:
	case KIND_ENUM:
		return parse_list(name, values, add_name, condition);
	case KIND_TEXT:
	case KIND_OWNER:
		return parse_list(name, values,
				  condition->field->flags & FIELD_CGROUP ? add_cgroup : add_word,
				  condition);
	case KIND_ENDPOINT:
		return parse_list(name, values, add_address, condition);
	case KIND_HEX:
		return parse_hex_values(condition, values);
	default:
		return parse_ranges(name, values, UINT64_MAX, &condition->numbers);
	}
}

bool field_can_filter(const struct field *field)
{
	switch (field->kind) {
	case KIND_UINT:
	case KIND_HEX:
	case KIND_HEX_NUMBER:
	case KIND_BOOL:
	case KIND_ENUM:
	case KIND_BYTES:
	case KIND_NANOSECONDS:
	case KIND_TEXT:
	case KIND_OWNER:
	case KIND_ENDPOINT:
	case KIND_RANGES:
	case KIND_NUMBERS:
		return true;
	default:
		return false;
	}
}

int filter_add(struct filter *filter, const struct field *field, const char *values)
{
	struct condition *condition = array_add(filter->conditions, filter->count);

	if (!condition)
		return -ENOMEM;
	condition->field = field;
	return parse_values(condition, values);
}

/* Text shows the kernel's names in brackets. */
static bool is_in_brackets(const char *word, const char *name)
{
	return *word == '[' && starts_with(word + 1, name) && !strcmp(word + 1 + strlen(name), "]");
}

static bool word_matches(const struct field *field, const char *word, const struct value *value)
{
	if (field->flags & FIELD_CGROUP)
		return lies_within(value->text, word);
	if (field->flags & FIELD_JOB)
		return is_name_or_id(word, value->text);
	return !strcmp(value->text, word) ||
	       (field->kind == KIND_OWNER && value->num && is_in_brackets(word, value->text));
}

static bool has_word(const struct condition *condition, const struct value *value)
{
	for (size_t i = 0; i < condition->word_count; i++)
		if (word_matches(condition->field, condition->words[i], value))
			return true;
	return false;
}

static bool overlaps(const struct ranges *wanted, const struct value *value)
{
	for (size_t i = 0; i < value->count; i++)
		for (size_t j = 0; j < wanted->count; j++)
			if (value->ranges[i].first <= wanted->list[j].last &&
			    value->ranges[i].last >= wanted->list[j].first)
				return true;
	return false;
}

static bool value_matches(const struct condition *condition, const struct value *value)
{
	switch (condition->field->kind) {
	case KIND_TEXT:
	case KIND_OWNER:
	case KIND_ENDPOINT:
		return has_word(condition, value);
	case KIND_RANGES:
	case KIND_NUMBERS:
		return overlaps(&condition->numbers, value);
	default:
		return ranges_contain(&condition->numbers, value->num);
	}
}

static bool condition_holds(const struct condition *condition, const struct record *record)
{
	const struct field *field = condition->field;
	struct value value;

	if (record_get(record, field, &value) && value_matches(condition, &value))
		return true;
	return field->alias && field->alias(field, record->data, &value) &&
	       value_matches(condition, &value);
}

bool filter_matches(const struct filter *filter, const struct record *record)
{
	for (size_t i = 0; i < filter->count; i++)
		if (!condition_holds(&filter->conditions[i], record))
			return false;
	return true;
}

struct range filter_bounds(const struct filter *filter, const struct field *field)
{
	struct range bounds = { 0, UINT64_MAX };

	for (size_t i = 0; i < filter->count; i++) {
		const struct ranges *numbers = &filter->conditions[i].numbers;
		struct range hull = { UINT64_MAX, 0 };

		if (filter->conditions[i].field != field)
			continue;
		for (size_t j = 0; j < numbers->count; j++) {
			hull.first = min_u64(hull.first, numbers->list[j].first);
			hull.last = max_u64(hull.last, numbers->list[j].last);
		}
		bounds.first = max_u64(bounds.first, hull.first);
		bounds.last = min_u64(bounds.last, hull.last);
	}
	return bounds;
}

void filter_free(struct filter *filter)
{
	for (size_t i = 0; i < filter->count; i++) {
		struct condition *condition = &filter->conditions[i];

		while (condition->word_count)
			free(condition->words[--condition->word_count]);
		free(condition->words);
		free(condition->numbers.list);
	}
	free(filter->conditions);
	*filter = (struct filter){};
}
