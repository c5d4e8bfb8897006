/* SPDX-License-Identifier: GPL-2.0-only */
/* The sink that prints records, as text, as a table or as JSON. */
#ifndef OUT_PRINTER_H
#define OUT_PRINTER_H

#include "base/writer.h"
#include "record/record.h"

enum format {
	FORMAT_TEXT,  /* "name value " pairs, a record a line */
	FORMAT_TABLE, /* aligned columns; holds the rows until printer_finish() */
	FORMAT_JSON,  /* one array */
	FORMAT_JSON_LINES,
};

struct print_options {
	enum format format;
	unsigned int details; /* how often -d was given */
	bool pretty;
	bool oneline;
	bool unbuffered;  /* write each record at once */
	bool timestamp;	  /* text has the time too */
	const char *time; /* that the record begins with, or NULL */
};

/* RFC 3339, in local time and to the microsecond. Zeroed, it is empty. */
struct time_text {
	char text[64];
	u64 second;
};

/* @wall_ns counts from 1970. */
const char *time_format(struct time_text *time, u64 wall_ns);

struct printer {
	struct sink sink;
	struct writer *writer;
	struct print_options options;
	size_t count; /* records so far */
	struct table *table;
	struct time_text time;
};

void printer_init(struct printer *printer, struct writer *writer,
		  const struct print_options *options);
/* For streams: the time of the next record. */
void printer_set_time(struct printer *printer, u64 wall_ns);
/*
 * End the output, and return @status or else a failure to write. After a
 * failure without records it prints nothing, not even an empty array.
 */
int printer_finish(struct printer *printer, int status);

/* A field with any of these flags is not printed. */
unsigned int hidden_flags(const struct print_options *options);

#endif
