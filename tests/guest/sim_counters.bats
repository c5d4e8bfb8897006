# SPDX-License-Identifier: GPL-2.0-only
#
# The counters of rdma_sim.

load helpers
load sim
load nvme

PORT=/sys/class/infiniband/sim0/ports/1
LIMIT=/sys/module/rdma_sim/parameters/counter_sets

setup_file() {
	add_device sim sim0 d0 192.0.2.1/24
	GID=$(gid_index sim0)
	DEFAULT_LIMIT=$(<$LIMIT)
	export GID DEFAULT_LIMIT
}

teardown() {
	stop_background
	echo "$DEFAULT_LIMIT" >$LIMIT
}

teardown_file() {
	nvme_clear
	clear_scene
}

# counters FILTER: applies a jq filter to the counter sets of sim0.
counters() {
	rdma -j statistic qp show link sim0/1 | jq -c "$1"
}

has_counters() {
	[[ $(counters "$1") == "$2" ]]
}

port_total() {
	rdma -j statistic show link sim0/1 | jq ".[0].$1"
}

bind_qp() {
	rdma statistic qp bind link sim0/1 lqpn "$@"
}

# What has been counted at all: "NAME=VALUE ..." for each set, with " | " between sets.
counted() {
	json 'statistic qp show link sim0/1' -r 'map(del(.ifindex, .ifname, .port, .cntn, .lqpn) |
		to_entries | map(select(.value != 0) | "\(.key)=\(.value)") | join(" ")) | join(" | ")'
}

# standard NAME...: their values in sysfs.
standard() {
	local name numbers=()

	for name; do
		read -r "numbers[${#numbers[@]}]" <"$PORT/counters/$name"
	done
	echo "${numbers[*]}"
}

@test "auto mode gives each perftest process a counter, and the port keeps what they counted" {
	local common=(-d sim0 -x "$GID" -F --wait_destroy=300) log=$BATS_TEST_TMPDIR
	local writer sender before

	before=$(port_total tx_bytes)
	rdma statistic qp set link sim0/1 auto type,pid on
	serve 18516 ib_write_bw "${common[@]}" -s 4096 -n 150 -q 2
	background "$log/writer" ib_write_bw "${common[@]}" -s 4096 -n 150 -q 2 -p 18516 127.0.0.1
	writer=$!
	serve 18517 ib_send_bw "${common[@]}" -s 1500 -n 200
	background "$log/sender" ib_send_bw "${common[@]}" -s 1500 -n 200 -p 18517 127.0.0.1
	sender=$!

	# Each client sent what its server received, at an MTU of 1024.
	await has_counters 'map([.tx_bytes, .tx_pkts, .rx_bytes, .rx_pkts]) | sort' \
		'[[0,0,300000,400],[0,0,1228800,1200],[300000,400,0,0],[1228800,1200,0,0]]'
	assert_equal "$(counters 'map(select(.tx_bytes > 0)) | sort_by(.tx_bytes) | map(.pid)')" \
		"[$sender,$writer]"
	assert_equal "$($IPROUTE2 -j statistic qp show link sim0/1 | jq -c .)" "$(counters .)"

	stop_background
	await has_counters length 0
	assert_equal "$(port_total tx_bytes)" $((before + 1228800 + 300000))
	rdma statistic qp set link sim0/1 auto off
}

@test "a manual counter counts from bind to unbind, and the port counts throughout" {
	local values='map([.tx_bytes, .tx_pkts, .rx_bytes, .rx_pkts])' before cntn

	before=$(port_total tx_bytes)
	start_traffic sim0
	traffic connect "send 1"
	bind_qp "$FIRST"
	traffic "send 10" "write 2000" "read 3000"
	assert_equal "$(counters "$values")" '[[2010,4,3000,3]]'

	cntn=$(counters '.[0].cntn')
	bind_qp "$SECOND" cntn "$cntn"
	traffic "write 100"
	assert_equal "$(counters "$values")" '[[2110,5,3100,4]]'

	rdma statistic qp unbind link sim0/1 cntn "$cntn" lqpn "$FIRST"
	traffic "write 20"
	assert_equal "$(counters "$values")" '[[2110,5,3120,5]]'

	rdma statistic qp unbind link sim0/1 cntn "$cntn" lqpn "$SECOND"
	traffic "write 4"
	assert_equal "$(counters length)" 0
	assert_equal "$(port_total tx_bytes)" $((before + 1 + 5010 + 100 + 20 + 4))
}

@test "a bind in RESET takes effect at INIT" {
	start_traffic sim0
	traffic reset
	bind_qp "$FIRST"
	traffic init rtr "second rtr" "second rts" "second write 3"
	assert_equal "$(counted)" 'rx_bytes=3 rx_pkts=1 rx_write_requests=1'
}

@test "a bind in INIT, RTR or SQD is pending until RTS, and meanwhile the default set counts" {
	local before steps

	start_traffic sim0
	before=$(port_total rx_bytes)
	for steps in :rtr rtr: 'rtr rts sqd:'; do
		# shellcheck disable=SC2086 # several commands, before and after the bind
		traffic reset init "second "{reset,init,rtr,rts} ${steps%:*}
		bind_qp "$FIRST"
		# shellcheck disable=SC2086
		traffic ${steps#*:} "second write 100" rts "second write 5"
		assert_equal "$(counted)" 'rx_bytes=5 rx_pkts=1 rx_write_requests=1'
		rdma statistic qp unbind link sim0/1 cntn "$(counters '.[0].cntn')"
	done
	assert_equal "$(port_total rx_bytes)" $((before + 3 * 105))
}

@test "a bind in ERR is pending until the QP is brought up again" {
	start_traffic sim0
	traffic err
	bind_qp "$FIRST"
	traffic flush reset init connect "write 7"
	assert_equal "$(counted)" 'tx_bytes=7 tx_pkts=1'
}

@test "every kind of request and error has its counter, at the end that met it" {
	local again=({,"second "}{reset,init})
	local requester=(tx_bytes=2 rx_bytes=9 tx_pkts=3 rx_pkts=2 rnr_nak_retry_err=3
		local_ack_timeout_err=6 req_cqe_error=6 req_cqe_flush_error=1 req_remote_access_errors=1
		req_remote_invalid_request=1 req_rnr_retries_exceeded=1 req_transport_retries_exceeded=2
		resp_cqe_error=1 resp_cqe_flush_error=1)
	local responder=(tx_bytes=9 rx_bytes=2 tx_pkts=2 rx_pkts=3 rx_write_requests=1
		rx_read_requests=1 rx_atomic_requests=1 out_of_buffer=4 out_of_sequence=3 resp_cqe_error=1
		resp_local_length_error=1 resp_remote_access_errors=1)

	start_traffic sim0
	traffic connect
	bind_qp "$FIRST"
	bind_qp "$SECOND"
	traffic "read 1" "add 8" bad-rkey flush "${again[@]}" connect too-long "${again[@]}" \
		connect no-buffer "${again[@]}" rtr rts no-peer "${again[@]}"
	# Only the first QP starts its sequence anew.
	traffic connect "write 2" reset init rtr rts no-peer
	assert_equal "$(counted)" "${requester[*]} | ${responder[*]}"
}

@test "running out of counter sets is a clean error, and processes can share the last one" {
	local other cntn

	echo 1 >$LIMIT
	start_traffic sim0
	traffic connect
	bind_qp "$FIRST"
	cntn=$(counters '.[0].cntn')
	refuses 'sim0 has no counter set left' bind_qp "$SECOND"

	other=$FIRST
	# shellcheck disable=SC2154 # start_traffic opened it
	local other_commands=$commands other_answers=$answers
	rm "$BATS_TEST_TMPDIR"/{commands,answers}
	start_traffic sim0
	traffic connect
	bind_qp "$FIRST" cntn "$cntn"
	traffic "write 30"
	commands=$other_commands answers=$other_answers traffic "write 4"
	assert_equal "$(counters 'map([.lqpn, .tx_bytes])')" "[[[$other,$FIRST],34]]"

	rdma statistic qp unbind link sim0/1 cntn "$cntn"
	bind_qp "$SECOND"
}

@test "auto mode leaves a QP unbound when the sets have run out" {
	echo 1 >$LIMIT
	rdma statistic qp set link sim0/1 auto type on
	start_holder sim0 qp=2,rc,rts qp=1,ud,rts
	assert_equal "$(counters 'map([."qp-type", (.lqpn | length)])')" '[["RC",2]]'
	rdma statistic qp set link sim0/1 auto off
}

@test "auto mode leaves kernel QPs alone, and by hand they share no counter with user QPs" {
	local qps cntn

	rdma statistic qp set link sim0/1 auto type on
	nvme_serve 192.0.2.1
	nvme_connect 192.0.2.1
	assert_equal "$(counters length)" 0
	rdma statistic qp set link sim0/1 auto off

	mapfile -t qps < <(json 'resource show qp link sim0/1 type RC' '.[].lqpn')
	assert_equal ${#qps[@]} 4
	start_traffic sim0
	bind_qp "${qps[0]}"
	cntn=$(counters '.[0].cntn')
	refuses 'kernel and user QPs do not share' bind_qp "$FIRST" cntn "$cntn"
	bind_qp "$FIRST"
	refuses 'kernel and user QPs do not share' bind_qp "${qps[1]}" cntn "$(counters '.[1].cntn')"
	printf "stat qp bind link sim0/1 lqpn %s cntn $cntn\n" "${qps[@]:1}" | rdma -b -
	nvme_read 192.0.2.1 4
	assert_equal "$(counters '.[0] | [.rx_write_requests >= 4, .tx_bytes > 16384]')" '[true,true]'
	nvme_clear
}

@test "an optional counter is shown, and counts from zero, only while it is on" {
	local optional='.[0] | with_entries(select(.key | startswith("rdma_")))'
	local set=(rdma statistic set link sim0/1 optional-counters)

	assert_equal "$(json 'statistic mode supported link sim0/1' '.[0]."supported optional-counters"')" \
		'["rdma_tx_bytes","rdma_tx_packets","rdma_rx_bytes","rdma_rx_packets"]'
	start_traffic sim0
	traffic connect "write 1"
	bind_qp "$FIRST"
	"${set[@]}" rdma_tx_bytes,rdma_rx_packets
	traffic "write 2000"
	assert_equal "$(json 'statistic show link sim0/1' "$optional")" \
		'{"rdma_tx_bytes":2000,"rdma_rx_packets":2}'
	assert_equal "$(counters "$optional")" '{}'
	assert_equal "$(rdma statistic mode link sim0/1)" "$($IPROUTE2 -p statistic mode link sim0/1)"

	"${set[@]}" rdma_tx_bytes,rdma_tx_packets,rdma_rx_bytes
	traffic "write 5"
	refuses "no optional counter 'tx_bytes'" "${set[@]}" tx_bytes
	assert_equal "$(json 'statistic show link sim0/1' "$optional")" \
		'{"rdma_tx_bytes":2005,"rdma_tx_packets":1,"rdma_rx_bytes":5}'

	rdma statistic unset link sim0/1 optional-counters
	assert_equal "$(json 'statistic show link sim0/1' "$optional")" '{}'
}

@test "the standard counters hold all traffic, in words of four bytes" {
	local names=(port_{xmit,rcv}_{data,packets} unicast_{xmit,rcv}_packets link_downed)

	start_traffic sim0
	traffic connect "write 4096"
	bind_qp "$FIRST"
	traffic "read 10001"
	ip -batch - <<<$'link set d0 down\nlink set d0 up'
	assert_equal "$(standard "${names[@]}")" "$(json 'statistic show link sim0/1' -r '.[0] |
		[(.tx_bytes / 4 | floor), .tx_pkts, (.rx_bytes / 4 | floor), .rx_pkts, .tx_pkts, .rx_pkts, 1] |
		join(" ")')"
}
