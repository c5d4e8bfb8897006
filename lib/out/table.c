// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/text.h"
#include "out/table.h"
#include "out/text.h"

#define GUTTER 2

struct column {
	size_t field; /* its place in the schema */
	size_t width;
	bool is_numeric, has_value;
};

struct table {
	struct writer cells; /* strings end to end, row by row, the heading first */
	size_t column_count;
	struct column columns[];
};

static bool is_numeric(enum kind kind)
{
	return kind == KIND_UINT || kind == KIND_INT || kind == KIND_BYTES ||
	       kind == KIND_NANOSECONDS || kind == KIND_REAL;
}

static void end_cell(struct table *table, struct column *column, size_t start)
{
	put_char(&table->cells, '\0');
	if (!table->cells.error)
		column->width = max_u64(column->width, text_width(table->cells.data + start));
}

static void add_column(struct table *table, const struct field *field, size_t index)
{
	struct column *column = &table->columns[table->column_count++];
	const size_t start = table->cells.length;

	*column = (struct column){ .field = index, .is_numeric = is_numeric(field->kind) };
	for (const char *c = field->heading ?: field->name; *c; c++)
		put_char(&table->cells, field->heading ? *c : toupper(*c));
	end_cell(table, column, start);
}

static struct table *table_new(const struct schema *schema, const struct print_options *options)
{
	struct table *table = calloc(1, sizeof(*table) + schema->count * sizeof(*table->columns));

	if (!table)
		return NULL;
	table->cells = WRITER_TO_MEMORY;
	for (size_t i = 0; i < schema->count; i++)
		if (!(schema->fields[i].flags & hidden_flags(options)))
			add_column(table, &schema->fields[i], i);
	return table;
}

static void add_cell(struct table *table, struct column *column, const struct record *record)
{
	const struct field *field = &record->schema->fields[column->field];
	const size_t start = table->cells.length;
	struct value value;

	if (record_get(record, field, &value)) {
		text_put_value(&table->cells, field, &value);
		column->has_value = true;
	} else {
		put_string(&table->cells, field->absent ?: "-");
		column->has_value |= !!field->absent;
	}
	end_cell(table, column, start);
}

int table_add(struct table **table, const struct record *record,
	      const struct print_options *options)
{
	if (!*table)
		*table = table_new(record->schema, options);
	if (!*table)
		return error_no_memory();
	for (size_t i = 0; i < (*table)->column_count; i++)
		add_cell(*table, &(*table)->columns[i], record);
	return writer_status(&(*table)->cells);
}

/* Returns the next row's first cell. */
static const char *print_row(const struct table *table, const char *cell, struct writer *writer)
{
	size_t owed = 0; /* spaces, held back so that no line ends in them */

	for (size_t i = 0; i < table->column_count; i++, cell += strlen(cell) + 1) {
		const struct column *column = &table->columns[i];
		size_t padding;

		if (!column->has_value)
			continue;
		padding = column->width - text_width(cell);
		put_repeated(writer, ' ', owed + (column->is_numeric ? padding : 0));
		put_string(writer, cell);
		owed = GUTTER + (column->is_numeric ? 0 : padding);
	}
	put_char(writer, '\n');
	return cell;
}

void table_print(const struct table *table, struct writer *writer)
{
	const struct writer *cells = &table->cells;

	if (!cells->length || cells->error)
		return;
	for (const char *cell = cells->data; cell < cells->data + cells->length;)
		cell = print_row(table, cell, writer);
}

void table_free(struct table *table)
{
	writer_free(&table->cells);
	free(table);
}
