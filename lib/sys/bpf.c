// SPDX-License-Identifier: GPL-2.0-only
#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/error.h"
#include "sys/bpf.h"
#include "sys/bpf_hooks.h"

/* Makes libbpf return from reading events; no errno has this value. */
#define BUDGET_SPENT INT_MIN

struct probe {
	struct probe_config config;
	s64 budget; /* bytes of events that this round may still take */
	struct hooks hooks;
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

int libbpf_failed(const char *action)
{
	if (*first_warning)
		return error_set(EIO, "cannot %s the BPF program: %s", action, first_warning);
	return error_errno(errno, "cannot %s the BPF program", action);
}

struct bpf_map *probe_map(const struct probe *probe, const char *name)
{
	return bpf_object__find_map_by_name(probe->object, name);
}

static int set_constant(struct probe *probe, const char *section, const void *data, size_t size)
{
	struct bpf_map *map = probe_map(probe, section);

	if (data && (!map || bpf_map__set_initial_value(map, data, size)))
		return error_set(EINVAL, "the BPF program has no %s of %zu bytes", section, size);
	return 0;
}

static int open_object(struct probe *probe)
{
	const struct probe_config *config = &probe->config;
	struct bpf_map *map;

	*first_warning = '\0';
	libbpf_set_print(keep_first_warning);
	probe->object = bpf_object__open_mem(config->image, config->image_size, NULL);
	if (!probe->object)
		return libbpf_failed("open");
	bpf_object__for_each_map(map, probe->object)
		if (!bpf_map__max_entries(map))
			bpf_map__set_max_entries(map, config->table_size);
	if (config->ring_bytes)
		bpf_map__set_max_entries(probe_map(probe, "events"), config->ring_bytes);
	return set_constant(probe, FILTER_SECTION, &config->filter, sizeof(config->filter)) ?:
		       set_constant(probe, SETTINGS_SECTION, config->settings,
				    config->settings_size);
}

static struct bpf_program *find_program(const struct probe *probe, const char *name)
{
	return bpf_object__find_program_by_name(probe->object, name);
}

/* libbpf's flag for attaching stays off until attach_option() has attached the program. */
static void set_option(struct probe *probe, const struct probe_option *option, bool is_on)
{
	for (const char *const *name = option->programs; *name; name++) {
		bpf_program__set_autoload(find_program(probe, *name), is_on);
		bpf_program__set_autoattach(find_program(probe, *name), false);
	}
}

static bool is_worth_a_search(const struct probe_option *option)
{
	if (option->is_wanted && !*option->is_wanted)
		return false;
	if (module_is_loaded(option->module))
		return true;
	warning("not traced: %s, because %s is not loaded", option->measure, option->module);
	return false;
}

static void drop_if_lacking(struct probe *probe, const struct probe_option *option)
{
	for (const char *const *name = option->programs; *name; name++) {
		const struct bpf_program *program = find_program(probe, *name);

		if (!hook_exists(&probe->hooks, program)) {
			warning("not traced: %s, because this kernel lacks %s", option->measure,
				hook_name(program));
			set_option(probe, option, false);
			return;
		}
	}
}

static int load(struct probe *probe)
{
	const struct probe_option *option;
	struct bpf_program *program;
	int err;

	for (option = probe->config.options; option->measure; option++)
		set_option(probe, option, is_worth_a_search(option));
	err = hooks_find(&probe->hooks, probe->object);
	if (err)
		return err;
	for (option = probe->config.options; option->measure; option++)
		drop_if_lacking(probe, option);
	bpf_object__for_each_program(program, probe->object)
		if (bpf_program__autoload(program) && !hook_exists(&probe->hooks, program))
			return error_set(ENOENT, "this kernel lacks %s", hook_name(program));
	return bpf_object__load(probe->object) ? libbpf_failed("load") : 0;
}

static int take_event(void *context, void *event, size_t size)
{
	struct probe *probe = context;
	const int err = probe->config.on_event(probe->config.context, event, size);

	probe->budget -= size;
	return err ?: probe->budget < 0 ? BUDGET_SPENT : 0;
}

static int open_events(struct probe *probe)
{
	const int ring = bpf_map__fd(probe_map(probe, "events"));

	probe->events = ring_buffer__new(ring, take_event, probe, NULL);
	return probe->events ? 0 : libbpf_failed("listen to");
}

static int attach_program(struct probe *probe, const struct bpf_program *program)
{
	struct bpf_link **link = array_add(probe->links, probe->link_count);

	if (!link)
		return -ENOMEM;
	*link = bpf_program__attach(program);
	return *link ? 0 : libbpf_failed("attach");
}

static void detach_after(struct probe *probe, size_t kept)
{
	while (probe->link_count > kept)
		bpf_link__destroy(probe->links[--probe->link_count]);
}

/* A function can be in the kernel's BTF and still take no hook, as without ftrace. */
static void attach_option(struct probe *probe, const struct probe_option *option)
{
	const size_t kept = probe->link_count;

	for (const char *const *name = option->programs; *name; name++) {
		const struct bpf_program *program = find_program(probe, *name);

		if (bpf_program__autoload(program) && attach_program(probe, program)) {
			warning("not traced: %s, because this kernel cannot hook %s",
				option->measure, hook_name(program));
			*first_warning = '\0';
			detach_after(probe, kept);
			return;
		}
	}
	for (const char *const *name = option->programs; *name; name++)
		bpf_program__set_autoattach(find_program(probe, *name), probe->link_count > kept);
}

static int attach(struct probe *probe)
{
	struct bpf_program *program;

	bpf_object__for_each_program(program, probe->object) {
		const int err = bpf_program__autoattach(program) ? attach_program(probe, program) :
								   0;

		if (err)
			return err;
	}
	for (const struct probe_option *option = probe->config.options; option->measure; option++)
		attach_option(probe, option);
	return 0;
}

int probe_open(struct probe **opened, const struct probe_config *config)
{
	static const struct probe_option no_options;
	struct probe *probe = calloc(1, sizeof(*probe));
	int err;

	if (!probe)
		return error_no_memory();
	probe->config = *config;
	probe->config.options = config->options ?: &no_options;
	err = hooks_begin(&probe->hooks) ?: open_object(probe) ?: load(probe);
	err = err ?: open_events(probe) ?: attach(probe);
	if (err)
		probe_close(probe);
	else
		*opened = probe;
	/* A warning that did no harm must not pass for the cause of a later failure. */
	*first_warning = '\0';
	return err;
}

void probe_close(struct probe *probe)
{
	detach_after(probe, 0);
	free(probe->links);
	ring_buffer__free(probe->events);
	bpf_object__close(probe->object);
	hooks_end(&probe->hooks);
	free(probe);
}

bool probe_is_attached(const struct probe *probe, const char *program)
{
	return bpf_program__autoattach(find_program(probe, program));
}

int probe_set_gate(struct probe *probe, bool is_open)
{
	const u32 gate = is_open;

	if (bpf_map__update_elem(probe_map(probe, GATE_SECTION), &only_entry, sizeof(only_entry),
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
	int count;

	probe->budget = bpf_map__max_entries(probe_map(probe, "events"));
	count = ring_buffer__consume(probe->events);
	return count < 0 && count != BUDGET_SPENT ? count : 0;
}

int probe_losses(const struct probe *probe, struct losses *losses, u64 *skipped)
{
	struct bpf_program *program;

	if (bpf_map__lookup_elem(probe_map(probe, LOSSES_SECTION), &only_entry, sizeof(only_entry),
				 losses, sizeof(*losses), 0))
		return libbpf_failed("query");
	*skipped = 0;
	bpf_object__for_each_program(program, probe->object) {
		struct bpf_prog_info info = {};
		u32 size = sizeof(info);

		if (!bpf_program__autoload(program))
			continue;
		if (bpf_obj_get_info_by_fd(bpf_program__fd(program), &info, &size))
			return libbpf_failed("query");
		*skipped += info.recursion_misses;
	}
	return 0;
}
