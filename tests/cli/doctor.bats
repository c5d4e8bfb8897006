#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck disable=SC2154 # bats sets stderr
#
# rdma doctor, in what a real kernel cannot be timed to do.

load helpers

@test "a device that goes during the check has no findings, and the others have theirs" {
	scene 'reply sys_get : netns_mode=1' \
		'device a0 1' 'reply port_get : port_state=1' 'object pd 1 module=nvme' 'vanish 1' \
		'device b0 1' 'reply port_get : port_state=1'
	run -2 --separate-stderr rdma doctor interval 0.01
	assert_line --regexp '^error: b0/1: its state is DOWN'
	refute_output --partial a0
	assert_regex "$stderr" '^warning: a0 was removed during the check'
	refuses 'a0 was removed' rdma doctor dev a0 interval 0.01
}
