// SPDX-License-Identifier: GPL-2.0-only
#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/error.h"
#include "sys/bpf.h"

struct probe {
	struct bpf_object *object;
	struct ring_buffer *events;
	struct bpf_link **links;
	size_t link_count;
};

/* A global variable with a section to itself is a map with one entry. */
static const u32 only_entry;

/* libbpf's first warning names the cause of a failure; the rest follow from it. */
static char first_warning[256];

__printf(2, 0) static int keep_first_warning(enum libbpf_print_level level, const char *format,
					     va_list args)
{
	if (level == LIBBPF_WARN && !*first_warning) {
		vsnprintf(first_warning, sizeof(first_warning), format, args);
		first_warning[strcspn(first_warning, "\n")] = '\0';
	}
	return 0;
}

static int libbpf_failed(const char *action)
{
	if (*first_warning)
		return error_set(EIO, "cannot %s the BPF program: %s", action, first_warning);
	return error_errno(errno, "cannot %s the BPF program", action);
}

static const struct bpf_map *find_map(const struct probe *probe, const char *name)
{
	return bpf_object__find_map_by_name(probe->object, name);
}

static int load(struct probe *probe, const void *image, size_t size)
{
	*first_warning = '\0';
	libbpf_set_print(keep_first_warning);
	probe->object = bpf_object__open_mem(image, size, NULL);
	if (!probe->object || bpf_object__load(probe->object))
		return libbpf_failed("load");
	return 0;
}

static int open_events(struct probe *probe, probe_event_fn *on_event, void *context)
{
	const int ring = bpf_map__fd(find_map(probe, "events"));

	probe->events = ring_buffer__new(ring, on_event, context, NULL);
	return probe->events ? 0 : libbpf_failed("listen to");
}

static int attach(struct probe *probe)
{
	struct bpf_program *program;

	bpf_object__for_each_program(program, probe->object) {
		struct bpf_link **link = array_add(probe->links, probe->link_count);

		if (!link)
			return -ENOMEM;
		*link = bpf_program__attach(program);
		if (!*link)
			return libbpf_failed("attach");
	}
	return 0;
}

int probe_open(struct probe **opened, const void *image, size_t size, probe_event_fn *on_event,
	       void *context)
{
	struct probe *probe = calloc(1, sizeof(*probe));
	int err;

	if (!probe)
		return error_no_memory();
	err = load(probe, image, size) ?: open_events(probe, on_event, context) ?: attach(probe);
	if (err)
		probe_close(probe);
	else
		*opened = probe;
	return err;
}

void probe_close(struct probe *probe)
{
	for (size_t i = 0; i < probe->link_count; i++)
		bpf_link__destroy(probe->links[i]);
	free(probe->links);
	ring_buffer__free(probe->events);
	bpf_object__close(probe->object);
	free(probe);
}

int probe_set_gate(struct probe *probe, bool is_open)
{
	const u32 gate = is_open;

	if (bpf_map__update_elem(find_map(probe, GATE_SECTION), &only_entry, sizeof(only_entry),
				 &gate, sizeof(gate), BPF_ANY))
		return libbpf_failed(is_open ? "start" : "stop");
	return 0;
}

int probe_event_fd(const struct probe *probe)
{
	return ring_buffer__epoll_fd(probe->events);
}

int probe_read_events(struct probe *probe)
{
	const int count = ring_buffer__consume(probe->events);

	return count < 0 ? count : 0;
}

int probe_losses(const struct probe *probe, struct losses *losses, u64 *skipped)
{
	struct bpf_program *program;

	if (bpf_map__lookup_elem(find_map(probe, LOSSES_SECTION), &only_entry, sizeof(only_entry),
				 losses, sizeof(*losses), 0))
		return libbpf_failed("query");
	*skipped = 0;
	bpf_object__for_each_program(program, probe->object) {
		struct bpf_prog_info info = {};
		u32 size = sizeof(info);

		if (bpf_obj_get_info_by_fd(bpf_program__fd(program), &info, &size))
			return libbpf_failed("query");
		*skipped += info.recursion_misses;
	}
	return 0;
}

int probe_lookup(const struct probe *probe, const struct probe_table *table, const void *key,
		 void *value)
{
	if (bpf_map__lookup_elem(find_map(probe, table->name), key, table->key_size, value,
				 table->value_size, 0))
		return libbpf_failed("query");
	return 0;
}

int probe_delete(struct probe *probe, const struct probe_table *table, const void *key)
{
	if (bpf_map__delete_elem(find_map(probe, table->name), key, table->key_size, 0))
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

int probe_for_each(const struct probe *probe, const struct probe_table *table,
		   probe_entry_fn *visit, void *context)
{
	char *keys = NULL;
	size_t count = 0;
	int err = read_keys(find_map(probe, table->name), table->key_size, &keys, &count);

	if (!err)
		qsort(keys, count, table->key_size, table->compare_keys);
	for (size_t i = 0; !err && i < count; i++)
		err = visit(context, keys + i * table->key_size);
	free(keys);
	return err;
}
