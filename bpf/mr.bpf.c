// SPDX-License-Identifier: GPL-2.0-only
/* Memory registrations of processes. Other verbs are followed for the limits that they meet. */
#include "mr_call.h"
#include "verb_figures.h"

#define MAX_CALLS 4096

const volatile struct mr_settings settings SEC(SETTINGS_SECTION);

/* Verbs under way, by thread. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, MAX_CALLS);
	__type(key, __u32);
	__type(value, struct mr_call);
} calls SEC(".maps");

FIGURES_TABLES(struct mr_stats, MR_TABLE_SIZE);

/* Too large for the stack. */
static struct mr_call no_call;
static struct mr_stats no_stats;

static __always_inline struct mr_call *current_call(void)
{
	return bpf_map_lookup_elem(&calls, &(__u32){ current_thread() });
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
	mr_decode(call, verb);
	call->started_at = bpf_ktime_get_ns();
}

static __always_inline void count(const struct mr_call *call)
{
	const struct traced_device *device = &call->device;
	const struct figures_key key = figures_key(&call->owner, device, 0);
	struct mr_stats *stats = bpf_map_lookup_elem(&processes, &key);

	if (!stats)
		stats = table_insert(&processes, &key, &no_stats);
	if (!stats)
		return;
	figures_identify(&living, &stats->of, &call->owner, device, call->started_at);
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
	figures_note_exit(&living);
	return 0;
}
