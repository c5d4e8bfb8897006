// SPDX-License-Identifier: GPL-2.0-only
#include "rdma/watch/pace.h"
#include "tests/unit/unit.h"

#define DIVISOR 500
#define TICK_NS (NS_PER_SECOND / 4)
#define CHEAP_NS (NS_PER_SECOND / 1000)
#define DEAR_NS NS_PER_SECOND

static struct pace pace;
static u64 now;

static int start(void **state)
{
	pace = (struct pace){ NS_PER_SECOND, DIVISOR };
	now = NS_PER_SECOND;
	pace_pay(&pace, now, CHEAP_NS, 0);
	now += NS_PER_SECOND;
	return 0;
}

/* The seconds until the next look. */
static u64 look(u64 cpu_ns, u64 firmware_commands)
{
	const u64 before = now;

	pace_pay(&pace, now, cpu_ns, firmware_commands);
	while (!pace_is_due(&pace, now))
		now += TICK_NS;
	return (now - before) / NS_PER_SECOND;
}

static void one_dear_look_delays_nothing(void **state)
{
	assert_int_equal(look(DEAR_NS, 0), 1);
	assert_int_equal(look(CHEAP_NS, 0), 1);
}

static void looks_that_stay_dear_are_paid_for(void **state)
{
	look(DEAR_NS, 0);
	assert_int_equal(look(DEAR_NS, 0), DIVISOR);
	assert_int_equal(look(DEAR_NS, 0), DIVISOR);
}

static void firmware_commands_are_never_excused(void **state)
{
	assert_int_equal(look(DEAR_NS, 4000), 40);
}

static void dear_looks_among_cheap_ones_take_twice_the_share_at_most(void **state)
{
	u64 spent_ns = 0;

	for (int i = 0; i < 1000; i++) {
		const u64 cpu_ns = i % 3 ? CHEAP_NS : DEAR_NS;

		look(cpu_ns, 0);
		spent_ns += cpu_ns;
	}
	assert_in_range(spent_ns * DIVISOR, now, 2 * now);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup(one_dear_look_delays_nothing, start),
		cmocka_unit_test_setup(looks_that_stay_dear_are_paid_for, start),
		cmocka_unit_test_setup(firmware_commands_are_never_excused, start),
		cmocka_unit_test_setup(dear_looks_among_cheap_ones_take_twice_the_share_at_most,
				       start),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
