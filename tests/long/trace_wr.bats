# SPDX-License-Identifier: GPL-2.0-only
#
# rdma trace wr on all of perftest's programs, and killed at random.

load ../guest/helpers
load ../guest/trace_wr

setup_file() {
	add_device sim sim0 d0 192.0.2.1/24
	add_device sim sim1 d1 198.51.100.1/24
	add_device rxe rxe0 d2 203.0.113.1/24
}

teardown_file() {
	clear_scene
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

teardown() {
	stop_background
	echo 0 >/sys/kernel/debug/rdma_sim/sim0/completion_delay_us
}

trace_each_program() {
	for verb in send write read; do
		trace_perftest "ib_${verb}_bw" "$@"
	done
}

@test "perftest on sim, with ibv_post_send" {
	trace_each_program sim0 post_send
}

@test "perftest on sim, with ibv_wr_*" {
	trace_each_program sim0 wr
}

@test "perftest on rxe, with ibv_post_send" {
	trace_each_program rxe0 post_send
}

@test "perftest on rxe, with ibv_wr_*" {
	trace_each_program rxe0 wr
}

@test "a delay of 20 ms is the median of its QP, within 10%, and of no other" {
	echo 20000 >/sys/kernel/debug/rdma_sim/sim0/completion_delay_us
	start_posts posts ping sim0 sim1
	rdma -j trace wr all pid "$POSTER" duration 3 >out 2>err
	shows 'INDEX(.ifname) | (.sim0.latency_ns.p50 | . >= 18e6 and . <= 22e6) and .sim1.latency_ns.p50 < 2e6'
}

has_no_programs() {
	! bpftool prog show | grep -q 'name p.*__u'
}

# kill_at_random COUNT: the tracer and the process in turn, from the first probe on. So some
# kills come while the probes are being attached, and some while they are detached.
kill_at_random() {
	local modes=(all '' 'all duration 0.2') turn

	for ((turn = 0; turn < $1; turn++)); do
		((turn % 2)) || start_posts posts ping sim0
		rm -f err
		# shellcheck disable=SC2086 # no, one or three words
		background err rdma trace wr pid "$POSTER" ${modes[RANDOM % 3]}
		TRACER=$!
		until is_tracing || has_probes "$POSTER"; do :; done
		sleep "0.$((RANDOM % 4))$((RANDOM % 10))"
		if ((turn % 2)); then
			kill -KILL "$POSTER"
			wait "$POSTER" || assert_equal $? 137
			kill -TERM "$TRACER" 2>/dev/null || true
			wait "$TRACER" || grep -q 'has ended\|no process' err || fail "$(<err)"
		else
			kill -KILL "$TRACER" 2>/dev/null || true
			wait "$TRACER" || true
			await has_no_probes "$POSTER"
			! has_ended "$POSTER" || fail "the process has ended: $(<posted)"
		fi
		await has_no_programs
	done
}

@test "200 kills of either side leave no probe, and never end the process" {
	kill_at_random 200
}
