// SPDX-License-Identifier: GPL-2.0-only
/*
 * Memory registrations of processes. The errno that a program gets does not say
 * which limit it has met, so we watch the two places that enforce one. Other verbs
 * can meet them too, and are followed for that.
 */
#include "mr_cgroup.h"
#include "verb.h"

#include <asm-generic/errno-base.h>
#include <rdma/ib_user_ioctl_verbs.h>

#define CAP_IPC_LOCK 14
#define IB_MR_REREG_TRANS 1
#define MAX_ERRNO 4095
#define MAX_CALLS 4096

/* Numbers that older uAPI headers lack. */
#define VERB_REG_DMABUF_MR VERB_METHOD(UVERBS_OBJECT_MR, 4)
#define REG_DMABUF_MR_LENGTH 3
#define VERB_REG_MR VERB_METHOD(UVERBS_OBJECT_MR, 5)
#define REG_MR_ADDRESS 4
#define REG_MR_LENGTH 5
#define REG_MR_ACCESS 6
#define REG_MR_FD 7

const volatile struct mr_settings settings SEC(SETTINGS_SECTION);

/* Verbs under way, by thread. */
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

/* Those in that table that have not ended, by host pid. The command may not see them all. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, MR_TABLE_SIZE);
	__type(key, __u32);
	__type(value, __u8);
} living SEC(".maps");

/* Too large for the stack. */
static struct mr_call no_call;
static struct mr_stats no_stats;

static __always_inline struct mr_call *current_call(void)
{
	return bpf_map_lookup_elem(&calls, &(__u32){ current_thread() });
}

static __always_inline void set_range(struct mr_call *call, __u64 address, __u64 bytes,
				      __u32 access)
{
	call->bytes = bytes;
	call->pinning.address = address;
	call->pinning.is_limited = !(access & IB_UVERBS_ACCESS_ON_DEMAND);
}

static __always_inline void decode_reg(struct mr_call *call, const struct verb *verb)
{
	struct ib_uverbs_reg_mr command;

	call->operation = MR_REGISTER;
	if (read_user(&command, sizeof(command), verb->request))
		set_range(call, command.start, command.length, command.access_flags);
}

/* Whether it pins may depend on the old region, so that is left to pin_end. */
static __always_inline void decode_rereg(struct mr_call *call, const struct verb *verb)
{
	struct ib_uverbs_rereg_mr command;

	call->operation = MR_REREGISTER;
	if (read_user(&command, sizeof(command), verb->request) &&
	    (command.flags & IB_MR_REREG_TRANS))
		call->bytes = command.length;
}

static __always_inline void decode_dmabuf(struct mr_call *call, const struct verb *verb,
					  __u32 length)
{
	call->operation = MR_REGISTER_DMABUF;
	call->bytes = verb_number(verb, length, MR_UNKNOWN_SIZE);
}

static __always_inline void decode_reg_method(struct mr_call *call, const struct verb *verb)
{
	if (verb_attribute(verb, REG_MR_FD)) {
		decode_dmabuf(call, verb, REG_MR_LENGTH);
		return;
	}
	call->operation = MR_REGISTER;
	set_range(call, verb_number(verb, REG_MR_ADDRESS, 0),
		  verb_number(verb, REG_MR_LENGTH, MR_UNKNOWN_SIZE),
		  verb_number(verb, REG_MR_ACCESS, 0));
}

static __always_inline void decode(struct mr_call *call, const struct verb *verb)
{
	call->operation = MR_OTHER_VERB;
	call->bytes = MR_UNKNOWN_SIZE;
	if (verb->name == VERB_COMMAND(IB_USER_VERBS_CMD_REG_MR))
		decode_reg(call, verb);
	else if (verb->name == VERB_COMMAND(IB_USER_VERBS_CMD_REREG_MR))
		decode_rereg(call, verb);
	else if (verb->name == VERB_REG_DMABUF_MR)
		decode_dmabuf(call, verb, REG_DMABUF_MR_LENGTH);
	else if (verb->name == VERB_REG_MR)
		decode_reg_method(call, verb);
}

static __always_inline void verb_begin(const struct verb *verb)
{
	const __u32 thread = current_thread();
	struct traced_device device;
	struct mr_call *call;

	/* One whose end was missed. */
	bpf_map_delete_elem(&calls, &thread);
	if (!gate_is_open || verb_is_data_path(verb) || !wants_task(current_task()))
		return;
	verb_read_device(&device, verb);
	call = wants_device(&device) ? table_insert(&calls, &thread, &no_call) : NULL;
	if (!call)
		return;
	call->thread = thread;
	call->device = device;
	owner_read_current(&call->owner);
	decode(call, verb);
	call->started_at = bpf_ktime_get_ns();
}

static __always_inline void count(const struct mr_call *call)
{
	const struct traced_device *device = &call->device;
	const struct mr_key key = { call->owner.host_pid,
				    device->index != NO_NUMBER ? device->index : device->node };
	struct mr_stats *stats = bpf_map_lookup_elem(&processes, &key);

	if (!stats)
		stats = table_insert(&processes, &key, &no_stats);
	if (!stats)
		return;
	if (!bpf_map_lookup_elem(&living, &key.host_pid))
		bpf_map_update_elem(&living, &key.host_pid, &(__u8){ 0 }, BPF_ANY);
	stats->owner = call->owner;
	if (device->name[0] || !stats->device.name[0])
		stats->device = *device;
	stats->active_at = call->started_at;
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

static __always_inline bool may_lock_memory(const struct task_struct *task)
{
	const struct cred *cred = BPF_CORE_READ(task, cred);
	/* Two words before Linux 6.3 and one since, which little-endian machines store alike. */
	const __u64 capabilities = read_bytes(&cred->cap_effective, sizeof(capabilities));

	return (capabilities >> CAP_IPC_LOCK & 1) && !BPF_CORE_READ(cred, user_ns, level);
}

static __always_inline void read_memlock(struct mr_call *call)
{
	const struct task_struct *task = current_task();

	call->pinning.pinned_pages = BPF_CORE_READ(task, mm, pinned_vm.counter);
	call->pinning.limit_bytes = BPF_CORE_READ(task, signal, rlim[RLIMIT_MEMLOCK].rlim_cur);
	if (may_lock_memory(task))
		call->pinning.is_limited = false;
}

static __always_inline bool is_news(const struct mr_call *call)
{
	return call->operation <= MR_REGISTER_DMABUF ||
	       (call->error && call->operation != MR_OTHER_VERB);
}

static __noinline void verb_end(int error)
{
	struct mr_call *call = current_call();

	if (!call)
		return;
	call->duration_ns = time_since(call->started_at);
	call->error = error;
	if (gate_is_open && is_news(call) && wants_device(&call->device)) {
		if (error && call->obstacle == MR_ELSEWHERE)
			read_memlock(call);
		if (!settings.is_recorder)
			count(call);
		if (error || (filter.wants_events && !settings.only_failed))
			event_send(call, sizeof(*call));
	}
	bpf_map_delete_elem(&calls, &call->thread);
}

SEC("raw_tp/sched_process_exit")
int BPF_PROG(process_end)
{
	const struct task_struct *task = current_task();

	if (!BPF_CORE_READ(task, signal, live.counter))
		bpf_map_delete_elem(&living, &(__u32){ bpf_get_current_pid_tgid() >> 32 });
	return 0;
}

static __always_inline int pinning_has_ended(__u64 result, const void *device, __u64 address,
					     __u64 bytes)
{
	struct mr_call *call = current_call();

	if (!call)
		return 0;
	device_complete(&call->device, device);
	if (result < (__u64)-MAX_ERRNO)
		return 0;
	if (call->operation == MR_OTHER_VERB)
		call->operation = MR_PIN_QUEUE;
	call->obstacle = MR_IN_PINNING;
	set_range(call, address, bytes, 0);
	read_memlock(call);
	return 0;
}

/* One function by its three names: before Linux 7.3, since, and in modules with peer memory. */
ON_RETURN(pin_end, "ib_umem_get", __u64 result, const void *device, __u64 address, __u64 bytes)
{
	return pinning_has_ended(result, device, address, bytes);
}

ON_RETURN(pin_va_end, "__ib_umem_get_va", __u64 result, const void *device, __u64 address,
	  __u64 bytes)
{
	return pinning_has_ended(result, device, address, bytes);
}

ON_RETURN(pin_peer_end, "ib_umem_get_peer", __u64 result, const void *device, __u64 address,
	  __u64 bytes)
{
	return pinning_has_ended(result, device, address, bytes);
}

ON_RETURN(charge_end, "rdmacg_try_charge", int error, const void *charged, __u64 device, __u32 type)
{
	struct mr_call *call = error == -EAGAIN ? current_call() : NULL;

	if (!call)
		return 0;
	if (call->operation == MR_OTHER_VERB)
		call->operation = type == RDMACG_RESOURCE_HCA_HANDLE ? MR_OPEN_DEVICE :
								       MR_CREATE_OBJECT;
	call->obstacle = MR_IN_CGROUP;
	find_full_cgroup(call, device, type);
	return 0;
}
