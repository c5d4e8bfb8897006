/* SPDX-License-Identifier: GPL-2.0-only */
/* Which of a tracer's measures this host allows, and so which hooks are attached. */
#ifndef LOADER_BPF_MEASURES_H
#define LOADER_BPF_MEASURES_H

#include "loader/bpf.h"
#include "loader/bpf_hooks.h"
#include "loader/bpf_layout.h"

struct measures {
	const struct probe_measure *list;
	struct layout_findings findings;
	struct hooks hooks;
};

/* Want the hooks of each measure that may work. Fails if too little is left to trace. */
int measures_choose(struct measures *measures);
/* The same once they are loaded, or -EAGAIN as hook_attach(). */
int measures_attach(struct measures *measures);
/* Is one missing that could have given a record by itself? */
bool measures_lack_source(const struct measures *measures);
/* A line for each reason why something is not traced. */
void measures_warn(const struct measures *measures);

#endif
