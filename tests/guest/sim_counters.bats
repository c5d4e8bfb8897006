# SPDX-License-Identifier: GPL-2.0-only
#
# The counters of rdma_sim.

load helpers
load sim

setup_file() {
	add_device sim sim0 d0 192.0.2.1/24
	GID=$(gid_index sim0)
	export GID
}

teardown() {
	stop_background
}

teardown_file() {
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
	rdma statistic qp bind link sim0/1 lqpn "$FIRST"
	traffic "send 10" "write 2000" "read 3000"
	assert_equal "$(counters "$values")" '[[2010,4,3000,3]]'

	cntn=$(counters '.[0].cntn')
	rdma statistic qp bind link sim0/1 lqpn "$SECOND" cntn "$cntn"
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

@test "a bind in INIT takes effect at RTS" {
	start_traffic sim0
	rdma statistic qp bind link sim0/1 lqpn "$FIRST"
	traffic connect "write 5"
	assert_equal "$(counters 'map(.tx_bytes)')" '[5]'
}
