// SPDX-License-Identifier: GPL-2.0-only
#include <bpf/libbpf.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "loader/bpf_table.h"

int probe_lookup(const struct probe *probe, const struct probe_table *table, const void *key,
		 void *value)
{
	if (bpf_map__lookup_elem(probe_map(probe, table->name), key, table->key_size, value,
				 table->value_size, 0))
		return libbpf_failed("query");
	return 0;
}

int probe_update(struct probe *probe, const struct probe_table *table, const void *key,
		 const void *value)
{
	if (bpf_map__update_elem(probe_map(probe, table->name), key, table->key_size, value,
				 table->value_size, BPF_ANY))
		return libbpf_failed("update");
	return 0;
}

int probe_delete(struct probe *probe, const struct probe_table *table, const void *key)
{
	if (bpf_map__delete_elem(probe_map(probe, table->name), key, table->key_size, 0))
		return libbpf_failed("update");
	return 0;
}

/* The caller frees *@keys, even after a failure. */
static int read_keys(const struct bpf_map *map, size_t key_size, char **keys, size_t *count)
{
	for (;;) {
		char *key = array_append(keys, count, key_size);

		if (!key)
			return -ENOMEM;
		if (bpf_map__get_next_key(map, key == *keys ? NULL : key - key_size, key, key_size))
			break;
	}
	--*count;
	return errno == ENOENT ? 0 : libbpf_failed("query");
}

static int compare_keys(const void *a, const void *b, void *context)
{
	const struct probe_table *table = context;

	return table->compare_keys ? table->compare_keys(a, b) : memcmp(a, b, table->key_size);
}

int probe_for_each(const struct probe *probe, const struct probe_table *table,
		   probe_entry_fn *visit, void *context)
{
	char *keys = NULL;
	size_t count = 0;
	int err = read_keys(probe_map(probe, table->name), table->key_size, &keys, &count);

	if (!err)
		qsort_r(keys, count, table->key_size, compare_keys, (void *)table);
	for (size_t i = 0; !err && i < count; i++) {
		const char *key = keys + i * table->key_size;

		/* The kernel starts again from the first key if the last one read has gone. */
		if (!i || memcmp(key, key - table->key_size, table->key_size) != 0)
			err = visit(context, key);
	}
	free(keys);
	return err;
}
