# SPDX-License-Identifier: GPL-2.0-only
# seconds: 100
# shellcheck disable=SC2016,SC2154 # quoted jq code; bats sets stderr
#
# rdma conn across hosts. Each is a network namespace with a name and a device of its own.

load helpers

HOSTS=(n0 n1 n2 n3)

# on HOST COMMAND...: in place of this shell.
on() {
	exec ip netns exec "$1" unshare -u sh -c 'echo "$0" >/proc/sys/kernel/hostname && exec "$@"' "$@"
}

setup_file() {
	local host

	load_sim
	await "$IPROUTE2" system set netns exclusive
	ip -batch - <<<$'link add switch type bridge\nlink set switch up'
	for host in "${HOSTS[@]}"; do
		ip -batch - <<-END
			netns add $host
			link add $host type veth peer name to_$host
			link set to_$host master switch up
		END
		rdma -b - <<<"link add sim_$host type sim netdev $host"$'\n'"dev set sim_$host netns $host"
		ip link set "$host" netns "$host"
		ip -n "$host" -batch - <<-END
			address add 192.0.2.1${host#n}/24 dev $host
			link set $host up
			link set lo up
		END
		await ip netns exec "$host" grep -qs ffff:c000 "/sys/class/infiniband/sim_$host/ports/1/gids/1"
	done
}

teardown_file() {
	local host

	for host in "${HOSTS[@]}"; do
		ip netns exec "$host" "$IPROUTE2" link delete "sim_$host"
		ip -batch - <<<"link delete to_$host"$'\n'"netns delete $host"
	done
	ip link delete switch
	await "$IPROUTE2" system set netns shared
}

# Two ranks on each host, so that all hosts have the same QP numbers.
setup() {
	local rank host

	cd "$BATS_TEST_TMPDIR" || return
	for rank in {0..7}; do
		host=${HOSTS[rank / 2]}
		RANK=$rank background "log$rank" on "$host" ring "sim_$host" "$rank" 8 board
		PIDS[rank]=$!
	done
	for rank in {0..7}; do
		await grep -q ready "log$rank"
	done
}

teardown() {
	stop_background
}

# [interval=SECONDS] take_snapshots
take_snapshots() {
	local host takers=()

	mkdir -p fleet
	for host in "${HOSTS[@]}"; do
		on "$host" rdma snapshot "fleet/$host" count 1 interval "${interval:-0.5}" &
		takers+=($!)
	done
	wait "${takers[@]}"
}

# is_stalled RANK
is_stalled() {
	(on "${HOSTS[$1 / 2]}" rdma conn rank "$1" interval 0.2 fields status 2>/dev/null) | grep -q stalled
}

@test "in a healthy ring each QP is joined to its far end, and nobody is blamed" {
	interval=2 take_snapshots
	run -0 --separate-stderr rdma -S fleet -j conn
	assert_equal "$stderr" ''
	assert_equal "$(jq -c 'map([(.peer_rank - .rank + 8) % 8, .peer_host == "n\(.peer_rank / 2 | floor)", .status, .culprit]) |
		group_by(.) | map([length] + .[0])' <<<"$output")" '[[8,1,true,"moving",false],[8,7,true,"moving",false]]'
}

@test "whichever rank is stopped, it is named and no other" {
	local rank

	for rank in {0..7}; do
		kill -STOP "${PIDS[rank]}"
		await is_stalled $(((rank + 7) % 8))
		take_snapshots
		kill -CONT "${PIDS[rank]}"
		run -0 --separate-stderr rdma -S fleet -j conn
		assert_equal "$stderr" \
			"warning: the waits end at rank $rank, pid ${PIDS[rank]} (ring) on n$((rank / 2)), which is stopped"
		assert_equal "$(jq -c '[.[0].rank, (map(select(.culprit).rank) | unique)]' <<<"$output")" "[$rank,[$rank]]"
	done
}

@test "two stopped ranks are two ends, and a host without a snapshot is named as missing" {
	kill -STOP "${PIDS[2]}"
	await is_stalled 1
	kill -STOP "${PIDS[6]}"
	take_snapshots
	run -0 --separate-stderr rdma -S fleet conn
	assert_equal "$(grep -oE 'rank .|have . ends' <<<"$stderr" | sort | xargs)" 'have 2 ends rank 2 rank 6'

	run -0 --separate-stderr rdma -S fleet/n0 -S fleet/n2 conn rank 1
	assert_equal "$stderr" "warning: the snapshots of these peers' hosts are missing: 192.0.2.11
warning: the waits end at 192.0.2.11, whose host's snapshot is missing"
}
