# SPDX-License-Identifier: GPL-2.0-only
#
# rdma_sim under processes that misbehave or die, and devices that vanish. The
# runner fails on any oops, warning or stall, and `make test-kasan` on more.

load helpers

setup_file() {
	add_device sim sim0 d0 192.0.2.1/24
	add_device sim sim1 d1 192.0.2.2/24
	# The guest has no udev, which would do this.
	chmod a+rw /dev/infiniband/uverbs*
}

teardown() {
	stop_background
}

teardown_file() {
	clear_scene
}

# Reads all that the driver tells about its QPs and CQs, over and over.
start_onlooker() {
	background "$BATS_TEST_TMPDIR/onlooker" bash -c 'exec rdma -dd -f -b <(
		while printf "%s\n" "res show "{qp,cq,mr} "stat qp" "stat"; do :; done) >/dev/null'
}

umad_of() {
	echo "/dev/infiniband/$(basename /sys/class/infiniband/"$1"/device/infiniband_mad/umad*)"
}

# has_sent DEV PACKETS
has_sent() {
	(($(<"/sys/class/infiniband/$1/ports/1/hw_counters/tx_pkts") > $2))
}

@test "an unprivileged process that scribbles on its rings gets errors, and no other memory" {
	nobody sim_scribble sim0 1 300
}

@test "a process killed under traffic leaves nothing behind, and its peer gets an error" {
	rdma statistic qp set link sim0/1 auto pid on
	start_onlooker
	sim_flood sim0 sim1 3
	sim_flood sim0 sim0 2
	assert_equal "$(json 'resource show' 'map(.ctx) | add')" 0
	assert_equal "$(json 'statistic qp show' length)" 0
}

@test "a device can be deleted under traffic" {
	local log=$BATS_TEST_TMPDIR/flood flood

	background "$log" sim_flood sim0 sim1
	flood=$!
	await is_ready $flood "$log"

	rdma link delete sim0
	wait $flood || fail "$(<"$log")"
	assert_equal "$(json 'resource show' 'map([.ifname, .ctx])')" '[["sim1",0]]'
}

@test "malformed MADs harm no agent, and a subnet can go while they are under way" {
	local answered refused

	add_subnet 3
	start_opensm
	read -r answered refused < <(sim_mads "$(umad_of simib2)" 1 3000)
	((answered - refused > 30 && refused > 30)) || fail "$answered answered, $refused of them with an error"

	background /dev/null sim_mads "$(umad_of simib1)" 2 100000000
	await has_sent simib1 3000
	clear_scene
	add_subnet 2
	start_opensm
	sim_verbs simib0 simib1 send
}
