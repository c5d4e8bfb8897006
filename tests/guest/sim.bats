# SPDX-License-Identifier: GPL-2.0-only
#
# rdma_sim under stock libibverbs programs.

load helpers
load sim

setup_file() {
	add_device sim sim0 d0 192.0.2.1/24
	add_device sim sim1 d1 192.0.2.2/24
}

teardown() {
	stop_background
}

teardown_file() {
	clear_scene
	[[ ! -e /run/netns/far ]] || ip -batch - <<<$'link delete v0\nnetns delete far'
}

port_is() {
	[[ $(<"/sys/class/infiniband/$1/ports/1/state") == *"$2" ]]
}

@test "SEND, WRITE and READ deliver every byte and touch no other" {
	sim_verbs sim0 sim0 send write read
	sim_verbs sim0 sim1 send write read
}

@test "inline and immediate data, atomics, UC and UD" {
	sim_verbs sim0 sim1 inline-immediate atomics uc-send uc-write datagram
}

@test "an armed CQ raises one event, for any completion or a solicited one" {
	sim_verbs sim0 sim1 events
}

@test "a request outside its key's rights fails and changes no memory" {
	sim_verbs sim0 sim1 past-the-end wrong-rkey read-only foreign-pd wrong-lkey too-long
}

@test "a request is retried up to its limits" {
	sim_verbs sim0 sim1 late-buffer no-buffer no-peer
}

@test "an SRQ warns at its limit, can be resized, and outlives a QP in error" {
	sim_queues sim0 sim1 srq-limit srq-resize srq-last-wqe
}

@test "a CQ keeps its completions when resized, reports an overrun, and has a choice of vectors" {
	sim_queues sim0 sim1 cq-resize cq-overrun cq-vectors
}

@test "SQD, SQE and ERR hold back or flush requests" {
	sim_queues sim0 sim1 sqd sqd-draining sqe flush not-enabled
}

@test "each member of a multicast group gets one copy" {
	sim_queues sim0 sim1 multicast
}

@test "devices in two namespaces reach each other across a veth pair" {
	ip netns add far
	ip -batch - <<-END
		link add v0 type veth peer name v1 netns far
		address add 198.51.100.1/24 dev v0
		link set v0 up
	END
	ip -n far -batch - <<-END
		address add 198.51.100.2/24 dev v1
		link set v1 up
	END
	add_device sim near v0
	ip netns exec far "$IPROUTE2" link add far type sim netdev v1
	await gid_index far

	sim_verbs near far send read
	sim_queues near far multicast
}

@test "a netdev carries one device, whose port follows it and which goes with it" {
	add_device sim sim2 d2 192.0.2.3/24
	run ! "$IPROUTE2" link add sim3 type sim netdev d2
	assert_output --partial "File exists"
	add_device rxe rxe2 d2

	ip link set d2 down
	port_is sim2 DOWN
	ip link set d2 up
	port_is sim2 ACTIVE
	ip link delete d2
	await test ! -e /sys/class/infiniband/sim2
}

@test "a device can be deleted, and the module unloaded, while it is open" {
	start_traffic sim1
	traffic connect "send 1"
	$IPROUTE2 link delete sim1
	assert [ ! -e /sys/class/infiniband/sim1 ]

	rm "$BATS_TEST_TMPDIR"/{commands,answers}
	start_traffic sim0
	rmmod rdma_sim
	assert [ ! -e /sys/class/infiniband/sim0 ]
}
