// SPDX-License-Identifier: GPL-2.0-only
/*
 * To find a function, libbpf 1.1 searches all of the kernel's types once more for each
 * loaded module, which takes longer than the rest of starting a trace. So we search
 * the RDMA modules' own types, and tell libbpf what we found.
 */
#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "loader/kernel_btf.h"

#define BITS_PER_BYTE 8

static const char *const module_names[KERNEL_BTF_MODULES] = { "ib_core", "ib_uverbs", "rdma_cm",
							      "rdma_rxe" };

static bool exists(const char *folder, const char *name, const char *rest)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/%s%s", folder, name, rest);
	return !access(path, F_OK);
}

bool module_is_loaded(const char *module)
{
	return module_instance(module);
}

u64 module_instance(const char *module)
{
	char path[PATH_MAX];
	struct stat status;

	snprintf(path, sizeof(path), "/sys/module/%s", module);
	return stat(path, &status) ? 0 : status.st_ino;
}

static bool has_name(int fd, const char *wanted)
{
	char name[64] = "";
	struct bpf_btf_info info = { .name = (uintptr_t)name, .name_len = sizeof(name) };
	u32 size = sizeof(info);

	return !bpf_obj_get_info_by_fd(fd, &info, &size) && info.kernel_btf &&
	       !strcmp(name, wanted);
}

static int open_in_kernel(const char *module)
{
	for (u32 id = 0; !bpf_btf_get_next_id(id, &id);) {
		const int fd = bpf_btf_get_fd_by_id(id);

		if (fd < 0)
			continue;
		if (has_name(fd, module))
			return fd;
		close(fd);
	}
	return -1;
}

static void open_module(struct kernel_btf *kernel, struct module_btf *module)
{
	/* Code that is built in has no initstate. */
	const bool is_built_in = !exists("/sys/module", module->name, "/initstate");

	if (!module_is_loaded(module->name) ||
	    !(is_built_in || exists(KERNEL_BTF_FOLDER, module->name, "")))
		return;
	kernel->vmlinux = kernel->vmlinux ?: btf__load_vmlinux_btf();
	if (!kernel->vmlinux)
		return;
	module->btf = is_built_in ? kernel->vmlinux :
				    btf__load_module_btf(module->name, kernel->vmlinux);
	module->fd = is_built_in ? 0 : open_in_kernel(module->name);
}

void kernel_btf_open(struct kernel_btf *kernel)
{
	*kernel = (struct kernel_btf){};
	for (size_t i = 0; i < KERNEL_BTF_MODULES; i++) {
		struct module_btf *module = &kernel->modules[i];

		module->name = module_names[i];
		open_module(kernel, module);
		debug("btf: %s is %sloaded, and has %s", module->name,
		      module_is_loaded(module->name) ? "" : "not ", module->btf ? "BTF" : "no BTF");
	}
}

void kernel_btf_free_types(struct kernel_btf *kernel)
{
	for (size_t i = 0; i < KERNEL_BTF_MODULES; i++) {
		if (kernel->modules[i].btf != kernel->vmlinux)
			btf__free(kernel->modules[i].btf);
		kernel->modules[i].btf = NULL;
	}
	btf__free(kernel->vmlinux);
	kernel->vmlinux = NULL;
}

void kernel_btf_close(struct kernel_btf *kernel)
{
	kernel_btf_free_types(kernel);
	for (size_t i = 0; i < KERNEL_BTF_MODULES; i++)
		if (kernel->modules[i].fd > 0)
			close(kernel->modules[i].fd);
}

const struct btf *kernel_btf_of(const struct kernel_btf *kernel, const char *module)
{
	for (size_t i = 0; i < KERNEL_BTF_MODULES; i++)
		if (!strcmp(kernel->modules[i].name, module))
			return kernel->modules[i].btf;
	return NULL;
}

/* Leaves out the types of its base. Returns 0 if there is none. */
static u32 find_own_type(const struct btf *btf, u16 kind, const char *name)
{
	const struct btf *base = btf__base_btf(btf);
	const u32 end = btf__type_cnt(btf);

	for (u32 id = base ? btf__type_cnt(base) : 1; id < end; id++) {
		const struct btf_type *type = btf__type_by_id(btf, id);

		if (btf_kind(type) == kind &&
		    !strcmp(btf__name_by_offset(btf, type->name_off), name))
			return id;
	}
	return 0;
}

const char *kernel_btf_find_function(const struct kernel_btf *kernel, const char *function,
				     struct btf_target *target)
{
	for (size_t i = 0; i < KERNEL_BTF_MODULES; i++) {
		const struct module_btf *module = &kernel->modules[i];

		if (!module->btf)
			continue;
		*target = (struct btf_target){ find_own_type(module->btf, BTF_KIND_FUNC, function),
					       module->fd };
		if (target->type_id)
			return target->fd < 0 ? "a module's BTF takes CAP_SYS_ADMIN" : NULL;
	}
	if (!kernel->vmlinux)
		return "the modules have no BTF";
	*target = (struct btf_target){ find_own_type(kernel->vmlinux, BTF_KIND_FUNC, function) };
	return target->type_id ? NULL : "no BTF has the function";
}

/* Go from the struct *@id to its member @name, which may lie in one without a name. */
static bool enter_member(const struct btf *btf, u32 *id, const char *name, u32 *offset)
{
	const struct btf_type *type = btf__type_by_id(btf, btf__resolve_type(btf, *id));

	for (u32 i = 0; type && btf_is_composite(type) && i < btf_vlen(type); i++) {
		const struct btf_member *member = btf_members(type) + i;
		const char *own_name = btf__name_by_offset(btf, member->name_off);
		u32 inner = member->type;

		if (*own_name ? strcmp(own_name, name) != 0 :
				!enter_member(btf, &inner, name, offset))
			continue;
		*id = inner;
		*offset += btf_member_bit_offset(type, i) / BITS_PER_BYTE;
		return !btf_member_bitfield_size(type, i);
	}
	return false;
}

bool btf_find_member(const struct btf *module, const char *name, const char *path,
		     struct layout_member *member)
{
	const struct btf *base = btf__base_btf(module);
	u32 id = find_own_type(module, BTF_KIND_STRUCT, name), offset = 0;
	char steps[128], *rest = steps;
	s64 size;

	if (!id && base)
		id = find_own_type(base, BTF_KIND_STRUCT, name);
	if (!id)
		return false;
	snprintf(steps, sizeof(steps), "%s", path);
	while (rest && *rest)
		if (!enter_member(module, &id, strsep(&rest, "."), &offset))
			return false;
	size = btf__resolve_size(module, id);
	*member = (struct layout_member){ offset, size };
	return size >= 0;
}
