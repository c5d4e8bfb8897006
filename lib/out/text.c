// SPDX-License-Identifier: GPL-2.0-only
#include "base/text.h"
#include "out/text.h"

#define WRAP_COLUMNS 80

struct text {
	struct writer *writer;
	bool oneline;
};

static void put_value(const struct text *text, const struct field *field,
		      const struct value *value);

/* Text from a field table, in which a newline starts an indented line. */
static void put_layout(const struct text *text, const char *layout)
{
	for (; *layout; layout++)
		if (*layout == '\n')
			put_string(text->writer, text->oneline ? "\\    " : "\n    ");
		else
			put_char(text->writer, *layout);
}

static void put_scaled(struct writer *writer, u64 number, unsigned int step,
		       const char *const *units, size_t unit_count)
{
	double scaled = number;
	size_t unit = 0;

	for (; scaled >= step - 0.05 && unit + 1 < unit_count; unit++)
		scaled /= step;
	put_format(writer, "%.*f%s", unit ? 1 : 0, scaled, units[unit]);
}

void put_size(struct writer *writer, u64 bytes)
{
	static const char *const units[] = { "B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB" };

	put_scaled(writer, bytes, 1024, units, ARRAY_SIZE(units));
}

void put_duration(struct writer *writer, u64 nanoseconds)
{
	static const char *const units[] = { "ns", "us", "ms", "s" };

	put_scaled(writer, nanoseconds, 1000, units, ARRAY_SIZE(units));
}

static void put_name(struct writer *writer, const char *name)
{
	/* With nothing here, the next field's name would be read as the value. */
	if (!*name)
		put_string(writer, "\"\"");
	put_word_escaped(writer, name);
}

static void put_owner(struct writer *writer, const struct value *value)
{
	if (value->num) {
		put_char(writer, '[');
		put_word_escaped(writer, value->text);
		put_char(writer, ']');
	} else if (value->text[0] == '[') { /* a process must not pass for the kernel */
		put_string(writer, "\\x5b");
		put_word_escaped(writer, value->text + 1);
	} else {
		put_name(writer, value->text);
	}
}

static void put_endpoint(struct writer *writer, const struct value *value)
{
	const bool needs_brackets = strchr(value->text, ':');

	put_string(writer, needs_brackets ? "[" : "");
	put_string(writer, value->text);
	put_string(writer, needs_brackets ? "]:" : ":");
	put_decimal(writer, value->num);
}

static void put_separator(const struct text *text, const struct field *field, bool is_first)
{
	if (!is_first)
		put_layout(text, field->separator ?: ",");
}

static void put_flags(const struct text *text, const struct field *field, u64 flags)
{
	for (u64 rest = flags; rest; rest &= rest - 1) {
		put_separator(text, field, rest == flags);
		put_string(text->writer, names_lookup(field->names, __builtin_ctzll(rest)));
	}
}

static void put_range(struct writer *writer, const struct range *range, bool spell_out)
{
	put_decimal(writer, range->first);
	for (u64 number = range->first; number < range->last;) {
		number = spell_out ? number + 1 : range->last;
		put_char(writer, spell_out ? ',' : '-');
		put_decimal(writer, number);
	}
}

static void put_item(const struct text *text, const struct item *item)
{
	if (item->name) {
		put_name(text->writer, item->name);
		put_char(text->writer, ' ');
	}
	put_value(text, &(const struct field){ .kind = item->kind }, &item->value);
}

static void put_elements(const struct text *text, const struct field *field,
			 const struct value *value)
{
	for (size_t i = 0; i < value->count; i++) {
		if (field->kind == KIND_OBJECT || field->kind == KIND_PAIRS)
			put_string(text->writer, i ? " " : "");
		else
			put_separator(text, field, i == 0);

		if (field->kind == KIND_RANGES || field->kind == KIND_NUMBERS)
			put_range(text->writer, &value->ranges[i], field->kind == KIND_NUMBERS);
		else
			put_item(text, &value->items[i]);
	}
}

static void put_value(const struct text *text, const struct field *field, const struct value *value)
{
	struct writer *writer = text->writer;

	switch (field->kind) {
	case KIND_UINT:
		put_decimal(writer, value->num);
		break;
	case KIND_INT:
		put_format(writer, "%lld", (s64)value->num);
		break;
	case KIND_HEX:
	case KIND_HEX_NUMBER:
		put_string(writer, "0x");
		put_hex(writer, value->num);
		break;
	case KIND_BOOL:
		put_string(writer, value->num ? "on" : "off");
		break;
	case KIND_GUID:
		put_format(writer, "%04x:%04x:%04x:%04x", (u16)(value->num >> 48),
			   (u16)(value->num >> 32), (u16)(value->num >> 16), (u16)value->num);
		break;
	case KIND_ENUM:
		put_label(writer, "", names_lookup(field->names, value->num), "");
		break;
	case KIND_FLAGS:
		put_flags(text, field, value->num);
		break;
	case KIND_BYTES:
		if (value->num == VALUE_UNLIMITED)
			put_string(writer, "unlimited");
		else
			put_size(writer, value->num);
		break;
	case KIND_NANOSECONDS:
		put_duration(writer, value->num);
		break;
	case KIND_REAL:
		if (field->flags & FIELD_PRECISE)
			put_format(writer, "%.7g", value->real);
		else
			put_tenths(writer, value->real);
		break;
	case KIND_TEXT:
		put_name(writer, value->text);
		break;
	case KIND_PROSE:
		put_line_escaped(writer, value->text);
		break;
	case KIND_OWNER:
		put_owner(writer, value);
		break;
	case KIND_ENDPOINT:
		put_endpoint(writer, value);
		break;
	case KIND_BLOB:
		for (size_t i = 0; i < value->count; i++) {
			put_hex(writer, value->bytes[i] >> 4);
			put_hex(writer, value->bytes[i] & 0xf);
		}
		break;
	case KIND_RANGES:
	case KIND_NUMBERS:
	case KIND_LIST:
	case KIND_OBJECT:
	case KIND_PAIRS:
		put_elements(text, field, value);
		break;
	}
}

void text_put_value(struct writer *writer, const struct field *field, const struct value *value)
{
	put_value(&(const struct text){ writer, true }, field, value);
}

/* The columns of "NAME VALUE ", if the value is a number. */
static size_t numeric_width(const struct item *item)
{
	const bool hex = item->kind == KIND_HEX_NUMBER;
	const bool negative = item->kind == KIND_INT && (s64)item->value.num < 0;
	size_t width = strlen(item->name) + 3 + (hex ? 2 : negative);

	if (item->kind == KIND_TEXT)
		return 0;
	for (u64 rest = negative ? -item->value.num : item->value.num; rest /= hex ? 16 : 10;)
		width++;
	return width;
}

static void put_pairs(const struct text *text, const struct field *field, const struct value *value)
{
	const bool wraps = field->flags & FIELD_WRAP;
	size_t column = 0;

	for (size_t i = 0; i < value->count; i++) {
		if (!wraps || i == 0 || column > WRAP_COLUMNS) {
			put_layout(text, field->before ?: "");
			column = 0;
		}
		put_item(text, &value->items[i]);
		put_char(text->writer, ' ');
		column += numeric_width(&value->items[i]);
	}
}

static inline void put_field(const struct text *text, const struct field *field,
			     const struct value *value)
{
	if (field->before)
		put_layout(text, field->before);
	else
		put_label(text->writer, "", field->name, " ");
	if (value && field->kind == KIND_UINT) /* most are */
		put_decimal(text->writer, value->num);
	else if (value)
		put_value(text, field, value);
	else
		put_string(text->writer, field->absent);
	if (field->after)
		put_layout(text, field->after);
	else
		put_char(text->writer, ' ');
}

void text_put_record(struct writer *writer, const struct record *record,
		     const struct print_options *options)
{
	const struct text text = { writer, options->oneline };
	const struct field *field = record->schema->fields, *end = field + record->schema->count;
	const unsigned int hidden = hidden_flags(options);

	if (options->time)
		put_label(writer, "", options->time, " ");
	for (; field < end; field++) {
		struct value value;
		bool is_present;

		if (field->flags & hidden)
			continue;
		is_present = record_get(record, field, &value);
		if (is_present && field->kind == KIND_PAIRS)
			put_pairs(&text, field, &value);
		else if (is_present || field->absent)
			put_field(&text, field, is_present ? &value : NULL);
	}
	put_char(writer, '\n');
}
