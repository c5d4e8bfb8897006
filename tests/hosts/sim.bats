# SPDX-License-Identifier: GPL-2.0-only
# kernels: newest
#
# rdma_sim under the newest kernel, through each verb whose interface has changed.

load ../guest/helpers
load ../guest/sim
load ../guest/nvme

ADDRESS=192.0.2.1

setup_file() {
	add_device sim sim0 d0 $ADDRESS/24
}

teardown() {
	stop_background
	nvme_clear
}

teardown_file() {
	clear_scene
}

# has_counters FILTER RESULT
has_counters() {
	[[ $(json 'statistic qp show link sim0/1' "$1") == "$2" ]]
}

@test "statistic qp set counts each process's traffic, and res show lists what it holds" {
	local options=(-d sim0 -x "$(gid_index sim0)" -F --wait_destroy=300 -s 4096 -n 150 -q 2) writer

	rdma statistic qp set link sim0/1 auto type,pid on
	serve 18516 ib_write_bw "${options[@]}"
	background "$BATS_TEST_TMPDIR/writer" ib_write_bw "${options[@]}" -p 18516 127.0.0.1
	writer=$!

	await has_counters 'map([.tx_bytes, .rx_bytes]) | sort' '[[0,1228800],[1228800,0]]'
	assert_equal "$(json "resource show qp pid $writer" 'map([.comm, .type, .state])')" \
		'[["ib_write_bw","RC","RTS"],["ib_write_bw","RC","RTS"]]'
	assert_equal "$(json 'statistic qp show link sim0/1' '.[] | select(.tx_bytes > 0) | [.pid, (.lqpn | sort)]')" \
		"$(json "resource show qp pid $writer" '[.[0].pid, (map(.lqpn) | sort)]')"
	assert_equal "$(json 'resource show sim0' '.[0] | [.qp, .ctx]')" '[5,2]'

	stop_background
	await has_counters length 0
	rdma statistic qp set link sim0/1 auto off
}

@test "trace cq sees a disk's completions and each wake-up of a program" {
	local records=$BATS_TEST_TMPDIR/records

	nvme_serve $ADDRESS
	nvme_connect $ADDRESS
	export -f nvme_disk nvme_read
	rdma -j trace cq -- bash -ec "nvme_read $ADDRESS 50; slow_reader sim0 10 1 >/dev/null" >"$records"

	assert_equal "$(jq -sc 'map(.ifname) | unique' "$records")" '["sim0"]'
	assert_equal "$(jq -c 'select(.comm == "slow_reader") | .wakeups' "$records")" 10
	# Host and target each receive one message for a read, and send one.
	assert [ "$(jq -s 'map(.completions // 0) | add' "$records")" -ge 200 ]
}

@test "a CQ is resized, a timer retries a request, and a peer's memory is registered" {
	sim_queues sim0 sim0 cq-resize
	sim_verbs sim0 sim0 late-buffer
	insmod "$MODULES/rdma_sim_peer.ko"
	sim_peer sim0 invalidation -- rdma -dd resource show mr dev sim0 | grep 'drv_peer rdma_sim_peer'
	rmmod rdma_sim_peer
}

@test "a subnet comes up, and carries IPoIB, XRC and a dma-buf's data" {
	add_subnet 2
	start_opensm
	add_ipoib simib1 198.51.100.1/24
	sim_subnet simib0 simib1 by-lid with-grh
	sim_xrc simib0 transfers
	sim_dmabuf simib1 transfers
}
