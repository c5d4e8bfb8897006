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
	assert_line --regexp '^note: b0/1: its state is DOWN'
	assert_equal "$(grep a0 <<<"$output")" \
		'note: host: not everything was checked: device a0 was removed while it was being read [unchecked]'
	run -2 rdma doctor dev a0 interval 0.01
	assert_line --index 0 'error: a0: there is no such device [no_devices]'
}

@test "a GSI QP without a port, as Linux 5.10 lists it, is the first port's" {
	scene 'reply sys_get : netns_mode=1' 'device a0 1' 'reply port_get : port_state=4' \
		'object qp 1 type=1 state=6 module=ib_core'
	run -2 --separate-stderr rdma doctor interval 0.01
	assert_line --partial 'error: a0/1: its management QP 1 is in state ERR'
}

@test "the kernel's maxima are a device's limits" {
	scene 'reply sys_get : netns_mode=1' 'device a0 1' 'reply port_get : port_state=4' \
		'reply res_get : summary{ kind{ kind_name=pd count=9 maximum=10 } kind{ kind_name=cq count=9 } }'
	run -2 --separate-stderr rdma doctor interval 0.01
	assert_equal "$(grep device_limit <<<"$output")" 'warning: a0: 9 of its 10 objects of kind pd are in use [device_limit]'
}
