# SPDX-License-Identifier: GPL-2.0-only
# seconds: 70
# shellcheck disable=SC2016 # quoted shell and jq code
#
# rdma trace wr. tests/long has all of perftest's programs, and the random kills.

load helpers
load trace_wr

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

@test "every shape of request is counted from a command's first, and an error is named" {
	rdma -j trace wr all perfetto timeline -- sh -c 'posts shapes sim0 >posted; posts shapes rxe0 >>posted' >out 2>err ||
		fail "$(<err)"
	shows_as_posted posted 24
	shows --slurpfile posted posted 'map(select(.type == "error")) |
		(map([.ifname, .lqpn, .status]) | sort) ==
			($posted | map([.ifname, .lqpn] + (.errors | keys - ["WR_FLUSH_ERR"]) | select(length == 3)) | sort) and
		any(.ifname == "sim0" and .status == "LOC_PROT_ERR" and (.reason // "" | test("bad lkey")))'
	shows 'map(select(.type == "qp")) | all(.sampled_fraction == 1 and .probe_ns > 0 and (.latency_is_lower_bound | not)) and
		(map(select(.note // "" | test("another QP uses their wr_id"))) | length == 4) and (map(select(.note)) | length == 4)'
	assert_equal "$(but_start err)" "warning: with 'all', every process on this host that busy-polls runs 10 to 100 times slower"
	grep -q 'sim0 lqpn [0-9]* posts' timeline
}

@test "a running process is traced through its own provider, though that is a deleted copy" {
	mkdir lib
	cp /usr/lib/*/libibverbs/* lib
	start_posts unshare -m sh -c 'mount --bind lib /usr/lib/*/libibverbs && exec posts late sim0'
	rm lib/*
	grep -q 'librxe.*(deleted)' "/proc/$POSTER/maps"
	trace_late_posts 15
	shows --slurpfile posted <(grep '^{' posted) '(map(select(.latency_is_lower_bound).lqpn) | sort) ==
		([$posted[] | select(.shape == "early").lqpn] | sort)'
}

@test "perftest's requests and bytes are its own" {
	trace_perftest ib_write_bw rxe0 wr
}

@test "a delay shows on its QP alone, and the probes stay on only while they cost little" {
	echo 20000 >/sys/kernel/debug/rdma_sim/sim0/completion_delay_us
	start_posts posts late sim1
	bystander=$POSTER
	start_posts posts ping sim0 sim1
	start_wr pid "$POSTER" interval 0.5 slower 15ms
	await jq -es 'map(select(.ifname == "sim0" and .sampled_fraction == 1)) | length > 0' out
	has_probes "$POSTER"
	has_no_probes "$bystander"
	shows 'map(select(.type == "completion")) | any(.ifname == "sim0") and all(.duration_ns > 15e6)'
	shows 'map(select(.latency_ns)) | group_by(.ifname) | map(min_by(.latency_ns.p50).latency_ns.p50) |
		length == 2 and .[0] > 18e6 and .[0] < 36e6 and .[1] < 10e6'

	echo 0 >/sys/kernel/debug/rdma_sim/sim0/completion_delay_us
	await has_no_probes "$POSTER"
	# If the window closed just after a report, that takes the next one.
	AWAIT_SECONDS=200 await jq -es 'any(.type == "qp" and .sampled_fraction < 1)' out
	stop_wr
	shows 'map(select(.type == "qp")) | group_by(.ifname) | all((map(.bytes) | add) == 64 * (map(.requests) | add))'
	assert_equal "$(grep -c '^warning: the probes are on only in short windows' err)" 1
}

sent() {
	json "resource show qp link $1/1 type RC" 'map(."sq-psn") | add'
}

has_sent_more() {
	(($(sent "$1") > $2))
}

@test "a QP that bypasses the library is told of" {
	echo 50000 >/sys/kernel/debug/rdma_sim/sim0/completion_delay_us
	start_posts posts bypass sim0
	start_wr pid "$POSTER"
	await has_sent_more sim0 "$(sent sim0)"
	stop_wr
	assert_equal "$(<out)" ''
	assert_regex "$(but_start err)" "^warning: posts, pid $POSTER: a QP sent, but no request was seen.*bypasses libibverbs.*GPU starts$"
}
