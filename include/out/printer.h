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
	bool unbuffered; /* write each record at once */
};

struct printer {
	struct sink sink;
	struct writer *writer;
	struct print_options options;
	size_t count; /* records so far */
	struct table *table;
};

void printer_init(struct printer *printer, struct writer *writer,
		  const struct print_options *options);
/*
 * End the output, and return @status or else a failure to write. After a
 * failure without records it prints nothing, not even an empty array.
 */
int printer_finish(struct printer *printer, int status);

/* A field with any of these flags is not printed. */
unsigned int hidden_flags(const struct print_options *options);

#endif
