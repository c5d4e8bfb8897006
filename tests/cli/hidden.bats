#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck disable=SC2154 # bats sets stderr
#
# What the drivers of real NICs hide, or charge a firmware command for.

load helpers

MLX5='reply chardev : driver_id=1'
BNXT_RE='reply chardev : driver_id=6'
EFA='reply chardev : driver_id=17'

# host LINE...: with one active port, on a0.
host() {
	scene 'reply sys_get : netns_mode=1' 'device a0 1' 'reply port_get : port_state=4' "$@"
}

# requests COMMAND WORD...: how many of these `rdma WORD...` sends.
requests() {
	log_requests
	rdma "${@:2}" >/dev/null 2>&1
	grep -c "^$1 " "$FAKE_LOG"
}

@test "EFA's QPs count everywhere, and iproute2's listings say that they leave them out" {
	local warning="warning: the QPs of a0 whose type is the driver's own are left out; add -dd to see them"

	host "$EFA" "lasting qp 3 1 1 port=1 type=255 state=3 pid=$$"
	prints '[3]' json 'map(.qp)' usage
	prints '[3]' json 'map(.qp)' usage by dev
	run -0 rdma export jobs
	assert_line 'rdma_objects{device="a0",kind="qp"} 3'
	assert_line --regexp '^rdma_cgroup_objects\{.*kind="qp"\} 3$'
	run -0 rdma top pid $$ count 1 interval 0.01
	assert_line --regexp '^a0/1 +3 '

	prints "$warning" rdma resource show qp
	run -0 --separate-stderr rdma resource
	assert_equal "$stderr" "$warning"
	prints 3 json length -dd resource show qp

	rdma snapshot "$BATS_TEST_TMPDIR/node" count 0
	prints '[3]' json 'map(.qp)' -S "$BATS_TEST_TMPDIR/node" usage
	prints "$warning" rdma -S "$BATS_TEST_TMPDIR/node" resource show qp
}

@test "the QP that mlx5 keeps for itself is no cause for a warning, and EFA keeps none" {
	host "$EFA" 'object qp 1 port=1 type=4 module=a' 'object qp 9 type=255 module=a'
	run -0 rdma resource
	assert_line --partial 'add -dd to see them'
	host "$MLX5" 'object qp 1 port=1 type=1 module=ib_core' 'object qp 9 type=255 module=mlx5_ib'
	prints '[{"count":1}]' bash -c 'rdma -j resource show qp count | jq -c .'
}

@test "who has MRs on mlx5 but no QP, as under UCX, has an unknown number" {
	host "$MLX5" "object mr 1 mrlen=10 pid=$$"
	run -0 --separate-stderr rdma -j usage
	assert_regex "$stderr" '^warning: .*through DEVX'
	prints '[[1,null]]' jq -c 'map([.mr, .qp])' <<<"$output"
	run -0 --separate-stderr rdma export jobs
	refute_line --regexp '^rdma_cgroup_objects.*"qp"|^rdma_collector.*"cgroups"} 0$'

	host "$MLX5" "object mr 1 pid=$$" "object mr 2 pid=$PPID" "object qp 1 port=1 type=2 state=3 pid=$PPID"
	prints '[null,1]' json "[.[] | select(.pid == $$).qp] + [.[] | select(.pid == $PPID).qp]" usage
	prints '[null]' json 'map(.qp)' usage by user
	prints '[null]' json 'map(.qp)' usage by dev

	host "$BNXT_RE" "object mr 1 mrlen=10 pid=$$"
	prints '[[1,0]]' json 'map([.mr, .qp])' usage
}

@test "a dma-buf MR without a length makes the size unknown, and its owner first" {
	host "$BNXT_RE" "object mr 1 mrlen=0 pid=$$" "object mr 2 mrlen=5 pid=$$" 'object mr 3 mrlen=99 module=nvme'
	run -0 --separate-stderr rdma -j usage
	assert_equal "$stderr" 'warning: some registered sizes are unknown: bnxt_re tells none for dma-buf MRs'
	prints "[[$$,null],[null,99]]" jq -c 'map([.pid, .mr_bytes])' <<<"$output"
}

@test "top lists QPs that cost a firmware command only when their count moves, or to look for stalls" {
	local qp='lasting qp 1000 7 1 port=1 type=2 state=3 module=nvme' once

	host "$MLX5" "$qp"
	once=$(requests qp_get usage)
	assert [ "$(requests qp_get top count 3 interval 0.01)" -le $((2 * once)) ]
	host "$qp"
	prints $((4 * once)) requests qp_get top count 3 interval 0.01
}

@test "doctor lists each kind once on a host that stands still" {
	local kind

	host 'object qp 7 port=1 type=2 state=3 module=nvme' 'object mr 1 module=nvme'
	for kind in qp mr; do
		prints "$(requests ${kind}_get resource show $kind)" requests ${kind}_get doctor interval 0.01
	done
}
