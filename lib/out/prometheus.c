// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "base/array.h"
#include "base/error.h"
#include "base/text.h"
#include "out/prometheus.h"

struct family {
	const struct metric *metric;
	struct writer text;
};

static struct writer *family_text(struct exposition *exposition, const struct metric *metric)
{
	struct family *family;

	for (size_t i = 0; i < exposition->count; i++)
		if (exposition->families[i].metric == metric)
			return &exposition->families[i].text;

	family = array_add(exposition->families, exposition->count);
	if (!family)
		return NULL;
	*family = (struct family){ metric, WRITER_TO_MEMORY };
	put_format(&family->text, "# HELP %s %s\n# TYPE %s %s\n", metric->name, metric->help,
		   metric->name, metric_is_counter(metric) ? "counter" : "gauge");
	return &family->text;
}

/*
 * The format wants UTF-8 and has no escape for other bytes. Replacing them could
 * give two series the same labels, so they are percent-encoded.
 */
static void put_value(struct writer *out, const char *text)
{
	while (*text) {
		const char *start = text;
		const u32 character = utf8_next(&text);

		if (character == '\n') {
			put_string(out, "\\n");
		} else if (character == UTF8_INVALID || character == '%' || is_control(character)) {
			while (start < text)
				put_format(out, "%%%02X", (u8)*start++);
		} else {
			put_repeated(out, '\\', character == '\\' || character == '"');
			put_bytes(out, start, text - start);
		}
	}
}

static void put_labels(struct writer *out, const struct label *label)
{
	if (label->outer)
		put_labels(out, label->outer);
	put_label(out, label->outer ? "," : "{", label->name, "=\"");
	put_value(out, label->value);
	put_char(out, '"');
}

void exposition_add(struct exposition *exposition, const struct metric *metric,
		    const struct label *labels, u64 value)
{
	struct writer *out;

	if (value == VALUE_UNKNOWN || exposition->error)
		return;
	out = family_text(exposition, metric);
	if (!out) {
		exposition->error = ENOMEM;
		return;
	}
	put_string(out, metric->name);
	if (labels) {
		put_labels(out, labels);
		put_char(out, '}');
	}
	put_char(out, ' ');
	put_decimal(out, value);
	put_char(out, '\n');
	exposition->error = out->error;
}

static void add_field(struct exposition *exposition, const struct field *field,
		      const struct label *labels, u64 value)
{
	const struct label series = { labels, field->metric->label, field->series ?: field->name };

	exposition_add(exposition, field->metric, series.name ? &series : labels, value);
}

void exposition_add_record(struct exposition *exposition, const struct record *record,
			   const struct label *labels)
{
	struct value value;

	array_for_each(field, record->schema->fields, record->schema->count)
		if (field->metric && record_get(record, field, &value))
			add_field(exposition, field, labels, value.num);
}

void exposition_add_sum(struct exposition *exposition, const struct record *records, size_t count,
			const struct label *labels)
{
	if (!count)
		return;
	array_for_each(field, records->schema->fields, records->schema->count)
		if (field->metric)
			add_field(exposition, field, labels, field_sum(field, records, count));
}

int exposition_finish(struct exposition *exposition, struct writer *out)
{
	const bool is_whole = !exposition->error;

	for (size_t i = 0; i < exposition->count; i++) {
		struct writer *text = &exposition->families[i].text;

		if (is_whole)
			put_bytes(out, text->data, text->length);
		writer_free(text);
	}
	free(exposition->families);
	*exposition = (struct exposition){};
	return is_whole ? writer_status(out) : error_no_memory();
}
