/* SPDX-License-Identifier: GPL-2.0-only */
/* What bpf/wr.bpf.c collects. */
#ifndef BPF_WR_H
#define BPF_WR_H

#include "bpf/histogram.h"
#include "bpf/tracer.h"

#define WR_HITS_SECTION ".data.hits"
#define WR_NEVER (~0ULL)
#define WR_EVERYONE 0  /* as a pid in the table of windows */
#define WR_STATUSES 32 /* the last also takes any that are higher */

/* What a provider's function is for. A program calls the later ones more often. */
enum wr_role {
	ROLE_ABORT,
	ROLE_SET_INLINE_LIST,
	ROLE_SET_INLINE,
	ROLE_SET_SGE_LIST,
	ROLE_SET_SGE,
	ROLE_BUILD, /* ibv_wr_send() and its kin */
	ROLE_COMPLETE,
	ROLE_POST_SEND,
	ROLE_STEP_POLL, /* ibv_start_poll() and ibv_next_poll() */
	ROLE_POLL_CQ,
	WR_ROLES
};

/* How often a probe has fired, whatever for. Each time costs its process a trap. */
struct wr_hits {
	__u64 by_role[WR_ROLES];
};

struct wr_settings {
	__u64 slower_ns; /* or WR_NEVER */
};

struct wr_qp_key {
	__u32 pid;
	__u32 number;  /* NO_NUMBER gathers the errors whose QP is not known */
	__u64 context; /* its address in the process */
};

/* Why latencies are short or missing. */
enum wr_doubt {
	WR_REPEATS_ID = 1,   /* and requests that we never saw may be ahead in the queue */
	WR_SHARES_ID = 2,    /* with another QP, on a CQ whose poll does not name the QP */
	WR_OUT_OF_ORDER = 4, /* a completion has matched none of the oldest requests */
};

/* The requests that await a completion are numbered from @head up to @tail. */
struct wr_queue {
	__u64 since; /* when the window opened or the QP was made, whichever is later */
	__u64 recent_id;
	__u32 generation, head, tail;
	__u8 is_seen_whole; /* no request from before the window can be under way */
	__u8 has_recent_id, repeats_id;
	__u8 has_matched, misses; /* since the last match */
	__u8 has_signalled;	  /* until then it may be a QP that signals all requests */
};

struct wr_tally {
	__u64 requests, bytes;
	__u32 awaited; /* of those, the ones that will have a completion */
};

struct wr_stats {
	__u64 requests, bytes;
	__u64 errors[WR_STATUSES];
	struct histogram latency_ns;
	__u64 sums_ns[HISTOGRAM_BUCKETS]; /* of the values in each of its buckets */
	__u64 active_at;
	__u32 doubts;
	struct traced_owner owner;
	struct traced_device device;
	struct wr_queue queue;
	struct wr_tally batch; /* built with ibv_wr_*(), and not yet posted */
};

enum wr_event_type {
	WR_EVENT_OBJECT,
	WR_EVENT_COMPLETION,
};

/* Something of libibverbs's that may be a QP; or with no @address, an open device. */
struct wr_object {
	__u32 type;
	struct traced_owner owner;
	__u64 address;
};

struct wr_completion {
	__u32 type;
	__u32 qp_number, status;
	__u64 wr_id, reaped_at;
	__u64 latency_ns; /* or WR_NEVER */
	struct traced_owner owner;
	struct traced_device device;
};

#endif
