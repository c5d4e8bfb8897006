// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "base/array.h"
#include "record/record.h"

static u64 read_integer(const void *at, size_t size, bool is_signed)
{
	switch (size) {
	case sizeof(u8):
		return is_signed ? (u64)(s64) * (const int8_t *)at : *(const u8 *)at;
	case sizeof(u16):
		return is_signed ? (u64)(s64) * (const int16_t *)at : *(const u16 *)at;
	case sizeof(u32):
		return is_signed ? (u64)(s64) * (const s32 *)at : *(const u32 *)at;
	default:
		return *(const u64 *)at;
	}
}

bool member_get(const struct field *field, const void *data, struct value *value)
{
	const void *at = (const char *)data + field->member.offset;

	switch (field->kind) {
	case KIND_TEXT:
	case KIND_PROSE:
		value->text = field->member.is_pointer ? *(const char *const *)at : at;
		return value->text && *value->text;
	case KIND_REAL:
		value->real = *(const double *)at;
		return !__builtin_isnan(value->real);
	case KIND_INT:
		value->num = read_integer(at, field->member.size, true);
		return true;
	default:
		value->num = read_integer(at, field->member.size, false);
		return value->num != VALUE_UNKNOWN;
	}
}

bool member_get_nonzero(const struct field *field, const void *data, struct value *value)
{
	return member_get(field, data, value) && value->num;
}

const struct field *schema_find(const struct schema *schema, const char *name)
{
	for (size_t i = 0; i < schema->count; i++)
		if (!strcmp(schema->fields[i].name, name))
			return &schema->fields[i];
	return NULL;
}

const struct field *schema_field(const struct schema *schema, struct field_id id)
{
	array_for_each(field, schema->fields, schema->count)
		if (id.attr ? field->attr == id.attr :
			      field->member.size && field->member.offset == id.member.offset)
			return field;
	return NULL;
}

struct value record_attr(const struct record *record, u16 attr)
{
	struct value value = {};

	record_get(record, schema_field(record->schema, (struct field_id){ attr }), &value);
	return value;
}

u64 field_sum(const struct field *field, const struct record *records, size_t count)
{
	u64 sum = VALUE_UNKNOWN;
	struct value part;

	for (size_t i = 0; field->adds_up && i < count; i++) {
		if (!record_get(&records[i], field, &part))
			return VALUE_UNKNOWN;
		add_known(&sum, part.num);
	}
	return sum;
}

bool metric_is_counter(const struct metric *metric)
{
	return !strcmp(strrchr(metric->name, '_') ?: "", "_total");
}

const char *names_lookup(const struct names *names, u64 value)
{
	return value < names->count && names->table[value] ? names->table[value] : names->unknown;
}

u64 items_number(const struct value *pairs, const char *name)
{
	for (size_t i = 0; i < pairs->count; i++)
		if (!strcmp(pairs->items[i].name, name))
			return pairs->items[i].value.num;
	return VALUE_UNKNOWN;
}
