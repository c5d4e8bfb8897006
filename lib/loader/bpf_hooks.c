// SPDX-License-Identifier: GPL-2.0-only
#include <bpf/bpf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/error.h"
#include "base/parse.h"
#include "loader/bpf_hooks.h"

/* What the verifier logs: each instruction, which can be megabytes, and a few totals. */
#define LOG_STEPS 1
#define LOG_TOTALS 4

static const struct {
	const char *section;
	enum bpf_prog_type type;
	enum bpf_attach_type attach_type;
} kinds[HOOK_KINDS] = {
	[HOOK_ITERATOR] = { "iter/" },
	[HOOK_UPROBE] = { "uprobe/", BPF_PROG_TYPE_KPROBE },
	[HOOK_URETPROBE] = { "uretprobe/", BPF_PROG_TYPE_KPROBE },
	[HOOK_RAW_TRACEPOINT] = { "raw_tp/", BPF_PROG_TYPE_RAW_TRACEPOINT },
	[HOOK_RECORD] = { "tp/", BPF_PROG_TYPE_TRACEPOINT },
	[HOOK_FENTRY] = { "fentry/", BPF_PROG_TYPE_TRACING, BPF_TRACE_FENTRY },
	[HOOK_FEXIT] = { "fexit/", BPF_PROG_TYPE_TRACING, BPF_TRACE_FEXIT },
	[HOOK_KRETPROBE] = { "kretprobe/", BPF_PROG_TYPE_KPROBE },
	[HOOK_KPROBE] = { "kprobe/", BPF_PROG_TYPE_KPROBE },
};

static enum hook_kind kind_of(const struct bpf_program *program)
{
	enum hook_kind kind = 0;

	while (kind + 1 < HOOK_KINDS &&
	       !starts_with(bpf_program__section_name(program), kinds[kind].section))
		kind++;
	return kind;
}

static bool needs_btf(enum hook_kind kind)
{
	return kinds[kind].type == BPF_PROG_TYPE_TRACING;
}

struct hook *hooks_find(const struct hooks *hooks, const char *name, size_t length)
{
	for (size_t i = 0; i < hooks->count; i++)
		if (!strncmp(hooks->list[i].name, name, length) && !hooks->list[i].name[length])
			return &hooks->list[i];
	return NULL;
}

static size_t hook_name_length(const char *program)
{
	const char *suffix = strstr(program, "__");

	return suffix ? (size_t)(suffix - program) : strlen(program);
}

static struct hook *hook_of(const struct hooks *hooks, const struct bpf_program *program)
{
	const char *name = bpf_program__name(program);

	return hooks_find(hooks, name, hook_name_length(name));
}

/* A function or a tracepoint. */
static const char *target_of(const struct bpf_program *program)
{
	return strrchr(bpf_program__section_name(program), '/') + 1;
}

/* Those of the object that was opened last. */
static struct hooks *adopter;

static int prepare_load(struct bpf_program *program, struct bpf_prog_load_opts *options,
			long cookie)
{
	const struct hook *hook = hook_of(adopter, program);

	adopter->loading = program;
	if (needs_btf(kind_of(program))) {
		options->attach_btf_id = hook->btf.type_id;
		options->attach_btf_obj_fd = hook->btf.fd;
	}
	return 0;
}

/* They are never taken back: libbpf 1.1 would be left with a pointer to freed memory. */
int hooks_set_up(void)
{
	const struct libbpf_prog_handler_opts options = {
		.sz = sizeof(options),
		.prog_prepare_load_fn = prepare_load,
	};
	/* An iterator is left to libbpf. */
	static size_t registered = HOOK_ITERATOR + 1;

	for (; registered < HOOK_KINDS; registered++)
		if (libbpf_register_prog_handler(kinds[registered].section, kinds[registered].type,
						 kinds[registered].attach_type, &options) < 0)
			return error_errno(errno, "cannot set up libbpf");
	return 0;
}

int hooks_adopt(struct hooks *hooks, const struct bpf_object *object)
{
	struct bpf_program *program;

	adopter = hooks;
	hooks->loading = NULL;
	bpf_object__for_each_program(program, object) {
		struct hook *hook = hook_of(hooks, program) ?: array_add(hooks->list, hooks->count);
		const char *name = bpf_program__name(program);

		if (!hook)
			return -ENOMEM;
		snprintf(hook->name, sizeof(hook->name), "%.*s", (int)hook_name_length(name), name);
		hook->programs[kind_of(program)] = program;
		hook->is_wanted = false;
	}
	return 0;
}

static bool can_use_btf(const struct hooks *hooks, struct hook *hook,
			const struct kernel_btf *kernel)
{
	const char *function, *obstacle;

	if (!hook->programs[HOOK_KPROBE])
		return false;
	function = target_of(hook->programs[HOOK_KPROBE]);
	obstacle = hooks->needs_kprobes ? "fentry has failed" :
					  kernel_btf_find_function(kernel, function, &hook->btf);
	if (obstacle)
		debug("hook %s: takes a kprobe on %s, because %s", hook->name, function, obstacle);
	return !obstacle;
}

static void choose_programs(const struct hook *hook, bool uses_btf)
{
	for (enum hook_kind kind = 0; kind < HOOK_KINDS; kind++) {
		struct bpf_program *program = hook->programs[kind];

		if (!program)
			continue;
		bpf_program__set_autoload(program, hook->is_wanted && needs_btf(kind) == uses_btf);
		if (debug_is_on())
			bpf_program__set_log_level(program,
						   hook->is_refused ? LOG_STEPS : LOG_TOTALS);
	}
}

void hooks_choose(struct hooks *hooks, const struct kernel_btf *kernel)
{
	for (struct hook *hook = hooks->list; hook < hooks->list + hooks->count; hook++)
		choose_programs(hook, hook->is_wanted && can_use_btf(hooks, hook, kernel));
}

/* What stops one such program, an old kernel or its architecture, stops them all. */
static void turn_to_kprobes(struct hooks *hooks, const struct hook *hook, const char *action)
{
	debug("hook %s: cannot %s its fentry or fexit program; starting again with kprobes",
	      hook->name, action);
	hooks->needs_kprobes = true;
}

bool hooks_blame(struct hooks *hooks)
{
	struct hook *hook = hooks->loading ? hook_of(hooks, hooks->loading) : NULL;

	if (!hook)
		return false;
	hook->is_refused = debug_is_on() && !hook->is_refused;
	if (hook->is_refused) {
		debug("hook %s: cannot load; starting again for the verifier's log", hook->name);
	} else if (needs_btf(kind_of(hooks->loading))) {
		turn_to_kprobes(hooks, hook, "load");
	} else {
		snprintf(hook->failure, sizeof(hook->failure),
			 "this kernel refuses the program for %s; --debug says why",
			 target_of(hook->programs[HOOK_KPROBE] ?: hooks->loading));
		debug("hook %s: cannot load; starting again without it", hook->name);
	}
	return true;
}

/* The section is "tp/GROUP/NAME". */
static struct bpf_link *attach_to_record(const struct bpf_program *program, const char *name)
{
	const char *rest = bpf_program__section_name(program) + strlen(kinds[HOOK_RECORD].section);
	char group[32];

	snprintf(group, sizeof(group), "%.*s", (int)strcspn(rest, "/"), rest);
	return bpf_program__attach_tracepoint(program, group, name);
}

static struct bpf_link *attach(const struct hook *hook, enum hook_kind kind)
{
	const struct bpf_program *program = hook->programs[kind];

	switch (kind) {
	case HOOK_RAW_TRACEPOINT:
		return bpf_program__attach_raw_tracepoint(program, target_of(program));
	case HOOK_RECORD:
		return attach_to_record(program, target_of(program));
	case HOOK_FENTRY:
	case HOOK_FEXIT:
		return bpf_program__attach_trace(program);
	default:
		return bpf_program__attach_kprobe(program, kind == HOOK_KRETPROBE,
						  target_of(program));
	}
}

static void note_failure(struct hook *hook, const char *target, int code)
{
	const size_t size = sizeof(hook->failure);

	if (code == ENOENT)
		snprintf(hook->failure, size, "this kernel lacks %s", target);
	else if (code == EACCES)
		snprintf(hook->failure, size,
			 "a hook on %s needs root, or kernel.perf_event_paranoid at 2 or less",
			 target);
	else
		snprintf(hook->failure, size, "this kernel cannot hook %s (%s)", target,
			 strerror(code));
	debug("hook %s: %s", hook->name, hook->failure);
}

int hook_attach(struct hooks *hooks, struct hook *hook)
{
	for (enum hook_kind kind = HOOK_RAW_TRACEPOINT; kind < HOOK_KINDS && !*hook->failure;
	     kind++) {
		const struct bpf_program *program = hook->programs[kind];

		if (!program || !bpf_program__autoload(program) || hook->links[kind])
			continue;
		hook->links[kind] = attach(hook, kind);
		if (hook->links[kind]) {
			debug("hook %s: attached as %s", hook->name,
			      bpf_program__section_name(program));
		} else if (needs_btf(kind)) {
			turn_to_kprobes(hooks, hook, "attach");
			return -EAGAIN;
		} else {
			note_failure(hook, target_of(program), errno);
			hook_drop(hook);
		}
	}
	return 0;
}

void hook_drop(struct hook *hook)
{
	for (size_t kind = HOOK_KINDS; kind--;) {
		bpf_link__destroy(hook->links[kind]);
		hook->links[kind] = NULL;
	}
	hook->is_wanted = false;
}

/* struct bpf_link_info as Linux 6.7 fills it for a kprobe; older headers lack that part. */
struct kprobe_link_info {
	u64 unused[6];
	u64 missed;
};

/*
 * While a CPU is in any kprobe, the kernel skips the kprobes that an interrupt hits, and
 * does not count that against their programs. Older kernels leave this count at 0.
 */
static u64 count_missed(const struct bpf_link *kprobe)
{
	struct kprobe_link_info info = {};

	bpf_obj_get_info_by_fd(bpf_link__fd(kprobe), &info, &(u32){ sizeof(info) });
	return info.missed;
}

static int add_skipped(const struct hook *hook, enum hook_kind kind, u64 *skipped)
{
	struct bpf_prog_info info = {};
	u64 count;

	if (bpf_obj_get_info_by_fd(bpf_program__fd(hook->programs[kind]), &info,
				   &(u32){ sizeof(info) }))
		return -errno;
	count = info.recursion_misses + (kind == HOOK_KPROBE ? count_missed(hook->links[kind]) : 0);
	if (count)
		debug("hook %s: skipped %llu times", hook->name, count);
	*skipped += count;
	return 0;
}

int hooks_count_skipped(const struct hooks *hooks, u64 *skipped)
{
	int err = 0;

	*skipped = 0;
	array_for_each(hook, hooks->list, hooks->count)
		for (enum hook_kind kind = 0; !err && kind < HOOK_KINDS; kind++)
			if (hook->links[kind])
				err = add_skipped(hook, kind, skipped);
	return err;
}
