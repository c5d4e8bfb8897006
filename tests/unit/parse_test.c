// SPDX-License-Identifier: GPL-2.0-only
#include "base/parse.h"
#include "tests/unit/unit.h"

static void numbers_are_decimal_unless_marked(void **state)
{
	u64 number;

	assert_int_equal(parse_number("n", "010", 0, 10, &number), 0);
	assert_int_equal(number, 10);
	assert_int_equal(parse_number("n", "0XfF", 255, 255, &number), 0);
	assert_int_equal(parse_number("n", "18446744073709551615", 0, UINT64_MAX, &number), 0);
	assert_int_equal(number, UINT64_MAX);
	assert_int_equal(parse_hex("n", "10", 16, &number), 0);
	assert_int_equal(number, 16);
}

static void a_number_is_nothing_but_digits_in_range(void **state)
{
	static const char *const bad[] = {
		"", "-1", "+1", " 1", "1 ", "1x", "0x", "1.0", "0", "10", "18446744073709551617"
	};
	u64 number;

	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		assert_refused(parse_number("port", bad[i], 1, 9, &number), EINVAL, "from 1 to 9");
	assert_refused(parse_hex("key", "10000000000000000", UINT64_MAX, &number), EINVAL, "key");
}

static void seconds_are_exact_and_above_zero(void **state)
{
	static const char *const bad[] = { "",	 "0",	"0.0", "-1",	       "1.",	     ".",
					   "1s", "1e3", "1,5", "0.0000000001", "99999999999" };
	u64 ns;

	assert_int_equal(parse_seconds("t", "2.000000001", &ns), 0);
	assert_int_equal(ns, 2000000001);
	assert_int_equal(parse_seconds("t", ".5", &ns), 0);
	assert_int_equal(ns, 500000000);
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		assert_refused(parse_seconds("duration", bad[i], &ns), EINVAL, "bad duration");
}

static void microseconds_may_have_another_unit(void **state)
{
	static const struct {
		const char *text;
		u64 nanoseconds;
	} times[] = { { "0", 0 },	   { "7", 7000 },	 { "900ns", 900 },
		      { "500us", 500000 }, { "1.5ms", 1500000 }, { "2s", 2000000000 } };
	static const char *const bad[] = { "", "ms", "1m", "1.5", "-1ms", "1 ms", "1.2.3s" };
	u64 nanoseconds;

	for (size_t i = 0; i < ARRAY_SIZE(times); i++) {
		assert_int_equal(parse_microseconds("slower", times[i].text, &nanoseconds), 0);
		assert_int_equal(nanoseconds, times[i].nanoseconds);
	}
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		assert_int_equal(parse_microseconds("slower", bad[i], &nanoseconds), -EINVAL);
}

static void ranges_include_both_ends(void **state)
{
	struct ranges ranges = {};

	assert_int_equal(parse_ranges("n", "1,5-0x9", 9, &ranges), 0);
	for (u64 n = 0; n <= 10; n++)
		assert_int_equal(ranges_contain(&ranges, n), n == 1 || (n >= 5 && n <= 9));
	free(ranges.list);
}

static void a_bad_range_is_refused_with_its_cause(void **state)
{
	static const char *const cases[][2] = {
		{ "", "such as" },	  { "20-", "such as" },		{ "-2", "such as" },
		{ "1,", "such as" },	  { "1,,2", "such as" },	{ "1-2-3", "such as" },
		{ "9-1", "low to high" }, { "1-100", "highest is 99" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct ranges ranges = {};

		assert_refused(parse_ranges("n", cases[i][0], 99, &ranges), EINVAL, cases[i][1]);
		free(ranges.list);
	}
}

static int collect(const char *item, void *writer)
{
	put_format(writer, "<%s>", item);
	return 0;
}

static void a_list_stops_at_an_empty_item(void **state)
{
	struct writer items = WRITER_TO_MEMORY;

	assert_refused(parse_list("names", "a,b c,,d", collect, &items), EINVAL, "empty");
	assert_written(&items, "<a><b c>");
}

static void an_abbreviation_is_a_prefix_that_is_not_empty(void **state)
{
	assert_true(abbreviates("s", "show"));
	assert_true(abbreviates("show", "show"));
	assert_false(abbreviates("", "show"));
	assert_false(abbreviates("shows", "show"));
	assert_false(abbreviates("S", "show"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(numbers_are_decimal_unless_marked),
		cmocka_unit_test(a_number_is_nothing_but_digits_in_range),
		cmocka_unit_test(seconds_are_exact_and_above_zero),
		cmocka_unit_test(microseconds_may_have_another_unit),
		cmocka_unit_test(ranges_include_both_ends),
		cmocka_unit_test(a_bad_range_is_refused_with_its_cause),
		cmocka_unit_test(a_list_stops_at_an_empty_item),
		cmocka_unit_test(an_abbreviation_is_a_prefix_that_is_not_empty),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
