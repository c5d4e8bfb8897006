# SPDX-License-Identifier: GPL-2.0-only
# seconds: 120
# shellcheck disable=SC2016,SC2154 # quoted jq code; bats sets stderr
#
# rdma conn and rdma query qp on one host.

load helpers
load nvme
load sim
load ../tmux

setup_file() {
	export HOST=node1 OLD_HOST=$HOSTNAME
	echo $HOST >/proc/sys/kernel/hostname
	add_device sim sim0 d0 192.0.2.1/24
	add_device rxe rxe0 d1 198.51.100.1/24
	chmod a+rw /dev/infiniband/*
}

teardown() {
	term_stop
	stop_background
}

teardown_file() {
	echo "$OLD_HOST" >/proc/sys/kernel/hostname
	clear_scene
}

# start_pair DEV PROGRAM...: perftest without end, as $SERVER and $CLIENT.
# They poll, and would take most of a guest's one CPU.
start_pair() {
	local port=$((18700 + BATS_TEST_NUMBER))
	local words=(nice -n 10 "${@:2}" -d "$1" -x "$(gid_index "$1")" -F -s 4096 --run_infinitely -D 600)

	serve $port "${words[@]}"
	SERVER=$!
	background "$BATS_TEST_TMPDIR/client" "${words[@]}" -p $port 127.0.0.1
	CLIENT=$!
	await has_status moving $CLIENT
}

# conn WORDS FILTER
conn() {
	json "conn $1" "${@:2}" 2>/dev/null
}

# has_status STATUS PID [WORD...]
has_status() {
	[[ $(conn "pid $2 interval 0.5 ${*:3}" 'map(.status) | unique') == "[\"$1\"]" ]]
}

@test "a healthy pair moves, and each end names the other" {
	start_pair sim0 ib_send_bw
	run -0 --separate-stderr nobody rdma -j conn
	assert_equal "$(jq -c 'map([.pid, .peer_pid, .status, .peer, .peer_host, .tx_pps > 0, .rx_pps > 0]) | sort' <<<"$output")" \
		"[[$SERVER,$CLIENT,\"moving\",\"192.0.2.1\",\"$HOST\",false,true],[$CLIENT,$SERVER,\"moving\",\"192.0.2.1\",\"$HOST\",true,false]]"
}

@test "a stopped receiver comes first, and its sender is stalled with that cause" {
	start_pair sim0 ib_send_bw
	kill -STOP "$SERVER"
	await has_status stalled "$CLIENT"
	run -0 --separate-stderr rdma -j conn
	assert_equal "$(jq -c 'map([.pid, .status, .culprit, .process_state == "stopped", .peer_pid])' <<<"$output")" \
		"[[$SERVER,\"idle\",true,true,$CLIENT],[$CLIENT,\"stalled\",false,false,$SERVER]]"
	assert_regex "$(jq -r '.[1].cause' <<<"$output")" \
		"^no progress for [0-9.]+ s or more; the peer has no receive posted; the peer's process $SERVER is stopped$"
	assert_equal "$stderr" "warning: the waits end at pid $SERVER (ib_send_bw) on $HOST, which is stopped"

	run -0 rdma doctor pid "$CLIENT"
	assert_line --partial "the peer's process $SERVER is stopped [stalled_qp]"

	kill -CONT "$SERVER"
	await has_status moving "$CLIENT"
}

@test "on rxe a sender that only repeats itself is never moving, and with query it is stalled" {
	local statuses

	start_pair rxe0 ib_send_bw
	kill -STOP "$SERVER"
	await has_status stalled "$CLIENT" query
	statuses=$(rdma -j -b <(yes "conn pid $CLIENT interval 0.05" | head -n 30) 2>/dev/null | jq -sc 'map(.[].status)')
	assert_equal "$(jq -c '[length, . - ["quiet", "stalled", "unknown"]]' <<<"$statuses")" '[30,[]]'
	assert_equal "$(conn query 'map([.pid, .peer_pid, .status, .culprit])')" \
		"[[$SERVER,$CLIENT,\"quiet\",true],[$CLIENT,$SERVER,\"stalled\",false]]"
}

# top_gives PATTERN: STALLED of the server and the client.
top_gives() {
	[[ $(rdma top interval 0.6 count 1 | awk -v server="$SERVER" -v client="$CLIENT" '
		{ for (i = 1; i <= NF; i++) if ($i == "STALLED") at = i; figures[$1] = $at }
		END { print figures[server], figures[client] }') =~ ^$1$ ]]
}

# exported DEV COMMAND...: the stalled QPs of that device's only cgroup.
exported() {
	"${@:2}" | sed -n "s|^rdma_cgroup_qps_stalled{device=\"$1\",cgroup=\"/[^}]*} ||p"
}

# export_gives FIGURE DEV COMMAND...
export_gives() {
	[[ $(exported "${@:2}") == "$1" ]]
}

@test "top, export and usage count a stalled QP, and none in a healthy pair" {
	local scrape=(curl -fsS --noproxy '*' http://127.0.0.1:9878/metrics)

	start_pair sim0 ib_send_bw
	background "$BATS_TEST_TMPDIR/export" rdma export listen 9878 cgroups
	await listens 9878
	run -0 "${scrape[@]}"
	assert_line --regexp '^rdma_cgroup_unlisted_info.device="sim0",kind="qp_stalled".*seen only once'
	assert_equal "$(exported sim0 echo "$output")" ''
	await export_gives 0 sim0 "${scrape[@]}"
	await export_gives 0 sim0 rdma export jobs
	await top_gives '0 0'

	kill -STOP "$SERVER"
	await export_gives 1 sim0 "${scrape[@]}"
	export_gives 1 sim0 nobody rdma export jobs
	top_gives '0 1'
	assert_equal "$(json 'usage fields pid,qp_stalled sort qp_stalled desc limit 1' .)" "[{\"pid\":$CLIENT,\"qp_stalled\":1}]"
	term_start 80 24 'rdma top'
	shows "STALLED.*$CLIENT +ib_send_bw$REST - +1( +)?$NL"

	kill -CONT "$SERVER"
	shows "$CLIENT +ib_send_bw" STALLED
	await export_gives 0 sim0 "${scrape[@]}"
	assert_equal "$(grep -vc ^serving "$BATS_TEST_TMPDIR/export")" 0
}

@test "on rxe, QPs that stand still are not counted as healthy" {
	start_pair rxe0 ib_send_bw
	await top_gives '0 0'
	kill -STOP "$SERVER"
	await has_status stalled "$CLIENT" query
	# The server stays in RTR, where it cannot send. A look may catch the client's PSN going back.
	top_gives '0 [-1]'
	stop_background

	start_holder rxe0 qp=2,rc,rts
	run -0 --separate-stderr rdma export cgroups
	assert_equal "$(exported rxe0 echo "$output")$stderr" ''
	assert_line --regexp '^rdma_cgroup_unlisted_info.device="rxe0",kind="qp_stalled".*whether work is outstanding'
}

@test "a QP goes from connecting to idle, also in RTR, and on rxe to quiet" {
	local lonely

	start_traffic sim0
	lonely=$!
	has_status connecting "$lonely"
	traffic rtr 'second rtr'
	has_status idle "$lonely"
	traffic rts 'second rts' 'write 100'
	has_status idle "$lonely"

	start_holder rxe0 qp=2,rc,rts qp=1,ud,rts
	run -0 --separate-stderr rdma -j conn dev rxe0 interval 0.1
	assert_equal "$(jq -c 'map([.status, .peer_pid, .outstanding])' <<<"$output")" '[["quiet",null,null],["quiet",null,null]]'
	assert_equal "$stderr" "warning: the peers of 2 QPs are unknown; the word 'query' asks their processes"
}

@test "a failed QP has its cause, and its far end knows" {
	start_traffic sim0
	traffic connect 'no-buffer 1'
	assert_equal "$(conn 'interval 0.01' 'map([.lqpn, .status, .cause, .mismatch])')" \
		"[[$FIRST,\"failed\",\"RNR retries exceeded: the peer had no receive posted\",null],[$SECOND,\"idle\",null,\"the far end is in ERR\"]]"
}

@test "a peer that was killed is gone" {
	start_pair sim0 ib_write_bw -u 0
	kill -KILL "$SERVER"
	await has_status stalled "$CLIENT"
	run -0 rdma conn fields far_end,cause
	assert_line --regexp "^gone +no progress .*; the far end is gone from $HOST$"
	assert_line "warning: the waits end at a QP that is gone from $HOST (192.0.2.1)"
}

@test "a process that sends to itself in vain waits for itself" {
	start_holder sim0 unheard
	run -0 rdma conn
	assert_line "warning: pid $HOLDER (hold) on $HOST waits for itself"
}

@test "doctor's advice on RNR NAKs works for a job that is already connected" {
	start_holder sim0 unheard
	run -0 rdma doctor
	assert_line --partial "'rdma conn' shows who waits, and 'rdma query qp pid PID' the RNR timer"
	assert_equal "$(conn 'status stalled' 'map(.pid)')" "[$HOLDER]"
	assert_equal "$(json "query qp pid $HOLDER" 'map(.rnr_timer_ms > 0) | unique')" '[true]'
}

@test "doctor pid names a stalled or failed QP, its peer and the cause" {
	local fault job

	start_holder sim0 unheard
	run -0 rdma doctor pid "$HOLDER"
	assert_line --regexp "^warning: pid $HOLDER .hold.: QP [0-9]+ on sim0, .* is stalled: .*no receive posted \[stalled_qp\]$"
	refute_output --partial 'trace qp'
	stop_background

	start_traffic sim0
	job=$!
	for fault in 'bad-rkey 1:remote access error' 'no-buffer 1:RNR retries exceeded' 'overrun:CQ overrun'; do
		traffic reset 'second reset' init 'second init' connect "${fault%:*}"
		run -0 rdma doctor pid $job interval 0.01
		assert_line --regexp "QP $FIRST on sim0, to QP $SECOND at 192.0.2.1 .pid $job., has failed: ${fault#*:}.* \[failed_qp\]$"
	done
}

@test "the connection manager's ends pair without query, and the kernel's have their modules' names" {
	nvme_serve 198.51.100.1
	nvme_connect 198.51.100.1
	run -0 rdma -j conn interval 0.1
	nvme_clear
	assert_equal "$(jq -c 'map([.comm, .peer_comm, .peer, .far_end, .local_port == 4420 or .peer_port == 4420]) | unique' <<<"$output")" \
		'[["nvme_rdma","nvmet_rdma","198.51.100.1","paired",true],["nvmet_rdma","nvme_rdma","198.51.100.1","paired",true]]'
}

@test "query qp gives the path that the program set, on both drivers" {
	local device peer

	for device in sim0:192.0.2.1 rxe0:198.51.100.1; do
		peer=${device#*:} device=${device%:*}
		start_pair "$device" ib_write_bw -m 512 -u 16 --tclass=96
		assert_equal "$(json "query qp pid $CLIENT" 'map([.lqpn, .state, .dgid, .sgid_index, .tos, .path_mtu_bytes,
			.timeout_ms, .retry_count, .rnr_timer_ms, .rnr_retry])')" \
			"[[$(json "resource show qp pid $CLIENT" '.[0].lqpn'),\"RTS\",\"::ffff:$peer\",$(gid_index "$device"),96,512,268.435,7,0.64,7]]"
		stop_background
	done
}

@test "replies that cannot be told apart have no number" {
	start_holder rxe0 qp=2,rc qp=1,rc,rts qp=1,ud,rts
	assert_equal "$(json "query qp pid $HOLDER" 'map([.state, .lqpn != null, .dgid != null])')" \
		'[["INIT",false,false],["INIT",false,false],["RTS",true,true],["RTS",true,false]]'
}

@test "conn borrows only on request, only from those shown, and asks about each QP once" {
	local trace=$BATS_TEST_TMPDIR/trace

	start_holder rxe0 qp=1,rc,rts
	start_holder rxe0 qp=3,rc,rts
	strace -E LSAN_OPTIONS=detect_leaks=0 -o "$trace" -e pidfd_open,ioctl rdma conn interval 0.01
	refute grep -E 'pidfd_open|RDMA_VERBS|0x1b' "$trace"
	strace -E LSAN_OPTIONS=detect_leaks=0 -o "$trace" -e pidfd_open,ioctl rdma conn pid "$HOLDER" query interval 0.01
	assert_equal "$(grep -c pidfd_open "$trace") $(grep -c "pidfd_open($HOLDER," "$trace")" '1 1'
	# One lists the handles.
	assert_equal "$(grep -cE 'RDMA_VERBS|0x1b, 0x1,' "$trace")" 4
}
