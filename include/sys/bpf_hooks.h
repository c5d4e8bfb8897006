/* SPDX-License-Identifier: GPL-2.0-only */
/* Where in the kernel's BTF the tp_btf, fentry and fexit programs of an object belong. */
#ifndef SYS_BPF_HOOKS_H
#define SYS_BPF_HOOKS_H

#include <bpf/libbpf.h>

#include "base/types.h"

#define HOOK_KINDS 3

struct hooks {
	int handlers[HOOK_KINDS];
	struct hook *list;
	size_t count;
};

/* Call it before the object is opened, and hooks_end() after it is closed, even on failure. */
int hooks_begin(struct hooks *hooks);
int hooks_find(struct hooks *hooks, const struct bpf_object *object);
void hooks_end(struct hooks *hooks);

bool hook_exists(const struct hooks *hooks, const struct bpf_program *program);
/* The NAME of SEC("KIND/NAME"). */
const char *hook_name(const struct bpf_program *program);

#endif
