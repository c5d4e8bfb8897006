/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Hooks on kernel functions. Each has one handler, and programs named HOOK__KIND
 * that lead to it in two ways, between which lib/loader/bpf_hooks.c chooses: fentry and
 * fexit are cheap, but need BTF, CAP_SYS_ADMIN and Linux 5.17; kprobes work anywhere.
 *
 * Tracepoints need no such thing. "raw_tp/" gives a tracepoint's arguments, and
 * "tp/" the record that it makes of them.
 */
#ifndef HOOK_H
#define HOOK_H

#include "common.h"

#define HOOK_MAX_CALLS 16384

/* What a program on a record returns, or else the record is lost to perf's users too. */
#define KEEP_RECORD 1

struct hook_call {
	__u64 result;
	struct hook_arguments arguments;
};

/* NOLINTBEGIN(misc-definitions-in-headers): a program is a single file. */
/*
 * By call_key(): a return probe has no arguments, so they are kept from the entry.
 * An entry stays for the next call, since adding and deleting cost more than the rest.
 */
struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, HOOK_MAX_CALLS);
	__type(key, __u64);
	__type(value, struct kept_call);
} hook_calls SEC(".maps");

/* The same by system_call_key(), for the functions that end with their system call. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, HOOK_MAX_CALLS);
	__type(key, __u64);
	__type(value, struct hook_arguments);
} system_calls SEC(".maps");
/* NOLINTEND(misc-definitions-in-headers) */

#ifdef bpf_target_x86
#define RETURN_ADDRESS_BYTES 8 /* on the stack at the entry, and gone at the return */
#else
#define RETURN_ADDRESS_BYTES 0
#endif

/*
 * The page of the stack tells apart threads, and an interrupt from the thread that
 * it interrupts. It recurs with the thread's next call, which shows a missed return.
 */
static __always_inline __u64 call_key(__u64 stack_pointer, __u64 hook)
{
	return (stack_pointer & ~0xfffULL) | hook;
}

/* As plain numbers, which unlike the typed arguments may be used in any way. */
static __always_inline struct hook_arguments traced_arguments(void *context)
{
	struct hook_arguments arguments = {};

	bpf_get_func_arg(context, 0, &arguments.values[0]);
	bpf_get_func_arg(context, 1, &arguments.values[1]);
	bpf_get_func_arg(context, 2, &arguments.values[2]);
	return arguments;
}

static __always_inline struct hook_arguments probed_arguments(const struct pt_regs *registers)
{
	return (struct hook_arguments){ { PT_REGS_PARM1(registers), PT_REGS_PARM2(registers),
					  PT_REGS_PARM3(registers) } };
}

static __always_inline int keep_arguments(const struct pt_regs *registers, __u64 hook)
{
	const __u64 key = call_key(PT_REGS_SP(registers) + RETURN_ADDRESS_BYTES, hook);
	const struct kept_call call = { probed_arguments(registers),
					gate_is_open ? CALL_TRACED : CALL_EARLY };
	struct kept_call *kept = bpf_map_lookup_elem(&hook_calls, &key);

	if (!kept) {
		bpf_map_update_elem(&hook_calls, &key, &call, BPF_ANY);
		return 0;
	}
	if (kept->state == CALL_TRACED)
		__sync_fetch_and_add(&losses.unpaired, 1);
	*kept = call;
	return 0;
}

static __always_inline bool take_call(struct hook_call *call, const struct pt_regs *registers,
				      __u64 hook)
{
	const __u64 key = call_key(PT_REGS_SP(registers), hook);
	struct kept_call *kept = bpf_map_lookup_elem(&hook_calls, &key);

	if (!kept || kept->state == CALL_RETURNED) {
		if (gate_is_open)
			__sync_fetch_and_add(&losses.unpaired, 1);
		return false;
	}
	*call = (struct hook_call){ PT_REGS_RC(registers), kept->arguments };
	kept->state = CALL_RETURNED;
	return true;
}

static __always_inline __u64 system_call_key(__u64 hook)
{
	return hook << 32 | current_thread();
}

static __always_inline int keep_system_call(const struct pt_regs *registers, __u64 hook)
{
	const struct hook_arguments arguments = probed_arguments(registers);
	const __u64 key = system_call_key(hook);

	if (bpf_map_update_elem(&system_calls, &key, &arguments, BPF_ANY) && gate_is_open)
		__sync_fetch_and_add(&losses.table_full, 1);
	return 0;
}

/* False for all the system calls that have not passed the hook's function. */
static __always_inline bool take_system_call(struct hook_call *call, __u64 result, __u64 hook)
{
	const __u64 key = system_call_key(hook);
	const struct hook_arguments *arguments = bpf_map_lookup_elem(&system_calls, &key);

	if (!arguments)
		return false;
	*call = (struct hook_call){ result, *arguments };
	bpf_map_delete_elem(&system_calls, &key);
	return true;
}

/* ON_ENTRY(hook, "function", up to three of its parameters) { ... } */
#define ON_ENTRY(hook, function, ...)                                          \
	static __always_inline int hook(__u64 *ctx);                           \
	SEC("fentry/" function) int hook##__fentry(void *context)              \
	{                                                                      \
		struct hook_arguments arguments = traced_arguments(context);   \
		(void)hook(arguments.values);                                  \
		return 0;                                                      \
	}                                                                      \
	SEC("kprobe/" function) int hook##__kprobe(struct pt_regs *registers)  \
	{                                                                      \
		struct hook_arguments arguments = probed_arguments(registers); \
		(void)hook(arguments.values);                                  \
		return 0;                                                      \
	}                                                                      \
	static __always_inline int BPF_PROG(hook, __VA_ARGS__)

/* ON_RETURN(hook, "function", its result, up to three of its parameters) { ... } */
#define ON_RETURN(hook, function, ...)                   \
	RETURN_BY_KRETPROBE(__COUNTER__, hook, function) \
	RETURN_BY_FEXIT(hook, function, __VA_ARGS__)

/*
 * The same for a function whose result is that of its system call. Threads sleep in
 * those, and a kretprobe follows no more than about two calls for each CPU at once.
 */
#define ON_SYSTEM_RETURN(hook, function, ...) \
	RETURN_BY_SYS_EXIT(__COUNTER__, hook, function) RETURN_BY_FEXIT(hook, function, __VA_ARGS__)

#define RETURN_BY_KRETPROBE(number, hook, function)                                 \
	static __always_inline int hook(__u64 *ctx);                                \
	SEC("kprobe/" function) int hook##__kprobe(struct pt_regs *registers)       \
	{                                                                           \
		return keep_arguments(registers, number);                           \
	}                                                                           \
	SEC("kretprobe/" function) int hook##__kretprobe(struct pt_regs *registers) \
	{                                                                           \
		struct hook_call call;                                              \
		if (take_call(&call, registers, number))                            \
			hook((__u64 *)&call);                                       \
		return 0;                                                           \
	}

#define RETURN_BY_SYS_EXIT(number, hook, function)                            \
	static __always_inline int hook(__u64 *ctx);                          \
	SEC("kprobe/" function) int hook##__kprobe(struct pt_regs *registers) \
	{                                                                     \
		return keep_system_call(registers, number);                   \
	}                                                                     \
	SEC("raw_tp/sys_exit") int hook##__sys_exit(const __u64 *arguments)   \
	{                                                                     \
		struct hook_call call;                                        \
		if (take_system_call(&call, arguments[1], number))            \
			hook((__u64 *)&call);                                 \
		return 0;                                                     \
	}

#define RETURN_BY_FEXIT(hook, function, ...)                                        \
	SEC("fexit/" function) int hook##__fexit(void *context)                     \
	{                                                                           \
		struct hook_call call = { .arguments = traced_arguments(context) }; \
		bpf_get_func_ret(context, &call.result);                            \
		hook((__u64 *)&call);                                               \
		return 0;                                                           \
	}                                                                           \
	static __always_inline int BPF_PROG(hook, __VA_ARGS__)

#endif
