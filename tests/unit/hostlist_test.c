// SPDX-License-Identifier: GPL-2.0-only
#include "base/hostlist.h"
#include "tests/unit/unit.h"

#define MAX_NAMES 16

/* @words are names between spaces. Their order must not matter, so each rotation is tried. */
static void assert_folded(const char *words, const char *expected)
{
	const char *names[MAX_NAMES], *rotated[MAX_NAMES];
	char *copy = strdup(words), *rest = copy;
	size_t count = 0;

	while (rest) {
		assert_true(count < MAX_NAMES);
		names[count++] = strsep(&rest, " ");
	}
	for (size_t start = 0; start < count; start++) {
		struct writer text = WRITER_TO_MEMORY;

		for (size_t i = 0; i < count; i++)
			rotated[i] = names[(start + i) % count];
		put_hostlist(&text, rotated, count);
		assert_written(&text, expected);
	}
	free(copy);
}

static void no_name_gives_no_text(void **state)
{
	struct writer text = WRITER_TO_MEMORY;

	put_hostlist(&text, NULL, 0);
	assert_written(&text, "");
}

static void neighbours_fold_and_gaps_do_not(void **state)
{
	assert_folded("gpu7", "gpu7");
	assert_folded("gpu2 gpu1", "gpu[1-2]");
	assert_folded("gpu1 gpu3", "gpu[1,3]");
	assert_folded("gpu8 gpu0 gpu2 gpu1 gpu5 gpu7", "gpu[0-2,5,7-8]");
	assert_folded("gpu9 gpu10 gpu11 gpu99 gpu100", "gpu[9-11,99-100]");
	assert_folded("3 1 2", "[1-3]");
}

static void padding_is_kept(void **state)
{
	assert_folded("gpu008 gpu009 gpu010 gpu099 gpu100", "gpu[008-010,099-100]");
	assert_folded("gpu98 gpu99 gpu100", "gpu[98-100]");
	assert_folded("gpu9 gpu010", "gpu[9,010]");
	assert_folded("gpu1 gpu01 gpu001", "gpu[1,01,001]");
	assert_folded("gpu1 gpu2 gpu02 gpu03", "gpu[1-2,02-03]");
}

static void only_the_last_number_before_the_domain_folds(void **state)
{
	assert_folded("r1n1 r1n2 r2n1 r2n2 r3n1", "r1n[1-2],r2n[1-2],r3n1");
	assert_folded("gpu1-ib gpu2-ib gpu3", "gpu3,gpu[1-2]-ib");
	assert_folded("gpu1.dc1.example gpu2.dc1.example gpu3.dc2.example",
		      "gpu[1-2].dc1.example,gpu3.dc2.example");
	assert_folded("gpu1@2026-01-01T00:00:01Z gpu1@2026-01-01T00:00:02Z",
		      "gpu1@2026-01-01T00:00:01Z,gpu1@2026-01-01T00:00:02Z");
}

static void names_without_a_number_stay_whole(void **state)
{
	assert_folded("login head", "head,login");
	assert_folded("gpu1 gpu gpu2 gpus", "gpu,gpu[1-2],gpus");
	assert_folded("login.dc1 login.dc2", "login.dc1,login.dc2");
	assert_folded("n\xff"
		      "1 n\xff"
		      "2",
		      "n\xff[1-2]");
}

static void huge_numbers_do_not_wrap(void **state)
{
	assert_folded("n4294967295 n4294967296 n0", "n[0,4294967295-4294967296]");
	assert_folded("n999999999999999999 n1000000000000000000",
		      "n999999999999999999,n1000000000000000000");
	assert_folded("n18446744073709551615 n18446744073709551616 n0",
		      "n0,n18[446744073709551615-446744073709551616]");
	assert_folded("n100000000000000000000001 n200000000000000000000002",
		      "n100000000000000000000001,n200000000000000000000002");
}

static void a_name_that_repeats_is_written_once(void **state)
{
	assert_folded("gpu1 gpu1", "gpu1");
	assert_folded("login login", "login");
	assert_folded("gpu1 gpu1 gpu2 gpu2 gpu3 gpu5 gpu5", "gpu[1-3,5]");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(no_name_gives_no_text),
		cmocka_unit_test(neighbours_fold_and_gaps_do_not),
		cmocka_unit_test(padding_is_kept),
		cmocka_unit_test(only_the_last_number_before_the_domain_folds),
		cmocka_unit_test(names_without_a_number_stay_whole),
		cmocka_unit_test(huge_numbers_do_not_wrap),
		cmocka_unit_test(a_name_that_repeats_is_written_once),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
