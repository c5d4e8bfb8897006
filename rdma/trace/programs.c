// SPDX-License-Identifier: GPL-2.0-only
/* A trace's BPF programs, taken together. */
#include "base/error.h"
#include "loader/kernel_btf.h"
#include "rdma/trace/processes.h"
#include "rdma/trace/tracer.h"

#define EVENTS_RING_BYTES (2 << 20)

#define for_each_program(loaded, trace)                                \
	for (typeof(*(trace)->programs) *(loaded) = (trace)->programs; \
	     (loaded) < (trace)->programs + (trace)->program_count; (loaded)++)

int programs_check(const struct tracer *tracer)
{
	return tracer->is_recorder ? 0 : probe_check(tracer->programs[0].module);
}

static int on_event(void *context, void *event, size_t size)
{
	const struct loaded_program *loaded = context;

	if (size == sizeof(struct traced_process))
		return processes_learn(event);
	return loaded->program->on_event(loaded->trace, event);
}

static int open_probe(struct loaded_program *loaded, struct probe **probe)
{
	const struct program *program = loaded->program;
	const struct trace *trace = loaded->trace;
	const bool wants_events = trace->filter.wants_events;
	struct probe_config config = {
		.measures = program->measures,
		.layout_parts = LAYOUT_CORE | program->layout_parts,
		.filter = trace->filter,
		.settings = program->settings,
		.settings_size = program->settings_size,
		.ring_bytes = max_u64(program->ring_bytes, wants_events ? EVENTS_RING_BYTES : 0),
		.table_size = trace->table_size,
		.on_event = on_event,
		.context = loaded,
	};

	config.image = program->image(&config.image_size);
	return probe_open(probe, &config);
}

/* Until its module is loaded there is nothing for a program to miss. */
static struct probe *try_to_open(struct loaded_program *loaded)
{
	const char *module = loaded->program->module;
	struct probe *probe = NULL;

	if (!module_is_loaded(module))
		return NULL;
	if (probe_check(module))
		warning("only polling, which misses what is brief: %s", error_reason());
	else if (open_probe(loaded, &probe))
		warning("events of %s may be missed: %s", module, error_reason());
	return probe;
}

static u64 digest_modules(const struct program *program)
{
	u64 digest = 0;

	for (const struct probe_measure *measure = program->measures; measure->what; measure++)
		digest = hash_bytes(digest, &(u64){ module_instance(measure->module) },
				    sizeof(u64));
	return digest;
}

int programs_open(struct trace *trace)
{
	const struct tracer *tracer = trace->tracer;
	int err = 0;

	for (size_t i = 0; i < TRACER_MAX_PROGRAMS && tracer->programs[i].image && !err; i++) {
		struct loaded_program *loaded = &trace->programs[trace->program_count++];

		*loaded = (struct loaded_program){ trace, &tracer->programs[i] };
		loaded->modules = digest_modules(loaded->program);
		if (tracer->is_recorder)
			loaded->probe = try_to_open(loaded);
		else
			err = open_probe(loaded, &loaded->probe);
	}
	trace->probe = trace->programs[0].probe;
	return err;
}

static int add_lost(const struct probe *probe, u64 *count)
{
	struct losses losses;
	u64 skipped;
	const int err = probe_losses(probe, &losses, &skipped);

	if (!err)
		*count += losses.table_full + losses.ring_full + losses.unpaired +
			  losses.unreadable + skipped;
	return err;
}

/* The old one works until the new one is ready, and stays if that cannot be had. */
static int replace(struct loaded_program *loaded)
{
	struct probe *old = loaded->probe, *new = try_to_open(loaded);
	struct trace *trace = loaded->trace;
	int err;

	if (!new &&module_is_loaded(loaded->program->module))
		return 0;
	err = old ? probe_set_gate(old, false) : 0;
	if (!err && new)
		err = probe_set_gate(new, true);
	if (!err && old)
		err = probe_read_events(old) ?: add_lost(old, &trace->lost_earlier);
	if (old)
		probe_close(old);
	loaded->probe = new;
	trace->probe = trace->programs[0].probe;
	return err;
}

int programs_renew(struct trace *trace)
{
	int err = 0;

	for_each_program(loaded, trace)
	{
		const u64 modules = digest_modules(loaded->program);

		/* They come in groups, and each shows before it can be hooked. */
		if (!err && modules != loaded->modules && modules == loaded->last_modules) {
			loaded->modules = modules;
			err = replace(loaded);
			debug("the program for %s is loaded anew", loaded->program->module);
		}
		loaded->last_modules = modules;
	}
	return err;
}

int programs_set_gate(struct trace *trace, bool is_open)
{
	int err = 0;

	for_each_program(loaded, trace) if (!err && loaded->probe)
		err = probe_set_gate(loaded->probe, is_open);
	return err;
}

int programs_read_events(struct trace *trace)
{
	int err = 0;

	for_each_program(loaded, trace) if (!err && loaded->probe)
		err = probe_read_events(loaded->probe);
	return err;
}

int programs_count_lost(const struct trace *trace, u64 *count)
{
	int err = 0;

	*count = trace->lost_earlier;
	for_each_program(loaded, trace) if (!err && loaded->probe)
		err = add_lost(loaded->probe, count);
	return err;
}

void programs_close(struct trace *trace)
{
	for_each_program(loaded, trace) if (loaded->probe) probe_close(loaded->probe);
}
