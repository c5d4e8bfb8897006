/* SPDX-License-Identifier: GPL-2.0-only */
/* What bpf/cm.bpf.c collects. */
#ifndef BPF_CM_H
#define BPF_CM_H

#include "bpf/histogram.h"
#include "bpf/tracer.h"

#define CM_TABLE_SIZE 16384

/* What can happen to an id. */
enum cm_step {
	/* Events, numbered as in the kernel and in librdmacm. */
	CM_ADDR_RESOLVED,
	CM_ADDR_ERROR,
	CM_ROUTE_RESOLVED,
	CM_ROUTE_ERROR,
	CM_CONNECT_REQUEST,
	CM_CONNECT_RESPONSE,
	CM_CONNECT_ERROR,
	CM_UNREACHABLE,
	CM_REJECTED,
	CM_ESTABLISHED,
	CM_DISCONNECTED,
	CM_DEVICE_REMOVAL,
	CM_MULTICAST_JOIN,
	CM_MULTICAST_ERROR,
	CM_ADDR_CHANGE,
	CM_TIMEWAIT_EXIT,
	/* What its owner does. */
	CM_RESOLVE_ADDR = 32,
	CM_RESOLVE_ROUTE,
	CM_CONNECT,
	CM_ACCEPT,
	CM_REJECT,
	CM_DISCONNECT,
	CM_DESTROY,
	CM_HANDLER_FAILED,
	/* These two concern no id. */
	CM_DEVICE_ADDED,
	CM_DEVICE_REMOVED,
};

enum cm_measure {
	CM_PHASE_ADDRESS,
	CM_PHASE_ROUTE,
	CM_PHASE_REQUEST,
	CM_PHASE_ACCEPT,
	CM_PHASE_ESTABLISHED,
	CM_PHASE_DISCONNECT,
	CM_PHASES,
	CM_HANDLER = CM_PHASES,
	CM_TOTAL,
	CM_MEASURES
};

/* IPv6, IPv4 mapped into it, or a GID. */
union cm_address {
	__u8 bytes[16];
	__u32 words[4];
};

struct cm_endpoint {
	union cm_address address;
	__u16 family; /* 0 if there is no address */
	__u16 port;
};

struct cm_identity {
	struct traced_owner owner;
	struct cm_endpoint src, dst;
	struct traced_device device; /* its index may be NO_NUMBER */
	__u32 idn, qpn, tos;	     /* and so may these */
};

/* The first member of every event. */
enum cm_message {
	CM_MESSAGE_ATTEMPT, /* it has an outcome; once more when an established one closes */
	CM_MESSAGE_TRANSITION,
};

struct cm_key {
	__u64 started_at;
	__u64 id; /* its address, which passes on to later ids */
};

/* Times are 0 until they have come. */
struct cm_attempt {
	__u32 message;
	__u32 last_step; /* up to the outcome */
	__s32 status;	 /* of that step; for CM_DESTROY, the step before */
	__u32 phase;	 /* the last that has started, up to the outcome */
	__u8 is_passive, is_established, is_accepting, is_disconnecting, is_datagram;
	struct cm_key key;
	__u64 ended_at, closed_at;
	__u64 handler_entered_at, handler_ns;
	struct cm_span {
		__u64 start, end;
	} phases[CM_PHASES];
	struct cm_identity identity;
};

struct cm_transition {
	__u32 message;
	__u32 step;
	__s32 status;
	__u64 time;
	struct cm_identity identity;
};

struct cm_settings {
	union cm_address address;
	__u16 port; /* 0 for any */
	__u8 has_address;
	_Bool only_failed;
};

/* By words: byte by byte, it is too much for the verifier as newer compilers arrange it. */
static inline _Bool cm_same_address(const volatile union cm_address *a, const union cm_address *b)
{
	return a->words[0] == b->words[0] && a->words[1] == b->words[1] &&
	       a->words[2] == b->words[2] && a->words[3] == b->words[3];
}

static inline _Bool cm_wants_endpoints(const volatile struct cm_settings *settings,
				       const struct cm_identity *id)
{
	if (settings->port && settings->port != id->src.port && settings->port != id->dst.port)
		return 0;
	return !settings->has_address || cm_same_address(&settings->address, &id->src.address) ||
	       cm_same_address(&settings->address, &id->dst.address);
}

#endif
