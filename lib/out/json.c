// SPDX-License-Identifier: GPL-2.0-only
/*
 * A json-c document for each record would cost more than fetching the record,
 * so the framing is ours, and json-c escapes the strings that need it.
 */
#include <errno.h>
#include <json-c/json_object.h>

#include "base/text.h"
#include "out/json.h"
#include "out/text.h"

#define INDENT 4

struct json {
	struct writer *writer;
	bool pretty;
	unsigned int depth;
	bool is_empty; /* the innermost object or array has no member yet */
};

static void put_value(struct json *json, const struct field *field, const struct value *value);

/* json-c leaves alone the control characters that JSON allows. */
static void put_without_controls(struct writer *writer, const char *text)
{
	while (*text) {
		const char *start = text;
		const u32 character = utf8_next(&text);

		if (is_control(character))
			put_format(writer, "\\u%04x", character);
		else
			put_bytes(writer, start, text - start);
	}
}

static void put_escaped_string(struct writer *writer, const char *text)
{
	struct writer valid = WRITER_TO_MEMORY;
	const char *quoted = NULL;
	struct json_object *string;

	put_valid_utf8(&valid, text);
	string = json_object_new_string(writer_string(&valid));
	if (string && !valid.error)
		quoted = json_object_to_json_string_ext(string, JSON_C_TO_STRING_NOSLASHESCAPE);
	if (quoted)
		put_without_controls(writer, quoted);
	else
		writer->error = ENOMEM;
	json_object_put(string);
	writer_free(&valid);
}

static void put_quoted(struct writer *writer, const char *text, size_t length)
{
	put_char(writer, '"');
	put_bytes(writer, text, length);
	put_char(writer, '"');
}

void json_put_string(struct writer *writer, const char *text)
{
	const char *end = text;

	while (*end >= ' ' && *end < 0x7f && *end != '"' && *end != '\\')
		end++;
	if (*end)
		put_escaped_string(writer, text);
	else
		put_quoted(writer, text, end - text);
}

static void put_newline(const struct json *json)
{
	put_char(json->writer, '\n');
	put_repeated(json->writer, ' ', INDENT * json->depth);
}

static inline void next_element(struct json *json)
{
	if (!json->is_empty)
		put_char(json->writer, ',');
	json->is_empty = false;
}

/* The names in our own tables need no escaping. */
static inline void put_key(struct json *json, const char *key, bool is_ours)
{
	next_element(json);
	if (json->pretty)
		put_newline(json);
	if (is_ours) {
		put_label(json->writer, "\"", key, "\":");
	} else {
		json_put_string(json->writer, key);
		put_char(json->writer, ':');
	}
	if (json->pretty)
		put_char(json->writer, ' ');
}

static void open_bracket(struct json *json, char bracket)
{
	put_char(json->writer, bracket);
	if (json->pretty && bracket == '[')
		put_char(json->writer, ' ');
	json->depth++;
	json->is_empty = true;
}

static void close_bracket(struct json *json, char bracket)
{
	json->depth--;
	if (json->pretty && !json->is_empty) {
		if (bracket == ']')
			put_char(json->writer, ' ');
		else
			put_newline(json);
	}
	put_char(json->writer, bracket);
	json->is_empty = false;
}

static void put_items(struct json *json, const struct value *value, bool with_names)
{
	for (size_t i = 0; i < value->count; i++) {
		const struct item *item = &value->items[i];

		if (with_names)
			put_key(json, item->name, false);
		else
			next_element(json);
		put_value(json, &(const struct field){ .kind = item->kind }, &item->value);
	}
}

/* For kinds whose text has no character that JSON minds. */
static void put_text_quoted(struct json *json, const struct field *field, const struct value *value)
{
	put_char(json->writer, '"');
	text_put_value(json->writer, field, value);
	put_char(json->writer, '"');
}

static void put_ranges(struct json *json, const struct field *field, const struct value *value)
{
	for (size_t i = 0; i < value->count; i++) {
		const struct value one = { .ranges = &value->ranges[i], .count = 1 };

		next_element(json);
		if (field->kind == KIND_RANGES)
			put_text_quoted(json, field, &one);
		else
			text_put_value(json->writer, field, &one);
	}
}

static void put_array(struct json *json, const struct field *field, const struct value *value)
{
	open_bracket(json, '[');
	if (field->kind == KIND_FLAGS) {
		for (u64 rest = value->num; rest; rest &= rest - 1) {
			next_element(json);
			json_put_string(json->writer,
					names_lookup(field->names, __builtin_ctzll(rest)));
		}
	} else if (field->kind == KIND_BLOB) {
		for (size_t i = 0; i < value->count; i++) {
			next_element(json);
			put_decimal(json->writer, value->bytes[i]);
		}
	} else if (field->kind == KIND_LIST) {
		put_items(json, value, false);
	} else {
		put_ranges(json, field, value);
	}
	close_bracket(json, ']');
}

static void put_value(struct json *json, const struct field *field, const struct value *value)
{
	struct writer *writer = json->writer;

	switch (field->kind) {
	case KIND_UINT:
	case KIND_HEX_NUMBER:
	case KIND_NANOSECONDS:
		put_decimal(writer, value->num);
		break;
	case KIND_BYTES:
		if (value->num == VALUE_UNLIMITED)
			put_string(writer, "null");
		else
			put_decimal(writer, value->num);
		break;
	case KIND_INT:
		text_put_value(writer, field, value);
		break;
	case KIND_REAL:
		put_format(writer, "%.3f", value->real);
		break;
	case KIND_BOOL:
		put_string(writer, value->num ? "true" : "false");
		break;
	case KIND_HEX:
		put_char(writer, '"');
		put_hex(writer, value->num);
		put_char(writer, '"');
		break;
	case KIND_ENUM:
		put_label(writer, "\"", names_lookup(field->names, value->num), "\"");
		break;
	case KIND_GUID:
	case KIND_ENDPOINT:
		put_text_quoted(json, field, value);
		break;
	case KIND_TEXT:
	case KIND_PROSE:
	case KIND_OWNER:
		json_put_string(writer, value->text);
		break;
	case KIND_FLAGS:
	case KIND_RANGES:
	case KIND_NUMBERS:
	case KIND_BLOB:
	case KIND_LIST:
		put_array(json, field, value);
		break;
	case KIND_OBJECT:
	case KIND_PAIRS:
		open_bracket(json, '{');
		put_items(json, value, true);
		close_bracket(json, '}');
		break;
	}
}

void json_put_record(struct writer *writer, const struct record *record,
		     const struct print_options *options)
{
	struct json json = { .writer = writer, .pretty = options->pretty, .depth = 1 };
	const struct field *field = record->schema->fields, *end = field + record->schema->count;
	const unsigned int hidden = hidden_flags(options);

	open_bracket(&json, '{');
	if (options->time) {
		put_key(&json, "time", true);
		json_put_string(writer, options->time);
	}
	for (; field < end; field++) {
		struct value value;

		if (field->flags & hidden || !record_get(record, field, &value))
			continue;
		if (field->kind == KIND_PAIRS) {
			put_items(&json, &value, true);
			continue;
		}
		put_key(&json, field->name, true);
		if (field->kind == KIND_UINT) /* most are */
			put_decimal(writer, value.num);
		else
			put_value(&json, field, &value);
	}
	close_bracket(&json, '}');
}
