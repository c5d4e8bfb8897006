# SPDX-License-Identifier: GPL-2.0-only
#
# rdma_sim's memory: windows, and pinned, on-demand and peer regions.

load helpers

setup_file() {
	add_device sim sim0 d0 192.0.2.1/24
}

teardown_file() {
	clear_scene
}

@test "a window opens its range with its rights, until it is bound anew or invalidated" {
	sim_memory sim0 type-1 type-2 other-qp
}

@test "a bind beyond a region's range or rights fails, and a bound region stays" {
	sim_memory sim0 bad-binds bound-region
	assert_equal "$(json 'resource show pd' 'map(select(.pid)) | length')" 0
}

@test "re-registration changes range, PD and rights, or else nothing" {
	sim_memory sim0 reregister
}

@test "pinned regions count against the memlock limit" {
	nobody sim_memory sim0 memlock
}
