/* SPDX-License-Identifier: GPL-2.0-only */
/* What bpf/cq.bpf.c collects. */
#ifndef BPF_CQ_H
#define BPF_CQ_H

#include "bpf/histogram.h"

#define CQ_TABLE_SIZE 4096

/*
 * The kernel hands out both numbers cyclically, so unlike its address a CQ's key
 * does not pass to the next CQ. The one event is the key of a CQ that was freed.
 */
struct cq_key {
	__u32 device_index;
	__u32 cqn;
};

struct cq_stats {
	__u64 interrupted_at; /* 0 unless an interrupt is waiting for a polling pass */
	__u64 wakeups;
	__u64 completions;
	struct histogram wake_ns;
	char device_name[64];
	char owner[56];
};

#endif
