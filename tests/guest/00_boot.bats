# SPDX-License-Identifier: GPL-2.0-only
#
# A kernel without RDMA. This file's name puts it before any that loads ib_core.

load helpers

setup() {
	assert [ ! -d /sys/module/ib_core ]
	echo /bin/false >/proc/sys/kernel/modprobe
}

teardown() {
	echo /sbin/modprobe >/proc/sys/kernel/modprobe
}

@test "without ib_core a command says what to do, and help still works" {
	refuses "run 'modprobe ib_core'" rdma link
	refuses "run 'modprobe ib_core'" rdma -j resource show qp
	run rdma statistic qp set link rxe0/1 help
	assert_success
	assert_line --index 0 --partial 'Usage: rdma statistic'
}
