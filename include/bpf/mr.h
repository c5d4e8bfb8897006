/* SPDX-License-Identifier: GPL-2.0-only */
/* What bpf/mr.bpf.c collects. */
#ifndef BPF_MR_H
#define BPF_MR_H

#include "bpf/histogram.h"
#include "bpf/verb_figures.h"

#define MR_TABLE_SIZE 1024
#define MR_UNKNOWN_SIZE (~0ULL)

enum mr_operation {
	MR_REGISTER,
	MR_REREGISTER,
	MR_REGISTER_DMABUF,
	/* The same two limits also stop other commands. */
	MR_PIN_QUEUE,
	MR_CREATE_OBJECT,
	MR_OPEN_DEVICE,
	MR_OTHER_VERB, /* until it meets one */
};

/* Where a call was refused. */
enum mr_obstacle {
	MR_ELSEWHERE,
	MR_IN_PINNING,
	MR_IN_CGROUP,
};

/* The one event: a call that failed, or for `events` any. */
struct mr_call {
	__u64 started_at, duration_ns;
	__u64 bytes; /* or MR_UNKNOWN_SIZE */
	__u32 operation, obstacle;
	__s32 error;
	__u32 thread;
	struct traced_owner owner;
	struct traced_device device;
	union {
		struct {
			__u64 address, pinned_pages, limit_bytes;
			__u8 is_limited; /* it pins, and CAP_IPC_LOCK does not exempt it */
		} pinning;
		struct {
			__u32 limit;
			char name[128]; /* the last part of its path; empty if it was not found */
		} cgroup;
	};
};

struct mr_settings {
	_Bool only_failed;
	_Bool is_recorder; /* it keeps no figures */
};

struct mr_stats {
	struct figures_identity of;
	__u64 registrations, bytes, refusals;
	struct histogram size_bytes, latency_ns;
};

#endif
