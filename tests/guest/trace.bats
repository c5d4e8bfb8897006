# SPDX-License-Identifier: GPL-2.0-only
# shellcheck disable=SC2016,SC2154 # quoted shell and jq code; bats sets stderr

load helpers
load nvme

export FIRST=192.0.2.1 SECOND=198.51.100.1 FTRACE=/sys/kernel/tracing/instances/cq

setup_file() {
	add_device rxe rxe0 d0 $FIRST/24
	add_device rxe rxe1 d1 $SECOND/24
	for address in $FIRST $SECOND; do
		nvme_serve "$address"
		nvme_connect "$address"
	done
	mkdir $FTRACE
	echo mono >$FTRACE/trace_clock
	echo rdma_core:cq_{schedule,process,poll} >$FTRACE/set_event
	export -f await nvme_disk nvme_read is_quiet recorded_reads
}

teardown_file() {
	rmdir $FTRACE
	nvme_clear
	clear_scene
}

teardown() {
	stop_background
}

# Has ftrace seen nothing since the last call? Acknowledgements trail the last read.
is_quiet() {
	local before=${entries:-}

	entries=$(grep -h '^entries' $FTRACE/per_cpu/*/stats)
	[[ $entries == "$before" ]]
}

# recorded_reads ADDRESS COUNT: leave ftrace's events in a file named after the address.
recorded_reads() {
	: >$FTRACE/trace
	nvme_read "$1" "$2"
	await is_quiet
	cat $FTRACE/trace >"$BATS_TEST_TMPDIR/$1"
}

# trace_exactly SCRIPT: the kernel does not run a hook that has interrupted itself.
# That is rare, and the command says so; such a run cannot be compared.
trace_exactly() {
	for _ in 1 2 3; do
		run -0 --separate-stderr rdma -j trace cq -- bash -ec "$1"
		[[ $stderr == *'interrupts itself' ]] || break
	done
	assert_equal "$stderr" ''
}

# ftrace_totals DEV ADDRESS: "DEV CQN WAKEUPS COMPLETIONS" for each CQ.
ftrace_totals() {
	awk -v dev="$1" 'match($0, /cq\.id=[0-9]+/) {
		cqn = substr($0, RSTART + 6, RLENGTH - 6)
		wakeups[cqn] += /cq_schedule:/
		if (/cq_poll:/) completions[cqn] += $NF
	} END { for (cqn in wakeups) print dev, cqn, wakeups[cqn], completions[cqn] }' \
		"$BATS_TEST_TMPDIR/$2" | sort -nk2
}

# ftrace_median ADDRESS CQN: nanoseconds from the first cq_schedule to the next cq_process.
ftrace_median() {
	awk -v id="cq.id=$2" '{ for (i = 3; i <= NF && $i != id; i++); } i > NF { next }
		/cq_schedule:/ && !since { since = $(i - 2) + 0 }
		/cq_process:/ && since { printf "%d\n", ($(i - 2) - since) * 1e9; since = 0 }' \
		"$BATS_TEST_TMPDIR/$1" | sort -n | awk '{ all[NR] = $1 } END { print all[int((NR + 1) / 2)] }'
}

our_totals() {
	jq -r '"\(.ifname) \(.cqn) \(.wakeups) \(.completions)"' <<<"$output"
}

is_waiting() {
	[[ $(<"/proc/$1/wchan") == *poll* ]]
}

# hiding FOLDER COMMAND...
hiding() {
	unshare --mount sh -ec 'mount -t tmpfs none "$0"; exec "$@"' "$@"
}

@test "trace cq: counts and times agree with ftrace, and devices with the same cqn stay apart" {
	local cqn median exact

	trace_exactly "recorded_reads $FIRST 150; recorded_reads $SECOND 20"
	assert_equal "$(our_totals)" "$(ftrace_totals rxe0 $FIRST && ftrace_totals rxe1 $SECOND)"
	jq -es '(group_by(.cqn) | any(map(.ifname) == ["rxe0", "rxe1"])) and
		all(.comm == "ib_core" and .completions >= 20 and
		.wake_ns.count <= .wakeups and .wake_ns.count == ([.wake_histogram_ns[].count] | add) and
		(.wake_ns | 0 < .p50 and .p50 <= .p90 and .p90 <= .p99 and .p99 <= .max))' <<<"$output"

	# Loosely: each of the two also times part of the other's work.
	while read -r cqn median; do
		exact=$(ftrace_median $FIRST "$cqn")
		((median > exact / 2 && median < exact * 2)) || fail "cqn $cqn: p50 $median, not $exact"
	done < <(jq -r 'select(.ifname == "rxe0") | "\(.cqn) \(.wake_ns.p50)"' <<<"$output")
}

@test "trace cq: Ctrl-C prints the summary, with a histogram" {
	background "$BATS_TEST_TMPDIR/out" rdma trace cq
	await is_waiting $!
	nvme_read $FIRST 20
	kill -INT $!
	wait $!
	run cat "$BATS_TEST_TMPDIR/out"
	assert_line --regexp '^dev rxe0 cqn [0-9]+ comm \[ib_core\] wakeups [1-9][0-9]* completions [1-9]'
	assert_line --regexp '^    interrupt to poll: count [0-9]+ p50 [0-9.]+[num]?s p90 .* p99 .* max '
	assert_line --regexp '^ +[0-9.]+[num]?s - +[0-9.]+[num]?s +[0-9]+ \|#{40}$'
}

@test "trace cq: stops after the duration, and ends a command that outlasts it" {
	local start=${EPOCHREALTIME/./}

	run -0 --separate-stderr rdma -j trace cq duration 1.5
	assert [ $((${EPOCHREALTIME/./} - start)) -ge 1500000 ]
	assert_output ''
	assert_regex "$stderr" '^warning: no kernel CQ was active'

	run -0 rdma trace cq duration 0.1 -- sleep 86400
	run -1 pgrep -fx 'sleep 86400'
}

@test "trace cq: a failed command gives its status, and its output stays out of the JSON" {
	run -7 --separate-stderr rdma -j trace cq -- bash -c "nvme_read $FIRST 5; echo noise; exit 7"
	jq -es 'length > 0 and all(.ifname == "rxe0")' <<<"$output"
	assert_regex "$stderr" '^noise'
	run -143 rdma trace cq -- sh -c 'kill $$'
}

@test "trace cq: refuses bad words, and says what to do without privilege, BTF or ib_core" {
	refuses "'nonsense'" rdma trace nonsense
	refuses "'nonsense'" rdma trace cq nonsense -- true
	refuses "'soon'" rdma trace cq duration soon
	refuses "missing after 'duration'" rdma trace cq duration -- 1
	refuses "missing after '--'" rdma trace cq --
	refuses "cannot run 'no-such-program'" rdma trace cq -- no-such-program

	refuses 'run it as root' setpriv --bounding-set -sys_admin rdma trace cq duration 1
	refuses 'CONFIG_DEBUG_INFO_BTF=y' hiding /sys/kernel/btf rdma trace cq duration 1
	refuses 'CONFIG_DEBUG_INFO_BTF_MODULES=y' hiding /sys/kernel/btf \
		sh -c ': >/sys/kernel/btf/vmlinux; exec rdma trace cq duration 1'
	refuses 'modprobe ib_core' hiding /sys/module rdma trace cq duration 1
}

# Last, because it takes a device away.
@test "trace cq: a CQ that is freed is reported once, under its device's name" {
	run -0 --separate-stderr rdma -j trace cq -- \
		bash -ec "nvme_read $SECOND 20; nvme_read $FIRST 20; $IPROUTE2 link delete rxe1"
	jq -es '(map([.ifname, .freed]) | unique) == [["rxe0", null], ["rxe1", true]] and
		(group_by([.ifname, .cqn]) | all(length == 1)) and
		any(.freed and .completions >= 20)' <<<"$output"
}
