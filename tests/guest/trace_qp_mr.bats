# SPDX-License-Identifier: GPL-2.0-only
# shellcheck disable=SC2016,SC2154 # quoted shell and jq code; bats sets stderr
#
# `trace mr` and `trace qp`. Each scene is a process, which prints what it knows.

load helpers

export CGROUP=/sys/fs/cgroup/limited

setup_file() {
	add_device rxe rxe0 d0 192.0.2.1/24
	add_device sim sim0 d1 198.51.100.1/24
	echo +rdma >/sys/fs/cgroup/cgroup.subtree_control
	mkdir $CGROUP $CGROUP/job
	echo +rdma >$CGROUP/cgroup.subtree_control
	echo rxe0 hca_object=3 >$CGROUP/rdma.max
	echo sim0 hca_object=5 >$CGROUP/rdma.max
}

teardown_file() {
	clear_scene
	rmdir $CGROUP/job $CGROUP
	echo -rdma >/sys/fs/cgroup/cgroup.subtree_control
}

teardown() {
	stop_background
}

# record TRACER SCRIPT
record() {
	cd "$BATS_TEST_TMPDIR" || return
	rdma -j trace "$1" -- bash -ec "{ $2; } >scenes" >records 2>warnings || fail "$(<warnings)"
}

# holds FILTER: in it, each(SCENE; TEST) gives TEST the records of that scene's process,
# on either device, and each record has what the process printed as .seen.
holds() {
	jq -es --slurpfile scenes scenes '
		def records($scene): map(select(.pid == $scene.pid and .ifname == $scene.ifname and
			.comm == "verbs_faults") | .seen = $scene);
		def runs($name): [records($scenes[] | select(.scene == $name))];
		def each($name; test): runs($name) | length == 2 and all(test);
		def only($type): map(select(.type == $type));
		'"$1" records || fail "$(cat scenes records)"
}

@test "trace mr: sizes and times by process, and refusals by the memlock limit and by a cgroup" {
	record mr 'for dev in rxe0 sim0; do
		for scene in sizes memlock cgroup; do verbs_faults $dev $scene $CGROUP/job/cgroup.procs; done
	done'
	assert_equal "$(but_start warnings)" ''
	holds 'each("sizes"; (only("process") | length == 1 and all(.registrations == 11 and
			.bytes == 33 * 1048576 + 9 * 4096 and .refusals == 1 and
			.size_bytes.max == 32 * 1048576 and (.size_bytes.p50 / 4096 | . >= 1 and . < 1.1) and
			.latency_ns.count == 11 and .latency_ns.max > .seen.large_ns / 2)) and
		(only("refusal") | length == 1 and all(.cause == "other" and (.reason | test("not mapped")))))'
	holds 'each("memlock"; only("refusal") | map([.cause, .pinned_bytes, .memlock_bytes, .bytes, .reason]) ==
		[["memlock", 1048576, 2097152, 1572864,
		"the memlock limit (ulimit -l) is 2.0MiB: 1.0MiB is pinned, and 1.5MiB more does not fit"]])'
	holds 'each("cgroup"; only("refusal") | map(.operation) == ["reg_mr", "create_object"] and
		all(.cause == "cgroup" and .cgroup == "limited" and .cgroup_limit == .seen.granted and
			(.reason | test("rdma cgroup .limited. has reached its limit of hca_object=[35]"))))'
}

@test "trace qp: attributes, wrong GID indices and other failures, and asynchronous errors" {
	record qp 'for dev in rxe0 sim0; do
		for scene in connect paths overrun; do verbs_faults $dev $scene; done
	done; verbs_faults sim0 rkey; ip link set d1 down; ip link set d1 up'
	holds 'each("connect"; map(select(.lqpn == .seen.lqpn)) |
		map([.old_state, .state]) == [[null, "INIT"], ["INIT", "RTR"], ["RTR", "RTS"]] and
		(last | .rqpn == .seen.rqpn and .sgid_index == .seen.sgid_index and .sgid == .dgid and
			.sgid == { rxe0: "::ffff:192.0.2.1", sim0: "::ffff:198.51.100.1" }[.ifname] and
			.netdev == { rxe0: "d0", sim0: "d1" }[.ifname] and (has("warning") | not) and
			[.gid_type, .path_mtu_bytes, .timeout_ms, .retry_count, .rnr_timer_ms, .rnr_retry] ==
				["RoCE v2", 1024, 16.777, 2, 0.64, 7]))'
	holds 'each("paths"; (only("failure") | map(.reason) |
			.[0] == "wrong GID index: entry 0 is a link-local IPv6 address, but the peer has an IPv4 one" and
			.[1] == "wrong GID index: entry 7 is empty" and
			(.[2] | test("^port 9 does not exist")) and (.[3] | test("^the transition is not allowed")) and
			(.[4] | test("^port 8 does not exist"))) and
		(last | .rnr_timer_ms == 655.36 and if .seen.takes_large_mtu then
			.warning | test("path MTU of 4096 does not fit .* 1500") else .type == "failure" end))'
	holds 'each("overrun"; any(.event == "CQ_ERR" and .cqn >= 0 and (.reason | test("overrun")))) and
		(runs("rkey")[0] | any(.event == "QP_ACCESS_ERR" and .lqpn == .seen.rqpn and .state == "ERR")) and
		any(.event == "PORT_ERR" and .ifname == "sim0" and .port == 1) and
		last.failures == (only("failure") | length)'
}

@test "trace qp and mr: filters, intervals, text and timelines" {
	cd "$BATS_TEST_TMPDIR"
	mkfifo gate
	background /dev/null sh -c 'read -r _ <gate; exec verbs_faults rxe0 paths'
	export -f await
	# A port's events pass any pid, so only dev keeps those of sim0 out.
	rdma trace qp dev rxe0 pid $! failed interval 0.2 perfetto qp.json -- \
		rdma trace mr dev rxe0 events interval 0.2 perfetto mr.json -- bash -ec "{
			echo >gate; tail -s 0.1 --pid $! -f /dev/null
			await grep -q ^summary out; await grep -q ' registrations ' out
			verbs_faults rxe0 paths; verbs_faults sim0 paths
			ip link set d1 down; ip link set d1 up
		} >/dev/null" >out
	assert_equal "$(grep ^failure out | grep -oP ' pid \K[0-9]+' | sort -u)" $!
	assert_equal "$(($(grep -oP '^summary .* failures \K[0-9]+' out | paste -sd+)))" "$(grep -c ^failure out)"
	assert_equal "$(($(grep -oP ' registrations \K[0-9]+' out | paste -sd+)))" "$(grep -c ^registration out)"
	run cat out
	assert_line --regexp '^failure dev rxe0 .* comm verbs_faults from INIT state RTR sgid_index 7 .* is empty'
	assert_line --regexp '^registration dev rxe0 .* operation reg_mr size 1.0MiB took '
	assert_line --regexp '^ +1.0MiB - +2.0MiB +1 \|#{40}$'
	refute_output --partial sim0
	refute_line --regexp '^modify'
	jq -es 'map([.. | objects | select(.ph == "X") | .name] | unique) == [["failure"], ["registration"]]' \
		qp.json mr.json
}
