/* SPDX-License-Identifier: GPL-2.0-only */
/* What is counted, and the sets that it is counted in. */
#ifndef RDMA_SIM_COUNTERS_H
#define RDMA_SIM_COUNTERS_H

#include <linux/atomic.h>

#include "base/table.h"

/* The position is the index that netlink reports. */
enum sim_stat {
	SIM_TX_BYTES,
	SIM_RX_BYTES,
	SIM_TX_PKTS,
	SIM_RX_PKTS,
	SIM_RX_WRITE_REQUESTS,
	SIM_RX_READ_REQUESTS,
	SIM_RX_ATOMIC_REQUESTS,
	SIM_OUT_OF_BUFFER,
	SIM_OUT_OF_SEQUENCE,
	SIM_RNR_NAK_RETRY_ERR,
	SIM_LOCAL_ACK_TIMEOUT_ERR,
	SIM_REQ_CQE_ERROR,
	SIM_REQ_CQE_FLUSH_ERROR,
	SIM_REQ_REMOTE_ACCESS_ERRORS,
	SIM_REQ_REMOTE_INVALID_REQUEST,
	SIM_REQ_RNR_RETRIES_EXCEEDED,
	SIM_REQ_TRANSPORT_RETRIES_EXCEEDED,
	SIM_RESP_CQE_ERROR,
	SIM_RESP_CQE_FLUSH_ERROR,
	SIM_RESP_LOCAL_LENGTH_ERROR,
	SIM_RESP_REMOTE_ACCESS_ERRORS,
	SIM_NP_ECN_MARKED_ROCE_PACKETS,
	SIM_NP_CNP_SENT,
	SIM_RP_CNP_HANDLED,
	SIM_NUM_STATS
};

struct sim_counter_set {
	struct sim_entry entry;
	atomic64_t value[SIM_NUM_STATS];
};

/* The optional counters, which follow those of enum sim_stat. */
enum sim_optional_stat {
	SIM_OPT_TX_BYTES,
	SIM_OPT_TX_PACKETS,
	SIM_OPT_RX_BYTES,
	SIM_OPT_RX_PACKETS,
	SIM_NUM_OPTIONAL
};

/* All that a port has moved in one direction, whichever set counted it. */
struct sim_flow {
	atomic64_t bytes;
	atomic64_t unicast;
	atomic64_t multicast;
};

#define SIM_PMA_FIELDS 15

/* One end of a link, as performance management shows it. */
struct sim_link_counters {
	struct sim_flow tx;
	struct sim_flow rx;
	atomic64_t link_downed;
	atomic64_t symbol_errors;
	atomic64_t xmit_wait;
	atomic64_t cleared_at[SIM_PMA_FIELDS];
};

struct sim_port_counters {
	struct sim_counter_set default_set; /* for QPs that are bound to no other */
	struct sim_link_counters link;
	struct sim_link_counters *far_end; /* the switch's, on InfiniBand */
	u64 enabled_at[SIM_NUM_OPTIONAL];  /* under the lock of ib_core's port statistics */
};

/* Payload and packets in one direction. */
struct sim_traffic {
	u32 bytes;
	u32 packets;
	u32 marked; /* packets that met congestion */
	bool multicast;
	bool switched; /* the switch has seen it */
};

static inline u64 sim_flow_packets(const struct sim_flow *flow)
{
	return atomic64_read(&flow->unicast) + atomic64_read(&flow->multicast);
}

#endif
