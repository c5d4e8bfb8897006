// SPDX-License-Identifier: GPL-2.0-only
/*
 * The role of each driver's counters, by the names in its source. A total whose parts
 * are here has no row, nor has a counter of flushes, which every teardown raises.
 */
#include <string.h>

#include "obj/driver.h"

/* clang-format off */
#define POST_RECEIVES { \
	"have the receiver post more buffers, earlier; 'rdma conn' shows who waits, and 'rdma query qp pid PID' the RNR timer" }
#define CHECK_PEER { \
	"check that the peer lives, and both sides' GID index and MTU: 'rdma gid get to PEER'", \
	"check that the peer lives, that its port is active, and that both QPs are in one partition: 'smpquery portinfo LID' has its state and its P_Key violations" }
#define CHECK_LOSS { \
	"look for drops on the path: congestion, PFC and ECN settings, a bad cable", \
	"look for congestion or a bad cable on the path: 'ibqueryerrors' has the switches' counters" }
#define CHECK_KEYS { "compare the keys, ranges and access flags in use with 'rdma query mr pid PID'" }
#define CHECK_CABLE { "reseat or replace the cable or transceiver" }
#define FIND_QP { "find the program with 'rdma resource show qp state ERR', and read its log" }
#define CHECK_DEVICE { "look for the driver's messages in the kernel's log" }

static const struct symptom
	no_buffer = { "messages arrived before a receive buffer was posted", POST_RECEIVES },
	peer_no_buffer = { "a peer had no receive buffer, so sends had to wait", POST_RECEIVES },
	rnr_exceeded = { "sends gave up waiting for a peer's receive buffer", POST_RECEIVES },
	timeout = { "requests got no answer in time and were sent again", CHECK_PEER },
	silent_peer = { "a peer stopped answering", CHECK_PEER },
	retries_exceeded = { "a peer never answered, and the QP failed", CHECK_PEER },
	not_sent = { "packets could not be sent", CHECK_PEER },
	gap = { "packets arrived with earlier ones missing", CHECK_LOSS },
	peer_gap = { "a peer reported missing packets", CHECK_LOSS },
	lost_response = { "responses to reads went missing", CHECK_LOSS },
	discarded = { "packets were dropped because the port was down or congested", CHECK_LOSS },
	dropped = { "the device dropped packets", CHECK_LOSS },
	overrun = { "the port's receive buffers overflowed again and again",
		    { "check that both ends of the link agree on the MTU, and then the cable" } },
	wrong_partition = { "packets were dropped for their partition key",
			    { "compare the P_Key in use with the subnet manager's partitions" } },
	routine_gap = { "packets arrived with earlier ones missing", CHECK_LOSS, true },
	routine_peer_gap = { "a peer reported missing packets", CHECK_LOSS, true },
	duplicate = { "requests arrived twice, so an answer was late or lost", CHECK_LOSS, true },
	resent = { "packets were sent again", CHECK_LOSS, true },
	reset = { "connections were reset", CHECK_PEER, true },
	marked = { "switches marked packets as congested", CHECK_LOSS, true },
	slowed = { "the port was told to send more slowly", CHECK_LOSS, true },
	slowed_peer = { "the port told peers to send more slowly", CHECK_LOSS, true },
	no_credit = { "the port had data to send, but had to wait", CHECK_LOSS, true },
	over_limit = { "packets were dropped at the instance's rate limit",
		       { "send less, or take an instance with a higher limit" }, true },
	access_refused = { "a peer refused access to its memory", CHECK_KEYS },
	peer_trespassed = { "a peer tried to reach memory that it may not", CHECK_KEYS },
	peer_erred = { "a peer sent a request that is not valid", FIND_QP },
	cq_overrun = { "a CQ overran", { "have the program poll sooner, or make a larger CQ" } },
	request_refused = { "a peer refused a request as invalid", CHECK_KEYS },
	bad_key = { "a request named local memory that it may not use", CHECK_KEYS },
	too_long = { "messages were longer than their receive buffers",
		     { "post larger receive buffers" } },
	peer_failed = { "a peer could not carry out a request", { "look at the peer's counters" } },
	request_failed = { "requests failed for a reason that has no counter of its own", FIND_QP },
	rdma_failed = { "RDMA reads or writes failed", FIND_QP },
	device_failed = { "the device failed to carry out requests", CHECK_DEVICE },
	link_down = { "the link went down", CHECK_CABLE },
	retrained = { "the link had to retrain", CHECK_CABLE },
	bad_bits = { "bits were damaged on the wire", CHECK_CABLE },
	damaged = { "damaged packets arrived", CHECK_CABLE },
	damaged_earlier = { "packets were damaged further up the path", CHECK_CABLE },
	bad_link = { "the link's error rate passed its threshold", CHECK_CABLE },
	bad_checksum = { "packets arrived with a wrong checksum", CHECK_CABLE };

#define TRAFFIC(tx_bytes, rx_bytes, tx_packets, rx_packets) \
	{ tx_bytes, COUNTER_TX_BYTES }, { rx_bytes, COUNTER_RX_BYTES }, \
	PACKETS(tx_packets, rx_packets)
#define PACKETS(tx, rx) { tx, COUNTER_TX_PACKETS }, { rx, COUNTER_RX_PACKETS }
#define FATAL(name, symptom) { name, COUNTER_FATAL, &(symptom) }
#define RECOVERED(name, symptom) { name, COUNTER_RECOVERED, &(symptom) }
#define CONGESTION(name, symptom) { name, COUNTER_CONGESTION, &(symptom) }
#define WIDTH(bits) (BIT(bits) - 1)

/* Traffic has 32 bits only on old adapters; a wider counter does not rest on that value. */
const struct counter_kind standard_counters[] = {
	{ "port_xmit_data", COUNTER_TX_BYTES, NULL, WIDTH(32) },
	{ "port_rcv_data", COUNTER_RX_BYTES, NULL, WIDTH(32) },
	{ "port_xmit_packets", COUNTER_TX_PACKETS, NULL, WIDTH(32) },
	{ "port_rcv_packets", COUNTER_RX_PACKETS, NULL, WIDTH(32) },
	{ "link_downed", COUNTER_FATAL, &link_down, WIDTH(8) },
	{ "link_error_recovery", COUNTER_RECOVERED, &retrained, WIDTH(8) },
	{ "symbol_error", COUNTER_RECOVERED, &bad_bits, WIDTH(16) },
	{ "port_rcv_errors", COUNTER_RECOVERED, &damaged, WIDTH(16) },
	{ "port_rcv_remote_physical_errors", COUNTER_RECOVERED, &damaged_earlier, WIDTH(16) },
	{ "port_xmit_discards", COUNTER_RECOVERED, &discarded, WIDTH(16) },
	{ "port_xmit_constraint_errors", COUNTER_RECOVERED, &wrong_partition, WIDTH(8) },
	{ "port_rcv_constraint_errors", COUNTER_RECOVERED, &wrong_partition, WIDTH(8) },
	{ "local_link_integrity_errors", COUNTER_RECOVERED, &bad_link, WIDTH(4) },
	{ "excessive_buffer_overrun_errors", COUNTER_RECOVERED, &overrun, WIDTH(4) },
	{ "port_xmit_wait", COUNTER_CONGESTION, &no_credit, WIDTH(32) },
	{}
};

/* rdma_sim took these names from mlx5. */
#define MLX5_AND_SIM \
	{ "rdma_tx_bytes", COUNTER_TX_BYTES, .is_optional = true }, \
	{ "rdma_rx_bytes", COUNTER_RX_BYTES, .is_optional = true }, \
	{ "rdma_tx_packets", COUNTER_TX_PACKETS, .is_optional = true }, \
	{ "rdma_rx_packets", COUNTER_RX_PACKETS, .is_optional = true }, \
	FATAL("req_transport_retries_exceeded", retries_exceeded), \
	FATAL("req_rnr_retries_exceeded", rnr_exceeded), \
	FATAL("req_remote_access_errors", access_refused), \
	FATAL("req_remote_invalid_request", request_refused), \
	FATAL("resp_remote_access_errors", peer_trespassed), \
	FATAL("resp_local_length_error", too_long), \
	RECOVERED("out_of_buffer", no_buffer), \
	RECOVERED("rnr_nak_retry_err", peer_no_buffer), \
	RECOVERED("local_ack_timeout_err", timeout), \
	RECOVERED("out_of_sequence", gap), \
	CONGESTION("np_ecn_marked_roce_packets", marked), \
	CONGESTION("np_cnp_sent", slowed_peer), \
	CONGESTION("rp_cnp_handled", slowed)

/* Local errors, and exceeded retries where those have no counters, show only in this. */
static const char *const other_request_errors[] = {
	"req_cqe_error", "req_cqe_flush_error", "req_remote_access_errors",
	"req_remote_invalid_request", "req_transport_retries_exceeded", "req_rnr_retries_exceeded",
	NULL
};

const struct counter_kind mlx5_counters[] = {
	MLX5_AND_SIM,
	{ "req_cqe_other_error", COUNTER_FATAL, &request_failed, .terms = other_request_errors },
	RECOVERED("packet_seq_err", peer_gap),
	RECOVERED("implied_nak_seq_err", lost_response),
	RECOVERED("rx_icrc_encapsulated", bad_checksum),
	RECOVERED("duplicate_request", duplicate),
	RECOVERED("roce_adp_retrans", resent),
	CONGESTION("rp_cnp_ignored", slowed),
	{}
};

const struct counter_kind sim_counters[] = {
	TRAFFIC("tx_bytes", "rx_bytes", "tx_pkts", "rx_pkts"),
	MLX5_AND_SIM,
	{}
};

const struct counter_kind mlx4_counters[] = {
	FATAL("sq_num_tree", retries_exceeded),
	FATAL("sq_num_rree", rnr_exceeded),
	FATAL("sq_num_rae", access_refused),
	FATAL("sq_num_rire", request_refused),
	FATAL("sq_num_roe", peer_failed),
	FATAL("sq_num_lpe", bad_key),
	FATAL("rq_num_rae", peer_trespassed),
	FATAL("rq_num_lle", too_long),
	FATAL("rq_num_lpe", bad_key),
	FATAL("rq_num_rire", peer_erred),
	FATAL("sq_num_lle", request_failed),
	FATAL("sq_num_lqpoe", request_failed),
	FATAL("rq_num_lqpoe", request_failed),
	FATAL("sq_num_bre", request_failed),
	FATAL("sq_num_mwbe", request_failed),
	FATAL("num_cqovf", cq_overrun),
	RECOVERED("sq_num_to", timeout),
	RECOVERED("rq_num_rnr", no_buffer),
	RECOVERED("sq_num_rnr", peer_no_buffer),
	RECOVERED("rq_num_oos", gap),
	RECOVERED("sq_num_oos", peer_gap),
	{}
};

/* SRD spreads packets over many paths, and sends them again as a matter of course. */
const struct counter_kind efa_counters[] = {
	TRAFFIC("tx_bytes", "rx_bytes", "tx_pkts", "rx_pkts"),
	FATAL("rdma_read_wr_err", rdma_failed),
	FATAL("rdma_write_wr_err", rdma_failed),
	RECOVERED("unresponsive_remote_events", silent_peer),
	RECOVERED("rx_drops", dropped),
	RECOVERED("retrans_pkts", resent),
	RECOVERED("retrans_timeout_events", resent),
	CONGESTION("impaired_remote_conn_events", slowed),
	{}
};

/* Newer kernels gave some of them mlx5's names; the older name follows the newer. */
const struct counter_kind bnxt_re_counters[] = {
	TRAFFIC("tx_bytes", "rx_bytes", "tx_pkts", "rx_pkts"),
	FATAL("max_retry_exceeded", retries_exceeded),
	FATAL("req_remote_access_errors", access_refused),
	FATAL("remote_access_err", access_refused),
	FATAL("req_remote_invalid_request", request_refused),
	FATAL("remote_invalid_req_err", request_refused),
	FATAL("resp_local_length_error", too_long),
	FATAL("res_length_mismatch", too_long),
	FATAL("remote_op_err", peer_failed),
	FATAL("local_protection_err", bad_key),
	FATAL("local_qp_op_err", request_failed),
	FATAL("mem_mgmt_op_err", request_failed),
	FATAL("bad_resp_err", request_failed),
	FATAL("res_rx_invalid_rkey", peer_trespassed),
	FATAL("res_rx_domain_err", peer_trespassed),
	FATAL("res_rx_no_perm", peer_trespassed),
	FATAL("res_rx_range_err", peer_trespassed),
	FATAL("res_tx_invalid_rkey", peer_trespassed),
	FATAL("res_tx_domain_err", peer_trespassed),
	FATAL("res_tx_no_perm", peer_trespassed),
	FATAL("res_tx_range_err", peer_trespassed),
	FATAL("res_exceed_max", peer_erred),
	FATAL("res_exceeds_wqe", too_long),
	FATAL("res_opcode_err", peer_erred),
	FATAL("res_unsup_opcode", peer_erred),
	FATAL("res_irrq_oflow", peer_erred),
	FATAL("res_unaligned_atomic", peer_erred),
	FATAL("res_rem_inv_err", peer_trespassed),
	FATAL("res_invalid_dup_rkey", peer_trespassed),
	FATAL("res_mem_err", request_failed),
	FATAL("res_srq_err", request_failed),
	FATAL("res_cmp_err", request_failed),
	FATAL("res_wqe_format_err", request_failed),
	FATAL("res_cq_load_err", device_failed),
	FATAL("res_srq_load_err", device_failed),
	FATAL("unrecoverable_err", device_failed),
	FATAL("res_rx_pci_err", device_failed),
	FATAL("res_tx_pci_err", device_failed),
	RECOVERED("local_ack_timeout_err", timeout),
	RECOVERED("to_retransmits", timeout),
	RECOVERED("packet_seq_err", peer_gap),
	RECOVERED("seq_err_naks_rcvd", peer_gap),
	RECOVERED("rnr_nak_retry_err", peer_no_buffer),
	RECOVERED("rnr_naks_rcvd", peer_no_buffer),
	RECOVERED("implied_nak_seq_err", lost_response),
	RECOVERED("missing_resp", lost_response),
	RECOVERED("out_of_sequence", gap),
	RECOVERED("oos_drop_count", gap),
	RECOVERED("out_of_buffer", no_buffer),
	RECOVERED("rx_out_of_buffer", no_buffer),
	RECOVERED("duplicate_request", duplicate),
	RECOVERED("dup_req", duplicate),
	RECOVERED("tx_roce_errors", not_sent),
	RECOVERED("tx_roce_discards", dropped),
	RECOVERED("rx_roce_errors", damaged),
	RECOVERED("rx_roce_discards", dropped),
	CONGESTION("np_cnp_pkts", slowed_peer),
	CONGESTION("tx_cnp_pkts", slowed_peer),
	CONGESTION("rp_cnp_handled", slowed),
	CONGESTION("rx_cnp_pkts", slowed),
	CONGESTION("np_ecn_marked_roce_packets", marked),
	CONGESTION("rx_ecn_marked_pkts", marked),
	{}
};

/* The names with spaces, and RTO, are of its third generation; those with "tcp" are i40iw's. */
const struct counter_kind irdma_counters[] = {
	TRAFFIC("ip4OutOctets", "ip4InOctets", "ip4OutPkts", "ip4InPkts"),
	TRAFFIC("ip6OutOctets", "ip6InOctets", "ip6OutPkts", "ip6InPkts"),
	RECOVERED("ip4InDiscards", dropped),
	RECOVERED("ip6InDiscards", dropped),
	RECOVERED("ip4OutNoRoutes", not_sent),
	RECOVERED("ip6OutNoRoutes", not_sent),
	RECOVERED("InProtoErrors", damaged),
	RECOVERED("tcpInProtoErrors", damaged),
	RECOVERED("RetransSegs", resent),
	RECOVERED("tcpRetransSegs", resent),
	RECOVERED("RTO", timeout),
	RECOVERED("RNR sent", no_buffer),
	RECOVERED("RNR received", peer_no_buffer),
	RECOVERED("Nak Sequence Error", peer_gap),
	RECOVERED("Nak Sequence Error Implied", lost_response),
	RECOVERED("Rcvd Out of order packets", routine_gap),
	RECOVERED("CRC errors", bad_checksum),
	CONGESTION("RxECNMrkd", marked),
	CONGESTION("cnpSent", slowed_peer),
	CONGESTION("cnpHandled", slowed),
	CONGESTION("cnpIgnored", slowed),
	{}
};

const struct counter_kind erdma_counters[] = {
	TRAFFIC("tx_bytes_cnt", "rx_bytes_cnt", "tx_packets_cnt", "rx_packets_cnt"),
	RECOVERED("tx_disable_drop_cnt", dropped),
	RECOVERED("rx_disable_drop_cnt", dropped),
	CONGESTION("tx_bps_limit_drop_cnt", over_limit),
	CONGESTION("tx_pps_limit_drop_cnt", over_limit),
	CONGESTION("rx_bps_limit_drop_cnt", over_limit),
	CONGESTION("rx_pps_limit_drop_cnt", over_limit),
	{}
};

const struct counter_kind hns_counters[] = {
	PACKETS("tx_pkt", "rx_pkt"),
	RECOVERED("tx_err_pkt", not_sent),
	RECOVERED("rx_err_pkt", damaged),
	CONGESTION("tx_cnp_pkt", slowed_peer),
	CONGESTION("rx_cnp_pkt", slowed),
	{}
};

const struct counter_kind mana_counters[] = {
	TRAFFIC("tx_bytes", "rx_bytes", "tx_packets", "rx_packets"),
	FATAL("requester_retries_exceeded", retries_exceeded),
	FATAL("requester_rnr_nak_retries_exceeded", rnr_exceeded),
	FATAL("nak_access_error", access_refused),
	FATAL("nak_inv_req", request_refused),
	FATAL("nak_inv_read", request_refused),
	FATAL("nak_opp_error", peer_failed),
	FATAL("requestor_local_prot_error", bad_key),
	FATAL("responder_rem_access_error", peer_trespassed),
	FATAL("responder_local_len_error", too_long),
	FATAL("responder_local_qp_error", request_failed),
	FATAL("responder_malformed_wqe", request_failed),
	FATAL("general_hw_error", device_failed),
	RECOVERED("requester_timeout", timeout),
	RECOVERED("requester_oos_nak", peer_gap),
	RECOVERED("requester_implicit_nak", lost_response),
	RECOVERED("requester_rnr_nak", peer_no_buffer),
	RECOVERED("responder_rnr_nak", no_buffer),
	RECOVERED("responder_oos", gap),
	RECOVERED("responder_dup_request", duplicate),
	CONGESTION("received_cnps", slowed),
	CONGESTION("sent_cnps", slowed_peer),
	CONGESTION("received_ecns", marked),
	{}
};

/* The firmware names these, so they are from AMD's tools and not from the kernel. */
const struct counter_kind ionic_counters[] = {
	TRAFFIC("tx_rdma_ucast_bytes", "rx_rdma_ucast_bytes", "tx_rdma_ucast_pkts",
		"rx_rdma_ucast_pkts"),
	TRAFFIC("tx_rdma_mcast_bytes", "rx_rdma_mcast_bytes", "tx_rdma_mcast_pkts",
		"rx_rdma_mcast_pkts"),
	FATAL("req_tx_retry_excd_err", retries_exceeded),
	FATAL("req_rx_rmt_acc_err", access_refused),
	FATAL("req_rx_rmt_req_err", request_refused),
	FATAL("req_rx_oper_err", peer_failed),
	FATAL("req_tx_loc_acc_err", bad_key),
	FATAL("req_tx_loc_oper_err", request_failed),
	FATAL("resp_tx_rmt_acc_err", peer_trespassed),
	FATAL("resp_rx_loc_len_err", too_long),
	RECOVERED("tx_rdma_ack_timeout", timeout),
	RECOVERED("req_rx_pkt_seq_err", peer_gap),
	RECOVERED("req_rx_impl_nak_seq_err", lost_response),
	RECOVERED("req_rx_rnr_retry_err", peer_no_buffer),
	RECOVERED("resp_rx_outof_buf", no_buffer),
	RECOVERED("resp_rx_outouf_seq", gap),
	RECOVERED("resp_rx_dup_request", duplicate),
	RECOVERED("tx_rdma_retx_pkts", resent),
	CONGESTION("rx_rdma_ecn_pkts", marked),
	CONGESTION("tx_rdma_cnp_pkts", slowed_peer),
	CONGESTION("rx_rdma_cnp_pkts", slowed),
	{}
};

/* Those of the adapter's TCP engine. */
const struct counter_kind cxgb4_counters[] = {
	PACKETS("ip4OutSegs", "ip4InSegs"),
	PACKETS("ip6OutSegs", "ip6InSegs"),
	RECOVERED("ip4RetransSegs", resent),
	RECOVERED("ip6RetransSegs", resent),
	RECOVERED("ip4OutRsts", reset),
	RECOVERED("ip6OutRsts", reset),
	{}
};

/* TxWait has no row, since port_xmit_wait counts the same. */
const struct counter_kind hfi1_counters[] = {
	FATAL("OtherNak", request_refused),
	RECOVERED("RcTimeOut", timeout),
	RECOVERED("RnrNak", peer_no_buffer),
	RECOVERED("SeqNak", peer_gap),
	RECOVERED("RcSeqNak", gap),
	RECOVERED("PktDrop", dropped),
	RECOVERED("RcResend", resent),
	{}
};

const struct counter_kind rxe_counters[] = {
	TRAFFIC("sent_bytes", "rcvd_bytes", "sent_pkts", "rcvd_pkts"),
	FATAL("retry_exceeded_err", retries_exceeded),
	FATAL("retry_rnr_exceeded_err", rnr_exceeded),
	FATAL("link_downed", link_down),
	RECOVERED("send_rnr_err", no_buffer),
	RECOVERED("rcvd_rnr_err", peer_no_buffer),
	RECOVERED("completer_retry_err", resent),
	RECOVERED("send_err", not_sent),
	RECOVERED("out_of_seq_request", routine_gap),
	RECOVERED("rcvd_seq_err", routine_peer_gap),
	RECOVERED("duplicate_request", duplicate),
	{}
};
/* clang-format on */

const struct counter_kind *counter_kind_find(const struct counter_kind *table, const char *name)
{
	for (const struct counter_kind *kind = table; kind && kind->name; kind++)
		if (!strcmp(kind->name, name))
			return kind;
	return NULL;
}

bool counter_kind_is_rnr_nak(const struct counter_kind *kind)
{
	return kind->symptom == &peer_no_buffer;
}

bool counter_kind_is_retransmit(const struct counter_kind *kind)
{
	return kind->symptom == &timeout || kind->symptom == &resent;
}
