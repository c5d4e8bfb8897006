/* SPDX-License-Identifier: GPL-2.0-only */
/* The types of the RDMA modules, as each module itself describes them. */
#ifndef LOADER_KERNEL_BTF_H
#define LOADER_KERNEL_BTF_H

#include "base/types.h"
#include "bpf/layout.h"

#define KERNEL_BTF_FOLDER "/sys/kernel/btf"
#define KERNEL_BTF_MODULES 4

struct btf;

struct kernel_btf {
	struct btf *vmlinux; /* NULL if no module has BTF */
	struct module_btf {
		const char *name;
		struct btf *btf; /* NULL if it has none; vmlinux's if it is built in */
		int fd;		 /* 0 for vmlinux; negative without CAP_SYS_ADMIN */
	} modules[KERNEL_BTF_MODULES];
};

/* Where an fentry or fexit program belongs. */
struct btf_target {
	u32 type_id;
	int fd;
};

bool module_is_loaded(const char *module);
/* 0 if it is not loaded, and another number each time that it is. */
u64 module_instance(const char *module);

void kernel_btf_open(struct kernel_btf *kernel);
/* They take 10 MiB. The targets that have been found stay valid. */
void kernel_btf_free_types(struct kernel_btf *kernel);
void kernel_btf_close(struct kernel_btf *kernel);
/* NULL if the module is not loaded, or has no BTF. */
const struct btf *kernel_btf_of(const struct kernel_btf *kernel, const char *module);
/* Returns NULL, or why no such program can be attached to @function. */
const char *kernel_btf_find_function(const struct kernel_btf *kernel, const char *function,
				     struct btf_target *target);

/*
 * Find a member such as "attr.gid" of struct @name. The kernel's struct counts only
 * if @module has none of its own, which is when the two are the same.
 */
bool btf_find_member(const struct btf *module, const char *name, const char *path,
		     struct layout_member *member);

#endif
