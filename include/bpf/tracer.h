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
#define LAYOUT_SECTION ".rodata.layout"
#define SETTINGS_SECTION ".rodata.settings"

/* For a 32-bit index or number that an object lacks, or that is not known. */
#define NO_NUMBER (~0U)

/*
 * This and the owner are copied in the kernel, because either may be gone by the
 * time of the report. Without BTF a program learns only the name or only the node,
 * and the command adds the rest.
 */
struct traced_device {
	_Alignas(__u64) char name[64]; /* padded with zeros */
	__u32 index;		       /* or NO_NUMBER */
	__u32 node;		       /* its uverbs node as the kernel numbers it, or 0 */
};

struct traced_owner {
	__u32 host_pid;	 /* of the process, or 0 for the kernel */
	__u32 pid;	 /* the same in the command's pid namespace, or 0 if it lies outside */
	char comm[28];	 /* of the process, or the name of the module; empty if not known */
	__u32 is_wanted; /* by the filter */
};

/* Comes before a process's first event, and is smaller than any event. */
struct traced_process {
	__u32 host_pid, pid;
};

#define FILTER_MAX_JOBS 8
#define FILTER_MAX_GENERATIONS 32
#define CGROUP_NAME_SIZE 128

/* The cgroup that holds a job. */
struct job_cgroup {
	char name[CGROUP_NAME_SIZE];
	char parent[CGROUP_NAME_SIZE]; /* empty for any */
};

struct trace_filter {
	struct traced_device device; /* without a name, any */
	__u32 pid_namespace;	     /* the inode of the command's, or 0 for the host's */
	__u32 pid;		     /* in that namespace, or 0 */
	__u32 ancestor;		     /* the same: only its descendants */
	__u32 wants_events;	     /* for `events` or `perfetto` */
	__u32 job_count;	     /* or 0 for any */
	struct job_cgroup jobs[FILTER_MAX_JOBS];
};

#define HOOK_ARGUMENTS 3

struct hook_arguments {
	__u64 values[HOOK_ARGUMENTS];
};

/* What a kprobe keeps for its return probe. */
struct kept_call {
	struct hook_arguments arguments;
	enum {
		CALL_RETURNED,
		CALL_EARLY, /* under way, since before the gate opened */
		CALL_TRACED,
	} state;
};

struct losses {
	__u64 table_full;   /* events of objects that found no room in a table */
	__u64 ring_full;    /* events that found no room on their way to the command */
	__u64 unpaired;	    /* calls of which a kprobe saw only the entry or only the return */
	__u64 unreadable;   /* verbs whose arguments were not in memory */
	__u64 unrecognised; /* looks at an object, without BTF, that found no device or owner */
};

#endif
