/* SPDX-License-Identifier: GPL-2.0-only */
/* Monotonic time in nanoseconds, as bpf_ktime_get_ns() has it too. */
#ifndef BASE_CLOCK_H
#define BASE_CLOCK_H

#include "base/types.h"

#define NS_PER_SECOND 1000000000ULL

u64 clock_now(void);
/* How long this process has run, in the kernel too. */
u64 clock_cpu_time(void);
/* What to add for nanoseconds since 1970. It changes only when the time of day has been set. */
void clock_update_epoch(u64 *epoch);
void clock_sleep_until(u64 time);

#endif
