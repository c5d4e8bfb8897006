/* SPDX-License-Identifier: GPL-2.0-only */
/* The hooks that a tracer attaches itself, when and where it needs them. */
#ifndef LOADER_BPF_DEMAND_H
#define LOADER_BPF_DEMAND_H

#include "loader/bpf.h"

/* A hook on a function of a process. */
struct uprobe {
	struct bpf_link *on_entry, *on_return;
};

/* Run an iterator to its end. */
int probe_iterate(const struct probe *probe, const char *hook);

/* At @offset in the open @file, for one process or with a @pid of 0 for all. */
int uprobe_attach(struct uprobe *uprobe, const struct probe *probe, const char *hook, int file,
		  u64 offset, u32 pid);
/* It waits for several of the kernel's grace periods. Any thread may call it. */
void uprobe_detach(struct uprobe *uprobe);

/* On some kernels, a return probe ends a process that has one of these. */
enum uprobe_hazard {
	HAZARD_NONE,
	HAZARD_SHADOW_STACK,
	HAZARD_SECCOMP,
};

enum uprobe_hazard uprobe_hazard_of(const char *machine, const char *release);
/* Fails if a thread with this text in its /proc/TID/status would be ended. */
int uprobe_check_thread(enum uprobe_hazard hazard, const char *status);

#endif
