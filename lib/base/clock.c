// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <time.h>

#include "base/clock.h"

static u64 read_clock(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

u64 clock_now(void)
{
	return read_clock(CLOCK_MONOTONIC);
}

u64 clock_cpu_time(void)
{
	return read_clock(CLOCK_PROCESS_CPUTIME_ID);
}

void clock_update_epoch(u64 *epoch)
{
	const u64 before = clock_now(), wall = read_clock(CLOCK_REALTIME), after = clock_now();

	if (*epoch + before > wall || *epoch + after < wall)
		*epoch = wall - before - (after - before) / 2;
}

void clock_sleep_until(u64 time)
{
	const struct timespec until = { time / NS_PER_SECOND, time % NS_PER_SECOND };

	while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL) == EINTR)
		;
}
