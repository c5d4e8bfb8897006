# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# shellcheck disable=SC2034 # the tests read what `over` sets
#
# A pair of rdma_sim devices of each link type. Load helpers.bash first.

# The clients' addresses have a namespace, or the CM would connect the server's device to itself.
ON_CLIENT=(nsenter --net=/run/netns/client)

add_links() {
	ip netns add client
	ip -batch - <<-END
		link add v0 up type veth peer name v1 netns client
		address add 192.0.2.1/24 dev v0
	END
	ip -n client -batch - <<-END
		address add 192.0.2.2/24 dev v1
		link set v1 up
	END
	add_device sim sim0 v0
	"${ON_CLIENT[@]}" "$IPROUTE2" link add sim1 type sim netdev v1
	await gid_index sim1 >/dev/null

	add_subnet 2
	start_opensm
	await port_is ACTIVE sim0 sim1 simib0 simib1
	add_ipoib simib0 198.51.100.1/24
	add_ipoib simib1 198.51.100.2/24 client
	# A veth answers ARP before the CM waits for the answer, which then sits out its whole timeout.
	ip -n client neighbour replace 192.0.2.1 dev v1 use
}

clear_links() {
	clear_scene
	ip link delete v0
	ip netns delete client
}

# over roce|infiniband: choose the devices $SERVER and $CLIENT, and the server's $ADDRESS.
over() {
	case $1 in
	roce) SERVER=sim0 CLIENT=sim1 ADDRESS=192.0.2.1 ;;
	infiniband) SERVER=simib0 CLIENT=simib1 ADDRESS=198.51.100.1 ;;
	esac
}

count_anew() {
	local file

	declare -gA counted
	for file in /sys/class/infiniband/{"$SERVER","$CLIENT"}/ports/1/hw_counters/{tx,rx}_bytes; do
		# Or the kernel may answer with an earlier reading.
		echo 0 >"${file%/*}/lifespan"
		counted[$file]=$(<"$file")
	done
}

# rose DEV COUNTER LEAST
rose() {
	local file=/sys/class/infiniband/$1/ports/1/hw_counters/$2 rise

	rise=$(($(<"$file") - ${counted[$file]}))
	((rise >= $3)) || fail "$2 of $1 rose by $rise, and not by $3 or more"
}

# carried FROM_DEV TO_DEV BYTES: at least so many since the count began, which no other transport can fake.
carried() {
	rose "$1" tx_bytes "$3"
	rose "$2" rx_bytes "$3"
}
