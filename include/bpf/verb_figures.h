/* SPDX-License-Identifier: GPL-2.0-only */
/* Figures on verbs, which are kept for a process until it has ended. */
#ifndef BPF_VERB_FIGURES_H
#define BPF_VERB_FIGURES_H

#include "bpf/tracer.h"

struct figures_key {
	__u32 host_pid;
	__u32 device; /* its index, or where that is not known, its node */
	__u64 verb;   /* 0 in a table that does not tell them apart */
};

struct figures_identity {
	struct traced_owner owner;
	struct traced_device device;
	__u64 active_at; /* when those two were read */
};

#endif
