// SPDX-License-Identifier: GPL-2.0-only
#include <sys/resource.h>
#include <signal.h>

#include "base/array.h"
#include "base/map.h"
#include "base/spool.h"
#include "tests/unit/unit.h"

#define KEYS 500
#define SPOOLED 300000 /* several megabytes */

static void an_array_keeps_its_elements_as_it_grows(void **state)
{
	size_t count = 0;
	u64 *list = NULL;

	for (u64 i = 0; i < 1000; i++) {
		u64 *element = array_add(list, count);

		assert_int_equal(*element, 0);
		*element = i;
	}
	assert_int_equal(count, 1000);
	for (u64 i = 0; i < count; i++)
		assert_int_equal(list[i], i);
	free(list);
}

static void a_map_agrees_with_a_plain_array(void **state)
{
	static char values[KEYS], *model[KEYS];
	size_t count = 0, cursor = 0;
	unsigned int seed = 1;
	struct map map = {};

	assert_null(map_remove(&map, 0));
	for (int i = 0; i < 100 * KEYS; i++) {
		const u64 key = rand_r(&seed) % KEYS;

		assert_ptr_equal(map_get(&map, key << 20), model[key]);
		count -= !!model[key];
		if (rand_r(&seed) % 2) {
			model[key] = &values[i % KEYS];
			assert_int_equal(map_put(&map, key << 20, model[key]), 0);
			count++;
		} else {
			assert_ptr_equal(map_remove(&map, key << 20), model[key]);
			model[key] = NULL;
		}
		assert_int_equal(map.count, count);
	}
	while (map_next(&map, &cursor))
		count--;
	assert_int_equal(count, 0);
	map_clear(&map, NULL);
	assert_null(map_get(&map, 0));
}

static bool is_odd(const void *value, const void *context)
{
	return *(const u64 *)value % 2;
}

static void pruning_drops_the_stale_and_keeps_the_rest(void **state)
{
	unsigned int seed = 1;
	struct map map = {};
	u64 keys[KEYS];

	for (u64 i = 0; i < KEYS; i++) {
		keys[i] = (u64)rand_r(&seed) * KEYS + i;
		*(u64 *)map_get_or_add(&map, keys[i], sizeof(u64)) = i;
	}
	map_prune(&map, is_odd, NULL, free);
	assert_int_equal(map.count, KEYS / 2);
	for (u64 i = 0; i < KEYS; i++)
		assert_int_equal(!map_get(&map, keys[i]), i % 2);
	map_clear(&map, free);
}

static int expect_next(const char *bytes, size_t length, void *context)
{
	u32 *next = context;

	assert_int_equal((uintptr_t)bytes % sizeof(u32), 0);
	assert_int_equal(length, sizeof(u32) + *next % 5);
	assert_memory_equal(bytes, next, sizeof(*next));
	*next += 3;
	return 0;
}

static void fill(struct spool *spool)
{
	for (u32 i = 0; i < SPOOLED; i++)
		assert_int_equal(spool_add(spool, i % 3, (u32[2]){ i }, sizeof(u32) + i % 5), 0);
}

static void replay(struct spool *spool)
{
	for (u32 tag = 0; tag < 3; tag++) {
		u32 next = tag;

		assert_int_equal(spool_replay(spool, tag, expect_next, &next), 0);
		assert_int_equal(next, SPOOLED + tag);
	}
	spool_free(spool);
}

static void a_spool_replays_each_tag_in_order_from_disk(void **state)
{
	struct spool spool = SPOOL_EMPTY;

	fill(&spool);
	assert_true(spool.recent.capacity > 0 && spool.recent.capacity <= 1024UL * 1024);
	replay(&spool);
}

static void a_spool_loses_nothing_when_the_disk_fills(void **state)
{
	struct spool spool = SPOOL_EMPTY;
	struct rlimit limit;

	signal(SIGXFSZ, SIG_IGN);
	getrlimit(RLIMIT_FSIZE, &limit);
	setrlimit(RLIMIT_FSIZE, &(struct rlimit){ 1500000, limit.rlim_max });
	fill(&spool);
	setrlimit(RLIMIT_FSIZE, &limit);
	assert_true(spool.has_no_disk);
	replay(&spool);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_array_keeps_its_elements_as_it_grows),
		cmocka_unit_test(a_map_agrees_with_a_plain_array),
		cmocka_unit_test(pruning_drops_the_stale_and_keeps_the_rest),
		cmocka_unit_test(a_spool_replays_each_tag_in_order_from_disk),
		cmocka_unit_test(a_spool_loses_nothing_when_the_disk_fills),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
