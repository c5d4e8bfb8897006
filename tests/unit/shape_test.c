// SPDX-License-Identifier: GPL-2.0-only
/* Filtering, sorting, limiting and grouping, on seeded random records against a plain model. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <stdio.h>
#include <string.h>

#include <cmocka.h>

#include "record/filter.h"
#include "record/rate.h"
#include "record/shape.h"

#define MAX_SAMPLES 200
#define SIZES 6
#define ROUNDS 500

struct sample {
	u64 id, size; /* the size may be unknown */
	const char *name;
};

static const char *const names[] = { "a2", "a10", "b", NULL };
static const struct field fields[] = {
	{ "id", KIND_UINT, MEMBER(struct sample, id) },
	{ "size", KIND_UINT, MEMBER(struct sample, size) },
	{ "name", KIND_TEXT, MEMBER(struct sample, name) },
};
static const struct schema schema = SCHEMA("sample", fields, member_get);

static struct sample samples[MAX_SAMPLES];
static size_t sample_count;

/* What came out, with "count" in place of the id of a group. */
static struct sample results[MAX_SAMPLES];
static size_t result_count;

static u64 number_of(const struct record *record, const char *name)
{
	const struct field *field = schema_find(record->schema, name);
	struct value value;

	return field && record_get(record, field, &value) ? value.num : VALUE_UNKNOWN;
}

static int collect(struct sink *sink, const struct record *record)
{
	const struct field *name = schema_find(record->schema, "name");
	struct sample *result = &results[result_count++];
	struct value value;

	*result = (struct sample){ min_u64(number_of(record, "id"), number_of(record, "count")),
				   number_of(record, "size") };
	for (size_t i = 0; name && names[i] && record_get(record, name, &value); i++)
		if (!strcmp(value.text, names[i]))
			result->name = names[i];
	return 0;
}

static void make_samples(unsigned int seed)
{
	srandom(seed);
	sample_count = random() % MAX_SAMPLES;
	for (size_t i = 0; i < sample_count; i++) {
		const u64 size = random() % (SIZES + 1);

		samples[i] = (struct sample){ i, size < SIZES ? size : VALUE_UNKNOWN,
					      names[random() % ARRAY_SIZE(names)] };
	}
}

static void run(const struct shape *shape)
{
	struct sink output = { collect };
	struct shaper shaper;
	int err = 0;

	result_count = 0;
	assert_int_equal(shaper_init(&shaper, shape, &schema, &output), 0);
	for (size_t i = 0; i < sample_count && !err; i++)
		err = sink_put(shaper.input, &schema, &samples[i]);
	assert_int_equal(shaper_finish(&shaper, err), 0);
	shaper_free(&shaper);
}

static void sorting_is_stable_and_puts_the_unknown_last(void **state)
{
	for (unsigned int seed = 0; seed < ROUNDS; seed++) {
		struct shape shape = { .sort = "size",
				       .descending = seed % 2,
				       .fields = seed % 3 ? NULL : "id" };
		size_t expected = 0;

		make_samples(seed);
		shape.limit = seed % 5 ? random() % 40 : 0;
		run(&shape);
		for (u64 rank = 0; rank <= SIZES; rank++) {
			const u64 size = rank == SIZES	  ? VALUE_UNKNOWN :
					 shape.descending ? SIZES - 1 - rank :
							    rank;

			for (size_t i = 0; i < sample_count; i++)
				if (samples[i].size == size &&
				    (!shape.limit || expected < shape.limit))
					assert_int_equal(results[expected++].id, i);
		}
		assert_int_equal(result_count, expected);
	}
}

static void a_limit_alone_takes_the_first(void **state)
{
	make_samples(1);
	run(&(const struct shape){ .limit = 3 });
	assert_int_equal(result_count, 3);
	assert_int_equal(results[2].id, 2);
}

static void groups_partition_the_records_largest_first(void **state)
{
	for (unsigned int seed = 0; seed < ROUNDS; seed++) {
		u64 total = 0;

		make_samples(seed);
		run(&(const struct shape){ .count = true, .by = "name,size" });
		for (size_t group = 0; group < result_count; group++) {
			u64 members = 0;

			for (size_t i = 0; i < sample_count; i++)
				members += samples[i].size == results[group].size &&
					   samples[i].name == results[group].name;
			assert_int_equal(results[group].id, members);
			assert_true(!group || members <= results[group - 1].id);
			total += members;
		}
		assert_int_equal(total, sample_count);
	}
}

static void no_records_count_as_zero(void **state)
{
	sample_count = 0;
	run(&(const struct shape){ .count = true });
	assert_int_equal(result_count, 1);
	assert_int_equal(results[0].id, 0);
}

static void filters_agree_with_the_model(void **state)
{
	for (unsigned int seed = 0; seed < ROUNDS; seed++) {
		const unsigned int low = seed % SIZES, high = low + seed / 7 % 3,
				   lone = seed / 3 % SIZES;
		const char *name = names[seed % 3];
		struct filter filter = {};
		char sizes[64];

		make_samples(seed);
		snprintf(sizes, sizeof(sizes), "%u-%u,%u", low, high, lone);
		assert_int_equal(filter_add(&filter, &fields[1], sizes), 0);
		assert_int_equal(filter_add(&filter, &fields[2], name), 0);
		for (const struct sample *sample = samples; sample < samples + sample_count;
		     sample++) {
			const bool fits = (sample->size >= low && sample->size <= high) ||
					  sample->size == lone;

			assert_int_equal(filter_matches(&filter,
							&(const struct record){ &schema, sample }),
					 fits && sample->name == name);
		}
		filter_free(&filter);
	}
}

static bool get_pairs(const struct field *field, const void *data, struct value *value)
{
	*value = (struct value){ .items = data, .count = 2 };
	return true;
}

static int expect_only_rising(struct sink *sink, const struct record *record)
{
	struct value rates;

	assert_true(record_get(record, &record->schema->fields[0], &rates));
	assert_int_equal(rates.count, 1);
	assert_string_equal(rates.items[0].name, "rising_per_s");
	assert_true(rates.items[0].value.real > 0);
	result_count++;
	return 0;
}

static void a_counter_that_resets_has_no_rate(void **state)
{
	static const struct field pairs[] = { { "counters", KIND_PAIRS, .get = get_pairs } };
	static const struct schema counters = SCHEMA("counters", pairs, NULL);
	struct item items[] = { { "reset", .value.num = 900 }, { "rising", .value.num = 5 } };
	struct sink output = { expect_only_rising };
	struct rates rates;

	result_count = 0;
	assert_int_equal(rates_init(&rates, &counters, &output), 0);
	assert_int_equal(sink_put(&rates.sink, &counters, items), 0);
	rates_advance(&rates);
	items[0].value.num = items[1].value.num = 7;
	assert_int_equal(sink_put(&rates.sink, &counters, items), 0);
	assert_int_equal(result_count, 1);
	rates_free(&rates);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(sorting_is_stable_and_puts_the_unknown_last),
		cmocka_unit_test(a_limit_alone_takes_the_first),
		cmocka_unit_test(groups_partition_the_records_largest_first),
		cmocka_unit_test(no_records_count_as_zero),
		cmocka_unit_test(filters_agree_with_the_model),
		cmocka_unit_test(a_counter_that_resets_has_no_rate),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
