/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A log-linear histogram, which BPF programs fill and the command reads. Each
 * power of two is cut into eight buckets, so the middle of a bucket lies within
 * 6.25% of every value in it.
 */
#ifndef BPF_HISTOGRAM_H
#define BPF_HISTOGRAM_H

#include <linux/types.h>

#define HISTOGRAM_STEP_BITS 3
#define HISTOGRAM_STEPS (1U << HISTOGRAM_STEP_BITS)
/* In nanoseconds, 18 minutes. The last bucket also takes all larger values. */
#define HISTOGRAM_VALUE_BITS 40
#define HISTOGRAM_BUCKETS ((HISTOGRAM_VALUE_BITS - HISTOGRAM_STEP_BITS + 1) * HISTOGRAM_STEPS)

struct histogram {
	__u64 max;
	__u64 buckets[HISTOGRAM_BUCKETS];
};

/* BPF has no instruction that counts leading zeros. */
static inline __u64 highest_bit(__u64 value)
{
	__u64 bit = 0;

	for (unsigned int width = 32; width; width /= 2)
		if (value >> (bit + width))
			bit += width;
	return bit;
}

static inline __u64 histogram_bucket(__u64 value)
{
	const __u64 shift = highest_bit(value >> HISTOGRAM_STEP_BITS);
	const __u64 bucket = shift * HISTOGRAM_STEPS + (value >> shift);

	return bucket < HISTOGRAM_BUCKETS ? bucket : HISTOGRAM_BUCKETS - 1;
}

/* Returns the bucket. */
static inline __u64 histogram_add(struct histogram *histogram, __u64 value)
{
	const __u64 bucket = histogram_bucket(value);

	__sync_fetch_and_add(&histogram->buckets[bucket], 1);
	if (value > histogram->max)
		histogram->max = value;
	return bucket;
}

#endif
