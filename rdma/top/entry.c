// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/array.h"
#include "base/clock.h"
#include "base/error.h"
#include "base/text.h"
#include "obj/session.h"
#include "out/text.h"
#include "rdma/top/entry.h"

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

struct entry *entries_add(struct entries *entries, u64 key)
{
	struct entry *entry = array_add(entries->list, entries->count);

	if (!entry)
		return NULL;
	entry->key = key;
	for (enum figure i = 0; i < FIGURES; i++)
		entry->figures[i] = VALUE_UNKNOWN;
	for (enum figure i = 0; i < RATES; i++)
		entry->rates[i] = NAN;
	return entry;
}

/* A total that fell was reset, or lost one of its parts: that gives no rate. */
static void inherit(struct entry *entry, struct entry *old, double seconds)
{
	for (enum figure i = 0; i < RATES; i++)
		if (entry->figures[i] != VALUE_UNKNOWN && entry->figures[i] >= old->figures[i])
			entry->rates[i] = (entry->figures[i] - old->figures[i]) / seconds;
	entry->history = old->history;
	old->history = NULL;
	if (!entry->labels[LABEL_LAST_ERROR]) {
		entry->labels[LABEL_LAST_ERROR] = old->labels[LABEL_LAST_ERROR];
		old->labels[LABEL_LAST_ERROR] = NULL;
	}
}

/* Of bytes, or of packets where the driver counts no bytes. */
static int extend_history(struct entry *entry)
{
	const double *rates = entry->rates;
	const double traffic = entry->figures[FIGURE_TX_BYTES] != VALUE_UNKNOWN ?
				       rates[FIGURE_TX_BYTES] + rates[FIGURE_RX_BYTES] :
				       rates[FIGURE_TX_PACKETS] + rates[FIGURE_RX_PACKETS];

	if (!entry->history)
		entry->history = calloc(1, sizeof(*entry->history));
	if (!entry->history)
		return error_no_memory();
	history_add(entry->history, traffic);
	return 0;
}

int entries_advance(struct entries *entries, struct entries *fresh, bool with_history)
{
	const double seconds = (double)(fresh->time - entries->time) / NS_PER_SECOND;
	struct map by_key = {};
	int err = 0;

	for (size_t i = 0; i < entries->count && !err; i++)
		err = map_put(&by_key, entries->list[i].key, &entries->list[i]);
	for (size_t i = 0; i < fresh->count && !err; i++) {
		struct entry *entry = &fresh->list[i], *old = map_get(&by_key, entry->key);

		if (old)
			inherit(entry, old, seconds);
		if (with_history)
			err = extend_history(entry);
	}
	map_clear(&by_key, NULL);
	entries_free(entries);
	*entries = *fresh;
	return err;
}

void entries_free(struct entries *entries)
{
	for (size_t i = 0; i < entries->count; i++) {
		for (enum label label = 0; label < LABELS; label++)
			free(entries->list[i].labels[label]);
		free(entries->list[i].history);
	}
	free(entries->list);
	*entries = (struct entries){};
}

static int keep_label(struct entry *entry, enum label label, struct writer *text)
{
	entry->labels[label] = writer_status(text) ? NULL : strdup(writer_string(text));
	writer_free(text);
	return entry->labels[label] ? 0 : error_no_memory();
}

int entry_set_text(struct entry *entry, enum label label, const char *text)
{
	struct writer escaped = WRITER_TO_MEMORY;

	if (!text || !*text)
		return 0;
	put_word_escaped(&escaped, text);
	return keep_label(entry, label, &escaped);
}

int entry_set_field(struct entry *entry, enum label label, const struct record *record,
		    const char *name)
{
	const struct field *field = schema_find(record->schema, name);
	struct writer text = WRITER_TO_MEMORY;
	struct value value;

	if (!record_get(record, field, &value))
		return 0;
	text_put_value(&text, field, &value);
	return keep_label(entry, label, &text);
}

int entry_set_link(struct entry *entry, const char *device, u64 port)
{
	char link[DEVICE_NAME_SIZE + sizeof("/4294967295")];

	if (port == VALUE_UNKNOWN)
		snprintf(link, sizeof(link), "%s/-", device);
	else
		snprintf(link, sizeof(link), "%s/%u", device, (u32)port);
	return entry_set_text(entry, LABEL_NAME, link);
}
