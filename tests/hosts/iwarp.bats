# SPDX-License-Identifier: GPL-2.0-only
# kernels: nobtf
# shellcheck disable=SC2016 # quoted shell and jq code
#
# The commands on iWARP, whose GID is a MAC address and says nothing of IP.

load ../guest/helpers
load ../guest/trace

setup_file() {
	add_netdev d0 192.0.2.1/24
	ip link set d0 address 02:11:22:33:44:55
	add_device siw siw0 d0
	add_device rxe rxe0 d1 198.51.100.1/24
}

teardown() {
	stop_background
}

teardown_file() {
	clear_scene
}

# chooses DEVICE ADDRESS
chooses() {
	assert_equal "$(json "gid get to $2" -r 'map(.ifname) | join(" ")')" "$1"
}

findings() {
	json 'doctor interval 0.01' -r '.[] | "\(.severity) \(.check) \(.subject)"'
}

@test "the GID is the MAC address and zeros, in this namespace only" {
	assert_equal "$(json 'gid show link siw0' 'map(del(.ifindex))')" \
		'[{"ifname":"siw0","port":1,"index":0,"gid":"0211:2233:4455:0000:0000:0000:0000:0000","type":"iWARP","netdev":"d0"}]'
	assert_equal "$(unshare --net rdma -j gid show link siw0)" '[]'
}

@test "gid get chooses the device that the connection manager takes" {
	chooses siw0 192.0.2.9
	chooses siw0 192.0.2.1
	chooses siw0 fe80::9%d0
	chooses rxe0 198.51.100.9
	chooses rxe0 198.51.100.1

	ip -batch - <<-END
		link add link d0 name d0.5 up type vlan id 5
		link add link d0 name mac0 up type macvlan
		address add 10.5.0.1/24 dev d0.5
		address add 10.6.0.1/24 dev mac0
	END
	chooses siw0 10.5.0.9
	start_holder siw0 listen=10.5.0.1,7000
	assert_equal "$(json 'resource show cm_id' 'map(.ifname)')" '["siw0"]'
	refuses 'leaves by mac0, which belongs to no RDMA device' rdma gid get to 10.6.0.9
	run -1 timeout 30 hold siw0 listen=10.6.0.1,7001
	ip -batch - <<<$'link delete d0.5\nlink delete mac0'
}

@test "links, owners and metrics are there, and counters are unknown" {
	background "$BATS_TEST_TMPDIR/server" rping -s -a 192.0.2.1
	await eval 'rdma resource show cm_id | grep -q LISTEN'
	background "$BATS_TEST_TMPDIR/client" rping -c -a 192.0.2.1
	local client=$!
	await eval "[[ \$(rdma resource show qp state RTS link siw0 count) == 'count 2 ' ]]"
	kill -STOP $client

	assert_equal "$(json 'link show siw0' 'map([.state, .netdev])')" '[["ACTIVE","d0"]]'
	assert_equal "$(json "usage dev siw0 pid $client" 'map([.comm, .ctx, .qp, .qp_err, .cm_id])')" '[["rping",1,1,0,1]]'
	assert_equal "$(findings)" 'note unchecked host'
	run -0 rdma top interval 0.01 count 1
	assert_line --regexp '^siw0/1 +ACTIVE +d0( +-)+$'
	run -0 rdma export cgroups
	assert_line 'rdma_port_up{device="siw0",port="1"} 1'
	assert_line 'rdma_cgroup_objects{device="siw0",cgroup="/",kind="qp"} 2'
	refute_line --regexp '^warning|^rdma_collector.* 0$|_total.device="siw0"'
}

@test "trace cm tells nobody listening from a refusal, and times a connection" {
	export -f await
	cd "$BATS_TEST_TMPDIR"
	# rping never ends once its call to connect has failed.
	trace_exactly cm -- bash -ec 'rping -c -a 192.0.2.1 -p 7002 2>log &
		await grep -qs refused log; kill $!
		cm_peer refuse 192.0.2.1 7003 1 0 sh -c "! rping -c -a 192.0.2.1 -p 7003 -C 1"
		rping -s -a 192.0.2.1 -p 7004 -C 1 &
		await eval "rdma resource show cm_id | grep -q LISTEN"
		rping -c -a 192.0.2.1 -p 7004 -C 1; wait $!'
	run -0 jq -rs 'map(select(.type == "attempt" and .outcome != "pending") |
		(if .role == "active" then ."dst-addr" else ."src-addr" end) as $server |
		"\($server) \(.role) \(.ifname) \(.comm) \(.outcome): \(.reason // .total_ns > 0)") | sort[]' out
	assert_output - <<-END
		192.0.2.1:7002 active siw0 rping rejected: nobody listens on that port, or a firewall refuses
		192.0.2.1:7003 active siw0 rping rejected: the peer's program refused the connection, or it was reset
		192.0.2.1:7003 passive siw0 cm_peer rejected: this program refused the connection
		192.0.2.1:7004 active siw0 rping established: true
		192.0.2.1:7004 passive siw0 rping established: true
	END
}

@test "doctor minds a missing address and a dead link, but not RoCE's MTU" {
	ip -batch - <<<$'address delete 192.0.2.1/24 dev d0\nlink set d0 mtu 300'
	assert_equal "$(findings)" $'warning no_address siw0/1\nnote unchecked host'
	ip -batch - <<<$'link add link d0 name d0.5 up type vlan id 5\naddress add 10.5.0.1/24 dev d0.5'
	assert_equal "$(findings)" 'note unchecked host'
	ip link set d0 down
	run -2 rdma doctor interval 0.01
	assert_line --index 0 --partial 'error: siw0/1: its state is DOWN'
	assert_line --index 1 --partial 'ip link set dev d0 up'
}
