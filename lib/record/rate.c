// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/array.h"
#include "base/clock.h"
#include "base/error.h"
#include "base/parse.h"
#include "record/rate.h"

#define RATE_NAME_SIZE 128

static size_t counters_index(const struct row_type *type)
{
	size_t i = 0;

	while (type->schema.fields[i].kind != KIND_PAIRS)
		i++;
	return i;
}

/* Not by name, job or list of QPs: those may change while it stays the same counter. */
static u64 identity(const struct row_type *type, const struct row *sample)
{
	u64 hash = 0;

	for (size_t i = 0; i < type->schema.count; i++) {
		const struct field *field = &type->schema.fields[i];

		if (sample->cells[i].is_present && field_is_scalar(field) &&
		    field->kind != KIND_OWNER && !(type->sources[i]->flags & FIELD_ON_REQUEST))
			hash = value_hash(hash + i, field, &sample->cells[i].value);
	}
	return hash;
}

static size_t compute(const struct value *before, const struct value *now, double seconds,
		      struct item *rates, char (*names)[RATE_NAME_SIZE])
{
	size_t count = 0;

	for (size_t i = 0; i < now->count; i++) {
		const struct item *new = &now->items[i];
		const u64 old = items_number(before, new->name);

		if (old > new->value.num)
			continue;
		snprintf(names[count], RATE_NAME_SIZE, "%s" RATE_SUFFIX, new->name);
		rates[count] = (struct item){ names[count], KIND_REAL };
		rates[count++].value.real = (new->value.num - old) / seconds;
	}
	return count;
}

/* A sample's number is the time at which it was taken. */
static int put_rates(struct rates *rates, const struct row *before, struct row *now)
{
	const size_t index = counters_index(&rates->type);
	const double seconds = (double)max_u64(now->number - before->number, 1) / NS_PER_SECOND;
	struct cell *cell = &now->cells[index];
	const struct value totals = cell->value;
	struct item *items;
	int err;

	if (!cell->is_present || !before->cells[index].is_present)
		return 0;
	items = calloc(totals.count, sizeof(*items) + RATE_NAME_SIZE);
	if (!items)
		return error_no_memory();
	cell->value.items = items;
	cell->value.count = compute(&before->cells[index].value, &totals, seconds, items,
				    (void *)(items + totals.count));
	err = sink_put(rates->next, &rates->type.schema, now);
	cell->value = totals;
	free(items);
	return err;
}

int rates_put(struct rates *rates, const struct record *record, u64 time)
{
	struct row *now = row_copy(&rates->type, record);
	const struct row *before;
	u64 key;

	if (!now)
		return -ENOMEM;
	now->number = time;
	key = identity(&rates->type, now);
	now->next = map_get(&rates->now, key);
	if (map_put(&rates->now, key, now)) {
		row_free(&rates->type, now);
		return -ENOMEM;
	}
	before = map_get(&rates->before, key);
	return before ? put_rates(rates, before, now) : 0;
}

static int stop_at_name(const char *word, void *name)
{
	return !strcasecmp(word, name);
}

static bool is_kept(const struct field *field, const char *fields)
{
	if (!(field->flags & FIELD_ON_REQUEST))
		return true;
	return fields ? parse_list("fields", fields, stop_at_name, (void *)field->name) > 0 :
			field->flags & FIELD_IN_RATES;
}

int rates_init(struct rates *rates, const struct schema *schema, const char *fields,
	       struct sink *next)
{
	struct row_type *type = &rates->type;

	*rates = (struct rates){ .next = next, .type.schema.name = schema->name };
	array_for_each(field, schema->fields, schema->count)
		if (is_kept(field, fields) &&
		    row_type_add(type, field, field->flags & ~FIELD_ON_REQUEST))
			return -ENOMEM;
	((struct field *)type->schema.fields)[counters_index(type)].prefix = "";
	return 0;
}

void rates_advance(struct rates *rates)
{
	struct row *sample, *next;

	for (size_t cursor = 0; (sample = map_next(&rates->before, &cursor));) {
		for (; sample; sample = next) {
			next = sample->next;
			row_free(&rates->type, sample);
		}
	}
	map_clear(&rates->before, NULL);
	rates->before = rates->now;
	rates->now = (struct map){};
}

void rates_free(struct rates *rates)
{
	rates_advance(rates);
	rates_advance(rates);
	row_type_free(&rates->type);
}
