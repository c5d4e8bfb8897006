/* SPDX-License-Identifier: GPL-2.0-only */
/* Reading and changing the maps in which a BPF program keeps its figures. */
#ifndef LOADER_BPF_TABLE_H
#define LOADER_BPF_TABLE_H

#include "loader/bpf.h"

/* A negative result stops the walk, which returns it. */
typedef int probe_entry_fn(void *context, const void *key);

/* A map of the program's, and the sizes that the caller takes its entries to have. */
struct probe_table {
	const char *name;
	size_t key_size, value_size;
	int (*compare_keys)(const void *a, const void *b); /* NULL if any order will do */
};

int probe_lookup(const struct probe *probe, const struct probe_table *table, const void *key,
		 void *value);
int probe_update(struct probe *probe, const struct probe_table *table, const void *key,
		 const void *value);
int probe_delete(struct probe *probe, const struct probe_table *table, const void *key);
/* Visit the keys in order. */
int probe_for_each(const struct probe *probe, const struct probe_table *table,
		   probe_entry_fn *visit, void *context);

#endif
