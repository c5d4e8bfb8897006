# SPDX-License-Identifier: GPL-2.0-only
# shellcheck disable=SC2154 # doctor.bash sets output
#
# rdma gid, and rdma doctor on faults of devices and objects that are really there.

load helpers
load doctor
load sim

CGROUP=/sys/fs/cgroup/doctor

setup_file() {
	add_device rxe rxe0 d0 192.0.2.1/24
	add_device sim sim0 d1 198.51.100.1/24
	chmod a+rw /dev/infiniband/*
}

teardown() {
	stop_background
	pkill -KILL -f '^hold ' || true
	[[ ! -e /run/netns/pod ]] || ip netns delete pod
}

teardown_file() {
	clear_scene
	[[ ! -d $CGROUP ]] || rmdir "$CGROUP"
}

has_gid() {
	rdma gid | grep -q " $1$"
}

@test "the GID table agrees with libibverbs, and the route picks from it" {
	ip address add 2001:db8::1/64 dev d0 nodad
	await has_gid 2001:db8::1
	assert_equal "$(json 'gid show link rxe0' -r '.[] | "\(.index) \(.address) \(.type) \(.netdev)"')" \
		"$(ibv_devinfo -v -d rxe0 | sed -En 's/.*GID\[ *([0-9]+)\]:\s*(::ffff:)?(.*), (.*)/\1 \3 \4 d0/p')"

	assert_equal "$(json 'gid get to 198.51.100.9' 'map([.ifname, .port, .index])')" '[["sim0",1,1]]'
	assert_equal "$(json 'gid get to 2001:db8::9' 'map([.ifname, .index])')" '[["rxe0",2]]'
	assert_equal "$(json 'gid get to fe80::9%d1' 'map([.ifname, .index])')" '[["sim0",0]]'
	assert_equal "$(json 'gid get to 192.0.2.1' 'map([.ifname, .index])')" '[["rxe0",1]]'
}

@test "where no GID leads to an address, gid get says why" {
	refuses "bad address '10'" rdma gid get to 10
	refuses 'there is no route to 203.0.113.9' rdma gid get to 203.0.113.9
	add_netdev d2 203.0.113.1/24
	refuses 'leaves by d2, which belongs to no RDMA device' rdma gid get to 203.0.113.9
	ip route add 203.0.113.9 dev d0 src 203.0.113.1
	refuses 'leaves by d0 from 203.0.113.1, but rxe0 has no GID' rdma gid get to 203.0.113.9
	ip link delete d2
}

@test "a device that is renamed while its GIDs are read is named, and gives no half table" {
	local log=$BATS_TEST_TMPDIR/gids result=0

	stop_at openat "$log" -P /sys/class/infiniband/rxe0/ports/1/gids/0 rdma gid show
	rdma dev set rxe0 name other0
	pkill -CONT -x rdma
	wait $! || result=$?
	rdma dev set other0 name rxe0
	run grep -v '^strace:' "$log"
	assert_equal "$result ${lines[-1]}" '1 error: device rxe0 was renamed while it was being read'
	assert_line --regexp '^sim0 .* 198.51.100.1$'
	refute_line --regexp '^rxe0 '
}

@test "a namespace sees the GIDs of its own netdevs only" {
	ip -batch - <<<$'netns add pod\nlink add link d1 name v0 netns pod type macvlan'
	ip -n pod -batch - <<<$'link set v0 name d0\naddress add 198.51.100.2/24 dev d0\nlink set d0 up'
	await ip netns exec pod rdma gid get to 198.51.100.9
	run ip netns exec pod rdma gid
	assert_line --regexp '^sim0 .* d0 +198.51.100.2$'
	refute_output --regexp '192.0.2.1|198.51.100.1'
	run rdma gid
	refute_output --partial 198.51.100.2
	ip -n pod link delete d0
}

@test "a healthy host under traffic has no warning and no error" {
	serve 18520 ib_write_bw -d sim0 -x 1 -F -s 4096 --run_infinitely
	background /dev/null ib_write_bw -d sim0 -x 1 -F -s 4096 --run_infinitely -p 18520 127.0.0.1
	serve 18521 ibv_rc_pingpong -d rxe0 -g 1 -e -n 100000000
	background /dev/null ibv_rc_pingpong -d rxe0 -g 1 -e -n 100000000 -p 18521 127.0.0.1
	await is_busy
	run rdma doctor interval 0.3
	assert_success
	refute_line --regexp '^(warning|error)'
	is_busy
}

is_busy() {
	[[ $(rdma statistic show interval 0.3 count 1 | grep -cE '^ *(tx_bytes|sent_pkts)_per_s [1-9]') == 2 ]]
}

@test "faults of links, GIDs, nodes and modes are each found" {
	ip -batch - <<-END
		link add d2 mtu 300 type dummy
		link set d2 up
		link add d3 type dummy
		link add link d1 name small mtu 700 type macvlan
		address add 198.51.100.3/24 dev small
	END
	ip link set small up
	rdma -b - 2>/dev/null <<<$'link add sim2 type sim netdev d2\nlink add sim3 type sim netdev d3\nstat qp set link rxe0 auto type on'
	await has_gid 198.51.100.3
	mv /dev/infiniband/{rdma_cm,uverbs0} /dev/
	examine

	finds 'note link_down sim3/1: its state is DOWN'
	finds 'error mtu sim2/1: d2 has an MTU of 300'
	finds 'note mtu sim0/1: the port offers an MTU of 1024, but GID'
	finds 'warning no_routable_gid sim2/1'
	finds 'note gid_without_address sim2/1: GID 0 stands for fe80:'
	finds 'error device_node rxe0: /dev/infiniband/uverbs0 is missing'
	finds 'warning cm_node host'
	finds 'warning auto_mode rxe0/1'
	for check in device_node cm_node mtu auto_mode; do
		mends $check
	done
	ibv_devinfo -d rxe0
	# The kernel removes only nodes that it has made.
	mv /dev/{rdma_cm,uverbs0} /dev/infiniband/
	ip -batch - <<<$'link delete d2\nlink delete d3\nlink delete small'

	rmmod rdma_ucm
	diagnose 0
	mends cm_node
}

@test "a path MTU above the port's, a failed GSI QP and a full device are errors" {
	with_sim_parameter max_qp 10 add_device sim sim4 d4 203.0.113.1/24
	start_holder sim4 qp=9,rc,rts
	ip link set d4 mtu 700
	echo 1 >/sys/kernel/debug/rdma_sim/sim4/fail_qp
	diagnose 2 dev sim4

	finds 'error gsi_qp sim4/1: its management QP 1 is in state ERR'
	finds 'error device_limit sim4: 10 of its 10 objects of kind qp'
	assert_output --regexp 'error mtu sim4/1: QP [0-9]+ has a path MTU of 1024, but the port.s is 512'
	mends mtu dev sim4
	stop_background
	diagnose 2 dev sim4
	mends gsi_qp dev sim4
	rdma link delete sim4
}

@test "limits are judged from the process's own, even before it has an object" {
	mkdir "$CGROUP"
	echo +rdma >/sys/fs/cgroup/cgroup.subtree_control
	echo 'rxe0 hca_handle=1' >"$CGROUP/rdma.max"
	echo $BASHPID >"$CGROUP/cgroup.procs"
	as_nobody=1 start_holder rxe0 mr=95
	echo $BASHPID >/sys/fs/cgroup/cgroup.procs
	nobody prlimit --pid "$HOLDER" --memlock=$((100 * 4096))
	diagnose 2
	finds "warning memlock pid $HOLDER "
	finds 'error cgroup_limit cgroup /doctor: it uses 1 of its hca_handle limit of 1 on rxe0'
	mends cgroup_limit
	echo 'rxe0 hca_handle=2' >"$CGROUP/rdma.max"
	lacks cgroup_limit

	background /dev/null become_nobody prlimit --memlock=0 sleep 600
	await grep -qx sleep "/proc/$!/comm"
	diagnose 2 pid $!
	finds "error memlock pid $! (sleep): it has pinned 0 KiB under a memlock limit of 0 KiB"
	refute_output --partial cgroup_limit
}

@test "leaks and moving error counters are found, and a steady holder is not" {
	start_holder sim0 name=failed qp=20,rc,err
	start_holder sim0 name=leaky leak
	start_holder sim0 name=steady mr=500
	start_holder rxe0 name=heir mr=2 heirs=1
	wait "$HOLDER"
	start_holder sim0 unheard
	await grep -qs '[1-9]' /sys/class/infiniband/sim0/ports/1/hw_counters/out_of_buffer
	interval=0.2 diagnose 0
	assert_output --regexp 'warning qps_in_error pid [0-9]+ .failed.: 20 of its 20 QPs'
	assert_output --regexp 'warning growing pid [0-9]+ .leaky.: its objects grew in each of 5 intervals'
	assert_output --regexp 'warning orphans pid [0-9]+ .heir.: it keeps alive 5 objects with 8192 '
	assert_output --regexp 'warning error_counter sim0/1: out_of_buffer rose by [0-9]+ .*before a receive buffer'
	refute_output --partial steady
}

@test "a process whose namespace has no device is told why, and so is an empty host" {
	await rdma system set netns exclusive
	ip netns add pod
	background /dev/null ip netns exec pod sleep 600
	await grep -qx sleep "/proc/$!/comm"
	diagnose 2 pid $!
	stop_background
	ip netns delete pod
	await rdma system set netns shared
	finds 'error hidden_devices host: the namespace mode is exclusive: this network namespace sees 0 devices, and /dev has nodes for 2 more'

	clear_scene
	diagnose 2
	finds 'error no_devices host'
}
