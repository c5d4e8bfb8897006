#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck disable=SC2154 # bats sets stderr
#
# --debug: what its log holds, and what it must not.

load helpers

setup() {
	scene 'device a0 1 fw=1 dim=1 node_guid=0xabc future=7' 'fail EEXIST set : "it is taken"' \
		'object srq 3 qps{ qp{ min=20 max=23 } }' 'object cq 5 pid=9' \
		'object cm_id 1 port=1 src=hex:02001d2fc0000201' \
		'route junk=hex:02200000fe00000100000000080004000100000008000700c0000201'
}

# logs WORD...: leaves the log in $output, without its prefix and the sockets' numbers.
logs() {
	run sed -En 's/^debug: (socket [0-9]+ )?//p' < <(rdma --debug "$@" 2>&1 >/dev/null)
}

@test "the log begins with the versions, and changes neither output nor status" {
	run -0 --separate-stderr rdma -j dev --debug
	assert_output "$(rdma -j dev)"
	assert_regex "${stderr_lines[0]}" '^debug: rdma-tools [0-9.]+ on Linux '
	assert_equal "${stderr_lines[0]#* on Linux }" "$(uname -rm)"
	assert_equal "$(grep -v '^debug: ' <<<"$stderr")" ''
	run -1 rdma --debug dev show b0
	assert_equal "${lines[-1]}" 'Wrong device name - b0'
}

@test "-deb is the shortest that means --debug" {
	for option in -d -de -det --d --de --det; do
		prints "$(rdma --details dev)" rdma $option dev
	done
	for option in -deb -debug --deb --debug; do
		prints "$(rdma --debug dev 2>&1)" rdma $option dev
	done
	refuses "unknown option '--debugs'" rdma --debugs dev
	prints a0 rdma --complete --debug dev delete a
}

@test "requests and replies are decoded, with their nests" {
	logs resource show srq
	assert_line 'sent GET seq 1 length 16 flags 0x301 REQUEST DUMP'
	assert_output --partial "$(lines '  DEV_NAME "a0"' '  PORT_INDEX 1' '  DEV_INDEX 0' '  FW_VERSION "1"' '  DEV_DIM 1' \
		'  NODE_GUID 0xabc' '  attribute 999 (4 bytes)' 'received NLMSG_DONE seq 1 length 20 flags 0x100 CAPPED' '  success')"
	assert_output --partial "$(lines '      RES_SRQN 3' '      RES_QP (20 bytes)' '        RES_QP_ENTRY (16 bytes)' \
		'          MIN_RANGE 20' '          MAX_RANGE 23')"
	logs resource show cm_id
	assert_line '      RES_SRC_ADDR 192.0.2.1 port 7471'
}

@test "a refusal has its errno and the kernel's words" {
	logs dev set a0 name b0
	assert_line --regexp '^sent SET seq [0-9]+ length 32 flags 0x5 REQUEST ACK$'
	assert_output --partial "$(lines 'CAPPED ACK_TLVS' '  error 17: File exists' '  reason "it is taken"')"
}

@test "each look-up of a batch is there, and so is rtnetlink" {
	logs resource show cq cqn 4-6
	assert_equal "$(grep -c '^sent RES_CQ_GET' <<<"$output") $(grep -c '^  error 2:' <<<"$output")" '3 2'
	assert_output --regexp $'received RES_CQ_GET seq 2 [^\n]*\n  RES_CQN 5\n  RES_PID 9\n'
	logs gid get to 192.0.2.7
	assert_output --regexp $'sent RTM_GETROUTE [^\n]*\n  RTA_DST 192.0.2.7\nreceived RTM_NEWROUTE [^\n]*\n  RTA_OIF 1\n  RTA_PREFSRC 192.0.2.1$'
}

@test "no memory key is in the log, wherever the kernel puts it" {
	local key=0x5ec2e7 command

	scene 'device a0 1' "object mr 1 lkey=$key rkey=$key future=$key driver{ str=key u32=$key str=idx u64=$key }" \
		"object pd 1 dma_lkey=$key global_rkey=$key" 'reply mr_raw : raw=hex:356563326537' \
		'device b0 1' 'object mr 1 junk=hex:e7c25e00'
	for command in 'show pd' 'show mr' '-r show mr'; do
		# shellcheck disable=SC2086
		logs resource $command
		assert_line --regexp 'KEY \(hidden\)$'
		refute_output --regexp "5ec2e7|e7c25e|356563|$((key))"
	done
	assert_line '  RES_RAW (6 bytes)'
	assert_line '      4 malformed bytes'
}

@test "a name in the log stays text, and nests end somewhere" {
	scene "device hex:1b5b324a0aff00 1 $(printf 'driver{ %.0s' {1..40}; printf '} %.0s' {1..40})"
	logs dev
	assert_line '  DEV_NAME "\x1b[2J\x0a\xff"'
	refute_line --regexp '^ {18}'
}
