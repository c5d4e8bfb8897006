// SPDX-License-Identifier: GPL-2.0-only
/* Open addressing with linear probing, at most half full. */
#include <stdlib.h>

#include "base/error.h"
#include "base/map.h"

static size_t home_slot(const struct map *map, u64 key)
{
	return (key * 0x9e3779b97f4a7c15ULL >> 32) & (map->capacity - 1);
}

static struct map_slot *find_slot(const struct map *map, u64 key)
{
	size_t i = home_slot(map, key);

	while (map->slots[i].value && map->slots[i].key != key)
		i = (i + 1) & (map->capacity - 1);
	return &map->slots[i];
}

static int grow(struct map *map)
{
	struct map larger = { .capacity = map->capacity ? 2 * map->capacity : 16 };

	larger.slots = calloc(larger.capacity, sizeof(*larger.slots));
	if (!larger.slots)
		return error_no_memory();
	for (size_t i = 0; i < map->capacity; i++)
		if (map->slots[i].value)
			*find_slot(&larger, map->slots[i].key) = map->slots[i];
	free(map->slots);
	map->slots = larger.slots;
	map->capacity = larger.capacity;
	return 0;
}

void *map_get(const struct map *map, u64 key)
{
	return map->count ? find_slot(map, key)->value : NULL;
}

int map_put(struct map *map, u64 key, void *value)
{
	struct map_slot *slot;

	if (2 * map->count >= map->capacity && grow(map))
		return -ENOMEM;
	slot = find_slot(map, key);
	map->count += !slot->value;
	*slot = (struct map_slot){ key, value };
	return 0;
}

void *map_remove(struct map *map, u64 key)
{
	struct map_slot *slot = map->count ? find_slot(map, key) : NULL;
	const size_t mask = map->capacity - 1;
	void *value;

	if (!slot || !slot->value)
		return NULL;
	value = slot->value;
	slot->value = NULL;
	map->count--;
	/* The hole would hide the entries that were displaced past it. */
	for (size_t i = (slot - map->slots + 1) & mask; map->slots[i].value; i = (i + 1) & mask) {
		const struct map_slot displaced = map->slots[i];

		map->slots[i].value = NULL;
		*find_slot(map, displaced.key) = displaced;
	}
	return value;
}

void *map_get_or_add(struct map *map, u64 key, size_t size)
{
	void *value = map_get(map, key);

	if (value)
		return value;
	value = calloc(1, size);
	if (value && !map_put(map, key, value))
		return value;
	free(value);
	error_no_memory();
	return NULL;
}

void *map_next(const struct map *map, size_t *cursor)
{
	while (*cursor < map->capacity) {
		void *value = map->slots[(*cursor)++].value;

		if (value)
			return value;
	}
	return NULL;
}

/* A removal may move a later entry into the slot, but never into an earlier one. */
void map_prune(struct map *map, bool (*is_stale)(const void *value, const void *context),
	       const void *context, void (*free_value)(void *))
{
	for (size_t i = 0; i < map->capacity; i++)
		while (map->slots[i].value && is_stale(map->slots[i].value, context))
			free_value(map_remove(map, map->slots[i].key));
}

void map_clear(struct map *map, void (*free_value)(void *))
{
	for (size_t i = 0; free_value && i < map->capacity; i++)
		if (map->slots[i].value)
			free_value(map->slots[i].value);
	free(map->slots);
	*map = (struct map){};
}

/* FNV-1a */
u64 hash_bytes(u64 seed, const void *data, size_t length)
{
	const u8 *bytes = data;
	u64 hash = seed ^ 0xcbf29ce484222325ULL;

	while (length--)
		hash = (hash ^ *bytes++) * 0x100000001b3ULL;
	return hash;
}
