// SPDX-License-Identifier: GPL-2.0-only
#include "loader/bpf_demand.h"
#include "tests/unit/unit.h"

static void only_some_kernels_trip_seccomp(void **state)
{
	assert_false(uprobe_trips_seccomp("x86_64", "5.14.0-503.11.1.el9_5.x86_64"));
	assert_false(uprobe_trips_seccomp("x86_64", "6.10.300"));
	assert_true(uprobe_trips_seccomp("x86_64", "6.11.0-19-generic"));
	assert_false(uprobe_trips_seccomp("aarch64", "6.11.0-19-generic"));
	assert_true(uprobe_trips_seccomp("x86_64", "6.12.13"));
	assert_false(uprobe_trips_seccomp("x86_64", "6.12.14"));
	assert_true(uprobe_trips_seccomp("x86_64", "6.13-rc1"));
	assert_false(uprobe_trips_seccomp("x86_64", "6.13.3"));
	assert_false(uprobe_trips_seccomp("x86_64", "7.0.0"));
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(only_some_kernels_trip_seccomp) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
