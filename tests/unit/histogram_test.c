// SPDX-License-Identifier: GPL-2.0-only
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include "out/bars.h"

#include <cmocka.h>

#define SAMPLES 1000

static void buckets_tile_the_range(void **state)
{
	u64 next = 0;

	for (unsigned int i = 0; i < HISTOGRAM_BUCKETS; i++) {
		struct histogram histogram = {};
		const struct range bounds = histogram_bounds(&histogram, i);

		assert_int_equal(bounds.first, next);
		histogram_add(&histogram, bounds.first);
		histogram_add(&histogram, bounds.last);
		assert_int_equal(histogram.buckets[i], 2);
		next = bounds.last + 1;
	}
	assert_int_equal(next, BIT(HISTOGRAM_VALUE_BITS));
}

static void the_last_bucket_takes_what_is_too_large(void **state)
{
	struct histogram histogram = {};

	histogram_add(&histogram, BIT(HISTOGRAM_VALUE_BITS));
	histogram_add(&histogram, UINT64_MAX);
	assert_int_equal(histogram.buckets[HISTOGRAM_BUCKETS - 1], 2);
	assert_int_equal(histogram_bounds(&histogram, HISTOGRAM_BUCKETS - 1).last, UINT64_MAX);
}

static int compare_samples(const void *a, const void *b)
{
	return compare_u64(*(const u64 *)a, *(const u64 *)b);
}

static void percentiles_lie_within_a_sixteenth(void **state)
{
	struct histogram histogram = {};
	u64 samples[SAMPLES];

	for (u64 i = 0; i < SAMPLES; i++) {
		samples[i] = i * 0x9e3779b97f4a7c15 >> (64 - HISTOGRAM_VALUE_BITS + i % 39);
		histogram_add(&histogram, samples[i]);
	}
	qsort(samples, SAMPLES, sizeof(*samples), compare_samples);

	assert_int_equal(histogram_count(&histogram), SAMPLES);
	for (unsigned int percent = 1; percent <= 100; percent++) {
		const u64 exact = samples[SAMPLES * percent / 100 - 1];
		const u64 found = histogram_percentile(&histogram, percent);

		assert_true(found >= exact - exact / 16 && found <= exact + exact / 16);
	}
}

static void no_percentile_exceeds_the_maximum(void **state)
{
	struct histogram histogram = {};

	assert_int_equal(histogram_percentile(&histogram, 50), 0);
	histogram_add(&histogram, 1024);
	histogram_add(&histogram, 1025);
	assert_int_equal(histogram_percentile(&histogram, 50), 1025);
	assert_int_equal(histogram_percentile(&histogram, 99), 1025);
}

static void a_maximum_that_lost_a_race_hides_no_value(void **state)
{
	struct histogram histogram = {};

	histogram_add(&histogram, 1030);
	histogram_add(&histogram, 1030);
	histogram_add(&histogram, 10);
	histogram.max = 10;
	assert_int_equal(histogram_percentile(&histogram, 50), 1024);
	assert_int_equal(histogram_percentile(&histogram, 100), 1024);
}

static void subtraction_leaves_the_later_values(void **state)
{
	struct histogram histogram = {}, earlier;

	histogram_add(&histogram, 1000000);
	earlier = histogram;
	histogram_add(&histogram, 1030);
	histogram_subtract(&histogram, &earlier);
	assert_int_equal(histogram_count(&histogram), 1);
	assert_int_equal(histogram.max, 1024 + 127);

	histogram = earlier;
	histogram_subtract(&histogram, &earlier);
	assert_int_equal(histogram.max, 0);
}

static void bars_show_gaps_and_outliers(void **state)
{
	struct writer text = WRITER_TO_MEMORY;
	struct histogram histogram = {};

	put_bars(&text, &histogram, KIND_NANOSECONDS);
	assert_int_equal(text.length, 0);

	for (int i = 0; i < 100; i++)
		histogram_add(&histogram, 512 + 5 * i);
	histogram_add(&histogram, 2048);
	put_bars(&text, &histogram, KIND_NANOSECONDS);
	assert_string_equal(
		writer_string(&text),
		"      512ns -   1.0us        100 |########################################\n"
		"      1.0us -   2.0us          0 |\n"
		"      2.0us -   4.1us          1 |#\n");
	writer_free(&text);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(buckets_tile_the_range),
		cmocka_unit_test(the_last_bucket_takes_what_is_too_large),
		cmocka_unit_test(percentiles_lie_within_a_sixteenth),
		cmocka_unit_test(no_percentile_exceeds_the_maximum),
		cmocka_unit_test(a_maximum_that_lost_a_race_hides_no_value),
		cmocka_unit_test(subtraction_leaves_the_later_values),
		cmocka_unit_test(bars_show_gaps_and_outliers),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
