// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "base/array.h"
#include "base/error.h"
#include "record/sort.h"

static size_t key_index(const struct sorter *sorter)
{
	return sorter->type.schema.count - 1;
}

static int compare_keys(const struct sorter *sorter, const struct cell *a, const struct cell *b)
{
	const struct field *key = sorter->type.sources[key_index(sorter)];

	if (!a->is_present || !b->is_present)
		return b->is_present - a->is_present;
	return sorter->descending ? value_compare(key, &b->value, &a->value) :
				    value_compare(key, &a->value, &b->value);
}

static int compare_rows(const void *left, const void *right, void *sorter)
{
	const struct row *a = *(struct row *const *)left, *b = *(struct row *const *)right;
	const size_t key = key_index(sorter);
	const int order = compare_keys(sorter, &a->cells[key], &b->cells[key]);

	return order ?: compare_u64(a->number, b->number);
}

static void sort_and_trim(struct sorter *sorter)
{
	if (!sorter->count)
		return;
	qsort_r(sorter->rows, sorter->count, sizeof(*sorter->rows), compare_rows, sorter);
	while (sorter->count > sorter->limit)
		row_free(&sorter->type, sorter->rows[--sorter->count]);
	if (sorter->count == sorter->limit)
		sorter->cutoff = sorter->rows[sorter->count - 1];
}

static int take_record(struct sink *sink, const struct record *record)
{
	struct sorter *sorter = container_of(sink, struct sorter, sink);
	const size_t index = key_index(sorter);
	struct row *row, **slot;
	struct cell key;

	key.is_present = record_get(record, sorter->type.sources[index], &key.value);
	if (sorter->cutoff && compare_keys(sorter, &key, &sorter->cutoff->cells[index]) >= 0)
		return 0;

	row = row_copy(&sorter->type, record);
	if (!row)
		return -ENOMEM;
	row->number = sorter->seen++;
	slot = array_add(sorter->rows, sorter->count);
	if (!slot) {
		row_free(&sorter->type, row);
		return -ENOMEM;
	}
	*slot = row;
	/* Trimming at twice the limit costs each record no more than a heap would. */
	if (sorter->count / 2 >= sorter->limit)
		sort_and_trim(sorter);
	return 0;
}

int sorter_init(struct sorter *sorter, const struct schema *schema, const struct field *key,
		bool descending, u64 limit)
{
	int err;

	*sorter = (struct sorter){ .sink.put = take_record,
				   .descending = descending,
				   .limit = limit };
	err = row_type_add_printed(&sorter->type, schema);
	return err ?: row_type_add(&sorter->type, key, FIELD_ON_REQUEST);
}

int sorter_flush(struct sorter *sorter, struct sink *next)
{
	int err = 0;

	sort_and_trim(sorter);
	for (size_t i = 0; i < sorter->count && !err; i++)
		err = sink_put(next, &sorter->type.schema, sorter->rows[i]);
	return err;
}

void sorter_free(struct sorter *sorter)
{
	while (sorter->count)
		row_free(&sorter->type, sorter->rows[--sorter->count]);
	free(sorter->rows);
	row_type_free(&sorter->type);
}
