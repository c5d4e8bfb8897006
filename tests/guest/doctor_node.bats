# SPDX-License-Identifier: GPL-2.0-only
# seconds: 70
# shellcheck disable=SC2016,SC2154 # code for other shells; doctor.bash sets output
#
# rdma doctor as the health check of a node and of its jobs: faults, near misses and remedies.

load helpers
load doctor
load nvme

JOB=/sys/fs/cgroup/slurm/job_77

setup() {
	add_device sim sim0 d0 192.0.2.1/24
	chmod a+rw /dev/infiniband/*
}

teardown() {
	stop_background
	nvme_clear
	clear_scene
	ip -all netns delete
	[[ ! -d $JOB ]] || await rmdir $JOB ${JOB%/*}
}

in_job() {
	mkdir -p $JOB
	echo 0 >$JOB/cgroup.procs
	exec "$@"
}

@test "a spare port is a note, and none of a job's concern; with an address it is an error" {
	ip link add 'spare;1' type dummy
	rdma link add sim1 type sim netdev 'spare;1'
	start_holder sim0 qp=1,rc,rts
	diagnose 0 strict
	assert_output --regexp '^note link_down sim1/1: [^'$'\n'']*$'
	ip address add 198.51.100.1/24 dev 'spare;1'
	prints 'No problems found.' rdma doctor pid "$HOLDER" interval 0.05
	diagnose 2
	finds 'error link_down sim1/1: its state is DOWN, physically DISABLED, although it has an address'
	mends link_down
}

@test "with only a spare port, the host has a warning and a process an error" {
	ip -batch - <<<$'address flush dev d0\nlink set d0 down'
	diagnose 0
	finds 'warning no_active_port host'
	diagnose 2 pid $$
	finds 'error no_active_port host'
}

@test "two ports in a subnet answer ARP for each other, until the remedy is run" {
	local i

	modprobe -a veth bridge
	ip netns add far
	ip -n far -batch - <<<$'link add br0 up type bridge\naddress add 10.3.0.9/24 dev br0'
	for i in 1 2; do
		ip -batch - <<-END
			link add n.$i up type veth peer name s$i netns far
			address add 10.3.0.$i/24 dev n.$i
		END
		ip -n far link set s$i master br0 up
		((i == 2)) || add_device sim nic1 n.1
		((i == 2)) || lacks same_subnet
	done
	await eval '! lacks same_subnet'
	finds 'warning same_subnet nic1/1: 2 addresses of this host share the subnet 10.3.0.0/24, and with arp_ignore at 0'
	add_device sim nic2 n.2
	diagnose 0 dev nic2
	finds 'warning same_subnet nic2/1'
	mends same_subnet
	for i in 1 2; do
		await ip netns exec far bash -c "echo >/dev/udp/10.3.0.$i/9; ip neighbour | grep -q '^10.3.0.$i .*$(</sys/class/net/n.$i/address)'"
	done
	assert_regex "$(ip route get 10.3.0.9 from 10.3.0.2)" ' dev n.2 '

	# That empties its table, and leaves the rule.
	ip -batch - <<<$'link set n.2 down\nlink set n.2 up'
	await grep -qx up /sys/class/net/n.2/operstate
	lacks same_subnet
	sysctl -qw net/ipv4/conf/n.2/rp_filter=1
	diagnose 0
	finds 'warning same_subnet nic1/1: 2 addresses of this host share the subnet 10.3.0.0/24, and without source rules'
	mends same_subnet
	ip -batch - <<<$'rule delete from 10.3.0.1\nrule delete from 10.3.0.2\nrule delete from 10.3.0.2\nlink delete n.1\nlink delete n.2'
}

@test "a process is shut out by the node's mode, but not if its group may open it" {
	sleeper setpriv --reuid 65534 --regid 65534 --groups 7,44
	chown :44 /dev/infiniband/uverbs0
	chmod 660 /dev/infiniband/uverbs0
	lacks cannot_open pid "$SLEEPER"
	chmod 600 /dev/infiniband/uverbs0
	diagnose 2 pid "$SLEEPER"
	finds "error cannot_open pid $SLEEPER (sleep): it cannot open /dev/infiniband/uverbs0 of sim0: the node's mode"
	diagnose 0
	finds 'note device_node sim0: only the owner of'
	diagnose 2 pid "$SLEEPER"
	rdma snapshot /run/node pid "$SLEEPER" interval 0.05
	assert_equal "$(rdma -S /run/node -j doctor pid "$SLEEPER")" "$FINDINGS"
	mends cannot_open pid "$SLEEPER"

	chmod 600 /dev/infiniband/rdma_cm
	diagnose 0 pid "$SLEEPER"
	finds "warning cannot_open pid $SLEEPER (sleep): it cannot open /dev/infiniband/rdma_cm"
	mends cannot_open pid "$SLEEPER"
	chmod 700 /dev/infiniband
	diagnose 2 pid "$SLEEPER"
	assert_output --partial "the folder's mode"
	mends cannot_open pid "$SLEEPER"
}

@test "a device cgroup that forbids all devices is an error, and one that grants some is not" {
	local cgroup=/run/devices/pod

	add_device rxe rxe0 d1 198.51.100.1/24
	mkdir -p ${cgroup%/*}
	mount -t cgroup -o devices none ${cgroup%/*}
	mkdir $cgroup
	sleeper
	echo "$SLEEPER" >$cgroup/cgroup.procs
	echo 'c 231:192 rwm' >$cgroup/devices.deny
	diagnose 0 pid "$SLEEPER"
	finds "note cannot_open pid $SLEEPER (sleep): it cannot open /dev/infiniband/uverbs0 of sim0: its device cgroup"
	echo 'c 231:193 rwm' >$cgroup/devices.deny
	diagnose 2 pid "$SLEEPER"
	assert_equal "$(grep -c '^error cannot_open' <<<"$output") $(<$cgroup/cgroup.procs)" "2 $SLEEPER"
	stop_background
	await rmdir $cgroup
	umount ${cgroup%/*}
}

@test "a root without the provider or libibverbs is found, and a pod with some nodes is healthy" {
	local hide='mount -t tmpfs none "$1" && shift && exec "$@"' folder

	for folder in /etc/libibverbs.d /usr/lib/*/libibverbs; do
		sleeper unshare -m sh -c "$hide" sh "$folder"
		run nsenter -t "$SLEEPER" -m ibv_devinfo
		assert_output --partial 'No IB devices found'
		diagnose 2 pid "$SLEEPER"
		finds "error no_provider pid $SLEEPER (sleep): its root has no provider library for rxe"
	done
	mkdir -p /run/bare/{dev,sys}
	cp /bin/busybox /run/bare/sleep
	sleeper unshare -m sh -c 'mount --rbind /dev /run/bare/dev && mount --rbind /sys /run/bare/sys && PATH=/ exec /usr/sbin/chroot /run/bare "$@"' sh
	diagnose 0 pid "$SLEEPER"
	finds "warning no_provider pid $SLEEPER (sleep): its root has no libibverbs"

	add_device rxe rxe0 d1 198.51.100.1/24
	cp -a /dev/infiniband /run/nodes
	sleeper unshare -m sh -c "$hide" sh /dev/infiniband sh -c 'cp -a /run/nodes/uverbs1 /run/nodes/rdma_cm /dev/infiniband && exec "$@"' sh
	rm -r /run/nodes
	prints 'No problems found.' rdma doctor pid "$SLEEPER" interval 0.05
	prints 'No problems found.' nsenter -t "$SLEEPER" -m rdma doctor interval 0.05
}

@test "a memlock limit too small for real work, also in a daemon whose jobs inherit it" {
	as_nobody=1 start_holder sim0 mr=1
	nobody prlimit --pid "$HOLDER" --memlock=$((65 << 20))
	lacks memlock
	nobody prlimit --pid "$HOLDER" --memlock=$((8 << 20))
	diagnose 0
	finds "warning memlock pid $HOLDER (9): it has pinned 4 KiB under a memlock limit of 8192 KiB"
	diagnose 0 node strict
	mends memlock

	sleeper prlimit --memlock=65536
	lacks memlock
	diagnose 0 pid "$SLEEPER"
	finds "warning memlock pid $SLEEPER (sleep): what it starts without CAP_IPC_LOCK inherits its memlock limit of 64 KiB"
	cp /bin/sleep /run/slurmd
	background /dev/null prlimit --memlock=0 setpriv --reuid 65534 /run/slurmd 600
	await grep -qx slurmd /proc/$!/comm
	lacks memlock
	background /dev/null prlimit --memlock=$((8 << 20)) /run/slurmd 600
	await grep -qx slurmd /proc/$!/comm
	diagnose 2 node strict
	finds "warning memlock pid $! (slurmd): what it starts"
	mends memlock
}

@test "a process near its limits of mappings, memory and files" {
	local maps size files default

	default=$(</proc/sys/vm/max_map_count)
	start_holder sim0 qp=200
	maps=$(wc -l <"/proc/$HOLDER/maps") files=("/proc/$HOLDER/fd/"*)
	size=$(awk '/^VmSize/ { print $2 * 1024 }' "/proc/$HOLDER/status")
	sysctl -qw vm.max_map_count=$((maps * 12 / 10))
	prlimit --pid "$HOLDER" --as=$((size * 12 / 10)) --nofile=$((${#files[@]} * 2)):4096
	lacks process_limit pid "$HOLDER" || { sysctl -qw "vm.max_map_count=$default" && false; }
	sysctl -qw vm.max_map_count=$((maps + 5))
	prlimit --pid "$HOLDER" --as=$((size + 4096)) --data=4096 --nofile=${#files[@]}:
	examine pid "$HOLDER"
	assert_equal "$(jq -c 'map(select(.check == "process_limit") | [.severity, .resource]) | sort' <<<"$FINDINGS")" \
		'[["error","data"],["error","files"],["warning","address_space"],["warning","mappings"]]'
	mends process_limit pid "$HOLDER"
	prints 4096 prlimit --pid "$HOLDER" --nofile --noheadings --raw -o HARD
	sysctl -qw "vm.max_map_count=$default"
}

@test "a port's RNR errors go to the job that has them, and to no other" {
	local healthy

	start_holder sim0 qp=1,rc,rts
	healthy=$HOLDER
	background /dev/null in_job hold sim0 unheard
	await grep -qs '[1-9]' /sys/class/infiniband/sim0/ports/1/hw_counters/out_of_buffer
	interval=0.3 diagnose 0 job 77
	finds 'warning error_counter sim0/1: out_of_buffer rose by'
	assert_equal "$(jq -c 'map(select(.check == "stalled_qp") | [.pid, .job, .ifname])' <<<"$FINDINGS")" "[[$!,\"slurm:77\",\"sim0\"]]"
	prints 'No problems found.' rdma doctor pid "$healthy" interval 0.3
	prints 'No problems found.' rdma doctor pid 1 interval 0.3
	rdma snapshot /run/node interval 0.3
	assert_equal "$(rdma -S /run/node -j doctor job 77 | jq 'any(.check == "stalled_qp")')" true
	refuses "no process that /proc shows is in job '78'" rdma doctor job 78
}

@test "of a job's processes, a rank that has opened nothing is judged, and a helper is not" {
	background "$BATS_TEST_TMPDIR/rank" in_job env RANK=0 hold sim0 mr=1
	await grep -q ready "$BATS_TEST_TMPDIR/rank"
	sleeper in_job env RANK=0 NCCL_IB_HCA=helper0
	lacks variables job 77
	sleeper in_job env RANK=1 NCCL_IB_HCA=sim0 NCCL_IB_GID_INDEX=9
	diagnose 2 job 77
	finds "error variables pid $SLEEPER (sleep): NCCL_IB_GID_INDEX is 9, but sim0/1 has no such GID"

	ip netns add pod
	sleeper in_job env RANK=3 NCCL_IB_GID_INDEX=9 nsenter --net=/run/netns/pod
	diagnose 2 job 77
	finds "note unchecked host: not everything was checked: process $SLEEPER of the job has another network namespace"
	refute_output --partial "variables pid $SLEEPER "

	sleeper in_job env RANK=2 unshare -m sh -c 'mount -t tmpfs none /dev/infiniband && exec "$@"' sh
	diagnose 2 job 77
	finds "error cannot_open pid $SLEEPER (sleep): it cannot open /dev/infiniband/uverbs0 of sim0: it is not in its container"
	rdma snapshot /run/node interval 0.05
	run -0 rdma -S /run/node doctor job 77
	assert_line --partial "a snapshot has only those of a job's processes that use RDMA"
}

@test "a zombie in a job is no finding" {
	sleeper in_job sh -c 'true & exec "$@"' sh
	await pgrep -r Z -P "$SLEEPER"
	prints 'No problems found.' rdma doctor job 77 interval 0.05
}

@test "a port whose addresses are all in pods is healthy while it is up, and is needed" {
	ip netns add pod
	ip -batch - <<<$'address flush dev d0 to 192.0.2.1\nlink add link d0 name v0 netns pod type macvlan'
	ip -n pod -batch - <<<$'address add 192.0.2.2/24 dev v0\nlink set v0 up'
	await ip netns exec pod rdma gid get to 192.0.2.9
	diagnose 0 strict
	finds 'note no_routable_gid sim0/1'

	background "$BATS_TEST_TMPDIR/pod" ip netns exec pod hold sim0 mr=1
	await grep -q ready "$BATS_TEST_TMPDIR/pod"
	diagnose 0 pid $! strict
	ip -n pod link set v0 down
	diagnose 0 pid $!
	assert_output --regexp 'warning gid_without_address sim0/1: GID [0-9]+ stands for 192.0.2.2 on v0, which is down'
	mends gid_without_address pid $!

	ip link set d0 down
	diagnose 2
	finds 'error link_down sim0/1: its state is DOWN, physically DISABLED, although it has an address in another namespace'
	diagnose 2 pid $!
}

@test "an address from zeroconf is none, and no GID index may fit ports whose tables differ" {
	add_device sim sim1 d1 169.254.3.3/16
	diagnose 0
	finds 'warning no_routable_gid sim1/1'
	ip address add 198.51.100.1/24 dev d1
	await lacks no_routable_gid
	sleeper env NCCL_IB_GID_INDEX=1
	diagnose 0 pid "$SLEEPER"
	assert_regex "$FINDINGS" 'link-local.*tables differ'
	start_holder sim1 qp=1,rc,rts
	ip address delete 198.51.100.1/24 dev d1
	await eval '! lacks no_routable_gid pid $HOLDER'
	diagnose 0 pid "$HOLDER" strict
}

@test "a QP that its owner has closed has not failed" {
	start_holder sim0 qp=1,rc,err
	prints 'No problems found.' rdma doctor pid "$HOLDER" interval 0.05
}

@test "a live QP whose VLAN no longer carries its path MTU" {
	ip -batch - <<<$'address flush dev d0 to 192.0.2.1\nlink add link d0 name d0.5 up type vlan id 5'
	await eval '! gid_index sim0'
	ip address add 192.0.2.1/24 dev d0.5
	await gid_index sim0
	start_holder sim0 "gid=$(gid_index sim0)" qp=1,rc,rts
	lacks stale_path pid "$HOLDER"
	ip link set d0.5 mtu 700
	diagnose 0 pid "$HOLDER"
	assert_output --partial "but its path MTU is above what its GID's netdev now carries"
	finds 'warning mtu sim0/1: the port offers an MTU of 1024'
	mends mtu pid "$HOLDER"
	lacks stale_path pid "$HOLDER"
}

@test "a live QP whose route or GID has gone" {
	ip route add 203.0.113.0/24 dev d0
	start_holder sim0 peer=::ffff:203.0.113.9 qp=1,rc,rts
	prints 'No problems found.' rdma doctor pid "$HOLDER" interval 0.05
	ip route delete 203.0.113.0/24
	diagnose 0 pid "$HOLDER"
	assert_output --regexp '^warning stale_path .* to 203.0.113.9, but no route leads to that address'
	ip route add 203.0.113.0/24 dev d0 table 7
	lacks stale_path pid "$HOLDER"
	ip address flush dev d0 to 192.0.2.1
	await eval '! lacks stale_path pid $HOLDER'
	assert_output --partial 'but its source GID is no longer in the port'
}

@test "what happened before the check: flaps, and NVMe-oF that is still reconnecting" {
	nvme_serve 192.0.2.1
	nvme_connect 192.0.2.1
	lacks nvme
	rm "$NVME_TARGET"/ports/*/subsystems/*
	await grep -qsx connecting /sys/class/nvme/*/state
	diagnose 0
	assert_output --regexp 'warning nvme nvme[0-9]+: this NVMe controller has no connection to traddr=192.0.2.1'
	nvme_clear

	rdma snapshot /run/before count 0
	for i in {1..6}; do
		ip link set d0 down
		await grep -qx "$i" /sys/class/infiniband/sim0/ports/1/counters/link_downed
		ip link set d0 up
		await grep -q ACTIVE /sys/class/infiniband/sim0/ports/1/state
	done
	diagnose 2 strict
	finds 'warning flaps sim0/1: its link has gone down 6 times'
	diagnose 0 since /run/before
	finds 'warning error_counter sim0/1: link_downed rose by 6 since the snapshot'
}

@test "a device in a namespace without a process is found, and its remedy brings it back" {
	await rdma system set netns exclusive
	ip netns add pod
	add_device sim sim1 d1 198.51.100.1/24
	rdma dev set sim1 netns pod
	sleeper ip netns exec pod
	lacks stranded_device
	stop_background
	diagnose 0
	finds 'warning stranded_device sim1: it is in the network namespace /var/run/netns/pod, which has no process'
	mends stranded_device
	rdma dev show sim1
	ip netns delete pod
	await rdma system set netns shared
}

@test "a remedy for a process in another namespace goes there" {
	ip netns add pod
	ip link add link d0 name v0 mtu 700 netns pod type macvlan
	ip -n pod -batch - <<<$'address add 192.0.2.2/24 dev v0\nlink set v0 up'
	sleeper ip netns exec pod
	ip -n pod link add d1 mtu 300 up type dummy
	ip netns exec pod rdma link add sim1 type sim netdev d1
	diagnose 2 pid "$SLEEPER"
	finds 'error mtu sim1/1'
	mends mtu pid "$SLEEPER"
	ip netns exec pod rdma link delete sim1
}
