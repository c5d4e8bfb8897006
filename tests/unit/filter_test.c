// SPDX-License-Identifier: GPL-2.0-only
#include "record/filter.h"
#include "tests/unit/unit.h"

struct thing {
	u64 size, key, state, owner;
	const char *name, *path;
	char label[8];
	int16_t offset;
};

static const char *const states[] = { "RESET", [2] = "READY" };

static bool get_parent(const struct field *field, const void *data, struct value *value)
{
	value->num = 100;
	return true;
}

static bool get_address(const struct field *field, const void *data, struct value *value)
{
	*value = (struct value){ .text = "fe80::1", .num = 7 };
	return true;
}

static bool get_members(const struct field *field, const void *data, struct value *value)
{
	static const struct range members[] = { { 10, 19 }, { 30, 30 } };

	*value = (struct value){ .ranges = members, .count = ARRAY_SIZE(members) };
	return true;
}

static const struct field fields[] = {
	{ "size", KIND_UINT, MEMBER(struct thing, size) },
	{ "key", KIND_HEX, MEMBER(struct thing, key) },
	{ "state", KIND_ENUM, MEMBER(struct thing, state), .names = NAMES(states, "?") },
	{ "owner", KIND_UINT, MEMBER(struct thing, owner), .alias = get_parent },
	{ "name", KIND_TEXT, MEMBER(struct thing, name) },
	{ "path", KIND_TEXT, 0, FIELD_CGROUP, MEMBER(struct thing, path) },
	{ "label", KIND_TEXT, MEMBER(struct thing, label) },
	{ "offset", KIND_INT, MEMBER(struct thing, offset) },
	{ "address", KIND_ENDPOINT, .get = get_address },
	{ "members", KIND_RANGES, .get = get_members },
};
static const struct schema schema = SCHEMA("thing", fields, member_get);
static const struct thing full = { 4096, 0x2af, 2, 101, "job", "/a/b", "tag", -2 };
static const struct thing bare = { .size = VALUE_UNKNOWN, .state = VALUE_UNKNOWN };

/* 1 or 0, or the error from reading @values. */
static int matches(const struct thing *thing, const char *name, const char *values)
{
	const struct record record = { &schema, thing };
	struct filter filter = {};
	int result = filter_add(&filter, schema_find(&schema, name), values);

	if (!result)
		result = filter_matches(&filter, &record);
	filter_free(&filter);
	return result;
}

static void numbers_compare_in_64_bits(void **state)
{
	assert_int_equal(matches(&full, "size", "1,4000-4096"), 1);
	assert_int_equal(matches(&full, "size", "4294971392"), 0);
}

static void a_key_is_taken_as_text_or_json_prints_it(void **state)
{
	assert_int_equal(matches(&full, "key", "0x2af"), 1);
	assert_int_equal(matches(&full, "key", "2af"), 1);
	assert_int_equal(matches(&full, "key", "687"), 1);
	assert_int_equal(matches(&full, "key", "0x687"), 0);
}

static void a_state_is_a_whole_name_in_any_case(void **state)
{
	assert_int_equal(matches(&full, "state", "reset,Ready"), 1);
	assert_int_equal(matches(&full, "state", "RESET"), 0);
	assert_refused(matches(&full, "state", "READ"), EINVAL, "one of RESET READY");
}

static void a_missing_field_is_not_zero(void **state)
{
	assert_int_equal(matches(&bare, "size", "0-18446744073709551615"), 0);
	assert_int_equal(matches(&bare, "state", "RESET"), 0);
	assert_int_equal(matches(&bare, "name", "job"), 0);
}

static void an_alias_matches_too(void **state)
{
	assert_int_equal(matches(&full, "owner", "101"), 1);
	assert_int_equal(matches(&full, "owner", "100"), 1);
	assert_int_equal(matches(&full, "owner", "102"), 0);
}

static void text_is_exact_and_a_path_includes_what_lies_below(void **state)
{
	assert_int_equal(matches(&full, "label", "x,tag"), 1);
	assert_int_equal(matches(&full, "name", "jo,JOB"), 0);
	assert_int_equal(matches(&full, "path", "/a"), 1);
	assert_int_equal(matches(&full, "path", "/"), 1);
	assert_int_equal(matches(&(struct thing){ .path = "/ab" }, "path", "/a"), 0);
}

static void a_cgroup_matches_in_any_spelling(void **state)
{
	static const char *const spellings[] = {
		"a", "a/b/", "//a", "/sys/fs/cgroup", "/sys/fs/cgroup/a/b", "/sys/fs/cgroup/rdma/a"
	};

	for (size_t i = 0; i < ARRAY_SIZE(spellings); i++)
		assert_int_equal(matches(&full, "path", spellings[i]), 1);
	assert_int_equal(matches(&full, "path", "b,/sys/fs/cgroupa,/sys/fs/cgroup/rdma"), 0);
	assert_int_equal(
		matches(&(struct thing){ .path = "/rdma/x" }, "path", "/sys/fs/cgroup/rdma/x"), 1);
}

static void an_address_matches_in_any_spelling(void **state)
{
	assert_int_equal(matches(&full, "address", "FE80:0::0001"), 1);
	assert_int_equal(matches(&full, "address", "192.0.2.1"), 0);
	assert_refused(matches(&full, "address", "192.0.2.1:7"), EINVAL, "without a port");
}

static void a_list_matches_by_any_member(void **state)
{
	assert_int_equal(matches(&full, "members", "19-25"), 1);
	assert_int_equal(matches(&full, "members", "9,20-29,31"), 0);
}

static void repeated_conditions_all_hold(void **state)
{
	struct filter filter = {};

	assert_int_equal(filter_add(&filter, &fields[0], "9,3,4096"), 0);
	assert_int_equal(filter_add(&filter, &fields[0], "1-20"), 0);
	assert_false(filter_matches(&filter, &(struct record){ &schema, &full }));
	assert_int_equal(filter_bounds(&filter, &fields[0]).first, 3);
	assert_int_equal(filter_bounds(&filter, &fields[0]).last, 20);
	assert_int_equal(filter_bounds(&filter, &fields[1]).last, UINT64_MAX);
	filter_free(&filter);
}

static void a_narrow_member_keeps_its_sign(void **state)
{
	struct value value;

	assert_true(member_get(schema_find(&schema, "offset"), &full, &value));
	assert_int_equal(value.num, -2);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(numbers_compare_in_64_bits),
		cmocka_unit_test(a_key_is_taken_as_text_or_json_prints_it),
		cmocka_unit_test(a_state_is_a_whole_name_in_any_case),
		cmocka_unit_test(a_missing_field_is_not_zero),
		cmocka_unit_test(an_alias_matches_too),
		cmocka_unit_test(text_is_exact_and_a_path_includes_what_lies_below),
		cmocka_unit_test(a_cgroup_matches_in_any_spelling),
		cmocka_unit_test(an_address_matches_in_any_spelling),
		cmocka_unit_test(a_list_matches_by_any_member),
		cmocka_unit_test(repeated_conditions_all_hold),
		cmocka_unit_test(a_narrow_member_keeps_its_sign),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
