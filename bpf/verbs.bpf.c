// SPDX-License-Identifier: GPL-2.0-only
/*
 * Every control verb of every process. A call that succeeds should cost little, so a
 * thread keeps its entry, and the arguments are read only after a failure.
 */
#include "verb_figures.h"
#include "verbs_decode.h"

#define MAX_THREADS 16384
#define MAX_CONTEXTS 4096
/* For so long a process and a device are taken to keep their names, and the process its job. */
#define IDENTITY_NS 10000000

const volatile struct verbs_settings settings SEC(SETTINGS_SECTION);

struct thread {
	struct verbs_call call;
	struct verb verb;
	__u64 identified_at, openings; /* when the call's owner and device were read */
	bool is_in_verb;
};

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, MAX_THREADS);
	__type(key, __u32);
	__type(value, struct thread);
} threads SEC(".maps");

/* Objects made less those freed. */
struct tallies {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, MAX_CONTEXTS);
	__type(key, __u64);
	__type(value, struct verbs_tally);
};

/* By file. A process often ends before the command could count its objects. */
struct tallies contexts SEC(".maps");
/* By node. The command counts a device's objects later, and must know what has changed since. */
struct tallies devices SEC(".maps");

FIGURES_TABLES(struct verbs_stats, VERBS_TABLE_SIZE);

/* Too large for the stack. */
static struct thread no_thread;
static struct verbs_stats no_stats;
static struct verbs_tally no_tally;

/* While there are none, the data path of a driver in software needs no look at a table. */
static __u64 threads_in_verbs;
/* Of devices, by anyone. After each, the address of a file may stand for another device. */
static __u64 openings;

static __always_inline struct thread *find_thread(void)
{
	return bpf_map_lookup_elem(&threads, &(__u32){ current_thread() });
}

static __always_inline struct thread *thread_in_verb(void)
{
	struct thread *thread = threads_in_verbs ? find_thread() : NULL;

	return thread && thread->is_in_verb ? thread : NULL;
}

static __always_inline struct mr_call *current_call(void)
{
	struct thread *thread = thread_in_verb();

	return thread ? &thread->call.base : NULL;
}

static __always_inline struct thread *leave_verb(void)
{
	struct thread *thread = thread_in_verb();

	if (thread) {
		thread->is_in_verb = false;
		__sync_fetch_and_add(&threads_in_verbs, -1);
	}
	return thread;
}

static __always_inline void identify(struct thread *thread, __u64 now)
{
	thread->identified_at = now;
	thread->openings = openings;
	thread->call.base.thread = current_thread();
	verb_read_device(&thread->call.base.device, &thread->verb);
	owner_read_current(&thread->call.base.owner);
}

static __always_inline void enter_verb(struct thread *thread, const struct verb *verb)
{
	const bool is_same_file = thread->verb.file == verb->file && thread->openings == openings;
	struct mr_call *call = &thread->call.base;

	thread->verb = *verb;
	call->operation = MR_OTHER_VERB;
	call->obstacle = MR_ELSEWHERE;
	call->bytes = MR_UNKNOWN_SIZE;
	call->started_at = bpf_ktime_get_ns();
	if (!is_same_file || call->started_at - thread->identified_at > IDENTITY_NS) {
		identify(thread, call->started_at);
		call->started_at = bpf_ktime_get_ns();
	}
	if (!thread->is_in_verb)
		__sync_fetch_and_add(&threads_in_verbs, 1);
	thread->is_in_verb = true;
}

static __always_inline void verb_begin(const struct verb *verb)
{
	struct thread *thread;

	if (verb->name == COMMAND_OF(GET_CONTEXT) || verb->name == METHOD_OF(DEVICE, GET_CONTEXT)) {
		__sync_fetch_and_add(&openings, 1);
		bpf_map_delete_elem(&contexts, &(__u64){ (__u64)verb->file });
	}
	if (verb_is_data_path(verb) || !gate_is_open || !wants_task(current_task())) {
		/* One whose end was missed. */
		leave_verb();
		return;
	}
	thread = find_thread() ?: table_insert(&threads, &(__u32){ current_thread() }, &no_thread);
	if (thread)
		enter_verb(thread, verb);
}

static __always_inline void count(const struct thread *thread)
{
	const struct mr_call *call = &thread->call.base;
	const struct figures_key key = figures_key(&call->owner, &call->device, thread->call.verb);
	struct verbs_stats *stats = bpf_map_lookup_elem(&processes, &key);

	if (!stats)
		stats = table_insert(&processes, &key, &no_stats);
	if (!stats)
		return;
	if (stats->of.active_at < thread->identified_at)
		figures_identify(&living, &stats->of, &call->owner, &call->device,
				 thread->identified_at);
	histogram_add(&stats->latency_ns, call->duration_ns);
	if (thread->call.has_failed)
		__sync_fetch_and_add(&stats->failures, 1);
}

/* Returns the new number of that kind. */
static __noinline __u32 add_to_tally(void *tallies, __u64 key, __u64 kind, int change)
{
	struct verbs_tally *tally;

	if (kind >= VERBS_KINDS)
		return 0;
	tally = bpf_map_lookup_elem(tallies, &key) ?: table_insert(tallies, &key, &no_tally);
	if (!tally)
		return 0;
	__sync_fetch_and_add(&tally->of[kind], change);
	return tally->of[kind];
}

static __always_inline void count_objects(struct thread *thread)
{
	struct verbs_call *call = &thread->call;
	int change = !call->base.error;
	__u64 kind = kind_made_by(call->verb);

	call->kind = kind;
	if (kind == VERBS_KINDS) {
		kind = kind_freed_by(call->verb);
		change = -change;
	}
	call->held = add_to_tally(&contexts, (__u64)thread->verb.file, kind, change);
	call->device_tally = add_to_tally(&devices, call->base.device.node, kind, change);
}

/* It is global, so that the verifier goes through it once and not for each verb. */
__noinline int send_call(void)
{
	struct thread *thread = find_thread();
	struct verbs_call *call;

	if (!thread)
		return 0;
	call = &thread->call;
	call->is_ioctl = thread->verb.is_ioctl;
	call->sizes = (struct verbs_sizes){};
	if (call->base.obstacle == MR_ELSEWHERE) {
		call->base.pinning.is_limited = false;
		call->base.pinning.address = 0;
		mr_decode(&call->base, &thread->verb);
		if (call->has_failed)
			read_memlock(&call->base);
	}
	if (call->has_failed)
		read_sizes(&call->sizes, &thread->verb);
	event_send(call, sizeof(*call));
	return 0;
}

static __always_inline bool is_asked_for(const struct verbs_call *call)
{
	if (!settings.wants_failed && settings.slower_ns == VERBS_NEVER_SLOW)
		return true;
	return (settings.wants_failed && call->has_failed) ||
	       call->base.duration_ns >= settings.slower_ns;
}

static __always_inline void name_call(struct thread *thread, int error)
{
	struct verbs_call *call = &thread->call;

	call->verb = common_name(thread->verb.name);
	call->base.error = error;
	call->has_failed = false;
	if (!error)
		return;
	if (is_probe(&thread->verb, call->verb, error))
		call->verb = VERB_PROBE;
	call->has_failed = is_failure(call->verb, error);
	/* Its file may be new, and not yet among the openings. */
	if (call->base.obstacle == MR_ELSEWHERE)
		identify(thread, call->base.started_at);
}

static __noinline void finish_verb(struct thread *thread, int error)
{
	struct verbs_call *call = &thread->call;

	call->base.duration_ns = time_since(call->base.started_at);
	name_call(thread, error);
	if (!gate_is_open || call->base.owner.pid == settings.own_pid ||
	    !wants_device(&call->base.device))
		return;
	count(thread);
	if (!settings.sends_calls)
		return;
	count_objects(thread);
	if (is_asked_for(call))
		send_call();
}

static __always_inline void verb_end(int error)
{
	struct thread *thread = leave_verb();

	if (thread)
		finish_verb(thread, error);
}

SEC("raw_tp/sched_process_exit")
int BPF_PROG(process_end)
{
	leave_verb();
	bpf_map_delete_elem(&threads, &(__u32){ current_thread() });
	figures_note_exit(&living);
	return 0;
}
