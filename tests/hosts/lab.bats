# SPDX-License-Identifier: GPL-2.0-only
# kernels: nobtf vendor
#
# These kernels stand in for other hosts only while they differ from 6.12 as they should.

load ../guest/helpers

teardown() {
	stop_background
	clear_scene
}

@test "the RDMA modules have no BTF, and carry traffic" {
	local module

	add_device rxe rxe0 net0 10.9.0.1/24
	assert [ -e /sys/kernel/btf/dummy ]
	for module in ib_core ib_cm iw_cm rdma_cm ib_uverbs rdma_ucm rdma_rxe; do
		assert [ -d /sys/module/$module ]
		assert [ ! -e /sys/kernel/btf/$module ]
	done

	background "$BATS_TEST_TMPDIR/server" rping -s -a 10.9.0.1 -C 3
	await eval "$IPROUTE2 resource show cm_id | grep -q LISTEN"
	run -0 timeout 60 rping -c -a 10.9.0.1 -C 3 -V -v
	assert_output --partial 'rdma-ping-2:'
}
