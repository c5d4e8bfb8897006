// SPDX-License-Identifier: GPL-2.0-only
#include "out/bars.h"
#include "out/text.h"

#define ROWS (HISTOGRAM_BUCKETS / HISTOGRAM_STEPS)
#define BAR_COLUMNS 40

static void put_bound(struct writer *writer, u64 bound, enum kind unit)
{
	struct writer text = WRITER_TO_MEMORY;

	text_put_value(&text, &(const struct field){ .kind = unit },
		       &(const struct value){ .num = bound });
	put_format(writer, "%*s", unit == KIND_BYTES ? 8 : 7, writer_string(&text));
	writer_free(&text);
}

static void put_row(struct writer *writer, const struct histogram *histogram, enum kind unit,
		    unsigned int row, u64 count, u64 highest)
{
	const unsigned int bucket = row * HISTOGRAM_STEPS;

	put_string(writer, "    ");
	put_bound(writer, histogram_bounds(histogram, bucket).first, unit);
	put_string(writer, " - ");
	put_bound(writer, histogram_bounds(histogram, bucket + HISTOGRAM_STEPS - 1).last + 1, unit);
	put_format(writer, " %10llu |", count);
	/* Rounded up: the rare outliers are what the reader is looking for. */
	put_repeated(writer, '#', (count * BAR_COLUMNS + highest - 1) / highest);
	put_char(writer, '\n');
}

void put_bars(struct writer *writer, const struct histogram *histogram, enum kind unit)
{
	unsigned int first = 0, last = ROWS - 1;
	u64 counts[ROWS] = {}, highest = 0;

	for (unsigned int i = 0; i < HISTOGRAM_BUCKETS; i++) {
		counts[i / HISTOGRAM_STEPS] += histogram->buckets[i];
		highest = max_u64(highest, counts[i / HISTOGRAM_STEPS]);
	}
	if (!highest)
		return;
	while (!counts[first])
		first++;
	while (!counts[last])
		last--;
	for (unsigned int row = first; row <= last; row++)
		put_row(writer, histogram, unit, row, counts[row], highest);
}
