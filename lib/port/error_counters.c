// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "port/error_counters.h"

#define POST_RECEIVES \
	"have the receiver post more buffers, earlier; 'rdma trace qp' shows its RNR timer"
#define CHECK_PEER \
	"check that the peer lives, and both sides' GID index and MTU: 'rdma gid get to PEER'"
#define CHECK_LOSS "look for drops on the path: congestion, PFC and ECN settings, a bad cable"
#define CHECK_KEYS "compare the keys, ranges and access flags in use with 'rdma query mr pid PID'"
#define CHECK_CABLE "reseat or replace the cable or transceiver"

static const struct error_counter error_counters[] = {
	{ "out_of_buffer", "messages arrived before a receive buffer was posted", POST_RECEIVES },
	{ "send_rnr_err", "messages arrived before a receive buffer was posted", POST_RECEIVES },
	{ "rnr_nak_retry_err", "a peer had no receive buffer, so sends had to wait",
	  POST_RECEIVES },
	{ "rcvd_rnr_err", "a peer had no receive buffer, so sends had to wait", POST_RECEIVES },
	{ "req_rnr_retries_exceeded", "sends gave up waiting for a peer's receive buffer",
	  POST_RECEIVES },
	{ "retry_rnr_exceeded_err", "sends gave up waiting for a peer's receive buffer",
	  POST_RECEIVES },
	{ "local_ack_timeout_err", "requests got no answer in time and were sent again",
	  CHECK_PEER },
	{ "req_transport_retries_exceeded", "a peer never answered, and the QP failed",
	  CHECK_PEER },
	{ "retry_exceeded_err", "a peer never answered, and the QP failed", CHECK_PEER },
	{ "send_err", "packets could not be sent", CHECK_PEER },
	{ "out_of_sequence", "packets arrived with earlier ones missing", CHECK_LOSS },
	{ "packet_seq_err", "a peer reported missing packets", CHECK_LOSS },
	{ "implied_nak_seq_err", "responses to reads went missing", CHECK_LOSS },
	{ "port_xmit_discards", "packets were dropped because the port was down or congested",
	  CHECK_LOSS },
	{ "out_of_seq_request", "packets arrived with earlier ones missing", CHECK_LOSS, true },
	{ "rcvd_seq_err", "a peer reported missing packets", CHECK_LOSS, true },
	{ "duplicate_request", "requests arrived twice, so an answer was late or lost", CHECK_LOSS,
	  true },
	{ "np_ecn_marked_roce_packets", "switches marked packets as congested", CHECK_LOSS, true },
	{ "req_remote_access_errors", "a peer refused access to its memory", CHECK_KEYS },
	{ "resp_remote_access_errors", "a peer tried to reach memory that it may not", CHECK_KEYS },
	{ "req_remote_invalid_request", "a peer refused a request as invalid", CHECK_KEYS },
	{ "resp_local_length_error", "messages were longer than their receive buffers",
	  "post larger receive buffers" },
	{ "link_downed", "the link went down", CHECK_CABLE },
	{ "link_error_recovery", "the link had to retrain", CHECK_CABLE },
	{ "symbol_error", "bits were damaged on the wire", CHECK_CABLE },
	{ "port_rcv_errors", "damaged packets arrived", CHECK_CABLE },
	{ "port_rcv_remote_physical_errors", "packets were damaged further up the path",
	  CHECK_CABLE },
	{ "local_link_integrity_errors", "the link's error rate passed its threshold",
	  CHECK_CABLE },
	{ "rx_icrc_encapsulated", "packets arrived with a wrong checksum", CHECK_CABLE },
};

const struct error_counter *error_counter_find(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(error_counters); i++)
		if (!strcmp(error_counters[i].name, name))
			return &error_counters[i];
	return NULL;
}
