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

static bool is_counter(const struct metric *metric)
{
	const char *suffix = strrchr(metric->name, '_');

	return suffix && !strcmp(suffix, "_total");
}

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
		   metric->name, is_counter(metric) ? "counter" : "gauge");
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
