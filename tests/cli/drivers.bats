#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck disable=SC2154 # bats sets stderr
#
# Ports of drivers that no test kernel can run. The counters' names are those of Linux 7.3, and
# ionic's those of its firmware. Each that is given no value has 7, so that a wrong choice shows.

load helpers
load nic

TRAFFIC=tx_bytes,rx_bytes,tx_packets,rx_packets

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

# figures FIELDS [OPTION...]: their values for each port, with null for what is unknown.
figures() {
	rdma "${@:2}" -j link show fields "ifname,$1" | jq -c "map([.${1//,/,.}])[]"
}

# rises FILE: the snapshot "node" has two frames, a second apart, between which that counter rises
# by 64. Prometheus sees the same.
rises() {
	local value
	value=$(<"$1")

	plug && rdma snapshot before count 1 interval 0.01
	echo $((value + 64)) >"$1"
	plug && rdma snapshot after count 1 interval 0.01
	{ zcat before | sed '/^{"frame":1/,$d' && zcat after | sed -n '/^{"frame":1/,$p'; } >node
	edit node 'if .frame then .at_ns = .frame * 1e9 else del(.at_ns) end'
	minutes 5 rdma -S before export
	minutes 1 rdma -S after export
}

# is_fatal COUNTER: after rises.
is_fatal() {
	run rdma -S node doctor
	assert_line --regexp "^warning: a0/1: $1 rose by 64 during the check: .* \[error_counter\]$"
	assert_equal "$(grep -c error_counter <<<"$output")" 1
	run -0 rdma -S node top
	assert_line --regexp "^a0/1 .* 64.0 +[0-9]+ +$1 .* 64.0 +[0-]$"
	promql_gives 'group by (counter) (ALERTS{alertname="RdmaFatalErrors",alertstate="firing"})' "{counter=\"$1\"}"
}

# is_worst COUNTER: the same, for a driver that counts nothing fatal. The alert takes time.
is_worst() {
	local file=$DEV/.own/$1

	run rdma -S node doctor
	assert_line --regexp "^warning: a0/1: $1 rose by 64 during the check: .* \[error_counter\]$"
	run -0 rdma -S node top
	assert_line --regexp "^a0/1 .* 64.0 +[0-9]+ +$1 .* - +[0-]$"
	for _ in {1..20}; do
		echo $(($(<"$file") + 640)) >"$file"
		plug && minutes 1
	done
	have_fired RdmaPortErrors
}

mlx5() {
	nic "${1:-a0}" 1 mlx5_core "${2:-1}"
	standard port_{xmit_data=250,rcv_data=500,xmit_packets=30,rcv_packets=40}
	own rx_{write,read,atomic}_requests rx_dct_connect out_of_{buffer,sequence} duplicate_request \
		{rnr_nak_retry,packet_seq,implied_nak_seq,local_ack_timeout}_err rp_cnp_{ignored,handled} \
		np_{ecn_marked_roce_packets,cnp_sent} resp_local_length_error {req,resp}_cqe_{,flush_}error \
		req_remote_invalid_request {req,resp}_remote_access_errors req_{transport,rnr}_retries_exceeded \
		roce_adp_retrans{,_to} roce_slow_restart{,_cnps,_trans} rx_icrc_encapsulated rdma_{tx,rx}_{bytes,packets}
}

@test "mlx5" {
	mlx5
	rises "$DEV/.own/req_transport_retries_exceeded"
	prints '["mlx5",1000,2000,30,40]' figures driver,$TRAFFIC -S node
	is_fatal req_transport_retries_exceeded
}

@test "mlx5 without counters of exceeded retries: failed requests count, and flushed ones do not" {
	local fatal

	mlx5
	rm "$DEV"/.own/req_*_exceeded
	own req_cqe_error=100 req_cqe_flush_error=86
	plug
	fatal=$(figures fatal_errors)
	own req_cqe_error=1000 req_cqe_flush_error=986
	rises "$DEV/.own/req_cqe_error"
	prints "$fatal" figures fatal_errors -S before
	is_fatal req_cqe_other_error
}

@test "mlx5: a flush that is seen before its failed request fires no alert" {
	local values

	mlx5
	for values in '100 50' '100 50' '100 60' '110 60' '110 60'; do
		own req_cqe_error="${values% *}" req_cqe_flush_error="${values#* }"
		plug && minutes 2
	done
	have_fired
}

@test "mlx4" {
	nic a0 2 mlx4_core
	standard port_{xmit_data=250,rcv_data=500,xmit_packets=30,rcv_packets=40}
	own {sq,rq}_num_{lle,lqpoe,lpe,wrfe,rire,rae,rnr,oos} sq_num_{mwbe,bre,roe,tree,rree,to} num_cqovf
	rises "$DEV/.own/num_cqovf"
	prints '["mlx4",1000,2000,30,40]' figures driver,$TRAFFIC -S node
	is_fatal num_cqovf
}

@test "doctor gives no all-clear for the errors of a driver that counts none" {
	nic a0 18 siw
	plug
	run rdma doctor interval 0.01
	assert_line 'note: host: not everything was checked: siw has no counters of errors [unchecked]'
}

@test "efa" {
	nic a0 17 efa
	own tx_bytes=1000 rx_bytes=2000 tx_pkts=30 rx_pkts=40 rx_drops {send,recv}_{bytes,wrs} \
		rdma_{read,write}_{wrs,bytes,wr_err} rdma_read_resp_bytes rdma_write_recv_bytes \
		retrans_{bytes,pkts,timeout_events} unresponsive_remote_events impaired_remote_conn_events
	rises "$DEV/.own/rdma_write_wr_err"
	prints '["efa",1000,2000,30,40]' figures driver,$TRAFFIC -S node
	is_fatal rdma_write_wr_err
}

@test "bnxt_re" {
	nic a0 6 bnxt_en
	standard
	own tx_bytes=1000 rx_bytes=2000 tx_pkts=30 rx_pkts=40 {tx,rx}_roce_{errors,discards,only_pkts,only_bytes} \
		rx_roce_good_{pkts,bytes} recoverable_errors unrecoverable_err max_retry_exceeded \
		local_ack_timeout_err packet_seq_err {req,resp}_cqe_error np_cnp_pkts rp_cnp_handled
	rises "$DEV/.own/max_retry_exceeded"
	prints '["bnxt_re",1000,2000,30,40]' figures driver,$TRAFFIC -S node
	is_fatal max_retry_exceeded
}

@test "irdma" {
	nic a0 9 ice
	own ip4{OutOctets=600,InOctets=1500,OutPkts=20,InPkts=25} ip6{OutOctets=400,InOctets=500,OutPkts=10,InPkts=15} \
		ip{4,6}{InDiscards,OutNoRoutes,{In,Out}Mcast{Octets,Pkts}} {In,Out}Rdma{Reads,Sends,Writes} {Rx,Tx}UDP \
		{In,Out,Retrans}Segs InProtoErrors cnp{Sent,Handled,Ignored} RxECNMrkd RTO 'RNR '{sent,received} \
		'Nak Sequence Error'{,' Implied'} 'CRC errors'
	rises "$DEV/.own/Nak Sequence Error"
	prints '["irdma",1000,2000,30,40]' figures driver,$TRAFFIC -S node
	is_worst 'Nak Sequence Error'
}

@test "erdma" {
	nic a0 19 erdma
	own tx_bytes_cnt=1000 rx_bytes_cnt=2000 tx_packets_cnt=30 rx_packets_cnt=40 tx_reqs_cnt \
		{tx,rx}_{disable,bps_limit,pps_limit}_drop_cnt
	rises "$DEV/.own/rx_disable_drop_cnt"
	prints '["erdma",1000,2000,30,40]' figures driver,$TRAFFIC -S node
	is_worst rx_disable_drop_cnt
}

@test "hns, which sends no driver id and counts no bytes" {
	nic a0 - hns3
	own tx_pkt=30 rx_pkt=40 {tx,rx}_{rc,uc,ud,xrc,err,cnp}_pkt trp_get_{mpt,irrl}_err_pkt ecn_doorbell rx_buffer
	rises "$DEV/.own/rx_err_pkt"
	prints '["hns",null,null,30,40]' figures driver,$TRAFFIC -S node
	is_worst rx_err_pkt
}

@test "mana" {
	nic a0 20 mana
	own tx_bytes=1000 rx_bytes=2000 tx_packets=30 rx_packets=40 total_fatal_error current_rate \
		requester_{timeout,oos_nak,rnr_nak,retries_exceeded,rnr_nak_retries_exceeded} \
		responder_{rnr_nak,oos,dup_request} {received,sent}_cnps num_qps_congested rx_{send,write,read}_requests
	rises "$DEV/.own/requester_retries_exceeded"
	prints '["mana",1000,2000,30,40]' figures driver,$TRAFFIC -S node
	is_fatal requester_retries_exceeded
}

@test "ionic" {
	nic a0 21 ionic
	own tx_rdma_ucast_{bytes=993,pkts=23} rx_rdma_ucast_{bytes=1993,pkts=33} {tx,rx}_rdma_mcast_{bytes,pkts} \
		tx_rdma_retx_{bytes,pkts} tx_rdma_ack_timeout req_rx_pkt_seq_err req_tx_retry_excd_err \
		{tx,rx}_rdma_cnp_pkts rx_rdma_ecn_pkts
	rises "$DEV/.own/req_tx_retry_excd_err"
	prints '["ionic",1000,2000,30,40]' figures driver,$TRAFFIC -S node
	is_fatal req_tx_retry_excd_err
}

@test "cxgb4, which counts for the device, and nothing that a healthy one lacks" {
	nic a0 4 cxgb4 2
	fill "$DEV/hw_counters" ip4{OutSegs=23,InSegs=33} ip6{In,Out}Segs ip{4,6}{RetransSegs,OutRsts}
	rises "$DEV/hw_counters/ip4OutRsts"
	prints "$(lines '["cxgb4",null,null,30,40,null]' '["cxgb4",null,null,null,null,null]')" \
		figures driver,$TRAFFIC,errors -S node
	run rdma -S node doctor
	assert_line --partial 'note: a0/1: ip4OutRsts rose by 64'
	promql_gives 'group(increase(rdma_port_driver_total{counter="ip4OutRsts"}[5m]) > 0)' '{}'
}

@test "hfi1, whose data counters count eight bytes" {
	nic a0 15 hfi1
	standard port_{xmit_data=125,rcv_data=250,xmit_packets=30,rcv_packets=40}
	own {Tx,Rx}{Pkt,Words} TxWait RcResend RcTimeOut RnrNak SeqNak RcSeqNak PktDrop LinkDown
	rises "$PORT/counters/link_downed"
	prints '["hfi1",1000,2000,30,40]' figures driver,$TRAFFIC -S node
	is_fatal link_downed
}

@test "the standard counters, on a driver that has no table" {
	nic a0 11 qede
	standard port_{xmit_data=250,rcv_data=500,xmit_packets=30,rcv_packets=40}
	rises "$PORT/counters/link_downed"
	prints '[null,1000,2000,30,40]' figures driver,$TRAFFIC -S node
	is_fatal link_downed
}

@test "an unknown driver's own counters mean nothing, whatever their names" {
	nic a0 99 novel
	own tx_bytes rx_bytes tx_pkts rx_pkts out_of_buffer
	plug
	prints '[null,null,null,null,null,null]' figures driver,$TRAFFIC,errors
	run -0 rdma export
	assert_line 'rdma_port_driver_total{device="a0",port="1",counter="tx_bytes"} 7'
	refute_line --regexp '^rdma_port_(transmit|receive|errors)|^rdma_collector.* 0$'
	run rdma doctor interval 0.01
	assert_line --regexp 'the driver of a0 is unknown.*\[unchecked\]'
}

@test "congestion is no error" {
	mlx5
	rises "$DEV/.own/np_cnp_sent"
	prints "$(figures errors -S before)" figures errors -S after
	prints '[71,7]' jq -c '.[0] | [.np_cnp_sent, .port_xmit_wait]' < <(figures congestion_counters)
	run rdma -S node doctor
	assert_line --partial 'note: a0/1: np_cnp_sent rose by 64'
	promql_gives 'group by (counter) (rate(rdma_port_congestion_total[5m]) > 0)' '{counter="np_cnp_sent"}'
	have_fired
}

@test "a counter at its ceiling makes its sums unknown, and is a finding and an alert" {
	mlx5
	standard link_downed=255 port_xmit_data=$((2 ** 32 - 1)) port_rcv_data=$((2 ** 32))
	rises "$PORT/counters/excessive_buffer_overrun_errors"
	prints "[null,$((2 ** 34)),null,null]" figures tx_bytes,rx_bytes,errors,fatal_errors
	run rdma -S node doctor
	assert_line --partial 'warning: a0/1: link_downed stands at its ceiling of 255'
	assert_line --partial 'warning: a0/1: excessive_buffer_overrun_errors rose by 64'
	minutes 10
	have_fired RdmaCounterFull
}

@test "representors repeat no counters, and are no findings for being idle or without GIDs" {
	mlx5 a0 3
	cp -r "$PORT/counters" "$DEV/ports/2"
	rm -r "$DEV"/ports/[23]/gids
	plug
	sed -i 's/^device a0 3/& protocol=roce\nreply port_get port=3 : port_state=1/' "$FAKE_SCENE"
	prints "$(lines '["physical",1000]' '["representor",null]'{,})" figures function,tx_bytes
	run -0 rdma export
	refute_line --regexp '_total.*port="[23]"'
	run rdma doctor interval 0.01
	assert_line --regexp 'a0/1: .*no_routable_gid'
	refute_output --regexp 'a0/[23]'
}

@test "a port that is down has no rate, and a fast Ethernet port has its netdev's" {
	mlx5
	fill "$PORT" 'rate=100 Gb/sec (4X EDR)'
	fill "$DEV/.fake" netdev=eth7
	fill root/sys/class/net/eth7 speed=400000
	plug
	prints '[50000000000]' figures rate
	fill root/sys/class/net/eth7 speed=-1
	prints '[12500000000]' figures rate

	fill "$PORT" 'rate=40 Gb/sec (4X QDR)'
	fill "$DEV/.fake" state=1
	plug
	prints '[null]' figures rate
	run -0 rdma export node-exporter
	assert_line 'node_infiniband_rate_bytes_per_second{device="a0",port="1"} 5000000000'
	refute_line --regexp '^rdma_port_rate'
}

# costs FILES REQUESTS WORD...: how many standard counters it reads, and how often the driver's.
costs() {
	log_requests
	rdma "${@:3}" >/dev/null 2>&1 || true
	assert_equal "$(grep -c '^read .*counters/' "$FAKE_LOG") $(grep -c '^stat_get dev=0 port=[0-9]*$' "$FAKE_LOG")" "$1 $2"
}

@test "each read that costs a firmware command is made once, and only for a figure" {
	mlx5 a0 64
	rm -r "$DEV"/ports/{2..64}/gids
	plug
	costs 0 0 link
	costs 0 0 link show fields state,rate,driver,function
	costs 15 1 link show fields $TRAFFIC,errors,fatal_errors
	costs 45 3 top interval 0.01 count 2
	costs 30 2 doctor interval 0.01
	costs 21 1 export node-exporter
}

@test "a function that may not read the link's counters is asked twice, and lacks them only if it has a link" {
	mlx5
	standard "${STANDARD[@]/%/=EINVAL}" {uni,multi}cast_{rcv,xmit}_packets port_{xmit,rcv}_{data,packets}
	plug
	costs 10 1 export
	prints '[28,null]' figures tx_bytes,errors
	run -0 rdma export
	assert_line 'rdma_collector_success{device="a0",collector="ports"} 1'
	run rdma doctor interval 0.01
	assert_line --regexp 'a0/1 refuses to give some of its standard counters.*\[unchecked\]'

	fill "$DEV/device/physfn" uevent
	prints '["vf",42]' figures function,fatal_errors
}

@test "counters that cannot be read are a failure, and no part of a sum is shown" {
	mlx5 b0
	mlx5 a0
	standard symbol_error=EIO
	plug
	run -1 --separate-stderr rdma link show fields ifname,errors
	assert_line --regexp '^ifname a0 ?$'
	assert_line --regexp '^ifname b0 errors [0-9]+'
	assert_equal "$stderr" 'error: cannot read the counters of a0/1 in /sys: Input/output error'
	run -0 rdma export
	assert_line 'rdma_collector_success{device="a0",collector="ports"} 0'
	assert_line 'rdma_collector_success{device="b0",collector="ports"} 1'

	# The kernel's word for a driver that failed is also that for one without counters.
	standard
	rm -r "$DEV/.own"
	fill "$PORT/hw_counters" lifespan
	plug
	run -1 --separate-stderr rdma link show a0 fields errors
	assert_equal "$stderr" 'error: the driver failed to read the counters of a0/1'
}

# The nodes have the number of /dev/null, which takes no verbs.
@test "query works out the id that hns and mthca do not send, and guesses no other" {
	local parent

	exec 7</dev/null
	for parent in hns3=12 ib_mthca=5; do
		nic a0 - "${parent%=*}"
		plug
		run -1 rdma --debug query ctx pid $$ fd 7
		assert_line "debug: query: descriptor 7 is on a0, whose driver has id ${parent#*=}"
	done
	nic a0 - novel
	refuses 'cannot query a0: its driver is unknown' rdma query ctx pid $$ fd 7
}

@test "query goes on past a device whose node cannot be found" {
	exec 7</dev/null
	nic a0 1 mlx5_core
	plug 'device b0 1' 'fail EIO chardev'
	run -1 rdma --debug query ctx pid $$ fd 7
	assert_line --regexp '^warning: cannot find the node of b0: .*Input/output error'
	assert_line --partial 'descriptor 7 is on a0'
}
