# SPDX-License-Identifier: GPL-2.0-only
# seconds: 50
# shellcheck disable=SC2016,SC2154 # quoted shell and jq code; bats sets stderr
#
# The life cycle that all tracers share.

load helpers
load nvme

export ADDRESS=192.0.2.1

setup_file() {
	add_device sim sim0 d0 $ADDRESS/24
	nvme_serve $ADDRESS
	nvme_connect $ADDRESS
	export -f nvme_disk nvme_read
}

teardown_file() {
	nvme_clear
	clear_scene
}

teardown() {
	stop_background
}

is_waiting() {
	[[ $(<"/proc/$1/wchan") == *poll* ]]
}

# hiding FOLDER COMMAND...
hiding() {
	unshare --mount sh -ec 'mount -t tmpfs none "$0"; exec "$@"' "$@"
}

programs() {
	/usr/sbin/bpftool prog show | grep -cE ': (tracing|raw_tracepoint|tracepoint|kprobe) ' || true
}

has_no_programs() {
	[[ $(programs) == 0 ]]
}

@test "trace: Ctrl-C prints the summary with histograms, and a missing hook costs only its measure" {
	local rdma=$BATS_TEST_TMPDIR/rdma

	# As if the kernel had inlined the function.
	LC_ALL=C sed s/__ib_process_cq/__ib_no_such_fn/g "$BUILD/rdma" >"$rdma"
	chmod +x "$rdma"
	background "$BATS_TEST_TMPDIR/out" "$rdma" trace cq
	await is_waiting $!
	nvme_read $ADDRESS 20
	kill -INT $!
	wait $!
	run cat "$BATS_TEST_TMPDIR/out"
	assert_line 'warning: not traced: the time in handlers, because this kernel lacks __ib_no_such_fn'
	refute_output --partial 'handlers of a batch'
	assert_line --regexp '^dev sim0 cqn [0-9]+ comm \[ib_core\] wakeups [1-9][0-9]* completions [1-9]'
	assert_line --regexp '^    interrupt to poll: count [0-9]+ p50 [0-9.]+[num]?s p90 .* p99 .* max '
	assert_line --regexp '^ +[0-9.]+[num]?s - +[0-9.]+[num]?s +[0-9]+ \|#{40}$'
	await has_no_programs
}

@test "trace: a program that the kernel refuses costs only its measure, and --debug has the verifier's log" {
	local rdma=$BATS_TEST_TMPDIR/rdma

	# As if the kernel had renamed a member.
	LC_ALL=C sed s/private_data/missing_data/g "$BUILD/rdma" >"$rdma"
	chmod +x "$rdma"
	run -0 --separate-stderr "$rdma" --debug trace cq -- bash -ec "nvme_read $ADDRESS 5"
	assert_line --regexp '^dev sim0 cqn [0-9]+ comm .ib_core. wakeups [1-9]'
	output=$(grep -E '^warning|^debug: hook|CO-RE relocation' <<<"$stderr")
	assert_equal "$(grep ^warning <<<"$output")" \
		'warning: not traced: the CQs of processes, because this kernel refuses the program for ib_uverbs_comp_event_read; --debug says why'
	assert_output --regexp 'failed to resolve CO-RE relocation .*missing_data'
	assert_output --partial 'debug: hook cq_poll: attached as raw_tp/cq_poll'
}

@test "trace: CAP_BPF and CAP_PERFMON suffice, unless Debian's setting forbids kprobes" {
	local as_tracer=(setpriv --reuid 65534 --regid 65534 --clear-groups
		--inh-caps '+bpf,+perfmon' --ambient-caps '+bpf,+perfmon' /proc/self/fd/9 -j trace)

	run -0 --separate-stderr "${as_tracer[@]}" cq -- true 9<"$BUILD/rdma"
	assert_regex "$stderr" 'the CQs of processes, because .* needs root, or kernel.perf_event_paranoid at 2 or less'

	sysctl -q kernel.perf_event_paranoid=2
	chmod a+rw /dev/infiniband/*
	cp "$BUILD"/tests/bin/{slow_reader,cm_peer,verbs_faults} /dev/shm
	run -0 --separate-stderr "${as_tracer[@]}" cq -- "${as_tracer[@]: -3}" cm -- \
		"${as_tracer[@]: -3}" qp -- "${as_tracer[@]: -3}" mr -- /bin/sh -ec "cd /dev/shm; exec >/dev/null
		./slow_reader sim0 1 0; ./cm_peer connect $ADDRESS 7002 1 60000" 9<"$BUILD/rdma"
	sysctl -q kernel.perf_event_paranoid=3
	# Root would lack that hook too.
	refute_regex "$(grep -v 'lacks __ib_qp_event_handler$' <<<"$stderr")" 'not traced'
	grep '^{' <<<"$output"$'\n'"$stderr" | jq -es 'map(select(.ifname == "sim0" and .pid)) |
		any(.wake_ns.count == 1) and any(.outcome == "rejected") and any(.state == "RTS") and
		any(.registrations > 0)'
}

@test "trace: kill -9 leaves nothing attached, and a module that is not loaded is named" {
	background "$BATS_TEST_TMPDIR/out" unshare --mount sh -ec \
		'mount -t tmpfs none /sys/module; mkdir /sys/module/ib_core; exec rdma trace cq'
	await is_waiting $!
	assert [ "$(programs)" -gt 0 ]
	kill -KILL $!
	await has_no_programs
	assert_equal "$(but_start "$BATS_TEST_TMPDIR/out")" \
		'warning: not traced: the CQs of processes, because ib_uverbs is not loaded'
}

@test "trace: events that find no room are counted exactly, and a CQ whose free is among them is let go" {
	local out=$BATS_TEST_TMPDIR/out frees=2

	rdma -o trace cq slower 0 -- bash -c "kill -STOP \$PPID; nvme_read $ADDRESS 500
		slow_reader sim0 1 0 >/dev/null; kill -CONT \$PPID" >"$out" 2>"$out.err"
	[[ $(<"$out.err") =~ ([0-9]+)\ events\ lost:\ the\ output\ did\ not\ keep\ up ]]
	assert_equal "$((BASH_REMATCH[1] + $(grep -c ' took ' "$out")))" \
		"$(($(grep -oP ': count \K[0-9]+' "$out" | paste -sd+) + frees))"
	assert_regex "$(grep slow_reader "$out")" '^dev sim0 .* wakeups 1 .*freed '
}

@test "trace: stops after the duration, and ends a command that outlasts it" {
	run -0 --separate-stderr rdma -j trace cq duration 0.5 -- sleep 86400
	assert_output ''
	assert_regex "${stderr_lines[1]}" '^warning: no CQ was active'
	run -1 pgrep -fx 'sleep 86400'
}

@test "trace: a failed command gives its status, and its output stays out of the JSON" {
	run -7 --separate-stderr rdma -j trace cq -- bash -c "nvme_read $ADDRESS 5; echo noise; exit 7"
	jq -es 'length > 0 and all(.ifname == "sim0")' <<<"$output"
	assert_regex "$(but_start <<<"$stderr")" '^noise'
	run -143 rdma trace cq pid 1 -- sh -c 'kill $$'
}

@test "trace: refuses bad words, and says what to do without privilege, BTF or ib_core" {
	refuses "'nonsense'" rdma trace nonsense
	refuses "'nonsense'" rdma trace cq nonsense -- true
	refuses "'soon'" rdma trace cq duration soon
	refuses "'0'" rdma trace cq pid 0
	refuses "bad slower '1m': expected microseconds, or a time such as" rdma trace cq slower 1m
	refuses 'Wrong device name' rdma trace cq dev nonsense
	refuses "missing after 'duration'" rdma trace cq duration -- 1
	refuses "missing after '--'" rdma trace cq --
	refuses "cannot run 'no-such-program'" rdma trace cq pid 1 -- no-such-program
	refuses "cannot write '/dev/full'" rdma trace cq pid 1 perfetto /dev/full

	refuses 'run it as root' setpriv --bounding-set -sys_admin,-perfmon rdma trace cq duration 1
	refuses 'CONFIG_DEBUG_INFO_BTF=y' hiding /sys/kernel/btf rdma trace cq duration 1
	refuses 'modprobe ib_core' hiding /sys/module rdma trace cq duration 1
}
