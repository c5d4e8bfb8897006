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

/*
 * Memory reclaim or a stalled virtual machine can make one look so dear that paying for it
 * would leave the watch blind for minutes. The next excuse waits for as long instead.
 */
static u64 price_of_cpu(struct pace *pace, u64 now, u64 cpu_ns)
{
	const u64 price = cpu_ns * pace->cpu_divisor, last_ns = pace->last_cpu_ns;

	pace->last_cpu_ns = cpu_ns;
	/* The first look costs more than the rest, and belongs to the start. */
	if (!pace->looked_at)
		return 0;
	if (cpu_ns <= 2 * last_ns || now < pace->next_excuse_at)
		return price;
	pace->next_excuse_at = now + price;
	return last_ns * pace->cpu_divisor;
}

void pace_pay(struct pace *pace, u64 now, u64 cpu_ns, u64 firmware_commands)
{
	const u64 price = max_u64(price_of_cpu(pace, now, cpu_ns),
				  firmware_commands * NS_PER_SECOND / FIRMWARE_COMMANDS_PER_SECOND);

	pace->paid_at = max_u64(pace->paid_at, now) + price;
	pace->looked_at = now;
	pace->is_hurried = false;
}
