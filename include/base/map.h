/* SPDX-License-Identifier: GPL-2.0-only */
/* A hash table from 64-bit keys to pointers. Zeroed, it is empty. */
#ifndef BASE_MAP_H
#define BASE_MAP_H

#include "base/types.h"

struct map_slot {
	u64 key;
	void *value; /* NULL in a free slot */
};

struct map {
	struct map_slot *slots;
	size_t capacity;
	size_t count;
};

void *map_get(const struct map *map, u64 key);
/* Add or replace. @value is not NULL. */
int map_put(struct map *map, u64 key, void *value);
/* What is there, or else @size new bytes of zero, for free(). NULL after error_no_memory(). */
void *map_get_or_add(struct map *map, u64 key, size_t size);
/* Returns the value that was there. */
void *map_remove(struct map *map, u64 key);
/* The next value in no particular order, or NULL. *@cursor starts at 0. */
void *map_next(const struct map *map, size_t *cursor);
/* Drop the values for which @is_stale holds. It may be asked again about one that stays. */
void map_prune(struct map *map, bool (*is_stale)(const void *value, const void *context),
	       const void *context, void (*free_value)(void *));
/* @free_value may be NULL. */
void map_clear(struct map *map, void (*free_value)(void *));

u64 hash_bytes(u64 seed, const void *data, size_t length);

/* Each value of a map whose values are of @item's type. */
#define map_for_each(item, map) \
	for (size_t item##_cursor = 0; ((item) = map_next(map, &item##_cursor));)

#endif
