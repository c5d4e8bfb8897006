/* SPDX-License-Identifier: GPL-2.0-only */
/* What bpf/verbs.bpf.c collects. */
#ifndef BPF_VERBS_H
#define BPF_VERBS_H

#include "bpf/mr.h"
#include "bpf/verb_name.h"

#define VERBS_TABLE_SIZE 8192
#define VERBS_NEVER_SLOW (~0ULL)

/* The objects of which a device has only so many. */
enum verbs_kind {
	VERBS_PD,
	VERBS_CQ,
	VERBS_QP,
	VERBS_MR,
	VERBS_SRQ,
	VERBS_KINDS
};

struct verbs_tally {
	__u32 of[VERBS_KINDS];
};

/* What a failed call has asked for; 0 where it does not apply. */
struct verbs_sizes {
	__u32 cqe;
	__u32 send_wr, recv_wr, send_sge, recv_sge;
	__u32 srq_wr, srq_sge;
};

/* The one event. */
struct verbs_call {
	struct mr_call base;
	__u64 verb; /* a method that does the work of a command goes by that command */
	struct verbs_sizes sizes;
	__u32 kind;	    /* that it was to make, or VERBS_KINDS */
	__s32 held;	    /* its context has at least so many of that kind */
	__u32 device_tally; /* of that kind, made less freed by all traced processes; it wraps */
	_Bool is_ioctl, has_failed;
};

struct verbs_settings {
	__u64 slower_ns;
	__u32 own_pid; /* the command opens devices to read their limits */
	_Bool wants_failed;
	_Bool sends_calls; /* any at all */
};

struct verbs_stats {
	struct figures_identity of;
	__u64 failures;
	struct histogram latency_ns; /* of all calls */
};

#endif
