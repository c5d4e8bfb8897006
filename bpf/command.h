/* SPDX-License-Identifier: GPL-2.0-only */
/* For hooks that run within a process's command to ib_uverbs. */
#ifndef COMMAND_H
#define COMMAND_H

#include "common.h"

struct ib_udata {
	const void *inbuf;
} __relocated;

/* In Linux 6.12 these lie in a union without a name, which libbpf looks into. */
struct uverbs_attr_bundle {
	struct ib_udata ucore;
	struct ib_uverbs_file *ufile;
} __relocated;

static __always_inline const struct ib_device *device_of_command(
	const struct uverbs_attr_bundle *attrs)
{
	return BPF_CORE_READ(attrs, ufile, device, ib_dev);
}

static __always_inline void owner_read_current(struct traced_owner *owner)
{
	const struct task_struct *task = bpf_get_current_task_btf();

	owner->pid = task->tgid;
	bpf_probe_read_kernel_str(owner->comm, sizeof(owner->comm), task->group_leader->comm);
}

#endif
