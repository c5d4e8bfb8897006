# SPDX-License-Identifier: GPL-2.0-only
# kernels: newest
#
# The tracers on a kernel that preempts their programs.

load ../guest/helpers
load ../guest/trace_wr

teardown() {
	stop_background
	clear_scene
}

@test "trace wr: a thread that preempts another inside a probe leaves both counts exact" {
	cd "$BATS_TEST_TMPDIR"
	assert_regex "$(</sys/kernel/debug/sched/preempt)" '\((lazy|full)\)'
	add_device sim sim0 d0 192.0.2.1/24
	start_posts taskset -c 0 posts preempted sim0
	trace_late_posts 2
}
