// SPDX-License-Identifier: GPL-2.0-only
#include <bpf/libbpf.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "loader/bpf.h"
#include "loader/bpf_measures.h"

/* Makes libbpf return from reading events; no errno has this value. */
#define BUDGET_SPENT INT_MIN

struct probe {
	struct probe_config config;
	s64 budget; /* bytes of events that this round may still take */
	struct measures measures;
	struct bpf_object *object;
	struct ring_buffer *events;
};

/* A global variable with a section to itself is a map with one entry. */
static const u32 only_entry;

/* libbpf's first warning names the cause of a failure; the rest follow from it. */
static char first_warning[256];

__printf(2, 0) static int take_log(enum libbpf_print_level level, const char *format, va_list args)
{
	const bool is_cause = level == LIBBPF_WARN && !*first_warning;
	char *text, *rest;

	if (!(is_cause || debug_is_on()) || vasprintf(&text, format, args) < 0)
		return 0;
	if (is_cause)
		snprintf(first_warning, sizeof(first_warning), "%.*s", (int)strcspn(text, "\n"),
			 text);
	for (rest = text; rest && *rest;)
		debug("%s", strsep(&rest, "\n"));
	free(text);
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
	const struct layout *layout = &probe->measures.findings.layout;
	const struct bpf_object_open_opts options = {
		.sz = sizeof(options),
		/* This keeps libbpf from the modules' BTF, which it takes CAP_SYS_ADMIN to list. */
		.btf_custom_path = KERNEL_BTF_FOLDER "/vmlinux",
	};
	struct bpf_map *map;
	int err;

	*first_warning = '\0';
	probe->object = bpf_object__open_mem(config->image, config->image_size, &options);
	if (!probe->object)
		return libbpf_failed("open");
	bpf_object__for_each_map(map, probe->object)
		if (!bpf_map__max_entries(map))
			bpf_map__set_max_entries(map, config->table_size);
	if (config->ring_bytes)
		bpf_map__set_max_entries(probe_map(probe, "events"), config->ring_bytes);
	err = set_constant(probe, FILTER_SECTION, &config->filter, sizeof(config->filter));
	err = err ?: set_constant(probe, LAYOUT_SECTION, layout, sizeof(*layout));
	err = err ?: set_constant(probe, SETTINGS_SECTION, config->settings, config->settings_size);
	return err ?: hooks_adopt(&probe->measures.hooks, probe->object);
}

static void close_object(struct probe *probe)
{
	struct hooks *hooks = &probe->measures.hooks;

	for (size_t i = 0; i < hooks->count; i++)
		hook_drop(&hooks->list[i]);
	bpf_object__close(probe->object);
	probe->object = NULL;
}

/* libbpf loads all of an object or nothing, so a program that fails means -EAGAIN. */
static int try_to_attach(struct probe *probe, struct kernel_btf *kernel)
{
	struct measures *measures = &probe->measures;
	const int err = open_object(probe) ?: measures_choose(measures);

	if (err)
		return err;
	hooks_choose(&measures->hooks, kernel);
	/* libbpf is about to read a copy of its own. */
	kernel_btf_free_types(kernel);
	if (bpf_object__load(probe->object))
		return hooks_blame(&measures->hooks) ? -EAGAIN : libbpf_failed("load");
	return measures_attach(measures);
}

/* Each attempt rules out a hook or a way of attaching, so they come to an end. */
static int attach(struct probe *probe)
{
	struct kernel_btf kernel;
	int err;

	kernel_btf_open(&kernel);
	layout_find(&probe->measures.findings, &kernel, probe->config.layout_parts);
	while ((err = try_to_attach(probe, &kernel)) == -EAGAIN) {
		close_object(probe);
		kernel_btf_close(&kernel);
		kernel_btf_open(&kernel);
	}
	kernel_btf_close(&kernel);
	return err;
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

int probe_open(struct probe **opened, const struct probe_config *config)
{
	struct probe *probe = calloc(1, sizeof(*probe));
	int err;

	if (!probe)
		return error_no_memory();
	probe->config = *config;
	probe->measures.list = config->measures;
	libbpf_set_print(take_log);
	err = hooks_set_up() ?: attach(probe);
	/* A warning that did no harm must not pass for the cause of a later failure. */
	*first_warning = '\0';
	err = err ?: open_events(probe);
	if (err) {
		probe_close(probe);
		return err;
	}
	measures_warn(&probe->measures);
	*opened = probe;
	return 0;
}

void probe_close(struct probe *probe)
{
	ring_buffer__free(probe->events);
	close_object(probe);
	free(probe->measures.hooks.list);
	free(probe);
}

const struct hook *probe_hook(const struct probe *probe, const char *name)
{
	return hooks_find(&probe->measures.hooks, name, strlen(name));
}

bool probe_is_attached(const struct probe *probe, const char *name)
{
	const struct hook *hook = probe_hook(probe, name);

	return hook && hook->is_wanted && !*hook->failure;
}

void probe_detach(struct probe *probe, const char *name)
{
	debug("hook %s: no longer needed", name);
	hook_drop(hooks_find(&probe->measures.hooks, name, strlen(name)));
}

bool probe_is_partial(const struct probe *probe)
{
	return measures_lack_source(&probe->measures);
}

bool probe_knows(const struct probe *probe, u32 layout_parts)
{
	return !layout_gap(&probe->measures.findings, layout_parts);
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

u64 probe_count_unreturned(const struct probe *probe)
{
	const struct bpf_map *calls = probe_map(probe, "hook_calls");
	const u64 *previous = NULL;
	u64 key, count = 0;

	/* A walk starts anew when its key is pushed out, so it needs a bound. */
	for (u32 left = bpf_map__max_entries(calls);
	     left && !bpf_map__get_next_key(calls, previous, &key, sizeof(key)); left--) {
		struct kept_call call;

		count += !bpf_map__lookup_elem(calls, &key, sizeof(key), &call, sizeof(call), 0) &&
			 call.state == CALL_TRACED;
		previous = &key;
	}
	return count;
}

int probe_losses(const struct probe *probe, struct losses *losses, u64 *skipped)
{
	if (bpf_map__lookup_elem(probe_map(probe, LOSSES_SECTION), &only_entry, sizeof(only_entry),
				 losses, sizeof(*losses), 0))
		return libbpf_failed("query");
	return hooks_count_skipped(&probe->measures.hooks, skipped) ? libbpf_failed("query") : 0;
}
