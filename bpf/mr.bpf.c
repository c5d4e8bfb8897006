// SPDX-License-Identifier: GPL-2.0-only
/*
 * Memory registrations of processes. The errno that a program gets does not say
 * which limit it has met, so we watch the two places that enforce one.
 */
#include "bpf/mr.h"
#include "command.h"
#include "mr_types.h"

#include <asm-generic/errno-base.h>
#include <rdma/ib_user_verbs.h>

#define CAP_IPC_LOCK 14
#define MAX_ERRNO 4095
#define MAX_CALLS 4096
#define MAX_CGROUP_STEPS 4096

/* Registrations under way, by thread. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, MAX_CALLS);
	__type(key, __u32);
	__type(value, struct mr_call);
} calls SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, MR_TABLE_SIZE);
	__type(key, struct mr_key);
	__type(value, struct mr_stats);
} processes SEC(".maps");

/* Too large for the stack. */
static struct mr_call no_call;
static struct mr_stats no_stats;

static __always_inline struct mr_call *current_call(void)
{
	const __u32 thread = bpf_get_current_pid_tgid();

	return bpf_map_lookup_elem(&calls, &thread);
}

static __always_inline struct mr_call *begin(const struct ib_device *device,
					     enum mr_operation operation, __u64 bytes)
{
	const __u32 thread = bpf_get_current_pid_tgid(), index = BPF_CORE_READ(device, index);
	struct mr_call *call;
	struct traced_owner owner = {};

	owner_read_current(&owner);
	if (!gate_is_open || !wants_pid(owner.pid) || !wants_device(index))
		return NULL;
	call = table_insert(&calls, &thread, &no_call);
	if (!call)
		return NULL;
	call->operation = operation;
	call->bytes = bytes;
	call->thread = thread;
	call->owner = owner;
	device_read(&call->device, device);
	call->started_at = bpf_ktime_get_ns();
	return call;
}

static __always_inline void count(const struct mr_call *call)
{
	const struct mr_key key = { call->owner.pid, call->device.index };
	struct mr_stats *stats = bpf_map_lookup_elem(&processes, &key);

	if (!stats)
		stats = table_insert(&processes, &key, &no_stats);
	if (!stats)
		return;
	stats->owner = call->owner;
	stats->device = call->device;
	if (call->error) {
		__sync_fetch_and_add(&stats->refusals, 1);
		return;
	}
	__sync_fetch_and_add(&stats->registrations, 1);
	histogram_add(&stats->latency_ns, call->duration_ns);
	if (call->bytes != MR_UNKNOWN_SIZE) {
		__sync_fetch_and_add(&stats->bytes, call->bytes);
		histogram_add(&stats->size_bytes, call->bytes);
	}
}

static __always_inline int end(struct mr_call *call, int error)
{
	if (!call)
		return 0;
	call->duration_ns = time_since(call->started_at);
	call->error = error;
	if (gate_is_open) {
		count(call);
		if (error || filter.wants_events)
			event_send(call, sizeof(*call));
	}
	bpf_map_delete_elem(&calls, &call->thread);
	return 0;
}

/* The command is still in the memory of the process. */
static __always_inline void read_command(void *command, __u32 size,
					 const struct uverbs_attr_bundle *attrs)
{
	bpf_probe_read_user(command, size, BPF_CORE_READ(attrs, ucore.inbuf));
}

SEC("fentry/ib_uverbs_reg_mr")
int BPF_PROG(reg, const struct uverbs_attr_bundle *attrs)
{
	struct ib_uverbs_reg_mr command;

	read_command(&command, sizeof(command), attrs);
	begin(device_of_command(attrs), MR_REGISTER, command.length);
	return 0;
}

SEC("fexit/ib_uverbs_reg_mr")
int BPF_PROG(reg_end, void *attrs, int error)
{
	return end(current_call(), error);
}

SEC("fentry/ib_uverbs_rereg_mr")
int BPF_PROG(rereg, const struct uverbs_attr_bundle *attrs)
{
	struct ib_uverbs_rereg_mr command;

	read_command(&command, sizeof(command), attrs);
	begin(device_of_command(attrs), MR_REREGISTER,
	      command.flags & IB_MR_REREG_TRANS ? command.length : MR_UNKNOWN_SIZE);
	return 0;
}

SEC("fexit/ib_uverbs_rereg_mr")
int BPF_PROG(rereg_end, void *attrs, int error)
{
	return end(current_call(), error);
}

SEC("fentry/ib_uverbs_handler_UVERBS_METHOD_REG_DMABUF_MR")
int BPF_PROG(dmabuf, const struct uverbs_attr_bundle *attrs)
{
	begin(device_of_command(attrs), MR_REGISTER_DMABUF, MR_UNKNOWN_SIZE);
	return 0;
}

SEC("fexit/ib_uverbs_handler_UVERBS_METHOD_REG_DMABUF_MR")
int BPF_PROG(dmabuf_end, void *attrs, int error)
{
	return end(current_call(), error);
}

static __always_inline int set_size(__u64 bytes)
{
	struct mr_call *call = current_call();

	if (call)
		call->bytes = bytes;
	return 0;
}

/* A driver takes a dma-buf by one of these two. */
SEC("fentry/ib_umem_dmabuf_get")
int BPF_PROG(dmabuf_get, void *device, unsigned long offset, __u64 bytes)
{
	return set_size(bytes);
}

SEC("fentry/ib_umem_dmabuf_get_pinned")
int BPF_PROG(dmabuf_pin, void *device, unsigned long offset, __u64 bytes)
{
	return set_size(bytes);
}

static __always_inline bool may_lock_memory(const struct task_struct *task)
{
	const struct cred *cred = BPF_CORE_READ(task, cred);
	__u64 capabilities = 0;

	/* Two words before Linux 6.3 and one since, which little-endian machines store alike. */
	bpf_core_read(&capabilities, sizeof(capabilities), &cred->cap_effective);
	return (capabilities >> CAP_IPC_LOCK & 1) && !BPF_CORE_READ(cred, user_ns, level);
}

SEC("fexit/ib_umem_get")
int BPF_PROG(pin_end, const struct ib_device *device, __u64 address, __u64 bytes)
{
	const struct task_struct *task = bpf_get_current_task_btf();
	struct mr_call *call;
	__u64 result = 0;

	/* As an argument it would be a pointer, and not for arithmetic. */
	bpf_get_func_ret(ctx, &result);
	if (result < (__u64)-MAX_ERRNO)
		return 0;
	call = current_call() ?: begin(device, MR_PIN_QUEUE, bytes);
	if (!call)
		return 0;
	call->obstacle = MR_IN_PINNING;
	call->pinning.address = address;
	call->pinning.pinned_pages = BPF_CORE_READ(task, mm, pinned_vm.counter);
	call->pinning.limit_bytes = BPF_CORE_READ(task, signal, rlim[RLIMIT_MEMLOCK].rlim_cur);
	call->pinning.is_exempt = may_lock_memory(task);
	return call->operation == MR_PIN_QUEUE ? end(call, (int)result) : 0;
}

/* Through the pools of a cgroup, one for each device, and then through its parent's. */
struct cgroup_search {
	const struct rdma_cgroup *cgroup;
	const struct list_head *node;
	const void *device;
	__u32 resource;
	int limit; /* negative until a pool is found that is full */
};

static long search_step(__u32 step, struct cgroup_search *search)
{
	const struct rdma_cgroup *cgroup = search->cgroup;
	const struct list_head *node = search->node;
	const struct rdmacg_resource_pool *pool = NULL;
	const struct rdmacg_resource *resource;

	node = BPF_CORE_READ(node, next);
	if (!node || node == &cgroup->rpools) {
		/* The css is the first member. */
		search->cgroup = (const void *)BPF_CORE_READ(cgroup, css.parent);
		search->node = &search->cgroup->rpools;
		return !search->cgroup;
	}
	search->node = node;
	pool = (const void *)node -
	       __builtin_preserve_field_info(pool->cg_node, BPF_FIELD_BYTE_OFFSET);
	resource = search->resource ? &pool->resources[1] : &pool->resources[0];
	if (BPF_CORE_READ(pool, device) != search->device ||
	    BPF_CORE_READ(resource, usage) < BPF_CORE_READ(resource, max))
		return 0;
	search->limit = BPF_CORE_READ(resource, max);
	return 1;
}

static __always_inline void find_full_cgroup(struct mr_call *call, const struct ib_device *device,
					     __u32 resource)
{
	const struct task_struct *task = bpf_get_current_task_btf();
	const struct css_set *set = BPF_CORE_READ(task, cgroups);
	struct cgroup_search search = { .resource = resource, .limit = -1 };
	const struct rdma_cgroup *cgroup;

	bpf_probe_read_kernel(&cgroup, sizeof(void *),
			      set->subsys +
				      bpf_core_enum_value(enum cgroup_subsys_id, rdma_cgrp_id));
	search.cgroup = cgroup;
	search.node = &cgroup->rpools;
	search.device = &device->cg_device;
	bpf_loop(MAX_CGROUP_STEPS, search_step, &search, 0);
	if (search.limit < 0)
		return;
	cgroup = search.cgroup;
	call->cgroup.limit = search.limit;
	bpf_probe_read_kernel_str(call->cgroup.name, sizeof(call->cgroup.name),
				  BPF_CORE_READ(cgroup, css.cgroup, kn, name));
}

SEC("fexit/ib_rdmacg_try_charge")
int BPF_PROG(charge_end, void *object, const struct ib_device *device, __u32 resource, int error)
{
	const enum mr_operation other = resource == RDMACG_RESOURCE_HCA_HANDLE ? MR_OPEN_DEVICE :
										 MR_CREATE_OBJECT;
	struct mr_call *call;

	if (error != -EAGAIN)
		return 0;
	call = current_call() ?: begin(device, other, MR_UNKNOWN_SIZE);
	if (!call)
		return 0;
	call->obstacle = MR_IN_CGROUP;
	find_full_cgroup(call, device, resource);
	return call->operation == other ? end(call, error) : 0;
}
