/* SPDX-License-Identifier: GPL-2.0-only */
/* What every BPF program shares with its loader. */
#ifndef BPF_TRACER_H
#define BPF_TRACER_H

#include <linux/types.h>

/* A section for each, so that the loader can write one and leave the other alone. */
#define GATE_SECTION ".data.gate"
#define LOSSES_SECTION ".data.losses"

struct losses {
	__u64 table_full; /* events of objects that found no room in a table */
	__u64 ring_full;  /* events that found no room on their way to the command */
};

#endif
