/* SPDX-License-Identifier: GPL-2.0-only */
/* What every BPF program shares with its loader. */
#ifndef BPF_TRACER_H
#define BPF_TRACER_H

#include <linux/types.h>

/* A section for each, so that the loader can write one and leave the others alone. */
#define GATE_SECTION ".data.gate"
#define LOSSES_SECTION ".data.losses"
/* Fixed before loading, so that the verifier removes the code that they turn off. */
#define FILTER_SECTION ".rodata.filter"
#define SETTINGS_SECTION ".rodata.settings"

#define ANY_DEVICE (~0U)
/* For a 32-bit index or number that an object lacks. */
#define NO_NUMBER (~0U)

struct trace_filter {
	__u32 device_index; /* or ANY_DEVICE */
	__u32 pid;	    /* or 0 */
	__u32 wants_events; /* for `events` or `perfetto` */
};

struct losses {
	__u64 table_full; /* events of objects that found no room in a table */
	__u64 ring_full;  /* events that found no room on their way to the command */
};

/* These two are copied in the kernel, because either may be gone by the time of the report. */
struct traced_device {
	__u32 index;
	char name[64];
};

struct traced_owner {
	__u32 pid;     /* of the process, or 0 for the kernel */
	char comm[28]; /* of the process, or the name of the module */
};

#endif
