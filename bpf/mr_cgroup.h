/* SPDX-License-Identifier: GPL-2.0-only */
/* Which rdma cgroup has refused a charge: the task's own, or an ancestor. */
#ifndef MR_CGROUP_H
#define MR_CGROUP_H

#include "bpf/mr.h"
#include "mr_types.h"
#include "process.h"

#define MAX_POOLS 256 /* a cgroup has one for each device that it uses or limits */

static __always_inline const struct rdmacg_resource_pool *pool_at(const void *node)
{
	const struct rdmacg_resource_pool *pool = NULL;

	return node - __builtin_preserve_field_info(pool->cg_node, BPF_FIELD_BYTE_OFFSET);
}

/* NOLINTBEGIN(misc-definitions-in-headers): a program is a single file. */
/* These are global, so that the verifier goes through each once and not at every step. */
__noinline __u64 next_unless_found(__u64 node, __u64 head, __u64 device)
{
	const void *next = read_pointer((const void *)node);

	return node != head && (__u64)BPF_CORE_READ(pool_at((const void *)node), device) == device ?
		       node :
		       (__u64)next;
}

/* The cgroup's pool for the device, or 0. */
__noinline __u64 find_pool(__u64 cgroup, __u64 device)
{
	const __u64 head = (__u64) & ((const struct rdma_cgroup *)cgroup)->rpools;
	__u64 node = head;

	for (int i = 0; i < MAX_POOLS; i++) {
		const __u64 next = next_unless_found(node, head, device);

		if (!next || next == head)
			break;
		if (next == node)
			return (__u64)pool_at((const void *)node);
		node = next;
	}
	return 0;
}

/* The cgroup's limit on that resource of the device if it is reached, or else -1. */
__noinline int reached_limit(__u64 cgroup, __u64 device, __u32 type)
{
	const struct rdmacg_resource_pool *pool = (const void *)find_pool(cgroup, device);
	const struct rdmacg_resource *resource = type ? &pool->resources[1] : &pool->resources[0];
	const int limit = BPF_CORE_READ(resource, max);

	return pool && BPF_CORE_READ(resource, usage) >= limit ? limit : -1;
}
/* NOLINTEND(misc-definitions-in-headers) */

static __always_inline void find_full_cgroup(struct mr_call *call, __u64 device, __u32 type)
{
	const struct task_struct *task = current_task();
	const struct css_set *set = BPF_CORE_READ(task, cgroups);
	/* The css is the first member of its struct rdma_cgroup. */
	const struct cgroup_subsys_state *css = read_pointer(
		set->subsys + bpf_core_enum_value(enum cgroup_subsys_id, rdma_cgrp_id));

	call->cgroup.name[0] = '\0';
	for (int depth = 0; css && depth < MAX_CGROUP_DEPTH; depth++) {
		const int limit = reached_limit((__u64)css, device, type);

		if (limit >= 0) {
			call->cgroup.limit = limit;
			bpf_probe_read_kernel_str(call->cgroup.name, sizeof(call->cgroup.name),
						  BPF_CORE_READ(css, cgroup, kn, name));
			return;
		}
		css = BPF_CORE_READ(css, parent);
	}
}

#endif
