# SPDX-License-Identifier: GPL-2.0-only
# seconds: 110
# shellcheck disable=SC2016,SC2154 # quoted shell and jq code; bats sets stderr
#
# What the tracers' filters match, what they say of what they cannot see, and how they end.

load helpers

export ADDRESS=192.0.2.1 CGROUPS=/sys/fs/cgroup FREEZER=/run/freezer
export SLURM=$CGROUPS/slurmstepd.scope POD=0a1b2c3d-0000-1111-2222-333344445555

# in_cgroup FOLDER COMMAND...
in_cgroup() {
	mkdir -p "$1"
	echo $BASHPID >"$1/cgroup.procs"
	exec "${@:2}"
}

setup_file() {
	add_device sim sim0 d0 $ADDRESS/24
	add_device rxe rxe0 d1 198.51.100.1/24
	mkdir $FREEZER
	mount -t cgroup -o freezer none $FREEZER
	export -f await in_cgroup
}

teardown_file() {
	clear_scene
	find $SLURM $CGROUPS/{kubepods,other} $FREEZER/slurm -depth -type d -delete 2>/dev/null || true
	umount $FREEZER
	rmdir $FREEZER
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

teardown() {
	stop_background
}

holds() {
	jq -es "length > 0 and ($1)" out || fail "$(cut -c -300 out err)"
}

# start_tracer OUTPUT WORD...: with a command that says its pid. Sets $TRACER and $COMMAND.
start_tracer() {
	rm -f child
	background err bash -c 'exec rdma "${@:2}" >"$1" 7<&-' - "$@"
	TRACER=$!
	await test -s child
	COMMAND=$(<child)
}

# ends_with STATUS: the tracer does, and its command has ended first.
ends_with() {
	local status=0

	await has_ended "$TRACER"
	wait "$TRACER" || status=$?
	assert_equal $status "$1"
	has_ended "$COMMAND"
}

@test "trace: a filter that cannot match is refused" {
	refuses 'there is no process 2147483647' rdma trace mr pid 2147483647
	refuses '2 is a kernel thread' rdma trace qp pid 2
	refuses "no process that /proc shows is in job '7'" rdma trace cq job 7
	refuses "'job' needs the /proc of this pid namespace" unshare -pf rdma trace cm job 7

	background zombie perl -e '$| = 1; print fork || exit; sleep'
	await test -s zombie
	await has_ended "$(<zombie)"
	refuses "process $(<zombie) has ended" rdma trace mr pid "$(<zombie)"

	background /dev/null in_cgroup $SLURM/job_7 sleep 86400
	await grep -q job_7 /proc/$!/cgroup
	refuses "process 1 is not in job '7'" rdma trace mr job 7 pid 1
	refuses "is in job '8'" rdma trace mr job 7,8
}

@test "trace: a thread stands for its process, and silence under a filter is not that of the host" {
	start_holder rxe0 thread churn=mr
	for thread in "/proc/$HOLDER"/task/*; do
		[[ ${thread##*/} == "$HOLDER" ]] || break
	done
	rdma -j trace mr pid "${thread##*/}" interval 0.1 -- bash -c 'await test -s out' >out 2>err
	holds "all(.pid == $HOLDER and .registrations > 0)"

	run -0 --separate-stderr rdma trace mr failed events duration 0.3
	assert_output ''
	assert_equal "${stderr_lines[1]}" 'warning: nothing matched the filters'
}

@test "trace: in a pid namespace pids are its own, and a process outside has none" {
	start_holder sim0 name=outsider churn=mr
	unshare -pfm --mount-proc bash -ec 'hold rxe0 churn=mr >ready & await test -s ready; echo $! >inner
		rdma -j trace mr pid $! interval 0.1 -- bash -c "await test -s filtered" >filtered
		rdma -j trace mr interval 0.1 -- bash -c "await grep -q outsider out; await grep -q rxe0 out" >out' 2>err
	holds "map([.ifname, .pid]) | unique == [[\"rxe0\", $(<inner)], [\"sim0\", null]]"
	mv filtered out
	holds "all(.pid == $(<inner) and .ifname == \"rxe0\")"
}

@test "trace mr: in a pid namespace, more processes than the table holds are all counted" {
	unshare -pfm --mount-proc rdma -j trace mr -- bash -ec \
		'verbs_faults sim0 relay; await awk "END { exit NR < 551 }" out; verbs_faults sim0 relay' >out 2>err
	holds 'map(select(.registrations == 1).pid) | unique | length == 1102'
	refute_regex "$(<err)" lost
}

@test "trace: says that its device has gone, and follows one that takes its name" {
	add_device sim sim1 d2 203.0.113.1/24
	rdma -j trace mr dev sim1 -- bash -ec 'rdma link delete sim1; await grep -q gone err
		rdma link add sim1 type sim netdev d2; await test -e /sys/class/infiniband_verbs/uverbs2
		verbs_faults sim1 memlock; verbs_faults sim0 memlock' >out 2>err
	holds 'all(.ifname == "sim1") and any(.cause == "memlock")'
	assert_equal "$(grep ^warning err)" $'warning: device sim1 is gone\nwarning: there is a device sim1 again'

	rdma trace mr dev sim1 -- bash -ec 'rdma dev set sim1 name sim2; await grep -q called err
		rdma link delete sim2' 2>err
	assert_equal "$(grep ^warning err)" \
		"$(printf 'warning: %s\n' 'device sim1 is now called sim2' 'device sim2 is gone' \
			'there is no record, but see the warnings above')"
}

@test "trace: a job includes what starts in it later, under cgroup v2, v1 and in a pod" {
	local pod=$CGROUPS/kubepods/burstable/pod$POD folder

	for folder in $SLURM/job_41/step_0 $FREEZER/slurm/uid_0/job_42/step_0 $pod/pause; do
		background /dev/null in_cgroup "$folder" sleep 86400
		await grep -qsx $! "$folder/cgroup.procs"
	done
	# Each stays until the tracer has had its chance to read its job.
	cat >steps <<-END
		step() { (RANK=\$1 in_cgroup \$2 hold sim0 mr=1 >ready.\$1) & await test -s ready.\$1; }
		step 3 $SLURM/job_410/step_0; step 4 $CGROUPS/other/job_41; step 5 $FREEZER/slurm/uid_0/job_43
		step 0 $SLURM/job_41/step_1/task_0; step 1 $FREEZER/slurm/uid_0/job_42/step_1; step 2 $pod/main
		await grep -q '"rank":2' out
		kill \$(jobs -p); wait
	END
	rdma -j trace mr job 41,slurm:42,$POD events -- bash steps >out 2>err
	holds 'group_by(.type) | length == 2 and all(map([.job, .rank]) | sort ==
		[["pod:0a1b2c3d", 2], ["slurm:41", 0], ["slurm:42", 1]])'
}

@test "trace: cq, cm and qp take a job too" {
	local tracer

	background /dev/null in_cgroup $SLURM/job_44/step_0 sleep 86400
	await grep -q job_44 /proc/$!/cgroup
	echo "slow_reader rxe0 2 100; cm_peer accept $ADDRESS 7001 1 200 cm_peer connect $ADDRESS 7001 1 60000" >work
	rdma -j trace cq job 44 -- rdma -j trace cm job 44 -- rdma -j trace qp job 44 -- bash -ec \
		"exec >/dev/null; bash work; SLURM_PROCID=9 in_cgroup $SLURM/job_44/step_1 bash work" >all 2>&1
	for tracer in wakeups role qp-type; do
		grep "^{.*\"$tracer\"" all >out
		holds 'all(.job == "slurm:44" and .rank == 9)'
	done
}

@test "the rates of a counter set name its job, though the kernel names no process" {
	mkdir -p $SLURM/job_45
	background ready in_cgroup $SLURM/job_45 env RANK=6 hold sim0 qp=1,rc,rts
	await test -s ready
	rdma statistic qp bind link sim0/1 pid $!
	rdma -j statistic qp show interval 0.01 count 1 >out 2>err
	holds 'all(.job == "slurm:45" and .rank == 6 and .pid == null and .time > "2")'
	rdma -j statistic qp show interval 0.01 count 1 fields owner,tx_bytes >out 2>err
	holds 'map(del(.time)) == [{ owner: "hold", tx_bytes_per_s: 0 }]'
}

@test "trace: a record has the time of its event, after that of the start line" {
	local before=$EPOCHREALTIME times

	# The tracer is stopped, so it prints only after the second reading of the clock.
	TZ=XYZ-5:30 rdma -j trace mr failed -- bash -ec 'await grep -q ^Tracing err; kill -STOP $PPID
		verbs_faults sim0 memlock; echo $EPOCHREALTIME >after; kill -CONT $PPID' >out 2>err
	holds 'all(.time | test("^[0-9-]{10}T[0-9:]{8}[.][0-9]{6}[+]05:30$"))'
	times=$(echo "$before"; { sed -n 's/^Tracing memory registrations since //p' err
		jq -r 'select(.type == "refusal").time' out; } | date -f - +%s.%6N; cat after)
	assert_equal "$(sort -nu <<<"$times" | xargs)" "$(xargs <<<"$times")"
	assert_equal "$(wc -l <<<"$times")" 4

	run -0 --separate-stderr rdma -t trace mr -- verbs_faults sim0 memlock
	assert_line --regexp '^[0-9T:.+-]{32} refusal dev sim0 '
	assert_line --regexp '^[0-9T:.+-]{32} dev sim0 .* registrations 1 '
	assert_line --regexp '^    latency: '
}

@test "trace: SIGHUP, SIGQUIT and SIGTERM end the trace, its timeline and its command" {
	local signal

	for signal in HUP QUIT TERM; do
		start_tracer out -j trace mr events perfetto timeline -- sh -c 'echo $$ >child; exec hold sim0 mr=3'
		await grep -q ready err
		kill -$signal "$TRACER"
		ends_with 0
		holds 'last.registrations == 3'
		assert_equal "$(jq '[.traceEvents[] | select(.ph == "X")] | length' timeline)" 3
	done
}

@test "trace: a closed pipe ends the trace and its command, also while there is nothing to print" {
	mkfifo pipe
	exec 7<>pipe
	start_tracer pipe trace mr perfetto timeline -- sh -c 'echo $$ >child; exec sleep 86400'
	exec 7<&-
	await has_ended "$TRACER"
	wait "$TRACER" || [[ $? == 141 ]] || grep -q 'Broken pipe' err
	has_ended "$COMMAND"
	assert_equal "$(jq '.traceEvents | length' timeline)" 1
}

@test "trace: a stalled reader keeps neither a signal nor the duration from ending the trace" {
	local flood=(-- sh -c 'echo $$ >child; exec hold sim0 churn=mr >/dev/null')

	mkfifo pipe
	exec 7<>pipe
	start_tracer pipe -j trace mr events "${flood[@]}"
	await grep -qs pipe_write "/proc/$TRACER/wchan"
	kill -TERM "$TRACER"
	ends_with 1
	assert_equal "$(tail -n 1 err)" 'error: the output is cut short: its reader has stalled'

	# The pipe is full now, and not even the start line gets through.
	dd if=/dev/zero of=pipe bs=1 oflag=nonblock 2>/dev/null || true
	rm child
	background err bash -c 'exec rdma trace mr events duration 3 "$@" >pipe 2>&1' - "${flood[@]}"
	TRACER=$!
	await test -s child
	COMMAND=$(<child)
	ends_with 1
}
