// SPDX-License-Identifier: GPL-2.0-only
#include "record/histogram.h"

u64 histogram_count(const struct histogram *histogram)
{
	u64 count = 0;

	for (unsigned int i = 0; i < HISTOGRAM_BUCKETS; i++)
		count += histogram->buckets[i];
	return count;
}

struct range histogram_bounds(const struct histogram *histogram, unsigned int bucket)
{
	const unsigned int shift = bucket < HISTOGRAM_STEPS ? 0 : bucket / HISTOGRAM_STEPS - 1;
	const u64 first = (u64)(bucket - shift * HISTOGRAM_STEPS) << shift;
	const u64 last = first + BIT(shift) - 1;

	if (bucket == HISTOGRAM_BUCKETS - 1)
		return (struct range){ first, max_u64(last, histogram->max) };
	return (struct range){ first, last };
}

/* Of two CPUs that raise @max at once the lower may win, but the buckets lose nothing. */
static u64 highest_value(const struct histogram *histogram)
{
	unsigned int bucket = HISTOGRAM_BUCKETS - 1;

	while (bucket && !histogram->buckets[bucket])
		bucket--;
	return max_u64(histogram->max, histogram_bounds(histogram, bucket).first);
}

u64 histogram_percentile(const struct histogram *histogram, unsigned int percent)
{
	const u64 count = histogram_count(histogram);
	const u64 rank = (count * percent + 99) / 100;
	u64 seen = histogram->buckets[0];
	unsigned int bucket = 0;
	struct range bounds;

	if (rank >= count)
		return highest_value(histogram);
	while (seen < rank)
		seen += histogram->buckets[++bucket];
	bounds = histogram_bounds(histogram, bucket);
	return min_u64(bounds.first + (bounds.last - bounds.first) / 2, highest_value(histogram));
}

void histogram_subtract(struct histogram *histogram, const struct histogram *earlier)
{
	u64 highest = 0;

	for (unsigned int i = 0; i < HISTOGRAM_BUCKETS; i++) {
		histogram->buckets[i] -= earlier->buckets[i];
		if (histogram->buckets[i])
			highest = histogram_bounds(histogram, i).last;
	}
	histogram->max = min_u64(histogram->max, highest);
}

static const struct histogram *member_histogram(const struct field *field, const void *data)
{
	return (const void *)((const char *)data + field->member.offset);
}

static struct item number(const char *name, enum kind kind, u64 value)
{
	return (struct item){ .name = name, .kind = kind, .value.num = value };
}

bool histogram_get_percentiles(const struct field *field, const void *data, struct value *value)
{
	const struct histogram *histogram = member_histogram(field, data);
	const enum kind unit = histogram_unit(field);
	const u64 count = histogram_count(histogram);
	static struct item items[HISTOGRAM_ITEMS];

	items[0] = number("count", KIND_UINT, count);
	items[1] = number("p50", unit, histogram_percentile(histogram, 50));
	items[2] = number("p90", unit, histogram_percentile(histogram, 90));
	items[3] = number("p99", unit, histogram_percentile(histogram, 99));
	items[4] = number("max", unit, highest_value(histogram));
	*value = (struct value){ .items = items, .count = ARRAY_SIZE(items) };
	return count;
}

bool histogram_get_buckets(const struct field *field, const void *data, struct value *value)
{
	const struct histogram *histogram = member_histogram(field, data);
	const enum kind unit = histogram_unit(field);
	static struct item buckets[HISTOGRAM_BUCKETS], members[HISTOGRAM_BUCKETS][3];
	size_t used = 0;

	for (unsigned int i = 0; i < HISTOGRAM_BUCKETS; i++) {
		const struct range bounds = histogram_bounds(histogram, i);

		if (!histogram->buckets[i])
			continue;
		members[used][0] = number("min", unit, bounds.first);
		members[used][1] = number("max", unit, bounds.last);
		members[used][2] = number("count", KIND_UINT, histogram->buckets[i]);
		buckets[used] = (struct item){
			.kind = KIND_OBJECT,
			.value = { .items = members[used], .count = ARRAY_SIZE(members[used]) },
		};
		used++;
	}
	*value = (struct value){ .items = buckets, .count = used };
	return used;
}

const struct histogram *record_histogram(const struct record *record, const struct field *field)
{
	return field->get == histogram_get_buckets ? member_histogram(field, record->data) : NULL;
}
