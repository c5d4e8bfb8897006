# SPDX-License-Identifier: GPL-2.0-only
#
# rdma_sim under stock libibverbs programs.

load helpers

setup_file() {
	add_device sim sim0 d0 192.0.2.1/24
	add_device sim sim1 d1 192.0.2.2/24
	GID=$(gid_index sim0)
	export GID
}

teardown() {
	stop_background
}

teardown_file() {
	clear_scene
	[[ ! -e /run/netns/far ]] || ip -batch - <<<$'link delete v0\nnetns delete far'
}

listens() {
	grep -qs "$(printf ':%04X 0*:0000 0A' "$1")" /proc/net/tcp /proc/net/tcp6
}

# serve PORT COMMAND...: the server half of a test program; $! is its pid.
serve() {
	background "$BATS_TEST_TMPDIR/server$1" "${@:2}" -p "$1"
	await listens "$1"
}

# start_traffic DEV: sets $first and $second to the numbers of two QPs that `traffic` drives.
start_traffic() {
	mkfifo "$BATS_TEST_TMPDIR"/{commands,answers}
	exec {commands}<>"$BATS_TEST_TMPDIR/commands" {answers}<>"$BATS_TEST_TMPDIR/answers"
	# shellcheck disable=SC2016 # the inner shell expands them
	background "$BATS_TEST_TMPDIR/answers" sh -c 'exec sim_traffic "$1" <"$2"' sh "$1" \
		"$BATS_TEST_TMPDIR/commands"
	read -r -t 60 -u "$answers" first second
}

traffic() {
	local command answer

	for command; do
		echo "$command" >&"$commands"
		read -r -t 60 -u "$answers" answer
		assert_equal "$answer" "done"
	done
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

port_is() {
	[[ $(<"/sys/class/infiniband/$1/ports/1/state") == *"$2" ]]
}

@test "SEND, WRITE and READ deliver every byte and touch no other" {
	sim_verbs sim0 sim0 send write read
	sim_verbs sim0 sim1 send write read
}

@test "inline and immediate data, atomics, UC and UD" {
	sim_verbs sim0 sim1 inline-immediate atomics uc-send uc-write datagram
}

@test "an armed CQ raises one event, for any completion or a solicited one" {
	sim_verbs sim0 sim1 events
}

@test "a request outside its key's rights fails and changes no memory" {
	sim_verbs sim0 sim1 past-the-end wrong-rkey read-only foreign-pd wrong-lkey too-long
}

@test "a request is retried up to its limits" {
	sim_verbs sim0 sim1 late-buffer no-buffer no-peer
}

@test "ibv_rc_pingpong sleeps on completion events" {
	serve 18515 ibv_rc_pingpong -d sim0 -g "$GID" -e -c -n 200
	ibv_rc_pingpong -d sim0 -g "$GID" -e -c -n 200 -p 18515 127.0.0.1
	wait $!
	run cat "$BATS_TEST_TMPDIR/server18515"
	assert_output --partial "200 iters"
	refute_output --partial "invalid data"
}

@test "rping connects through the CM and verifies its data" {
	background "$BATS_TEST_TMPDIR/server" rping -s -a 192.0.2.1 -C 3 -V
	await sh -c "$IPROUTE2 resource show cm_id | grep -q LISTEN"
	run -0 rping -c -a 192.0.2.1 -C 3 -V -v
	assert_output --partial "rdma-ping-2"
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
	rdma statistic qp bind link sim0/1 lqpn "$first"
	traffic "send 10" "write 2000" "read 3000"
	assert_equal "$(counters "$values")" '[[2010,4,3000,3]]'

	cntn=$(counters '.[0].cntn')
	rdma statistic qp bind link sim0/1 lqpn "$second" cntn "$cntn"
	traffic "write 100"
	assert_equal "$(counters "$values")" '[[2110,5,3100,4]]'

	rdma statistic qp unbind link sim0/1 cntn "$cntn" lqpn "$first"
	traffic "write 20"
	assert_equal "$(counters "$values")" '[[2110,5,3120,5]]'

	rdma statistic qp unbind link sim0/1 cntn "$cntn" lqpn "$second"
	traffic "write 4"
	assert_equal "$(counters length)" 0
	assert_equal "$(port_total tx_bytes)" $((before + 1 + 5010 + 100 + 20 + 4))
}

@test "a bind in INIT takes effect at RTS" {
	start_traffic sim0
	rdma statistic qp bind link sim0/1 lqpn "$first"
	traffic connect "write 5"
	assert_equal "$(counters 'map(.tx_bytes)')" '[5]'
}

@test "devices in two namespaces reach each other across a veth pair" {
	ip netns add far
	ip -batch - <<-END
		link add v0 type veth peer name v1 netns far
		address add 198.51.100.1/24 dev v0
		link set v0 up
	END
	ip -n far -batch - <<-END
		address add 198.51.100.2/24 dev v1
		link set v1 up
	END
	add_device sim near v0
	ip netns exec far "$IPROUTE2" link add far type sim netdev v1
	await gid_index far

	sim_verbs near far send read
}

@test "a netdev carries one device, whose port follows it and which goes with it" {
	add_device sim sim2 d2 192.0.2.3/24
	run ! "$IPROUTE2" link add sim3 type sim netdev d2
	assert_output --partial "File exists"
	add_device rxe rxe2 d2

	ip link set d2 down
	port_is sim2 DOWN
	ip link set d2 up
	port_is sim2 ACTIVE
	ip link delete d2
	await test ! -e /sys/class/infiniband/sim2
}

@test "a device can be deleted, and the module unloaded, while it is open" {
	start_traffic sim1
	traffic connect "send 1"
	$IPROUTE2 link delete sim1
	assert [ ! -e /sys/class/infiniband/sim1 ]

	rm "$BATS_TEST_TMPDIR"/{commands,answers}
	start_traffic sim0
	rmmod rdma_sim
	assert [ ! -e /sys/class/infiniband/sim0 ]
}
