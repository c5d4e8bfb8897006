/* SPDX-License-Identifier: GPL-2.0-only */
/* Reading histograms, and showing them as fields of a record. */
#ifndef RECORD_HISTOGRAM_H
#define RECORD_HISTOGRAM_H

#include "bpf/histogram.h"
#include "record/record.h"

u64 histogram_count(const struct histogram *histogram);
/* The values that go into @bucket. */
struct range histogram_bounds(const struct histogram *histogram, unsigned int bucket);
/* An estimate of the smallest value that @percent of all do not exceed; 0 if there are none. */
u64 histogram_percentile(const struct histogram *histogram, unsigned int percent);
/* Leave what was added since it was @earlier. The maximum is then known only to a bucket. */
void histogram_subtract(struct histogram *histogram, const struct histogram *earlier);

#define HISTOGRAM_ITEMS 5

/* For fields whose MEMBER() is a histogram. An empty one counts as absent. */
field_getter histogram_get_percentiles; /* KIND_OBJECT: count, p50, p90, p99 and max */
field_getter histogram_get_buckets;	/* KIND_LIST: min, max and count of each bucket in use */

/* The histogram whose buckets @field lists, or NULL if it is another sort of field. */
const struct histogram *record_histogram(const struct record *record, const struct field *field);

/* As the attr of a histogram's field: its values are not nanoseconds. */
#define HISTOGRAM_OF_BYTES 1

static inline enum kind histogram_unit(const struct field *field)
{
	return field->attr == HISTOGRAM_OF_BYTES ? KIND_BYTES : KIND_NANOSECONDS;
}

#endif
