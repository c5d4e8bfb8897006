# SPDX-License-Identifier: GPL-2.0-only
#
# The ports of sim devices, their netdevs and namespaces, and living beside rdma_rxe.

load helpers
load sim

PORTS=/sys/module/rdma_sim/parameters/ports

setup() {
	load_sim
}

teardown() {
	stop_background
	[[ ! -e $PORTS ]] || echo 1 >$PORTS
	if [[ -e /run/netns/away ]]; then
		ip netns exec away "$IPROUTE2" link delete sim0 || true
		ip netns delete away
	fi
	clear_scene
	await "$IPROUTE2" system set netns shared
}

gids_have() {
	grep -qsx "$1" /sys/class/infiniband/sim0/ports/1/gids/?
}

gids_lack() {
	! gids_have "$1"
}

has_lines() {
	(($(grep -c "$2" "$1") == $3))
}

# Less rxe's own: it asks a dummy interface for its speed, and queries a port whose netdev is gone.
complaints() {
	dmesg --level=emerg,alert,crit,err,warn | sed '/speed is unknown/d; /rxe0: ib_query_port failed/d'
}

flap() {
	printf 'link set d0 %s\n' down up down up down up | ip -batch -
}

@test "a port's MTU and GIDs follow the netdev, and its changes of state raise events" {
	local gid=2001:0db8:0000:0000:0000:0000:0000:0001 events=$BATS_TEST_TMPDIR/events

	add_device sim sim0 d0 192.0.2.1/24
	run -0 ibv_devinfo -d sim0
	assert_line --regexp 'active_mtu:\s+1024'
	ip link set d0 mtu 9000
	run -0 ibv_devinfo -d sim0
	assert_line --regexp 'active_mtu:\s+4096'

	ip address add 2001:db8::1/64 dev d0 nodad
	await gids_have $gid
	ip address delete 2001:db8::1/64 dev d0
	await gids_lack $gid

	background "$events" ibv_asyncwatch -d sim0
	await test -s "$events"
	flap
	await has_lines "$events" PORT_ACTIVE 3
	has_lines "$events" PORT_ERR 3
}

@test "every port carries traffic and counts its own, and the CM finds the first" {
	echo 3 >$PORTS
	add_device sim sim0 d0 192.0.2.1/24
	add_device sim sim1 d1 192.0.2.2/24
	await grep -qs ffff:c000:0202 /sys/class/infiniband/sim1/ports/3/gids/"$(gid_index sim1)"

	pair sim0 sim1 ibv_rc_pingpong -g "$(gid_index sim0)" -i 2 -e -s 100 -n 10
	assert_equal "$(json statistic 'map(select(.ifname == "sim0").rx_bytes)')" '[0,1000,0]'

	background "$BATS_TEST_TMPDIR/server" rping -s -a 192.0.2.1 -C 1
	await sh -c 'rdma resource show cm_id | grep -q LISTEN'
	timeout 60 rping -c -I 192.0.2.2 -a 192.0.2.1 -C 1
}

@test "a device with 300 ports has no GSI QPs, and rdma reaches every port" {
	run ! sh -c "echo 0 >$PORTS"
	run ! sh -c "echo 1025 >$PORTS"
	echo 300 >$PORTS
	add_device sim sim0 d0 192.0.2.1/24

	assert_equal "$(json link 'map(select(.state == "ACTIVE").port) == [range(1; 301)]')" true
	assert_equal "$(json statistic 'map(.port) == [range(1; 301)]')" true
	assert_equal "$(json 'resource show qp' length)" 0
	rdma statistic qp set link sim0 auto type on
	assert_equal "$(rdma statistic qp mode | grep -c 'auto type on')" 300
	sim_verbs sim0 sim0 atomics
}

@test "a device moves to another namespace while it is open, and works there" {
	await "$IPROUTE2" system set netns exclusive
	add_device sim sim0 d0 192.0.2.1/24
	start_holder sim0 qp=2,rc,rts srq=1 srq-qp=1 mr=1
	ip netns add away

	rdma dev set sim0 netns away
	assert_equal "$(json dev length)" 0
	ip link set d0 netns away
	ip -n away -batch - <<<$'address add 192.0.2.1/24 dev d0\nlink set d0 up\nlink set lo up'
	await ip netns exec away grep -qs ffff:c000:0201 /sys/class/infiniband/sim0/ports/1/gids/1
	ip netns exec away sim_verbs sim0 sim0 atomics datagram

	ip -n away link delete d0
	await ip netns exec away test ! -e /sys/class/infiniband/sim0
}

@test "beside rxe on one netdev, flaps, deletion and unloading leave the log clean" {
	local before

	add_device sim sim0 d0 192.0.2.1/24
	add_device rxe rxe0 d0
	before=$(complaints)
	flap
	await gid_index sim0
	sim_verbs sim0 sim0 atomics
	ip link delete d0
	await test ! -e /sys/class/infiniband/sim0 -a ! -e /sys/class/infiniband/rxe0

	add_device rxe rxe0 d0 192.0.2.1/24
	add_device sim sim0 d0
	rmmod rdma_sim
	flap
	assert_equal "$(json dev 'map(.ifname)')" '["rxe0"]'

	add_device sim sim0 d0
	start_holder sim0 qp=1,rc,rts
	rmmod rdma_rxe
	flap
	assert_equal "$(json dev length)" 0
	add_device sim sim0 d0
	sim_verbs sim0 sim0 atomics
	assert_equal "$(complaints)" "$before"
}
