// SPDX-License-Identifier: GPL-2.0-only
#include "obj/driver.h"
#include "rdma/watch/pace.h"

/* Ticks do not come exactly on time. */
#define SLACK_NS (NS_PER_SECOND / 20)

bool pace_is_due(const struct pace *pace, u64 now)
{
	if (pace->is_hurried)
		return pace->paid_at <= now + pace->credit_ns;
	return now + SLACK_NS >= max_u64(pace->paid_at, pace->looked_at + pace->period_ns);
}

void pace_pay(struct pace *pace, u64 now, u64 cpu_ns, u64 firmware_commands)
{
	/* The first look costs more than the rest, and belongs to the start. */
	const u64 price = max_u64(pace->looked_at ? cpu_ns * pace->cpu_divisor : 0,
				  firmware_commands * NS_PER_SECOND / FIRMWARE_COMMANDS_PER_SECOND);

	pace->paid_at = max_u64(pace->paid_at, now) + price;
	pace->looked_at = now;
	pace->is_hurried = false;
}
