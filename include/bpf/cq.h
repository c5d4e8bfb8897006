/* SPDX-License-Identifier: GPL-2.0-only */
/* What bpf/cq.bpf.c collects. */
#ifndef BPF_CQ_H
#define BPF_CQ_H

#include "bpf/histogram.h"
#include "bpf/tracer.h"

#define CQ_MAX_BATCH 16 /* ib_core asks for no more at a time */
#define CQ_MAX_CPUS 1024
#define CQ_UNKNOWN (~0ULL)
#define CQ_CONFIRMED_SECTION ".data.confirmed"

struct cq_settings {
	__u64 cqn;	 /* or CQ_UNKNOWN for any */
	__u64 slower_ns; /* or CQ_UNKNOWN */
	__u64 slots;	 /* in the table; a power of two */
};

/* A slot's key is the address of its CQ, 0 if it is empty, or this until the command empties it. */
#define CQ_KEY_FREED 1

struct cq_identity {
	struct traced_device device;
	__u32 cqn; /* or NO_NUMBER */
	__u32 is_user;
	struct traced_owner owner;
	__u64 poll_context; /* these two are CQ_UNKNOWN for the CQ of a process, and without BTF */
	__u64 vector;
};

struct cq_stats {
	/* When each measure that is under way began, or 0. */
	__u64 interrupted_at, rescheduled_at, polled_at;
	__u64 polled;	  /* the size of the batch that is being handled */
	__u64 checked_at; /* the jiffy in which the identity was last read */
	__u64 active_at;  /* the time of that */

	__u64 wakeups, reschedules, completions;
	__u64 batches[CQ_MAX_BATCH]; /* by size, from 1 */
	__u64 cpus[CQ_MAX_CPUS / 64];
	struct cq_identity identity;
	struct histogram wake_ns, reschedule_ns, handler_ns;
};

enum cq_event_type {
	CQ_EVENT_WAKE,
	CQ_EVENT_RESCHEDULE,
	CQ_EVENT_HANDLER,
	CQ_EVENT_ALLOC,
	CQ_EVENT_ALLOC_ERROR,
	CQ_EVENT_MODIFY,
	CQ_EVENT_FREE,
};

struct cq_event {
	__u32 type;
	__u32 cpu;
	__u64 time_ns; /* of a measure, its start */
	union {
		struct {
			__u64 duration_ns;
			__u64 completions;
		} measure;
		struct {
			__u32 cqe;
			__s32 error;
			__u32 vector, poll_context;
		} alloc;
		struct {
			__u32 completions, usec;
		} modify;
		struct {
			__s32 slot; /* negative if the CQ was never active */
		} free;
	};
	struct cq_identity identity;
};

#endif
