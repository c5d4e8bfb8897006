// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/array.h"
#include "base/clock.h"
#include "base/error.h"
#include "port/port.h"
#include "out/text.h"
#include "rdma/top/entry.h"

#define UNKNOWN "-"

void history_add(struct history *history, double rate)
{
	history->count = min_u64(history->count + 1, HISTORY_LENGTH);
	memmove(history->rates + 1, history->rates, (history->count - 1) * sizeof(float));
	history->rates[0] = rate;
}

double history_peak(const struct history *history, size_t count)
{
	double peak = NAN;

	for (size_t age = 0; age < min_u64(count, history->count); age++)
		if (isnan(peak) || history->rates[age] > peak)
			peak = history->rates[age];
	return peak;
}

/* A total that fell was reset, or lost one of its parts: that gives no rate. */
static double rate_of(const struct entry *entry, const struct column *column)
{
	const struct cell *now = entry_cell(entry, column);
	const struct cell *before = entry->before ? &entry->before->cells[column->cell] : NULL;

	if (!before || !before->is_present || !now->is_present ||
	    now->value.num < before->value.num)
		return NAN;
	return (double)(now->value.num - before->value.num) * NS_PER_SECOND /
	       max_u64(entry->now->number - entry->before->number, 1);
}

double entry_number(const struct entry *entry, const struct column *column)
{
	const struct cell *cell = entry_cell(entry, column);

	if (column->form == FORM_RATE)
		return rate_of(entry, column);
	return cell->is_present ? (double)cell->value.num : NAN;
}

bool entry_knows(const struct entry *entry, const struct column *column)
{
	if (column->form == FORM_LAST_ERROR)
		return *entry->last_error;
	return !isnan(entry_number(entry, column));
}

/* Three digits and a decimal prefix. What is not zero never reads as zero. */
static void put_rate(struct writer *writer, double rate)
{
	static const char *const prefixes[] = { "", "k", "M", "G", "T", "P", "E" };
	size_t prefix = 0;

	for (; rate >= 999.5 && prefix + 1 < ARRAY_SIZE(prefixes); prefix++)
		rate /= 1000;
	if (rate > 0 && rate < 0.01)
		put_string(writer, "<0.01");
	else
		put_format(writer, "%.*f%s", rate > 0 ? (rate < 9.995) + (rate < 99.95) : 0, rate,
			   prefixes[prefix]);
}

void put_throughput(struct writer *writer, double bytes_per_second, bool in_bytes)
{
	if (isnan(bytes_per_second)) {
		put_string(writer, UNKNOWN);
	} else if (in_bytes) {
		put_size(writer, bytes_per_second < (double)INT64_MAX ? bytes_per_second : 0x1p63);
		put_string(writer, "/s");
	} else {
		put_rate(writer, 8 * bytes_per_second);
		put_string(writer, "b/s");
	}
}

const char *entry_text(const struct entry *entry, const struct column *column, bool in_bytes,
		       struct writer *text)
{
	text->length = 0;
	if (!entry_knows(entry, column))
		put_string(text, UNKNOWN);
	else if (column->form == FORM_LAST_ERROR)
		put_string(text, entry->last_error);
	else if (column_is_throughput(column))
		put_throughput(text, rate_of(entry, column), in_bytes);
	else if (column->form == FORM_RATE)
		put_rate(text, rate_of(entry, column));
	else
		text_put_value(text, column->field, &entry_cell(entry, column)->value);
	return writer_string(text);
}

struct entry *entries_add(struct entries *entries, u64 key, const struct record *record)
{
	struct row *row = row_copy(&entries->columns.type, record);
	struct entry *entry = row ? array_add(entries->fresh, entries->fresh_count) : NULL;

	if (entry)
		*entry = (struct entry){ key, VALUE_UNKNOWN, .now = row };
	else
		row_free(&entries->columns.type, row);
	return entry;
}

/* Of several that rose, the one that rose most. */
static void note_last_error(struct entry *entry, const struct column *column)
{
	const struct value *now = &entry_cell(entry, column)->value;
	u64 most = 0;

	array_for_each(counter, now->items, now->count) {
		const u64 old = items_number(&entry->before->cells[column->cell].value,
					     counter->name);

		if (counter->value.num > old && counter->value.num - old > most) {
			most = counter->value.num - old;
			snprintf(entry->last_error, sizeof(entry->last_error), "%s", counter->name);
		}
	}
}

/* Of bytes, or of packets where the driver counts no bytes. */
static int extend_history(struct entry *entry, const struct column *const *by_role)
{
	const bool in_packets = by_role[ROLE_TX_PACKETS] &&
				!entry_cell(entry, by_role[ROLE_TX])->is_present;
	const double tx = rate_of(entry, by_role[in_packets ? ROLE_TX_PACKETS : ROLE_TX]);
	const double rx = rate_of(entry, by_role[in_packets ? ROLE_RX_PACKETS : ROLE_RX]);

	if (!entry->history)
		entry->history = calloc(1, sizeof(*entry->history));
	if (!entry->history)
		return error_no_memory();
	history_add(entry->history, tx + rx);
	return 0;
}

/* @old, which may be NULL, loses what @entry takes over. */
static int inherit(struct entry *entry, struct entry *old, const struct columns *columns)
{
	int err = 0;

	if (old) {
		entry->before = old->now;
		entry->history = old->history;
		memcpy(entry->last_error, old->last_error, sizeof(entry->last_error));
		*old = (struct entry){ .before = old->before };
	}
	array_for_each(column, &columns->list[0], columns->count) {
		if (column->form == FORM_LAST_ERROR && entry->before)
			note_last_error(entry, column);
		if (column->form == FORM_HISTORY)
			err = extend_history(entry, columns->by_role);
	}
	return err;
}

int entries_advance(struct entries *entries, u64 time)
{
	struct map by_key = {};
	int err = 0;

	for (size_t i = 0; i < entries->count && !err; i++)
		err = map_put(&by_key, entries->list[i].key, &entries->list[i]);
	for (size_t i = 0; i < entries->fresh_count && !err; i++) {
		struct entry *entry = &entries->fresh[i];

		entry->now->number = time;
		err = inherit(entry, map_get(&by_key, entry->key), &entries->columns);
	}
	map_clear(&by_key, NULL);
	entries_clear(entries);
	entries->list = entries->fresh;
	entries->count = entries->fresh_count;
	entries->fresh = NULL;
	entries->fresh_count = 0;
	return err;
}

void entries_clear(struct entries *entries)
{
	array_for_each(entry, entries->list, entries->count) {
		row_free(&entries->columns.type, entry->now);
		row_free(&entries->columns.type, entry->before);
		free(entry->history);
	}
	free(entries->list);
	entries->list = NULL;
	entries->count = 0;
}
