#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
#
# contrib/alerts.yml, on what the exporter says of a node with two adapters, minute by minute.

load helpers
load nic

adapter() {
	nic "$1" 1 mlx5_core
	standard
	own rnr_nak_retry_err out_of_buffer req_transport_retries_exceeded np_cnp_sent duplicate_request
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	adapter b0
	adapter a0
	plug && minutes 15
}

# add FILE N
add() {
	echo $(($(<"$1") + $2)) >"$1"
}

# state DEV STATE MINUTES
state() {
	fill "class/$1/.fake" "state=$2"
	plug && minutes "$3"
}

@test "a busy node is quiet, with an RNR a minute, congestion, and VFs that come, flap and go" {
	local minute

	for minute in {1..24}; do
		add class/a0/.own/rnr_nak_retry_err 1
		add class/a0/.own/out_of_buffer 1
		add class/a0/.own/np_cnp_sent 90000
		add class/a0/.own/duplicate_request 500
		add class/a0/ports/1/counters/port_xmit_packets 1000000
		case $minute in
		1 | 21) adapter vf0 && fill "$DEV/device/physfn" uevent ;;
		2) adapter sf0 && fill "$DEV/device" sfnum ;;
		13 | 15) fill class/vf0/.fake state=1 ;;
		14) fill class/vf0/.fake state=4 ;;
		19) rm -r class/?f0 ;;
		esac
		plug && minutes 1
	done
	have_fired
	promql_gives 'group by (function) (last_over_time(rdma_port_function_info[1h]))' '{function="'{physical,vf,sf}'"}'
}

@test "64 QPs run out of retries at once" {
	add "$DEV/.own/req_transport_retries_exceeded" 64
	plug && minutes 1
	have_fired RdmaFatalErrors
}

@test "64 QPs stay failed, on a driver that counts no such thing" {
	plug "lasting qp 64 100 1 port=1 type=2 state=6 pid=$$"
	minutes 12 rdma export jobs
	have_fired RdmaQpsInError
}

@test "a link drops twice for a minute, and its driver does not count that" {
	state a0 1 1
	state a0 4 10
	have_fired
	state a0 1 1
	state a0 4 1
	have_fired RdmaLinkFlapping
}

@test "a link has not slowed if it is slower than the rate that mlx5 reports while it is down" {
	: >history
	fill "$PORT" 'rate=40 Gb/sec (4X QDR)'
	state a0 1 5
	fill "$PORT" 'rate=25 Gb/sec (1X EDR)'
	state a0 4 15
	state a0 1 5
	have_fired RdmaPortDown
}

@test "a device stays gone while a VF takes its place in the count, until it is back" {
	local firing='group(ALERTS{alertname="RdmaDeviceGone",alertstate="firing"})'

	rm -r class/b0
	adapter vf0 && fill "$DEV/device/physfn" uevent
	plug && minutes 180
	promql_gives "$firing" '{}'
	adapter b0
	plug && minutes 1
	promql_gives "$firing"
	have_fired RdmaDeviceGone
}
