// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <time.h>

#include "base/clock.h"
#include "out/json.h"
#include "out/printer.h"
#include "out/table.h"
#include "out/text.h"

unsigned int hidden_flags(const struct print_options *options)
{
	const bool json = options->format == FORMAT_JSON || options->format == FORMAT_JSON_LINES;
	unsigned int hidden = FIELD_ON_REQUEST | (json ? FIELD_TEXT_ONLY : FIELD_JSON_ONLY);

	if (options->details < 1)
		hidden |= FIELD_DETAIL | (json ? 0 : FIELD_TEXT_DETAIL);
	if (options->details < 2)
		hidden |= FIELD_DRIVER_DETAIL;
	return hidden;
}

static void put_array_element(const struct printer *printer, const struct record *record)
{
	const bool pretty = printer->options.pretty;

	put_string(printer->writer, printer->count ? "," : pretty ? "[ " : "[");
	json_put_record(printer->writer, record, &printer->options);
	if (!pretty)
		put_char(printer->writer, '\n');
}

static int print_record(struct sink *sink, const struct record *record)
{
	struct printer *printer = container_of(sink, struct printer, sink);
	int err = 0;

	switch (printer->options.format) {
	case FORMAT_TEXT:
		text_put_record(printer->writer, record, &printer->options);
		break;
	case FORMAT_TABLE:
		err = table_add(&printer->table, record, &printer->options);
		break;
	case FORMAT_JSON:
		put_array_element(printer, record);
		break;
	case FORMAT_JSON_LINES:
		json_put_record(printer->writer, record, &printer->options);
		put_char(printer->writer, '\n');
		break;
	}
	printer->count++;
	if (printer->options.unbuffered)
		writer_flush(printer->writer);
	return err ?: writer_status(printer->writer);
}

void printer_init(struct printer *printer, struct writer *writer,
		  const struct print_options *options)
{
	*printer =
		(struct printer){ .sink.put = print_record, .writer = writer, .options = *options };
	if (options->format == FORMAT_JSON_LINES)
		printer->options.pretty = false;
}

/* Looking up the time zone costs a system call, so that is done once a second. */
const char *time_format(struct time_text *time, u64 wall_ns)
{
	const time_t second = wall_ns / NS_PER_SECOND;
	char *digit;

	if (!*time->text || time->second != (u64)second) {
		const struct tm *local = localtime(&second);
		const long east = local->tm_gmtoff, minutes = (east < 0 ? -east : east) / 60;
		const size_t length = strftime(time->text, sizeof(time->text), "%FT%T", local);

		snprintf(time->text + length, sizeof(time->text) - length, ".000000%c%02ld:%02ld",
			 east < 0 ? '-' : '+', minutes / 60, minutes % 60);
		time->second = second;
	}
	digit = strchr(time->text, '.') + strlen("000000");
	for (u64 rest = wall_ns / 1000; *digit != '.'; rest /= 10)
		*digit-- = '0' + rest % 10;
	return time->text;
}

void printer_set_time(struct printer *printer, u64 wall_ns)
{
	if (printer->options.format == FORMAT_JSON_LINES || printer->options.timestamp)
		printer->options.time = time_format(&printer->time, wall_ns);
}

int printer_finish(struct printer *printer, int status)
{
	if (printer->table) {
		table_print(printer->table, printer->writer);
		table_free(printer->table);
		printer->table = NULL;
	}
	if (printer->options.format == FORMAT_JSON && (printer->count || !status)) {
		if (!printer->count)
			put_char(printer->writer, '[');
		put_string(printer->writer, printer->options.pretty ? " ]\n" : "]\n");
	}
	return writer_flush(printer->writer) ?: status;
}
