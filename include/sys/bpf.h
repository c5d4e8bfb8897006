/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A BPF program built on bpf/common.h, in the kernel. Nothing is pinned, so all
 * of it goes when the process does.
 */
#ifndef SYS_BPF_H
#define SYS_BPF_H

#include "base/types.h"
#include "bpf/tracer.h"

struct probe;

/* A negative result stops the caller, which returns it. */
typedef int probe_event_fn(void *context, void *event, size_t size);
typedef int probe_entry_fn(void *context, const void *key);

/* Can we trace @module at all? If not, the message says what to do. */
int probe_check(const char *module);

/* Load the ELF file at @image and attach its hooks, with the gate closed. */
int probe_open(struct probe **opened, const void *image, size_t size, probe_event_fn *on_event,
	       void *context);
void probe_close(struct probe *probe);
int probe_set_gate(struct probe *probe, bool is_open);

/* Readable when events are waiting. */
int probe_event_fd(const struct probe *probe);
int probe_read_events(struct probe *probe);

/* What the programs had to drop, and how often the kernel skipped one that was already running. */
int probe_losses(const struct probe *probe, struct losses *losses, u64 *skipped);

/* A hash map of the program's, and the sizes that the caller takes its entries to have. */
struct probe_table {
	const char *name;
	size_t key_size, value_size;
	int (*compare_keys)(const void *a, const void *b);
};

int probe_lookup(const struct probe *probe, const struct probe_table *table, const void *key,
		 void *value);
int probe_delete(struct probe *probe, const struct probe_table *table, const void *key);
/* Visit the keys in order. */
int probe_for_each(const struct probe *probe, const struct probe_table *table,
		   probe_entry_fn *visit, void *context);

#endif
