# SPDX-License-Identifier: GPL-2.0-only
# seconds: 45
# shellcheck disable=SC2016 # quoted jq code
#
# The commands on InfiniBand ports. The tests share one subnet, and follow each other.

load helpers
load doctor
load sim

FAULTS=/sys/kernel/debug/rdma_sim

setup_file() {
	add_subnet 3
}

teardown() {
	stop_background
}

teardown_file() {
	clear_scene
	[[ ! -e /run/netns/far ]] || ip netns delete far
}

# start_writer: perftest without end from simib2 to simib1, as $CLIENT and $SERVER.
start_writer() {
	local port=$((18800 + BATS_TEST_NUMBER)) words=(nice -n 10 ib_write_bw -F -s 4096 --run_infinitely -D 600)

	serve $port "${words[@]}" -d simib1
	SERVER=$!
	background "$BATS_TEST_TMPDIR/client" "${words[@]}" -d simib2 -p $port 127.0.0.1
	CLIENT=$!
	await moves $CLIENT
}

# Less the PSNs of the kernel's QPs, which the subnet's own traffic moves.
one_per_line() {
	sed -z 's/\n\(,{\|]\)/\1/g; s/},{/}\n{/g' | sed -E '/ib_(core|ipoib)/s/sq-psn[": ]+[0-9]+//'
}

lists_alike() {
	diff <($IPROUTE2 "$@" | one_per_line) <(rdma "$@" | one_per_line)
}

@test "doctor says that a subnet manager is missing, and finds nothing once it is there" {
	diagnose 2
	finds 'error no_subnet_manager simib1/1: its link is up, but its state is INIT'
	start_opensm
	add_ipoib simib0 192.0.2.1/24
	add_ipoib simib1 192.0.2.2/24 far
	# Their link-local GIDs have the ports' GUIDs, but they carry no RDMA.
	ip address add 203.0.113.1/24 dev cable0
	ip address add 203.0.113.2/24 dev cable1
	diagnose 0 strict
	assert_output ''
}

@test "listings equal iproute2's" {
	local words

	start_traffic simib1 simib2
	traffic connect
	# IPoIB adds an address handle for each multicast group that it joins, which takes it a while.
	for words in link '-d link' '-j -d link show simib1/1' resource 'resource show '{qp,pd,srq} '-j resource show qp'; do
		# shellcheck disable=SC2086 # several words
		await lists_alike $words
	done
	assert_equal "$(json 'link show simib1' '.[0] | [.lid, .sm_lid, .state]')" "[$(lid_of simib1),$(lid_of simib0),\"ACTIVE\"]"
	assert_equal "$(json 'resource show qp link simib2' 'map(.type) | sort')" '["GSI","RC","SMI","UD"]'
}

@test "gid and topo know the ports by their GUIDs and by IPoIB" {
	assert_equal "$(json 'gid show dev simib2' 'map([.index, .gid, .type])')" '[[0,"fe80:0000:0000:0000:0000:00ff:fe00:0003","IB"]]'
	assert_equal "$(json 'gid get to 192.0.2.2' 'map([.ifname, .index])')" '[["simib0",0]]'
	assert_equal "$(json topo '.[0] | [.ifname, .netdev, .rate_bps]')" '["simib0","simib0_ip",100000000000]'
}

@test "trace cm times the subnet administrator's answer, and names a refusal" {
	background "$BATS_TEST_TMPDIR/server" ip netns exec far rping -s -a 192.0.2.2 -p 7000 -C 1
	await has_listener far
	await pings 192.0.2.2
	run -0 --separate-stderr rdma -j trace cm -- bash -c \
		'{ rping -c -a 192.0.2.2 -p 7000 -C 1; rping -c -a 192.0.2.2 -p 7001; true; } >&2'
	assert_equal "$(jq -sc 'map(select(.role == "active" and (.outcome | IN("established", "rejected"))) | [.ifname, ."dst-addr", .outcome, .phases_ns.route > 0])' <<<"$output")" \
		'[["simib0","192.0.2.2:7000","established",true],["simib0","192.0.2.2:7001","rejected",true]]'
}

@test "conn pairs two ends by LID, and watch tells of their pulled cable" {
	local log=$BATS_TEST_TMPDIR/watch

	start_writer
	assert_equal "$(json conn 'map([.pid, .local, .peer, .peer_pid]) | sort')" \
		"$(jq -nc --arg a "lid:$(lid_of simib1)" --arg b "lid:$(lid_of simib2)" \
			"[[$SERVER, \$a, \$b, $CLIENT], [$CLIENT, \$b, \$a, $SERVER]]")"

	background "$log" rdma watch
	await grep -q '^Watching' "$log"
	ip link set cable1 carrier off
	await grep -q "qp_failed pid $CLIENT .* at lid:$(lid_of simib1) .*retries exceeded" "$log"
	grep -q 'port_down simib1/1' "$log"
	examine
	assert_output --partial 'link_down simib1/1: its state is DOWN, physically POLLING'
	assert_regex "$(jq -r '.[] | select(.check == "past_errors").remedy' <<<"$FINDINGS")" 'P_Key violations'
	ip link set cable1 carrier on
	await port_is ACTIVE simib1
}

@test "top, export and doctor show congestion, and it is no error" {
	echo 50 >$FAULTS/simib2/ports/1/congestion_percent
	start_writer
	run -0 rdma top count 1 interval 0.5
	assert_line --regexp '^LINK .* FATAL/S +CONGESTION/S$'
	assert_line --regexp '^simib2/1 .* 0 +[1-9][0-9.]*[kM]?$'
	assert_line --regexp '^simib1/1 .* 0 +0$'
	run -0 rdma export
	assert_line --regexp '^rdma_port_congestion_total\{device="simib2",port="1",counter="port_xmit_wait"\} [1-9]'
	interval=0.5 diagnose 0 strict
	finds 'note error_counter simib2/1: port_xmit_wait rose by'
	echo 0 >$FAULTS/simib2/ports/1/congestion_percent
}

@test "doctor finds a slow rail and a full counter, and perfquery clears that as it advises" {
	echo 25 >$FAULTS/simib1/ports/1/rate_gbps
	echo 70000 >$FAULTS/simib2/ports/1/symbol_errors
	diagnose 0
	finds 'warning rails simib1/1: its rate is 25 Gb/s, but 100 Gb/s on 2 of the 3 ports'
	finds 'warning error_counter simib2/1: symbol_error stands at its ceiling'
	assert_regex "$(iblinkinfo)" ' 2\[  \] ==\( 1X +25.78125 Gbps'
	eval "$(jq -r '.[] | select(.counter == "symbol_error").remedy | sub(".*: "; "")' <<<"$FINDINGS")"
	echo 100 >$FAULTS/simib1/ports/1/rate_gbps
	diagnose 0 strict
}

@test "doctor notices that the subnet manager of this host has ended" {
	rmmod ib_ipoib
	stop_opensm
	diagnose 0
	finds 'warning no_subnet_manager simib0/1: the subnet manager ran on this port'
}
