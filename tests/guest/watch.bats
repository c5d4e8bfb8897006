# SPDX-License-Identifier: GPL-2.0-only
# seconds: 240
# shellcheck disable=SC2016,SC2153,SC2154 # quoted shell and jq code; bats and the helpers set variables
#
# rdma watch

load helpers
load sim
load watch

export CGROUP=/sys/fs/cgroup/slurmstepd.scope

setup_file() {
	add_device sim sim0 d0 192.0.2.1/24
	add_device sim sim1 d2 192.0.2.2/24
	add_device rxe rxe0 d1 198.51.100.1/24
	chmod a+rw /dev/infiniband/*
	mkdir -p $CGROUP/job_7
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

teardown() {
	stop_background
	[[ ! -e /sys/class/infiniband/rxe1 ]] || rdma link delete rxe1
	ip link set d0 up
	[[ ! -e /sys/class/infiniband/sim0 ]] || await gid_index sim0 >/dev/null
}

teardown_file() {
	clear_scene
	rmdir $CGROUP/job_7 $CGROUP
}

# start_pair SERVER_DEV CLIENT_DEV PROGRAM...: without end, as $SERVER and as $CLIENT, rank 3 of job 7.
# They poll, and would take most of a guest's one CPU.
start_pair() {
	local port=$((18900 + 10 * BATS_TEST_NUMBER + ++pairs))
	local words=(nice -n 10 "${@:3}" -x "$(gid_index "$1")" -F -s 4096 --run_infinitely -D 600)

	serve $port "${words[@]}" -d "$1"
	SERVER=$!
	background client env SLURM_PROCID=3 sh -c 'echo $$ >$CGROUP/job_7/cgroup.procs; exec "$@"' sh \
		"${words[@]}" -d "$2" -p $port 127.0.0.1
	CLIENT=$!
	await moves $CLIENT
}

@test "the process, the peer and the cause of a failure are given although the job exits at once" {
	local -A causes=([no-peer]='^retries exceeded' [bad-rkey]='^remote access error'
		['no-buffer 1']='^RNR retries exceeded')
	local -A peers=([sim0]=192.0.2.1 [rxe0]=198.51.100.1)
	local dev fault first second

	start_watch
	for dev in sim0 rxe0; do
		for fault in "${!causes[@]}"; do
			if [[ $fault == no-peer ]]; then brief_job $dev 'second err' no-peer; else brief_job $dev "$fault"; fi
			read -r first second <numbers
			await_logged --arg cause "${causes[$fault]}" "of($JOB) |
				(only(\"qp_failed\") | map(select(.lqpn == $first)) | length == 1 and all(.severity == \"error\" and
					[.ifname, .port, .comm, .peer, .rqpn, .peer_pid, .count] ==
						[\"$dev\", 1, \"sim_traffic\", \"${peers[$dev]}\", $second, $JOB, 1] and
					(.cause | test(\$cause)))) and
				(only(\"process_exit\") | length == 1 and all(.message | test(\"exited with status 0, after\")))"
			# The QP that its owner closed has not failed.
			[[ $fault != no-peer ]] || assert_logged "of($JOB) | all(.lqpn != $second)"
		done
		await_logged "of($(verbs_faults $dev overrun | jq .pid)) | any(.ifname == \"$dev\" and .peer == \"${peers[$dev]}\" and (.cause | test(\"overrun\")))"
	done
	stop_watch
	assert_logged 'all(.time | test("^20..-..-..T")) and any(.event == "errors_rising" and .ifname == "sim0")'
	# Linux 6.1 has no one function through which the events of kernel QPs pass.
	[[ $GUEST_SERIES != 6.1 ]] || sed -i '/^warning: not traced: asynchronous events of kernel QPs/d' err
	assert_regex "$(<err)" '^Watching for failures since [^ ]+$'
}

@test "a job that began before the watch is known by its job and rank when its link goes down" {
	start_pair sim1 sim0 ib_write_bw
	start_traffic rxe0
	traffic connect
	start_watch
	traffic 'no-buffer 1'
	ip link set d0 down
	await_logged "of($CLIENT) | any(.event == \"process_exit\")"
	stop_watch
	assert_logged 'only("port_down") | map([.ifname, .port, .severity]) == [["sim0", 1, "error"]]'
	assert_logged "of($CLIENT) | only(\"qp_failed\") | map([.job, .rank, .peer, .peer_pid, .cause]) ==
		[[\"slurm:7\", 3, \"192.0.2.2\", $SERVER, \"retries exceeded: the peer did not answer; its port is DOWN\"]]"
	assert_logged "map(select(.ifname == \"rxe0\" and .pid)) | map([.lqpn, .peer, .rqpn, .cause[:20]]) ==
		[[$FIRST, \"198.51.100.1\", $SECOND, \"RNR retries exceeded\"]]"
}

@test "a failure names the end of its peer's process, and idle QPs on a lost link are cut off" {
	start_watch
	start_pair sim1 sim0 ib_write_bw
	kill -KILL "$SERVER"
	await_logged "of($CLIENT) | only(\"qp_failed\") | map([.peer_pid, .cause]) == [[$SERVER,
		\"retries exceeded: the peer did not answer; the peer's process was killed by signal 9 (Killed)\"]]"
	await_logged "of($SERVER) | map([.event, .severity]) == [[\"process_exit\", \"note\"]]"
	start_traffic sim0
	traffic connect
	ip link set d0 down
	await_logged 'only("qp_cut_off") | map([.comm, .peer, .cause]) == [["sim_traffic", "192.0.2.1", "its port is DOWN"]]'
}

@test "a lost link is the cause only of what it was down for, on rxe too" {
	local job

	# A device of its own: rxe fails QP 1 with the rest, and makes no connection after that.
	add_device rxe rxe1 d4 198.18.0.1/24
	start_watch
	pause_watch
	brief_job sim0 bad-rkey
	start_traffic rxe1
	traffic connect
	job=$(pgrep -x sim_traffic)
	ip link set d0 down
	ip link set d4 down
	kill -CONT "$WATCH"
	await_logged "of($job) | any(.peer == \"198.18.0.1\" and .cause == \"its port is DOWN\")"
	stop_watch
	assert_logged "of($JOB) | length == 3 and all(.cause | test(\"port\") | not)"
	assert_logged 'only("port_down") | map([.ifname, .severity]) == [["sim0", "warning"], ["rxe1", "error"]]'
}

@test "QPs that are closed and connected again have not failed, and inherited ones are the heir's" {
	local heir

	start_holder sim0 qp=1,rc,rts heirs=1
	await has_ended "$HOLDER"
	heir=$(pgrep -x hold | grep -vx "$HOLDER")
	echo "$heir" >>background
	start_watch
	start_traffic rxe0
	traffic connect
	for _ in {1..40}; do
		traffic err 'second err' reset 'second reset' init 'second init' connect
	done
	ip link set d0 down
	await_logged 'any(.event == "qp_cut_off")'
	stop_watch
	assert_logged "map(select(.pid) | [.event, .pid]) == [[\"qp_cut_off\", $heir]]"
}

# A zombie has a cgroup still, but no environment.
@test "a rank is remembered although its process has ended and is not yet reaped" {
	local steps

	mkfifo steps
	exec {steps}<>steps
	background answers env SLURM_PROCID=3 sh -c 'echo $$ >$CGROUP/job_7/cgroup.procs
		sim_traffic sim0 <steps & exec sleep infinity' {steps}>&-
	echo connect >&$steps
	await grep -qx 'done' answers
	start_watch {steps}>&-
	pause_watch
	printf '%s\n' bad-rkey rts >&$steps
	exec {steps}>&-
	await has_ended "$(pgrep -x sim_traffic)"
	kill -CONT "$WATCH"
	await_logged 'any(.event == "qp_failed")'
	stop_watch
	assert_logged 'any(.event == "connection_failed") and all(.[] | select(.pid); .job == "slurm:7" and .rank == 3)'
}

@test "a stall is told once, with its cause, and so is its end; a healthy job is not spoken of" {
	local healthy

	start_pair sim0 sim0 ib_write_bw
	healthy="$SERVER, $CLIENT"
	start_pair sim0 sim0 ib_send_bw
	# It takes two looks to call a process stopped, and there may be only two.
	kill -STOP "$SERVER"
	start_watch
	await_logged 'any(.event == "qp_stalled")'
	kill -CONT "$SERVER"
	await_logged 'any(.event == "qp_resumed")'
	stop_watch
	assert_logged "map(select(.pid)) | map([.event, .pid, .peer_pid]) ==
		[[\"qp_stalled\", $CLIENT, $SERVER], [\"qp_resumed\", $CLIENT, $SERVER]] and
		(.[0].cause | test(\"no receive posted; the peer.s process $SERVER is stopped\")) and
		all(.pid | IN($healthy) | not)"
}

@test "failed connections and registrations are told, and clean ones and their ends are not" {
	local dev

	start_watch
	for dev in 192.0.2.1 198.51.100.1; do
		cm_peer accept $dev 7002 3 0 cm_peer connect $dev 7002 3 60000
	done
	pair sim0 sim1 ib_send_bw -n 100
	stop_watch
	assert_equal "$(<log)" ''

	start_watch
	cm_peer connect 198.51.100.1 7001 1 60000 >refused
	for dev in rxe0 sim0; do
		verbs_faults $dev memlock
		verbs_faults $dev paths
	done >scenes
	stop_watch
	assert_logged "of($(jq .pid refused)) | map([.event, .peer]) == [[\"connection_failed\", \"198.51.100.1\"]] and
		all(.message | test(\"a connection to 198.51.100.1 port 7001 has failed: .*listen\"))"
	assert_logged 'only("registration_failed") | map(.ifname) == ["rxe0", "sim0"] and
		all(.severity == "error" and (.cause | test("^the memlock limit")))'
	assert_logged 'only("connection_failed") | map(select(.cause == "wrong GID index: entry 7 is empty") | .ifname) ==
		["rxe0", "sim0"]'
}

@test "devices, ports and GIDs are followed as they come and go" {
	start_watch
	add_device sim sim2 d3 203.0.113.1/24
	await_logged 'any(.event == "device_added")'
	ip link set d3 down
	await_logged 'any(.event == "port_down")'
	ip link set d3 up
	ip address add 192.0.2.9/24 dev d0
	await_logged 'any(.event == "gid_added" and .ifname == "sim0")'
	ip address delete 192.0.2.9/24 dev d0
	rdma dev set sim2 name other
	await_logged 'any(.event == "device_renamed")'
	rdma link delete other
	stop_watch
	assert_logged 'map(select(.event | test("^(device|port)")) | "\(.severity) \(.message)") == [
		"note sim2 has been added", "warning sim2/1 is DOWN", "note sim2/1 is ACTIVE",
		"note sim2 is now called other", "note other is gone"]'
	assert_logged 'map(select(.ifname == "sim0") | .message) ==
		["sim0/1 has gained GID 2: 192.0.2.9 (RoCE v2 on d0)", "sim0/1 has lost GID 2: 192.0.2.9 (RoCE v2 on d0)"]'
}

@test "a burst is folded with a count, and lost events are said" {
	local steps=()

	for _ in {1..20}; do steps+=(bad-rkey reset 'second reset' init 'second init' connect); done
	start_watch
	brief_job sim0 "${steps[@]}"
	pause_watch
	hold sim0 qp=10000,rc,rtr | head -1 >held 3>&- &
	await test -s held
	pkill -x hold
	await sh -c '! pgrep -x hold'
	kill -CONT "$WATCH"
	stop_watch
	assert_logged 'only("qp_failed") | map(select(.cause | test("^remote")) | .count) == [1, 1, 1, 17]'
	assert_logged 'only("events_lost") | any(.message | test("^[0-9]+ events were lost"))'
}

@test "with a command it watches only that, also its orphans, and passes on signals and the status" {
	printf '%s\n' connect bad-rkey >steps
	start_holder sim0 unheard
	mkfifo gate
	start_watch -- bash -c 'trap "echo warned" USR1; trap "exit 42" TERM
		(sh -c "echo \$\$ >orphan; read _ <gate; exec sim_traffic sim0 <steps" >/dev/null &)
		echo ready; while sleep 0.1; do :; done'
	await grep -qx ready err
	brief_job sim0 bad-rkey
	echo >gate
	await_logged 'any(.event == "process_exit")'
	kill -USR1 "$WATCH"
	await grep -qx warned err
	kill "$WATCH"
	wait "$WATCH" && status=0 || status=$?
	assert_equal "$status" 42
	assert_logged "map(.pid) | unique == [$(<orphan)]"

	run -0 --separate-stderr rdma watch -- sh -c 'exec sim_traffic sim0 <steps >/dev/null'
	assert_line --regexp '^20[-0-9T:.+]+ error qp_failed pid [0-9]+ \(sim_traffic\): QP [0-9]+ on sim0/1 to QP [0-9]+ at 192.0.2.1 \(pid [0-9]+\) has failed: remote access error'
	# Neither the end of the watch nor its failure ends the command.
	run -3 rdma watch duration 0.01 -- sh -c 'sleep 1; exit 3'
	run -3 sh -c 'rdma watch -- sh -c "sim_traffic sim0 <steps >/dev/null; sleep 1; exit 3" >/dev/full'
	assert_line 'error: cannot write the output: No space left on device'
	run -127 rdma watch -- no-such-program
	run -137 rdma watch -- sh -c 'kill -KILL $$'
}

@test "pid and job leave out other processes" {
	start_holder sim0 unheard
	start_pair sim0 sim0 ib_send_bw
	kill -STOP "$SERVER"
	start_watch job 7
	brief_job sim0 bad-rkey
	await_logged 'any(.event == "qp_stalled")'
	stop_watch
	assert_logged "map([.pid, .peer_pid]) == [[$CLIENT, $SERVER]]"
	start_watch pid "$HOLDER"
	await_logged 'any(.event == "qp_stalled")'
	stop_watch
	assert_logged "map(.pid) == [$HOLDER]"
}

@test "a process is not blamed for another's failure on its port" {
	start_traffic sim0
	traffic connect
	start_watch pid "$(pgrep -x sim_traffic)"
	brief_job sim0 bad-rkey
	pkill -SEGV -x sim_traffic
	await_logged 'length > 0'
	stop_watch
	assert_logged 'map([.event, .severity, .peer, .cause]) == [["process_exit", "warning", "192.0.2.1", null]]'
}

@test "a failure saves one snapshot, and the oldest of this host make room" {
	local host saved

	host=$(</proc/sys/kernel/hostname)
	mkdir saved
	touch saved/{"$host"-202001{10..29}T000000Z.rdma,other-20200101T000000Z.rdma,notes}
	start_traffic sim0
	start_watch snapshot saved
	traffic connect bad-rkey
	await_logged 'any(.event == "snapshot")'
	brief_job sim0 bad-rkey
	stop_watch
	assert_logged 'only("snapshot") | length == 1'
	saved=$(jq -r 'select(.event == "snapshot") | .message | ltrimstr("saved ")' log)
	assert_equal "$(json "-S $saved conn" 'map(.status)')" '["failed","failed"]'
	assert_equal "$(echo saved/*)" \
		"$(printf '%s\n' saved/{"$host"-202001{11..29}T000000Z.rdma,other-20200101T000000Z.rdma,notes} "$saved" | sort | xargs)"

	run -1 rdma watch snapshot saved/notes
	assert_output "error: 'saved/notes' is not a folder"
}

@test "without BPF it says so, and polls" {
	start_traffic sim0
	traffic connect
	as_nobody=1 start_watch
	assert_regex "$(head -1 err)" '^warning: only polling, which misses what is brief: tracing needs CAP_BPF'
	traffic bad-rkey
	await_logged "only(\"qp_failed\") | any(.lqpn == $FIRST and .peer == \"192.0.2.1\" and (.cause | test(\"^remote access\")))"
	pkill -x sim_traffic
	await_logged 'only("process_exit") | any(.message | test("it has ended, after 2 QPs had failed"))'
	start_holder rxe0 qp=1,rc,err
	await_logged "of($HOLDER) | map([.event, .severity]) == [[\"qp_in_error\", \"note\"]]"
	stop_watch
	assert_equal "$(grep -c 'only polling' err)" 1
}

tells_cause_on_rxe() {
	brief_job rxe0 'no-buffer 1'
	is_logged 'any(.event == "qp_failed" and (.cause | test("^RNR retries exceeded")))'
}

# The last test: unloading rxe takes sim's devices along.
@test "a driver that is loaded later is hooked too" {
	rdma link delete rxe0
	rmmod rdma_rxe
	start_watch
	add_device rxe rxe0 d1
	await tells_cause_on_rxe
}
