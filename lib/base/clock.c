// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <time.h>

#include "base/clock.h"

u64 clock_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

void clock_sleep_until(u64 time)
{
	const struct timespec until = { time / NS_PER_SECOND, time % NS_PER_SECOND };

	while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL) == EINTR)
		;
}
