/* SPDX-License-Identifier: GPL-2.0-only */
/* The kernel's half of rdma/trace/verb_figures.c. */
#ifndef VERB_FIGURES_H
#define VERB_FIGURES_H

#include "bpf/verb_figures.h"
#include "process.h"

/* `living` has those processes that have not ended. The command may not see them all. */
#define FIGURES_TABLES(figures, size)            \
	struct {                                 \
		__uint(type, BPF_MAP_TYPE_HASH); \
		__uint(max_entries, size);       \
		__type(key, struct figures_key); \
		__type(value, figures);          \
	} processes SEC(".maps");                \
	struct {                                 \
		__uint(type, BPF_MAP_TYPE_HASH); \
		__uint(max_entries, size);       \
		__type(key, __u32);              \
		__type(value, __u8);             \
	} living SEC(".maps")

static __always_inline struct figures_key figures_key(const struct traced_owner *owner,
						      const struct traced_device *device,
						      __u64 verb)
{
	return (struct figures_key){ owner->host_pid,
				     device->index != NO_NUMBER ? device->index : device->node,
				     verb };
}

static __always_inline void figures_identify(void *living, struct figures_identity *identity,
					     const struct traced_owner *owner,
					     const struct traced_device *device, __u64 time)
{
	if (!bpf_map_lookup_elem(living, &owner->host_pid))
		bpf_map_update_elem(living, &owner->host_pid, &(__u8){ 0 }, BPF_ANY);
	identity->owner = *owner;
	if (device->name[0] || !identity->device.name[0])
		identity->device = *device;
	identity->active_at = time;
}

/* At the end of any thread. */
static __always_inline void figures_note_exit(void *living)
{
	const struct task_struct *task = current_task();

	if (!BPF_CORE_READ(task, signal, live.counter))
		bpf_map_delete_elem(living, &(__u32){ bpf_get_current_pid_tgid() >> 32 });
}

#endif
