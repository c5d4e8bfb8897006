// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>

#include "loader/bpf_demand.h"
#include "tests/unit/unit.h"

static void only_some_kernels_have_a_hazard(void **state)
{
	assert_int_equal(uprobe_hazard_of("x86_64", "5.14.0-503.11.1.el9_5.x86_64"), HAZARD_NONE);
	assert_int_equal(uprobe_hazard_of("x86_64", "6.10.300"), HAZARD_SHADOW_STACK);
	assert_int_equal(uprobe_hazard_of("x86_64", "6.11.0-19-generic"), HAZARD_SECCOMP);
	assert_int_equal(uprobe_hazard_of("aarch64", "6.11.0-19-generic"), HAZARD_NONE);
	assert_int_equal(uprobe_hazard_of("x86_64", "6.12.13"), HAZARD_SECCOMP);
	assert_int_equal(uprobe_hazard_of("x86_64", "6.12.14"), HAZARD_NONE);
	assert_int_equal(uprobe_hazard_of("x86_64", "6.13-rc1"), HAZARD_SECCOMP);
	assert_int_equal(uprobe_hazard_of("x86_64", "6.13.3"), HAZARD_NONE);
}

static void only_threads_with_that_hazard_are_refused(void **state)
{
	static const char filtered[] =
		"Seccomp:\t2\nx86_Thread_features:\t\nx86_Thread_features_locked:\tshstk\n";
	static const char shadowed[] =
		"Seccomp:\t0\nSeccomp_filters:\t1\nx86_Thread_features:\tshstk \n";

	assert_int_equal(uprobe_check_thread(HAZARD_SECCOMP, filtered), -EPERM);
	assert_int_equal(uprobe_check_thread(HAZARD_SECCOMP, shadowed), 0);
	assert_int_equal(uprobe_check_thread(HAZARD_SHADOW_STACK, filtered), 0);
	assert_int_equal(uprobe_check_thread(HAZARD_SHADOW_STACK, shadowed), -EPERM);
	assert_int_equal(uprobe_check_thread(HAZARD_NONE, filtered), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(only_some_kernels_have_a_hazard),
		cmocka_unit_test(only_threads_with_that_hazard_are_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
