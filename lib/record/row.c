// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/error.h"
#include "base/map.h"
#include "record/row.h"

enum storage {
	IN_PLACE,
	AS_TEXT,
	AS_RANGES,
	AS_BYTES,
	AS_ITEMS
};

static enum storage storage_of(enum kind kind)
{
	switch (kind) {
	case KIND_TEXT:
	case KIND_PROSE:
	case KIND_OWNER:
	case KIND_ENDPOINT:
		return AS_TEXT;
	case KIND_RANGES:
	case KIND_NUMBERS:
		return AS_RANGES;
	case KIND_BLOB:
		return AS_BYTES;
	case KIND_LIST:
	case KIND_OBJECT:
	case KIND_PAIRS:
		return AS_ITEMS;
	default:
		return IN_PLACE;
	}
}

static bool get_cell(const struct field *field, const void *data, struct value *value)
{
	const struct cell *cell = &((const struct row *)data)->cells[field->attr];

	*value = cell->value;
	return cell->is_present;
}

int row_type_add(struct row_type *type, const struct field *source, u16 flags)
{
	struct field *fields = (struct field *)type->schema.fields, *field;
	size_t count = type->schema.count;
	const struct field **slot = array_add(type->sources, count);

	field = slot ? array_add(fields, type->schema.count) : NULL;
	if (!field)
		return -ENOMEM;
	type->schema.fields = fields;
	*slot = source;
	*field = *source;
	field->attr = count - 1;
	field->flags = flags;
	field->get = get_cell;
	return 0;
}

int row_type_add_printed(struct row_type *type, const struct schema *schema)
{
	int err = 0;

	type->schema.name = schema->name;
	for (size_t i = 0; i < schema->count && !err; i++)
		if (!(schema->fields[i].flags & FIELD_ON_REQUEST))
			err = row_type_add(type, &schema->fields[i], schema->fields[i].flags);
	return err;
}

void row_type_free(struct row_type *type)
{
	free((struct field *)type->schema.fields);
	free(type->sources);
	*type = (struct row_type){};
}

static void value_free(enum kind kind, const struct value *value)
{
	if (storage_of(kind) == IN_PLACE)
		return;
	for (size_t i = 0; storage_of(kind) == AS_ITEMS && i < value->count; i++) {
		free((char *)value->items[i].name);
		value_free(value->items[i].kind, &value->items[i].value);
	}
	free((u8 *)value->bytes);
}

static bool own_bytes(struct value *value, size_t size)
{
	u8 *copy = malloc(size ?: 1);

	if (copy && size)
		memcpy(copy, value->bytes, size);
	value->bytes = copy;
	return copy;
}

static bool own_value(enum kind kind, struct value *value);

/* Counts an item only once it is ours, so that value_free() is safe after a failure. */
static bool own_items(struct value *value)
{
	const size_t count = value->count;
	bool ok = own_bytes(value, count * sizeof(struct item));

	for (value->count = 0; ok && value->count < count; value->count++) {
		struct item *item = (struct item *)&value->items[value->count];
		const char *name = item->name;

		item->name = name ? strdup(name) : NULL;
		ok = own_value(item->kind, &item->value) && (item->name || !name);
	}
	return ok;
}

/* Replace what @value points to with a copy. */
static bool own_value(enum kind kind, struct value *value)
{
	switch (storage_of(kind)) {
	case AS_TEXT:
		return own_bytes(value, strlen(value->text) + 1);
	case AS_RANGES:
		return own_bytes(value, value->count * sizeof(struct range));
	case AS_BYTES:
		return own_bytes(value, value->count);
	case AS_ITEMS:
		return own_items(value);
	default:
		return true;
	}
}

struct row *row_copy(const struct row_type *type, const struct record *record)
{
	struct row *row = calloc(1, sizeof(*row) + type->schema.count * sizeof(*row->cells));

	for (size_t i = 0; row && i < type->schema.count; i++) {
		struct cell *cell = &row->cells[i];

		cell->is_present = record_get(record, type->sources[i], &cell->value);
		if (cell->is_present && !own_value(type->sources[i]->kind, &cell->value)) {
			row_free(type, row);
			row = NULL;
		}
	}
	if (!row)
		error_no_memory();
	return row;
}

void row_free(const struct row_type *type, struct row *row)
{
	for (size_t i = 0; row && i < type->schema.count; i++)
		if (row->cells[i].is_present)
			value_free(type->schema.fields[i].kind, &row->cells[i].value);
	free(row);
}

bool field_is_scalar(const struct field *field)
{
	return storage_of(field->kind) == IN_PLACE || storage_of(field->kind) == AS_TEXT;
}

static bool has_number(enum kind kind)
{
	return kind != KIND_TEXT && kind != KIND_PROSE;
}

int value_compare(const struct field *field, const struct value *a, const struct value *b)
{
	const int by_text = storage_of(field->kind) == AS_TEXT ? strverscmp(a->text, b->text) : 0;

	if (by_text || !has_number(field->kind))
		return by_text;
	if (field->kind == KIND_REAL)
		return (a->real > b->real) - (a->real < b->real);
	if (field->kind == KIND_INT)
		return ((s64)a->num > (s64)b->num) - ((s64)a->num < (s64)b->num);
	return compare_u64(a->num, b->num);
}

u64 value_hash(u64 seed, const struct field *field, const struct value *value)
{
	if (storage_of(field->kind) == AS_TEXT)
		seed = hash_bytes(seed, value->text, strlen(value->text));
	return has_number(field->kind) ? hash_bytes(seed, &value->num, sizeof(value->num)) : seed;
}
