// SPDX-License-Identifier: GPL-2.0-only
#include "record/rate.h"
#include "tests/unit/unit.h"

static size_t result_count;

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
	assert_true(rates.items[0].value.real == 4);
	result_count++;
	return 0;
}

static void a_counter_that_resets_has_no_rate(void **state)
{
	static const struct field pairs[] = { { "counters", KIND_PAIRS, .get = get_pairs } };
	static const struct schema counters = SCHEMA("counters", pairs, NULL);
	struct item items[] = { { "reset", .value.num = 900 }, { "rising", .value.num = 5 } };
	struct sink output = { expect_only_rising };
	const struct record record = { &counters, items };
	struct rates rates;

	assert_int_equal(rates_init(&rates, &counters, NULL, &output), 0);
	assert_int_equal(rates_put(&rates, &record, 0), 0);
	rates_advance(&rates);
	items[0].value.num = items[1].value.num = 7;
	assert_int_equal(rates_put(&rates, &record, 500000000), 0);
	assert_int_equal(result_count, 1);
	rates_free(&rates);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_counter_that_resets_has_no_rate),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
