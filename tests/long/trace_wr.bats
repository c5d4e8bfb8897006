# SPDX-License-Identifier: GPL-2.0-only
# shellcheck disable=SC2016 # quoted shell code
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
	# An emulated CPU that idles wakes late.
	background spinner chrt --idle 0 sh -c 'while :; do :; done'
	start_posts posts ping sim0 sim1
	rdma -j trace wr all pid "$POSTER" duration 3 >out 2>err
	shows 'INDEX(.ifname) | (.sim0.latency_ns.p50 | . >= 18e6 and . <= 22e6) and .sim1.latency_ns.p50 < 2e6'
}

@test "a tracer that is stuck on its reader still takes the probes off" {
	start_posts posts ping sim1
	mkfifo pipe
	exec 7<>pipe
	dd if=/dev/zero of=pipe oflag=nonblock status=none 2>/dev/null || true
	background err bash -c 'exec rdma trace wr events pid "$1" >pipe 7<&-' - "$POSTER"
	await grep -q '^1 0x1 ' /proc/$!/syscall
	await has_no_probes "$POSTER"
	exec 7<&-
}

# Each post takes 20 ms, and all five are reaped after the last.
@test "requests with one wr_id are paired in order" {
	echo 20000 >/sys/kernel/debug/rdma_sim/sim0/completion_delay_us
	rdma -j trace wr all events -- posts staggered sim0 >out 2>err
	shows 'map(select(.type == "completion") | .time_ns - .duration_ns) as $posted |
		$posted | length == 5 and all(range(4); $posted[. + 1] - $posted[.] >= 2e7)'
}

@test "QPs that have been destroyed make room for later ones" {
	rdma -j trace wr all -- posts churn sim0 >out 2>err || fail "$(<err)"
	shows 'length == 3000 and all(.requests == 1 and .latency_ns.count == 1)'
	run ! grep lost err
}

@test "a function that a QP gets only in RTS is found, as on mlx5" {
	start_posts posts swap sim0
	start_wr pid "$POSTER"
	before=$(breakpoints "$POSTER")
	kill -USR1 "$POSTER"
	await has_more_probes "$POSTER" "$before"
	kill -USR1 "$POSTER"
	wait "$POSTER"
	stop_wr
	shows_as_posted posted 1
	shows '.[0].sampled_fraction < 1'
}

has_more_probes() {
	(($(breakpoints "$1") > $2))
}

@test "job and dev leave out the other processes and devices" {
	local cgroup=/sys/fs/cgroup/slurmstepd.scope/job_7

	echo 20000 >/sys/kernel/debug/rdma_sim/sim0/completion_delay_us
	start_posts posts ping sim0 sim1
	bystander=$POSTER
	start_posts posts ping sim0 sim1
	mkdir -p $cgroup
	echo "$POSTER" >$cgroup/cgroup.procs
	start_wr all job 7 dev sim1 interval 0.2
	await test -s out
	has_no_probes "$bystander"
	stop_wr
	shows "all(.pid == $POSTER and .job == \"slurm:7\" and .ifname == \"sim1\")"
}

programs() {
	bpftool prog show >programs
	grep -c 'name p.*__u' programs || true
}

has_no_programs() {
	[[ $(programs) == 0 ]]
}

# kill_at_random COUNT: the tracer and the process in turn, from the first probe on. So some
# kills come while the probes are being attached, and some while they are detached.
kill_at_random() {
	local modes=(all '' 'all duration 0.1') turn

	for ((turn = 0; turn < $1; turn++)); do
		if ((turn % 2 == 0)); then
			start_posts posts ping sim0
			# It spins, and would triple the time that the tracer takes to start.
			renice 10 "$POSTER" >/dev/null
		fi
		rm -f err
		# shellcheck disable=SC2086 # no, one or three words
		background err rdma trace wr pid "$POSTER" ${modes[RANDOM % 3]}
		TRACER=$!
		until is_tracing || has_probes "$POSTER"; do sleep 0.2; done
		((turn)) || (($(programs))) || has_ended "$TRACER"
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

@test "100 kills of either side leave no probe, and never end the process" {
	kill_at_random 100
}

@test "nor do 100 more" {
	kill_at_random 100
}
