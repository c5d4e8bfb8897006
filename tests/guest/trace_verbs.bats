# SPDX-License-Identifier: GPL-2.0-only
# shellcheck disable=SC2016,SC2154 # quoted shell and jq code; trace sets stderr
#
# `trace verbs`. Each scene is a process, which prints what it knows.

load helpers
load trace
load trace_verbs

export CGROUP=/sys/fs/cgroup/few_verbs

setup_file() {
	add_device rxe rxe0 d0 192.0.2.1/24
	load_sim
	with_sim_parameter max_qp 64 add_device sim sim0 d1 198.51.100.1/24
	echo +rdma >/sys/fs/cgroup/cgroup.subtree_control
	mkdir $CGROUP
	echo rxe0 hca_object=3 >$CGROUP/rdma.max
}

teardown_file() {
	clear_scene
	rmdir $CGROUP
	echo -rdma >/sys/fs/cgroup/cgroup.subtree_control
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	: >programs
}

teardown() {
	stop_background
}

@test "each verb is counted under one name however it comes, and the data path is not" {
	trace_exactly verbs events interval 0.1 perfetto timeline -- sh -ec 'exec >programs
		verbs_calls rxe0 ways 7; verbs_calls sim0 ways 7; verbs_calls sim0 traffic 20'
	assert_equal "$stderr" ''
	counts_ways 0 rxe0 7
	counts_ways 1 sim0 7
	holds 'of(0) | map(select(.type == "call" and .verb == "dealloc_pd").via) ==
		[range(7) | "write", "ioctl", "ioctl"]'
	holds 'of(2) | totals | .modify_qp == [6, 0] and all(.[1] == 0) and
		(keys | any(test("post|poll|notify")) | not)'
	holds --slurpfile timeline timeline 'map(select(.type != "verb").verb) | length > 100 and
		sort == ($timeline[0].traceEvents | map(select(.ph == "X").name) | sort)'
}

@test "failed gives a reason where there is evidence, and is silent on a healthy program" {
	trace_exactly verbs failed -- sh -ec 'exec >programs
		for dev in rxe0 sim0; do verbs_calls $dev oversize; verbs_calls $dev misuse; done
		verbs_faults rxe0 memlock; verbs_faults rxe0 cgroup $CGROUP/cgroup.procs
		verbs_calls rxe0 traffic'
	assert_equal "$stderr" ''
	explains_sizes 0
	explains_misuse 1
	explains_sizes 2
	explains_misuse 3
	holds 'of(4) | failures | map([.verb, .errno, .cause, .reason]) == [["reg_mr", "ENOMEM", "memlock",
		"the memlock limit (ulimit -l) is 2.0MiB: 1.0MiB is pinned, and 1.5MiB more does not fit"]]'
	holds 'of(5) | failures | map(.verb) == ["reg_mr", "alloc_pd"] and all(.errno == "EAGAIN" and
		.cause == "cgroup" and (.reason | test("few_verbs. has reached its limit of hca_object=3"))) and
		(last | has("bytes") | not)'
	holds '(map(.pid) | unique) == ($programs[:6] | map(.pid) | sort) and
		all(.type == "failure" or .failures > 0)'
}

@test "a QP that the driver refuses is named, and the device's limit only if it is reached" {
	local line='failure dev sim0 pid [0-9]+ comm hold verb create_qp took [0-9.]+.s errno'

	echo 50 >/sys/kernel/debug/rdma_sim/sim0/fail_nth_qp
	run -1 rdma -o trace verbs failed -- sh -c 'hold sim0 qp=60,rc,reset || hold sim0 qp=70,rc,reset'
	assert_line --regexp "^$line ENOMEM reason the driver or the kernel refused it: Cannot allocate memory \$"
	assert_line --regexp '^dev sim0 pid [0-9]+ comm hold verb create_qp calls 50 failures 1 '
	assert_line --regexp "^$line ENOSPC reason the process holds 64 QPs, and the device's limit is 64 \(max_qp\) \$"

	start_holder sim0 qp=64,rc,reset
	run -1 rdma -o trace verbs failed -- hold sim0 qp=1,rc,reset
	assert_line --regexp "^$line ENOSPC reason by a count just after the call, 64 QPs were in use, and the device's limit is 64 "
}

# reason_after COMMAND...: that of the one failure in it, from a tracer that counts only afterwards.
reason_after() {
	local tracer

	background out rdma -o trace verbs failed
	tracer=$!
	await grep -q '^Tracing' out
	kill -STOP $tracer
	"$@"
	kill -CONT $tracer
	await grep -q '^failure' out
	run -0 sed -n 's/^failure.* errno //p' out
}

fail_a_qp_and_fill_up() {
	echo 1 >/sys/kernel/debug/rdma_sim/sim0/fail_nth_qp
	run -1 hold sim0 qp=1,rc,reset
	start_holder sim0 qp=1,rc,reset
}

@test "a device that gives away its last QP after a failure is not blamed for it" {
	start_holder sim0 qp=63,rc,reset
	reason_after fail_a_qp_and_fill_up
	assert_output --partial 'ENOMEM reason the driver or the kernel refused it'
}

has_cqs() {
	(($(rdma resource show cq dev sim1 | wc -l) == $1))
}

fail_a_cq_and_free_one() {
	run -1 hold sim1
	kill -USR1 "$HOLDER"
	await has_cqs 63
}

@test "a device that was full is blamed although an object has been freed since" {
	with_sim_parameter max_objects 64 add_device sim sim1 d2 203.0.113.1/24
	start_holder sim1 cq=$((64 - 1 - $(rdma resource show cq dev sim1 | wc -l)))
	reason_after fail_a_cq_and_free_one
	assert_output --partial "64 CQs were in use, and the device's limit is 64 (max_cq)"
}

@test "slower and dev leave out the other calls" {
	trace_exactly verbs slower 200us dev rxe0 -- sh -ec 'exec >programs
		verbs_faults rxe0 sizes; verbs_calls rxe0 ways 100; verbs_calls sim0 ways 1'
	holds 'all(.ifname == "rxe0" and (.duration_ns // .latency_ns.max) >= 2e5) and
		(of(0) | any(.type == "call" and .verb == "reg_mr" and .bytes == 32 * 1048576 and
			.duration_ns <= .seen.large_ns and .duration_ns > .seen.large_ns / 2)) and
		(of(1) | map(select(.type != "verb")) | length < 800)'
}
