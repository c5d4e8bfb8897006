#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck disable=SC2016,SC2154 # quoted jq code; bats sets stderr
#
# rdma conn on what no test kernel has: mlx5's contexts, frozen and wrapping PSNs, InfiniBand.

load helpers
load nic

MLX5=1 BNXT_RE=6 IRDMA=8 EFA=17

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

# port PACKETS RETRANSMITS
port() {
	echo "reply stat_get port=1 : counters{" \
		"$(printf 'counter{ label=%s value=%s } ' tx_pkts "$1" rx_pkts 0 local_ack_timeout_err "$2")}"
}

# qp LQPN RQPN SQ_PSN RQ_PSN [ATTRS]
qp() {
	echo "object qp $1 port=1 type=2 rqpn=$2 sq_psn=$3 rq_psn=$4 ${5:-state=3 module=m$1}"
}

# context LQPN RQPN HEAD [BYTE=HEX]...: mlx5's dump, with HEAD bytes before the context.
context() {
	local size=$((16 + $3 + 232)) hex change at

	hex=$(printf '%0464d' 0)
	for change in 8=60 21="$(printf %06x "$2")" "${@:4}"; do
		at=$((2 * ${change%=*})) change=${change#*=}
		hex=${hex:0:at}$change${hex:at+${#change}}
	done
	printf 'reply qp_raw lqpn=%s : raw=hex:0004fffe%024d%04x1234%08d%08x%08d%s%s0001fffb\n' \
		"$1" 0 $((size / 4)) 0 "$1" 0 "$(printf '%*s' $((2 * $3)) '' | tr ' ' 0)" "$hex"
}

# queue HARDWARE SOFTWARE ACKED NEXT: as changes to a context.
queue() {
	printf '180=%04x%04x 137=%06x 121=%06x' "$@"
}

# frames FILE DRIVER LINE... [-- LINE...]...: a snapshot whose frames, APART seconds or one apart, have these scenes.
frames() {
	local file=$1 head=("device a0 1 protocol=${PROTOCOL:-roce}" "reply chardev : driver_id=$2"
		"reply port_get : port_state=4 ${LID:+lid=$LID}") lines=() line frame=0 at

	for line in "${@:3}" --; do
		if [[ $line != -- ]]; then
			lines+=("$line")
			continue
		fi
		scene "${head[@]}" "${lines[@]}"
		snapshot_of frame "${file##*/}" keys
		at=$((frame * ${APART:-1} * 1000000000))
		edit frame "if .at_ns then .at_ns = $at + 500000000 else . end"
		if ((frame)); then
			echo "{\"frame\":$frame,\"at_ns\":$at}" && jq -c 'select(.ask)' frame
		else
			sed '$d' frame
		fi >>frames
		lines=() frame=$((frame + 1))
	done
	tail -n 1 frame >>frames
	mv frames "$file"
}

# judged FILTER: of the snapshot "node".
judged() {
	json "map($1)" -S node conn sort lqpn
}

@test "a retransmit is no progress, and a few packets on a port that retransmits prove nothing" {
	frames node $BNXT_RE "$(port 0 0)" "$(qp 1 9 500 0)" "$(qp 2 9 500 0)" "$(qp 3 9 500 0)" "$(qp 4 9 500 0)" \
		"$(qp 5 9 500 0)" -- "$(port 900000 1)" "$(qp 1 9 400 0)" "$(qp 2 9 600 0)" "$(qp 3 9 100500 0)" \
		"$(qp 4 9 500 0)" "$(qp 5 9 600 7)"
	prints '[["stalled",0],["unknown",null],["moving",100000],["quiet",0],["moving",null]]' judged '[.status, .tx_pps]'

	frames node $BNXT_RE "$(port 0 0)" "$(qp 1 9 16777215 0)" -- "$(port 10 0)" "$(qp 1 9 4 0)"
	prints '[["moving",5]]' judged '[.status, .tx_pps]'
}

@test "a PSN that may have wrapped gives no rate" {
	frames node $BNXT_RE "$(port 0 0)" "$(qp 1 9 0 0)" -- "$(port 16777300 0)" "$(qp 1 9 84 0)"
	prints '[["moving",null]]' judged '[.status, .tx_pps]'
	frames node $BNXT_RE "$(port 0 0)" "$(qp 1 9 0 0)" "$(qp 2 9 0 0)" -- \
		"$(port 20000000 0)" "$(qp 1 9 10000000 0)" "$(qp 2 9 10000000 0)"
	prints '[10000000,10000000]' judged .tx_pps
}

@test "a step of nearly 2^24 is a rewind only if the port had too few packets for it" {
	frames node $BNXT_RE "$(port 0 0)" "$(qp 1 9 0 0)" -- "$(port 17000000 1)" "$(qp 1 9 16750000 0)"
	prints '[["unknown",null]]' judged '[.status, .tx_pps]'
	frames node $BNXT_RE "$(port 0 0)" "$(qp 1 9 500 0)" -- "$(port 10 0)" "$(qp 1 9 400 0)"
	prints '[["stalled",0]]' judged '[.status, .tx_pps]'
}

@test "frozen PSNs give unknown, as do a new QP and a number that has a new owner" {
	frames node $IRDMA "$(qp 1 9 5 5)" -- "$(qp 1 9 5 5)"
	prints '[["unknown",null,"its driver does not show progress"]]' judged '[.status, .tx_pps, .cause]'
	frames node $BNXT_RE "$(port 0 0)" "$(qp 1 9 5 5)" -- "$(port 0 0)" "$(qp 1 9 0 0 'state=3 module=other')" "$(qp 2 9 0 0)"
	prints '["it was seen only once","it was seen only once"]' judged .cause
}

@test "mlx5's context gives the path, bare or wrapped" {
	local head path='32=a003 36=06a0 40=00000000000000000000ffffc0000207 113=06e0 148=0c 184=0000000500000009'

	for head in 0 24; do
		# shellcheck disable=SC2046,SC2086 # several words
		set -- "$(qp 7 9 5 0)" "$(context 7 9 $head $path $(queue 3 3 4 5))"
		frames node $MLX5 "$@" -- "$@"
		prints '[["idle","192.0.2.7",3,106,1024,4294.967,6,0.64,7,4]]' judged '[.status, .peer, .sgid_index, .tos,
			.path_mtu_bytes, .timeout_ms, .retry_count, .rnr_timer_ms, .rnr_retry, .receives]'
	done
}

@test "on mlx5 only what is acknowledged is progress" {
	# shellcheck disable=SC2046 # several words
	frames node $MLX5 "$(qp 1 9 10 0)" "$(context 1 9 24 $(queue 65535 1 4 10))" \
		"$(qp 2 9 10 0)" "$(context 2 9 24 $(queue 0 2 4 10))" "$(qp 3 9 10 0)" "$(context 3 9 24 $(queue 2 2 4 10))" -- \
		"$(qp 1 9 30 0)" "$(context 1 9 24 $(queue 65535 1 4 30))" \
		"$(qp 2 9 10 0)" "$(context 2 9 24 $(queue 1 2 7 10))" "$(qp 3 9 10 0)" "$(context 3 9 24 $(queue 2 2 4 10))"
	prints '[["stalled",2],["moving",1],["quiet",null]]' judged '[.status, .outstanding]'
}

@test "a context that is another QP's, cut short or refused is not used, and a warning says so" {
	local reply

	for reply in "$(context 7 8 24)" "$(context 7 9 24 | cut -c1-300)" 'fail EPERM qp_raw'; do
		scene 'device a0 1 protocol=roce' "reply chardev : driver_id=$MLX5" 'reply port_get : port_state=4' "$(qp 7 9 5 0)" "$reply"
		run -0 --separate-stderr rdma -j conn interval 0.01
		prints '[["quiet",null]]' jq -c 'map([.status, .peer])' <<<"$output"
		assert_regex "$stderr" '^warning: peers and outstanding work on a0 may be unknown: '
	done
}

@test "a context of an earlier frame, as older snapshots have it, says nothing of now" {
	# shellcheck disable=SC2046 # several words
	frames node $MLX5 "$(port 0 0)" "$(qp 1 9 10 0)" "$(context 1 9 24 $(queue 0 2 4 10))" -- \
		"$(port 1000000 0)" "$(qp 1 9 1000010 0)" "$(context 1 9 24 $(queue 0 2 4 10))"
	jq -cs '(map(.ask == "raw") | rindex(true)) as $last | del(.[$last]) | .[]' node >older
	mv older node
	prints '[["moving",null]]' judged '[.status, .outstanding]'
}

@test "doctor reads the contexts of its process alone" {
	# shellcheck disable=SC2046 # several words
	scene 'reply sys_get : netns_mode=1' 'device a0 1 protocol=roce' "reply chardev : driver_id=$MLX5" 'reply port_get : port_state=4' \
		"$(qp 7 9 5 0 "state=3 pid=$$")" "$(context 7 9 24 $(queue 3 3 4 5))" "$(qp 8 9 5 0)"
	log_requests
	run rdma doctor pid $$ interval 0.01
	prints 'lqpn=7 lqpn=7' xargs < <(grep ^qp_raw "$FAKE_LOG" | grep -o 'lqpn=[0-9]*')
}

# mlx5_qps LINE...: a scene in which this shell's QP 7 waits for ever, and the kernel's QP 8 is idle.
mlx5_qps() {
	nic a0 $MLX5 mlx5_core
	standard
	# shellcheck disable=SC2046 # several words
	plug "$@" "$(qp 7 9 5 0 "state=3 pid=$$")" "$(context 7 9 24 $(queue 0 2 2 5))" \
		"$(qp 8 9 5 0)" "$(context 8 9 24 $(queue 3 3 4 5))"
	log_requests
}

# stalled_in_top OWNER WORD...: its figure in each frame.
stalled_in_top() {
	rdma "${@:2}" | awk -v owner="$1" '{ for (i = 1; i <= NF; i++) if ($i == "STALLED") at = i }
		$1 == owner { print $at }' | xargs
}

@test "usage and export count stalled QPs in two listings, and only when asked" {
	mlx5_qps
	prints "[[null,0],[$$,1]]" json 'map([.pid, .qp_stalled]) | sort' usage fields pid,qp_stalled
	prints 2 grep -c ^qp_get "$FAKE_LOG"

	log_requests
	run -0 rdma export jobs
	assert_line --regexp '^rdma_cgroup_qps_stalled.*cgroup="[^[].* 1$'
	assert_line 'rdma_cgroup_qps_stalled{device="a0",cgroup="[kernel]"} 0'
	prints 2 grep -c ^qp_get "$FAKE_LOG"

	log_requests
	prints '[false]' json 'map(has("qp_stalled")) | unique' usage
	refute grep ^qp_raw "$FAKE_LOG"
}

@test "one QP that cannot be judged leaves its row without a count, and the reason is given once" {
	mlx5_qps "$(qp 9 9 5 0 "state=3 pid=$$")" "$(context 9 9 24 "$(queue 2 2 4 10 | cut -d ' ' -f 3)")"
	run -0 --separate-stderr rdma -j usage fields pid,qp_stalled
	prints "[[null,0],[$$,null]]" jq -c 'map([.pid, .qp_stalled]) | sort' <<<"$output"
	assert_regex "$stderr" '^warning: whether some QPs are stalled is unknown: their driver does not tell whether work is outstanding$'

	mlx5_qps 'fail EPERM qp_raw'
	run -0 --separate-stderr rdma export cgroups
	assert_equal "$stderr" ''
	refute_line --partial rdma_cgroup_qps_stalled
	assert_line --regexp '^rdma_cgroup_unlisted_info.*kind="qp_stalled".*CAP_NET_ADMIN'
	assert_line 'rdma_collector_success{device="a0",collector="cgroups"} 1'
	prints '- -' stalled_in_top $$ top interval 0.6 count 2
}

# counted: qp_stalled of each owner in the snapshot "node".
counted() {
	rdma -j -S node usage fields comm,qp_stalled sort comm 2>stderr | jq -c 'map(.qp_stalled)'
}

@test "a QP that only receives is free of stalls only if it is known to have nothing to send" {
	frames node $BNXT_RE "$(port 0 0)" "$(qp 1 9 5 0)" "$(qp 2 9 5 0)" -- "$(port 10 0)" "$(qp 1 9 5 1)" "$(qp 2 9 6 0)"
	prints '[null,0]' counted
	# shellcheck disable=SC2046 # several words
	frames node $MLX5 "$(qp 1 9 5 0)" "$(context 1 9 24 $(queue 3 3 4 5))" -- \
		"$(qp 1 9 5 1)" "$(context 1 9 24 $(queue 3 3 4 5))"
	prints '[0]' counted
}

@test "progress since a look of long ago is no all-clear, but its lack is a stall" {
	# shellcheck disable=SC2046 # several words
	APART=200 frames node $MLX5 "$(qp 1 9 10 0)" "$(context 1 9 24 $(queue 0 2 4 10))" \
		"$(qp 2 9 10 0)" "$(context 2 9 24 $(queue 0 2 4 10))" -- \
		"$(qp 1 9 10 0)" "$(context 1 9 24 $(queue 1 2 7 10))" "$(qp 2 9 10 0)" "$(context 2 9 24 $(queue 0 2 4 10))"
	prints '[null,1]' counted
	assert_regex "$(<stderr)" 'that was long ago$'
}

@test "usage judges a snapshot's last frame, as conn does" {
	frames node $BNXT_RE "$(port 0 0)" "$(qp 1 9 0 0)" -- "$(port 500 0)" "$(qp 1 9 500 0)" -- \
		"$(port 510 1)" "$(qp 1 9 400 0)"
	prints '["stalled"]' judged .status
	prints '[1]' counted
}

@test "an XRC QP, or one that has changed since it was listed, costs the others nothing" {
	mlx5_qps 'object qp 4 port=1 type=9 state=3 module=xrc' "$(qp 5 9 5 0)" "$(context 5 9 24 "$(queue 3 3 4 5 | cut -d ' ' -f 1)")" \
		"$(qp 6 9 5 0)" "$(context 6 8 24)"
	run -0 --separate-stderr rdma -j conn interval 0.6 status stalled
	prints '[7]' jq -c 'map(.lqpn)' <<<"$output"
	refute_regex "$stderr" 'may be unknown'
	refute grep '^qp_raw.* lqpn=4$' "$FAKE_LOG"
}

@test "only a refusal for lack of privilege is put down to CAP_NET_ADMIN" {
	mlx5_qps 'fail EIO qp_raw'
	run -0 --separate-stderr rdma usage fields pid,qp_stalled
	assert_regex "$stderr" "raw contexts cannot be read; 'rdma conn' says why$"
}

@test "top lists the QPs once a frame, and looks less often where that costs the firmware much" {
	mlx5_qps
	prints '1 1 1' stalled_in_top $$ top interval 0.6 count 3
	prints 4 grep -c ^qp_get "$FAKE_LOG"

	mlx5_qps 'lasting qp 2000 100 1 port=1 type=4 state=3 module=ipoib'
	prints '1 1 1' stalled_in_top $$ top interval 0.6 count 3
	prints 2 grep -c '^qp_raw.* lqpn=7$' "$FAKE_LOG"
}

@test "top does not look at all where that would take minutes of its budget, and says so once" {
	mlx5_qps 'lasting qp 6000 100 1 port=1 type=4 state=3 module=ipoib'
	run -0 --separate-stderr stalled_in_top $$ top interval 0.6 count 2
	assert_output '- -'
	prints 1 grep -c 'too many to ask' <<<"$stderr"
	refute grep ^qp_raw "$FAKE_LOG"
}

@test "a single export spares a firmware that has very many QPs" {
	mlx5_qps 'lasting qp 749 100 1 port=1 type=4 state=3 module=ipoib'
	run -0 rdma export jobs
	assert_line --regexp '^rdma_cgroup_unlisted_info.*kind="qp_stalled".*too many'
	refute grep ^qp_raw "$FAKE_LOG"
}

@test "top finds stalls in a snapshot, where export keeps to the first frame" {
	frames node $BNXT_RE "$(port 0 0)" "$(qp 1 9 500 0 "state=3 pid=$$")" -- \
		"$(port 10 1)" "$(qp 1 9 400 0 "state=3 pid=$$")"
	prints 1 stalled_in_top $$ -S node top
	run -0 rdma -S node export jobs
	assert_line --regexp '^rdma_port_driver_total.*"tx_pkts"} 0$'
	refute_output --partial stalled

	# A port's rate is missing there, which has no bearing on stalls.
	run -0 rdma -S "$ROOT/tests/snapshots/v1-conn-gap.rdma" top
}

@test "another process's cm_id, which has kept a QP's number, does not name the peer" {
	local id='object cm_id 1 port=1 lqpn=7 src=hex:02000001c0000201 dst=hex:02000002c0000202'

	scene 'device a0 1' 'reply port_get : port_state=4' "$(qp 7 9 0 0 "state=3 pid=$$")" "$id pid=$$"
	prints '["192.0.2.2"]' json 'map(.peer)' conn interval 0.01
	scene 'device a0 1' 'reply port_get : port_state=4' "$(qp 7 9 0 0 "state=3 pid=$$")" "$id pid=1"
	prints '[null]' json 'map(.peer)' conn interval 0.01
}

# ib_host NAME LID [LQPN RQPN PEER_LID OUTSTANDING MTU]...
ib_host() {
	local file=fleet/$1 lid=$2 lines=()

	mkdir -p fleet
	for (( ; $# > 2; )); do
		# shellcheck disable=SC2046 # several words
		lines+=("$(qp "$3" "$4" 5 0 "state=3 module=${file#*/}")"
			"$(context "$3" "$4" 24 30="$(printf %04x "$5")" 8="$7" $(queue 0 "$6" 4 5))")
		set -- "$1" "$2" "${@:8}"
	done
	PROTOCOL=ib LID=$lid frames "$file" $MLX5 "${lines[@]}" -- "${lines[@]}"
}

@test "on InfiniBand the ends pair by LID, and a cycle and an MTU that differs are told" {
	ib_host a 1 10 11 2 1 60 11 10 3 0 60
	ib_host b 2 10 11 3 1 60 11 10 1 0 a0
	ib_host c 3 10 11 1 1 60 11 10 2 0 60
	run -0 --separate-stderr rdma -S fleet -j conn status stalled
	prints '[["a","lid:2","b","path MTU 1024 here, 4096 there"],["b","lid:3","c",null],["c","lid:1","a",null]]' \
		jq -c 'map([.host, .peer, .peer_host, .mismatch])' <<<"$output"
	assert_regex "$stderr" 'each waits for the next, in a cycle(. module [abc] on [abc]){3}$'
}

@test "the waits end at who waits for nobody, and the victims follow by distance" {
	ib_host a 1 10 11 2 1 60
	ib_host b 2 10 11 3 1 60 11 10 1 0 60
	ib_host c 3 11 10 2 0 60
	run -0 --separate-stderr rdma -S fleet -j conn
	prints '[["c","idle",null],["b","stalled","module c on c"],["a","stalled","module c on c"],["b","idle",null]]' \
		jq -c 'map([.host, .status, .waits_for])' <<<"$output"
	assert_regex "$stderr" 'warning: the waits end at module c on c$'

	edit fleet/c 'if .ask == "raw" then {ask, dev, port, name, id, error: "EPERM"} else . end'
	run -0 --separate-stderr rdma -S fleet -j conn
	prints '[false]' jq -c 'map(.culprit) | unique' <<<"$output"
	assert_regex "$stderr" 'the waits lead to module c on c; whether that waits for another is unknown$'

	echo junk >fleet/c
	run -1 --separate-stderr rdma -S fleet conn host a
	assert_equal "${#lines[@]}" 2
	assert_regex "$stderr" "the waits end at lid:3, whose host's snapshot is missing$"
}

@test "QPs that have no row are not passed over in silence" {
	scene 'device a0 1' "reply chardev : driver_id=$EFA" 'reply port_get : port_state=4' "lasting qp 3 1 1 port=1 type=255 state=3 pid=$$"
	run -0 rdma conn interval 0.01
	assert_output --regexp '^warning: 3 QPs of a0 are left out'
	scene 'device a0 1' "reply chardev : driver_id=$MLX5" 'reply port_get : port_state=4' "object pd 1 pid=$$"
	run -0 rdma conn interval 0.01
	assert_output --regexp "^warning: process $$ uses a0 .* DEVX"
	echo "object qp 1 port=1 type=4 state=3 pid=$$" >>"$FAKE_SCENE"
	run -0 rdma conn interval 0.01
	refute_output --partial DEVX
	scene 'device a0 1' 'reply port_get : port_state=4' 'fail EOPNOTSUPP qp_get' 'device b0 1' 'reply port_get : port_state=4' "$(qp 1 9 0 0)"
	run -0 rdma conn interval 0.01
	assert_line --regexp '^warning: some connections are unknown: cannot list the qp objects of a0'
	assert_line --regexp '^b0 +1 '
}

@test "bad words are refused" {
	scene 'device a0 1'
	refuses "bad interval '0'" rdma conn interval 0
	refuses 'Wrong device name' rdma conn dev b0
	refuses stuck rdma conn status stuck
	refuses nonsense rdma conn nonsense
}
