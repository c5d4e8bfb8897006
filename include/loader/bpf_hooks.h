/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The hooks of a BPF object, which bpf/hook.h describes: by which of its programs
 * each is to be attached, and why one cannot be. What has been learnt outlasts the
 * object, so that it can be opened again without the programs that failed.
 */
#ifndef LOADER_BPF_HOOKS_H
#define LOADER_BPF_HOOKS_H

#include <bpf/libbpf.h>

#include "loader/kernel_btf.h"

/* In the order in which a hook's programs are attached. */
enum hook_kind {
	/* These are only loaded, and attached on demand: see bpf_demand.h. */
	HOOK_ITERATOR,
	HOOK_UPROBE,
	HOOK_URETPROBE,

	HOOK_RAW_TRACEPOINT,
	HOOK_RECORD,
	HOOK_FENTRY,
	HOOK_FEXIT,
	HOOK_KRETPROBE,
	HOOK_KPROBE,
	HOOK_KINDS
};

struct hook {
	char name[32];
	char failure[192]; /* completes "because ..."; empty while it may work */
	bool is_wanted;
	bool is_refused; /* once, under --debug, so that the next attempt logs why */
	struct btf_target btf;
	struct bpf_program *programs[HOOK_KINDS];
	struct bpf_link *links[HOOK_KINDS];
};

/* Zeroed, it is empty; free() its list. */
struct hooks {
	struct hook *list;
	size_t count;
	const struct bpf_program *loading; /* the last that libbpf has begun to load */
	bool needs_kprobes;		   /* an fentry or fexit program has failed */
};

/* Call it before an object is opened. */
int hooks_set_up(void);

/* Take the programs of an object that has just been opened. No hook is wanted yet. */
int hooks_adopt(struct hooks *hooks, const struct bpf_object *object);
struct hook *hooks_find(const struct hooks *hooks, const char *name, size_t length);
/* Have the wanted hooks loaded, each in the best way that is left. */
void hooks_choose(struct hooks *hooks, const struct kernel_btf *kernel);
/* After loading has failed: false if no program is to blame. */
bool hooks_blame(struct hooks *hooks);

/* -EAGAIN if another way may work, once the object is loaded anew. A hook's failure is none. */
int hook_attach(struct hooks *hooks, struct hook *hook);
/* Detach it, and want it no more. */
void hook_drop(struct hook *hook);
/* How often the kernel has not run an attached program, because another was running. */
int hooks_count_skipped(const struct hooks *hooks, u64 *skipped);

#endif
