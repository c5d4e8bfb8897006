// SPDX-License-Identifier: GPL-2.0-only
/* Getters for the fields that the kernel sends as nests. */
#include "obj/object.h"

#define MAX_QP_NUMBER 0xffffff

/* A counter set's QPs come singly, and are printed so: a range could be millions of numbers. */
static bool read_range(const struct field *field, struct span entry, struct range *range)
{
	if (attr_number(span_find(entry, RDMA_NLDEV_ATTR_RES_LQPN), &range->first))
		range->last = range->first;
	else if (field->kind != KIND_RANGES ||
		 !attr_number(span_find(entry, NLDEV_ATTR_MIN_RANGE), &range->first) ||
		 !attr_number(span_find(entry, NLDEV_ATTR_MAX_RANGE), &range->last))
		return false;
	return range->first <= range->last && range->last <= MAX_QP_NUMBER;
}

/* The first stretch of @range that is @wanted; empty if there is none. */
static struct range first_wanted(struct range range, const struct ranges *wanted)
{
	struct range best = { range.last + 1, range.last };

	for (size_t i = 0; i < wanted->count; i++) {
		const struct range common = { max_u64(range.first, wanted->list[i].first),
					      min_u64(range.last, wanted->list[i].last) };

		if (common.first <= common.last && common.first < best.first)
			best = common;
	}
	return best;
}

static void add_range(struct range *list, size_t *count, struct range range)
{
	if (range.first > range.last)
		return;
	if (*count && list[*count - 1].last + 1 == range.first)
		list[*count - 1].last = range.last;
	else if (*count < OBJECT_MAX_ITEMS)
		list[(*count)++] = range;
}

bool object_get_qps(const struct field *field, const void *data, struct value *value)
{
	const struct object *object = data;
	struct span entries = attr_payload(object_attr(object, field->attr));
	struct range *list = object->session->scratch->ranges, range;
	const struct nlattr *entry;

	*value = (struct value){ .ranges = list };
	while ((entry = span_next(&entries))) {
		if (!read_range(field, attr_payload(entry), &range))
			continue;
		while (range.first <= range.last) {
			const struct range part = object->shown_qps ?
							  first_wanted(range, object->shown_qps) :
							  range;

			add_range(list, &value->count, part);
			range.first = part.last + 1;
		}
	}
	return value->count;
}

static bool get_named_numbers(const struct object *object, u16 nest, u16 name_attr, u16 number_attr,
			      struct value *value)
{
	struct span entries = attr_payload(object_attr(object, nest));
	struct item *items = object->session->scratch->items;
	const struct nlattr *entry;

	*value = (struct value){ .items = items };
	while (value->count < OBJECT_MAX_ITEMS && (entry = span_next(&entries))) {
		const struct span attrs = attr_payload(entry);
		struct item item = { .name = attr_string(span_find(attrs, name_attr)) };

		if (item.name && attr_number(span_find(attrs, number_attr), &item.value.num))
			items[value->count++] = item;
	}
	return value->count;
}

bool object_get_counters(const struct field *field, const void *data, struct value *value)
{
	return get_named_numbers(data, field->attr, RDMA_NLDEV_ATTR_STAT_HWCOUNTER_ENTRY_NAME,
				 RDMA_NLDEV_ATTR_STAT_HWCOUNTER_ENTRY_VALUE, value);
}

bool object_get_summary(const struct field *field, const void *data, struct value *value)
{
	return get_named_numbers(data, field->attr, RDMA_NLDEV_ATTR_RES_SUMMARY_ENTRY_NAME,
				 RDMA_NLDEV_ATTR_RES_SUMMARY_ENTRY_CURR, value);
}

static bool read_driver_value(const struct nlattr *attr, bool hex, struct item *item)
{
	const u16 type = attr_type(attr);
	const bool is_signed = type == RDMA_NLDEV_ATTR_DRIVER_S32 ||
			       type == RDMA_NLDEV_ATTR_DRIVER_S64;

	if (type == RDMA_NLDEV_ATTR_DRIVER_STRING) {
		*item = (struct item){ .kind = KIND_TEXT, .value.text = attr_string(attr) };
		return item->value.text;
	}
	*item = (struct item){ .kind = hex ? KIND_HEX_NUMBER : is_signed ? KIND_INT : KIND_UINT };
	if (!attr_number(attr, &item->value.num))
		return false;
	if (type == RDMA_NLDEV_ATTR_DRIVER_S32 && !hex)
		item->value.num = (s32)item->value.num;
	return true;
}

/* The nest is a flat run of: a key, perhaps a print type, a value. */
bool object_get_driver_fields(const struct field *field, const void *data, struct value *value)
{
	const struct object *object = data;
	struct span run = attr_payload(object_attr(object, field->attr));
	struct scratch *scratch = object->session->scratch;
	char *names = scratch->names;
	const struct nlattr *attr;
	const char *key = NULL;
	bool hex = false;

	*value = (struct value){ .items = scratch->items };
	while (value->count < OBJECT_MAX_ITEMS && (attr = span_next(&run))) {
		struct item *item = &scratch->items[value->count];

		if (attr_type(attr) == RDMA_NLDEV_ATTR_PAD)
			continue;
		if (!key) {
			key = attr_string(attr);
			hex = false;
		} else if (attr_type(attr) == RDMA_NLDEV_ATTR_DRIVER_PRINT_TYPE) {
			hex = attr_number_or(attr, 0) == RDMA_NLDEV_PRINT_TYPE_HEX;
		} else {
			if (read_driver_value(attr, hex, item)) {
				item->name = names;
				names = stpcpy(stpcpy(names, DRIVER_PREFIX), key) + 1;
				value->count++;
			}
			key = NULL;
		}
	}
	return value->count;
}
