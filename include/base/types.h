/* SPDX-License-Identifier: GPL-2.0-only */
/* The kernel's integer types and a few of its macros. */
#ifndef BASE_TYPES_H
#define BASE_TYPES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef unsigned long long u64;
typedef int32_t s32;
typedef long long s64;

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define BIT(n) (1ULL << (n))
#define container_of(ptr, type, member) ((type *)((char *)(ptr)-offsetof(type, member)))

#define __printf(string, first) __attribute__((format(printf, string, first)))

/* In a 64-bit figure: it is not known, which is not the same as zero. */
#define VALUE_UNKNOWN (~0ULL)
/* In a limit: there is none. As a size it prints as "unlimited", in JSON as null. */
#define VALUE_UNLIMITED (~1ULL)

/* A sum is known once any of its parts is. */
static inline void add_known(u64 *sum, u64 part)
{
	if (part != VALUE_UNKNOWN)
		*sum = (*sum == VALUE_UNKNOWN ? 0 : *sum) + part;
}

static inline u64 min_u64(u64 a, u64 b)
{
	return a < b ? a : b;
}

static inline u64 max_u64(u64 a, u64 b)
{
	return a > b ? a : b;
}

/* Negative, zero or positive, as qsort() wants it. */
static inline int compare_u64(u64 a, u64 b)
{
	return (a > b) - (a < b);
}

#endif
