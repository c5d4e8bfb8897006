#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck disable=SC2154 # bats sets stderr
#
# What one device refuses is unknown, and costs nothing else. tests/hosts has the real old kernel.

load helpers

UP='reply port_get : port_state=4 phys_state=5'
NO_QPS='cannot list the qp objects of mana0: Operation not supported'

# The module "both" uses the two devices, and "one" only the second.
setup() {
	scene 'reply sys_get : netns_mode=1' \
		'device mana0 1' "$UP" 'fail EOPNOTSUPP qp_get' 'lasting qp 20 1 1 state=6 module=both' \
		'object mr 1 mrlen=10 module=both' \
		'device b0 1' "$UP" 'object qp 7 port=1 module=both' 'object qp 8 port=1 state=6 module=one'
}

@test "a listing that one device refuses has the other's objects, and then fails" {
	run -1 --separate-stderr rdma resource show qp fields ifname,lqpn
	assert_output "$(lines 'ifname b0 lqpn '{7,8}' ')"
	assert_equal "$stderr" "error: $NO_QPS"
}

@test "so do ports, modes, pools and raw contexts" {
	scene 'device a0 2' 'fail EIO port_get port=1' 'reply port_get : port=2' 'object cq 1' \
		'device b0 1' 'reply port_get : port=1' 'reply stat_get mode=1 : port=1 mode=0' \
		'reply frmr_get : pools{ pool{ queue=1 } }' 'object cq 1' 'reply cq_raw : raw=hex:0a'
	run -1 rdma link
	assert_output "$(lines 'link '{a0/2,b0/1}' ' 'error: cannot read port a0/1: Input/output error')"
	run -1 rdma statistic qp mode
	assert_line --index 0 --partial 'link b0/1'
	assert_line --index 1 --regexp '^error: .* mode of a0/1: .*; .* mode of a0/2: '
	run -1 rdma resource show frmr_pools
	assert_line --index 0 --partial 'dev b0'
	run -1 rdma -r resource show cq
	assert_line --index 0 --partial 'dev b0'
}

@test "rates go on for the ports that answer" {
	scene 'device a0 1' 'fail EIO stat_get' 'device b0 1' 'reply stat_get port=1 : port=1 counters{ counter{ label=x value=1 } }'
	run -0 --separate-stderr rdma statistic show interval 0.01 count 1
	assert_output --regexp '^link b0/1 .*x_per_s 0.0'
	assert_equal "${stderr_lines[0]}" 'warning: cannot read the counters of a0/1: Input/output error'
	refuses 'cannot read the counters of a0/1' rdma statistic show link a0 interval 0.01 count 1
}

@test "a kernel that lacks a listing is told from a device that is gone" {
	scene 'fail EINVAL ctx_get' 'device a0 1' 'object ctx 1' 'device b0 1' 'object ctx 1'
	run -1 rdma resource show ctx
	assert_output 'error: this kernel cannot list ctx objects (Linux 5.13 added that)'
	scene 'device a0 1' 'lasting ctx 900 1 1 pad=100' 'vanish 1'
	run -1 --separate-stderr rdma resource show ctx
	assert_equal "$stderr" 'error: device a0 was removed while it was being read'
}

@test "usage has no partial sum, and the exact one for who uses only the other device" {
	run -0 --separate-stderr rdma usage
	assert_equal "$stderr" "warning: who holds some objects is unknown: $NO_QPS"
	prints "[[\"both\",null,null,1,10,{\"qp\":\"$NO_QPS\"}],[\"one\",1,1,0,0,null]]" \
		json 'map([.owner, .qp, .qp_err, .mr, .mr_bytes, .unlisted])' usage
	prints '[["mana0",20,null],["b0",2,1]]' json 'map([.ifname, .qp, .qp_err])' usage by dev
}

@test "traffic is unknown if some of it may be on a device whose QPs are" {
	local set='object counter 1 port=1 counters{ counter{ label=tx_bytes value=9 } } qps{ qp{ lqpn=7 } }'
	local first=('device a0 1' 'object qp 7 port=1 module=both' "$set" 'device b0 1' 'object pd 1 module=both')

	scene "${first[@]}"
	prints '[9]' json 'map(.tx_bytes)' usage
	scene "${first[@]}" 'fail EIO qp_get'
	prints '[null]' json 'map(.tx_bytes)' usage
}

@test "metrics lack that kind and say why, without an alarm for what a driver never has" {
	run -0 --separate-stderr rdma export cgroups
	assert_equal "$stderr" ''
	assert_line "rdma_cgroup_unlisted_info{device=\"mana0\",kind=\"qp\",reason=\"$NO_QPS\"} 1"
	assert_line 'rdma_cgroup_objects{device="mana0",cgroup="[kernel]",kind="mr"} 1'
	assert_line 'rdma_cgroup_objects{device="b0",cgroup="[kernel]",kind="qp"} 2'
	refute_line --regexp '^rdma_cgroup_(objects.*mana0.*"qp"|qps_in_error.*mana0)|^rdma_collector.* 0$'
}

@test "top warns once, and doctor notes what it could not check" {
	run -0 --separate-stderr rdma top interval 0.01 count 3
	assert_equal "$stderr" "warning: who holds some objects is unknown: $NO_QPS"
	prints "[\"note: not everything was checked: $NO_QPS\"]" \
		json 'map(select(.check | test("unchecked|qps|orphans")) | select(.message | test("GIDs") | not) |
			"\(.severity): \(.message)")' doctor interval 0.01
}

@test "doctor notes a port that does not answer, and checks the next" {
	scene 'reply sys_get : netns_mode=1' 'device a0 2' 'fail EIO port_get port=1' 'reply port_get : port_state=1'
	run -2 --separate-stderr rdma doctor interval 0.01
	assert_line --regexp '^note: a0/2: its state is DOWN'
	assert_line --partial 'note: host: not everything was checked: cannot read port a0/1: Input/output error'
}

@test "a kernel without optional counters is told from a driver without counters" {
	scene 'device a0 1' 'reply stat_get port=1 : counters{ }' 'device b0 1' 'reply stat_get port=1 : counters{ }' 'device c0 1'
	prints 'warning: this kernel has no optional counters (Linux 5.16 added them)' rdma statistic mode
	refuses 'this kernel has no optional counters' rdma statistic unset link a0/1 optional-counters
	refuses 'the driver has no counters for c0/1' rdma statistic mode link c0/1
}
