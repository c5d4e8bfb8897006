# SPDX-License-Identifier: GPL-2.0-only
# kernels: 5.10 vendor newest
#
# rdma trace wr under other verifiers, and where the modules have no BTF and other structs.

load ../guest/helpers
load ../guest/trace_wr

teardown() {
	stop_background
	clear_scene
}

@test "the QPs of a running process are found, and its requests counted" {
	cd "$BATS_TEST_TMPDIR"
	add_device rxe rxe0 d0 192.0.2.1/24
	start_posts posts late rxe0
	trace_late_posts 15
}
