// SPDX-License-Identifier: GPL-2.0-only
/*
 * To find a hook, libbpf 1.1 searches all of the kernel's types once more for each
 * loaded module, which takes longer than the rest of starting a trace. So we
 * search the RDMA modules' own types, and tell libbpf what we found.
 */
#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/array.h"
#include "base/error.h"
#include "sys/bpf_hooks.h"

struct hook {
	const struct bpf_program *program;
	u32 type_id;   /* 0 if the kernel lacks it */
	int module_fd; /* 0 for the kernel itself */
};

static struct hook *hook_of(const struct hooks *hooks, const struct bpf_program *program)
{
	for (size_t i = 0; i < hooks->count; i++)
		if (hooks->list[i].program == program)
			return &hooks->list[i];
	return NULL;
}

bool hook_exists(const struct hooks *hooks, const struct bpf_program *program)
{
	const struct hook *hook = hook_of(hooks, program);

	return !hook || hook->type_id;
}

const char *hook_name(const struct bpf_program *program)
{
	return strchr(bpf_program__section_name(program), '/') + 1;
}

static int set_target(struct bpf_program *program, struct bpf_prog_load_opts *options, long hooks)
{
	const struct hook *hook = hook_of((const struct hooks *)hooks, program);

	options->attach_btf_id = hook->type_id;
	options->attach_btf_obj_fd = hook->module_fd;
	return 0;
}

static int attach(const struct bpf_program *program, long hooks, struct bpf_link **link)
{
	*link = bpf_program__attach_trace(program);
	return *link ? 0 : -errno;
}

int hooks_begin(struct hooks *hooks)
{
	static const struct {
		const char *section;
		enum bpf_attach_type type;
	} kinds[HOOK_KINDS] = {
		{ "tp_btf/", BPF_TRACE_RAW_TP },
		{ "fentry/", BPF_TRACE_FENTRY },
		{ "fexit/", BPF_TRACE_FEXIT },
	};
	const struct libbpf_prog_handler_opts options = {
		.sz = sizeof(options),
		.cookie = (long)hooks,
		.prog_prepare_load_fn = set_target,
		.prog_attach_fn = attach,
	};

	*hooks = (struct hooks){};
	for (size_t i = 0; i < HOOK_KINDS; i++) {
		hooks->handlers[i] = libbpf_register_prog_handler(kinds[i].section,
								  BPF_PROG_TYPE_TRACING,
								  kinds[i].type, &options);
		if (hooks->handlers[i] < 0)
			return error_errno(errno, "cannot set up libbpf");
	}
	return 0;
}

/* A tracepoint is the typedef btf_trace_NAME. */
static bool is_target(const struct btf *btf, const struct btf_type *type,
		      const struct bpf_program *program)
{
	static const char prefix[] = "btf_trace_";
	const char *name = btf__name_by_offset(btf, type->name_off);

	if (bpf_program__expected_attach_type(program) != BPF_TRACE_RAW_TP)
		return btf_is_func(type) && !strcmp(name, hook_name(program));
	return btf_is_typedef(type) && !strncmp(name, prefix, strlen(prefix)) &&
	       !strcmp(name + strlen(prefix), hook_name(program));
}

static u32 search(const struct btf *btf, const struct bpf_program *program)
{
	const bool is_tracepoint = bpf_program__expected_attach_type(program) == BPF_TRACE_RAW_TP;
	const u16 kind = is_tracepoint ? BTF_KIND_TYPEDEF : BTF_KIND_FUNC;
	const struct btf *base = btf__base_btf(btf);
	const u32 end = btf__type_cnt(btf);

	for (u32 id = base ? btf__type_cnt(base) : 1; id < end; id++) {
		const struct btf_type *type = btf__type_by_id(btf, id);

		if (btf_kind(type) == kind && is_target(btf, type, program))
			return id;
	}
	return 0;
}

static bool is_rdma_module(int fd)
{
	char name[64] = "";
	struct bpf_btf_info info = { .name = (uintptr_t)name, .name_len = sizeof(name) };
	u32 size = sizeof(info);

	if (bpf_obj_get_info_by_fd(fd, &info, &size) || !info.kernel_btf)
		return false;
	return !strncmp(name, "ib_", 3) || !strncmp(name, "iw_", 3) || !strncmp(name, "rdma_", 5);
}

/* A module that is unloaded meanwhile simply has no hooks. */
static void search_module(struct hooks *hooks, u32 id, struct btf *kernel)
{
	const int fd = bpf_btf_get_fd_by_id(id);
	struct btf *btf;

	if (fd < 0)
		return;
	btf = is_rdma_module(fd) ? btf__load_from_kernel_by_id_split(id, kernel) : NULL;
	for (size_t i = 0; btf && i < hooks->count; i++) {
		struct hook *hook = &hooks->list[i];

		if (hook->type_id)
			continue;
		hook->type_id = search(btf, hook->program);
		if (hook->type_id)
			hook->module_fd = bpf_btf_get_fd_by_id(id);
	}
	btf__free(btf);
	close(fd);
}

int hooks_find(struct hooks *hooks, const struct bpf_object *object)
{
	struct bpf_program *program;
	struct btf *kernel;

	bpf_object__for_each_program(program, object) {
		struct hook *hook;

		if (bpf_program__type(program) != BPF_PROG_TYPE_TRACING ||
		    !bpf_program__autoload(program))
			continue;
		hook = array_add(hooks->list, hooks->count);
		if (!hook)
			return -ENOMEM;
		hook->program = program;
	}
	kernel = btf__load_vmlinux_btf();
	if (!kernel)
		return error_errno(errno, "cannot read the kernel's BTF");
	for (u32 id = 0; !bpf_btf_get_next_id(id, &id);)
		search_module(hooks, id, kernel);
	for (size_t i = 0; i < hooks->count; i++)
		if (!hooks->list[i].type_id)
			hooks->list[i].type_id = search(kernel, hooks->list[i].program);
	btf__free(kernel);
	return 0;
}

void hooks_end(struct hooks *hooks)
{
	for (size_t i = 0; i < hooks->count; i++)
		if (hooks->list[i].module_fd > 0)
			close(hooks->list[i].module_fd);
	free(hooks->list);
	for (size_t i = 0; i < HOOK_KINDS; i++)
		if (hooks->handlers[i] > 0)
			libbpf_unregister_prog_handler(hooks->handlers[i]);
}
