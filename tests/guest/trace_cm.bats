# SPDX-License-Identifier: GPL-2.0-only
# shellcheck disable=SC2016,SC2154 # quoted shell and jq code; bats sets stderr
#
# Starting a trace is slow under emulation, so one trace holds most cases, told
# apart by their ports. The programs print what they have seen themselves.

load helpers
load nvme

export RXE=192.0.2 SIM=198.51.100

# cases NETWORK: .1 is the device, .8 is a neighbour that never answers, and .9 is nobody.
cases() {
	cm_peer connect "$1.9" 7004 1 9000 &
	cm_peer connect "$1.8" 7005 1 3000 &
	cm_peer accept 0.0.0.0 7001 1 200 cm_peer connect "$1.1" 7001 1 60000
	cm_peer connect "$1.1" 7002 1 60000
	cm_peer refuse "$1.1" 7003 1 0 cm_peer connect "$1.1" 7003 1 60000
	cm_peer accept "$1.1" 7006 1 0 cm_peer connect "$1.1" 7006 1 60000 2000
	wait
}

storm() {
	cm_peer accept "$1.1" 7010 1000 0 cm_peer connect "$1.1" 7010 1000 60000
}

all_cases() {
	cases $RXE
	cases $SIM
	cm_peer connect 203.0.113.1 7007 1 60000
	nvme_connect $RXE.1
	storm $RXE
	storm $SIM
}

setup_file() {
	add_device rxe rxe0 d0 $RXE.1/24
	add_device sim sim0 d1 $SIM.1/24
	ip -batch - <<-END
		link set d0 arp on
		link set d1 arp on
		neighbour add $RXE.8 lladdr 02:00:00:00:00:08 dev d0
		neighbour add $SIM.8 lladdr 02:00:00:00:00:08 dev d1
	END
	nvme_serve $RXE.1
	export -f await nvme_disk nvme_connect cases storm all_cases
	cd "$BATS_FILE_TMPDIR" || return
	rdma -j trace cm -- bash -ec 'all_cases >programs' >records 2>warnings || fail "$(<warnings)"
	nvme_clear
	# On a host that stalls, any attempt may take so long that it is reported as pending.
	grep -v ':7010"' records | jq -sc 'map(select(.type == "attempt" and .outcome != "pending")) as $ends |
		.[] | . as $it | select(.outcome == "pending" and .total_ns >= 1e9 and (."dst-addr" | endswith(":7005") | not) and
			any($ends[]; [.pid, .role] == [$it.pid, $it.role] and .total_ns >= $it.total_ns) | not)' >few
}

teardown_file() {
	nvme_clear
	clear_scene
}

teardown() {
	stop_background
}

# holds FILTER: true of the attempts outside the storm, in which on(ROLE; PORT) picks
# those of the programs on that port. Each has what its program printed as .seen.
holds() {
	jq -es --slurpfile programs "$BATS_FILE_TMPDIR/programs" '
		def on($role; $port): map(. as $attempt | .seen = ($programs[] |
			select(.pid == $attempt.pid and .role == $role and .port == $port)));
		def on_both: map(.ifname) == ["rxe0", "sim0"];
		def attempts: map(select(.type == "attempt"));
		'"$1" "$BATS_FILE_TMPDIR/few" || fail "$(grep -v '"phase"' "$BATS_FILE_TMPDIR/few")"
}

@test "trace cm: a server's 200 ms show in its accept phase and in the client's request phase" {
	holds 'attempts | (on("passive"; 7001) | on_both and all(.role == "passive" and
			.comm == "cm_peer" and .outcome == "established" and .lqpn == 131072 and
			.tos == 104 and (."src-addr" | endswith(".1:7001")) and
			.seen.waited_ns >= 2e8 and .phases_ns.accept >= .seen.waited_ns and
			.phases_ns.accept + .phases_ns.established <= .total_ns and
			.handler_ns > 0)) and
		(on("active"; 7001) | on_both and all(.role == "active" and .lqpn == 65536 and
			.tos == 104 and ."cm-idn" >= 0 and (."dst-addr" | endswith(".1:7001")) and
			.phases_ns.request >= 2e8 and .phases_ns.request <= .seen.request_ns and
			(.phases_ns | has("address") and has("route") and has("established")))) and
		([on("passive"; 7001), on("active"; 7001)] | transpose |
			all(.[0].phases_ns.accept < .[1].phases_ns.request))'
	# A disconnect is in the record of a short connection, and follows that of a long one.
	holds '(on("active"; 7001) | map(select(.phases_ns.disconnect)) | on_both) and
		(on("active"; 7006) | map([.type, (.phases_ns | has("disconnect"))]) ==
			[["attempt", false], ["disconnect", true], ["attempt", false], ["disconnect", true]])'
}

@test "trace cm: failures are named in words, with their process, and counted by peer" {
	holds 'def say($outcome; $words): length == 2 and
			all(.outcome == $outcome and .comm == "cm_peer" and (.reason | test($words)));
		(on("active"; 7002) | on_both and say("rejected"; "^nobody listens")) and
		(on("active"; 7003) | on_both and say("rejected"; "^the peer.s program refused")) and
		(on("passive"; 7003) | on_both and say("rejected"; "^this program refused")) and
		(on("active"; 7004) | say("addr_error"; "^no ARP reply")) and
		(on("active"; 7005) | (map(select(.outcome == "pending")) | on_both and
				say("pending"; "answer the request") and all(.total_ns >= 1e9 and .total_ns < 3e9)) and
			(map(select(.outcome != "pending")) | say("abandoned"; "answer the request"))) and
		(on("active"; 7007) | map([.outcome, .reason, ."dst-addr"]) ==
			[["addr_error", "no IP route to the peer", "203.0.113.1:7007"]]) and
		(last | .outcomes.rejected == 6 and (.failures | length == 11 and
			any(.peer == "198.51.100.9" and .count == 1 and (.reason | test("ARP")))))'
}

@test "trace cm: connections of the kernel belong to their modules" {
	holds 'attempts | map(select(has("pid") | not)) | all(.outcome == "established" and .lqpn > 1) and
		(map([.comm, .role]) | sort) == [["nvme_rdma", "active"], ["nvme_rdma", "active"],
			["nvmet_rdma", "passive"], ["nvmet_rdma", "passive"]]'
}

@test "trace cm: storms of 1,000 have every record, and percentiles agree with the records" {
	assert_equal "$(but_start "$BATS_FILE_TMPDIR/warnings")" ''
	run -0 jq -nc '[inputs | select(.outcome != "pending")] | . as $all |
		(map(select(.outcome == "established" and (."src-addr" + ."dst-addr" | contains(":7010"))) |
			.ifname + " " + .role) | group_by(.) | map({ (.[0]): length }) | add),
		last.lost,
		[.[] | select(.type == "phase") | .phase as $phase | .duration_ns as $ours |
			([$all[] | .phases_ns[$phase] // .[$phase + "_ns"] // empty] | sort) as $exact |
			select($ours.count == ($exact | length) and $ours.max == $exact[-1] and
				all(50, 90, 99; $ours["p\(.)"] / $exact[($ours.count * . / 100 | ceil) - 1] |
					. > 0.9 and . < 1.1)) | $phase]' "$BATS_FILE_TMPDIR/records"
	assert_output - <<-END
		{"rxe0 active":1000,"rxe0 passive":1000,"sim0 active":1000,"sim0 passive":1000}
		0
		["address","route","request","accept","established","disconnect","handler","total"]
	END
}

@test "trace cm: filters, events, intervals, text and the timeline" {
	local timeline=$BATS_TEST_TMPDIR/timeline out=$BATS_TEST_TMPDIR/out

	rdma trace cm port 7002 addr $SIM.1 failed events interval 0.2 perfetto "$timeline" -- bash -ec "{
		cm_peer connect $RXE.1 7002 1 60000
		cm_peer connect $SIM.1 7003 1 60000
		cm_peer datagram $SIM.1 7002 1 60000
		await grep -q '^attempts 1 rejected' $out
		cm_peer accept $SIM.1 7002 1 0 cm_peer connect $SIM.1 7002 1 60000
		$IPROUTE2 link add sim1 type sim netdev d0
		$IPROUTE2 link delete sim1
	} >/dev/null" >"$out" 2>&1
	run cat "$out"
	assert_line --regexp "^dev sim0 .*comm cm_peer role active .*dst-addr $SIM.1:7002 .*outcome rejected .*nobody listens"
	assert_line --regexp '^attempts 1 rejected 1 lost 0'
	assert_equal "$(grep -cE '^(attempts .*rejected|phase total )' "$out")" 2
	assert_line --regexp "^    count 1 peer $SIM.1 outcome rejected reason nobody listens"
	refute_output --regexp "rxe0|:7003|outcome established"
	assert_equal "$(sed -n 's/.* event \([^ ]*\).*/\1/p' <<<"$output" | LC_ALL=C sort -u | xargs)" \
		"$(echo ADDR_RESOLVED CONNECT_REQUEST CONNECT_RESPONSE DISCONNECTED ESTABLISHED \
			ROUTE_RESOLVED UNREACHABLE accept connect destroy device_added device_removed \
			disconnect resolve_addr resolve_route | xargs)"
	jq -e '[.. | objects | select(.ph == "X") | .name] == ["rejected", "address", "route", "request"]' \
		"$timeline"

	refuses "'192.0.2'" rdma trace cm addr 192.0.2
	refuses "65536" rdma trace cm port 65536
}

# The ids stay until the program ends, and are more than the table and the ring can hold.
@test "trace cm: attempts that find no room are counted exactly, and those of other processes are not" {
	cd "$BATS_TEST_TMPDIR"
	mkfifo gate
	background /dev/null sh -c 'read -r _ <gate; exec cm_peer connect 203.0.113.1 7007 16500 0'
	rdma -j trace cm pid $! -- sh -c "cm_peer connect 203.0.113.1 7007 1 0; kill -STOP \$PPID
		echo >gate; tail -s 0.1 --pid $! -f /dev/null; kill -CONT \$PPID" >records 2>warnings
	tail -n 1 records | jq -e --argjson records "$(grep -c '"type":"attempt"' records)" \
		'.attempts == $records and .attempts + .lost == 16500 and .lost > 116'
	assert_regex "$(<warnings)" '116 events lost: too many objects.*lost: the output did not keep up'
}
