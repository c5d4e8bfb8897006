# SPDX-License-Identifier: GPL-2.0-only
# seconds: 90
#
# What one user of rdma_sim can cost the host, the kernel's consumers and other users.

load helpers
load nvme

ADDRESS=192.0.2.1
CGROUP=/sys/fs/cgroup/hoarder
PARAMETERS=/sys/module/rdma_sim/parameters
: "${HOARD_MIB:=32}"

setup() {
	load_sim
	modprobe fuse
	default_limit=$(<$PARAMETERS/max_objects)
	default_sets=$(<$PARAMETERS/counter_sets)
	echo +memory >/sys/fs/cgroup/cgroup.subtree_control
}

teardown() {
	stop_background
	set_limits "$default_limit"
	echo "$default_sets" >$PARAMETERS/counter_sets
	[[ ! -d $CGROUP ]] || await rmdir $CGROUP
	nvme_clear
	clear_scene
}

set_limits() {
	echo "$1" | tee $PARAMETERS/max_{qp,objects} >/dev/null
}

add_open_device() {
	add_device sim sim0 d0 $ADDRESS/24
	chmod a+rw /dev/infiniband/uverbs*
}

# in_cgroup COMMAND...: in place of this shell.
in_cgroup() {
	echo 0 >$CGROUP/cgroup.procs
	ulimit -l unlimited -n 1000000
	"$@"
}

# hoard COMMAND...: leave it running; $output is what it printed.
hoard() {
	local log=$BATS_TEST_TMPDIR/hoard.$((++hoards))

	background "$log" "$@"
	AWAIT_SECONDS=240 await is_ready $! "$log"
	output=$(<"$log")
}

# What the kernel has allocated for itself, whoever is charged.
kernel_bytes() {
	awk '/^(Slab|VmallocUsed|PageTables):/ { sum += $2 } END { printf "%d", sum * 1024 }' /proc/meminfo
}

kernel_bytes_below() {
	(($(kernel_bytes) < $1))
}

# flood KIND...: each in turn, as a user in a cgroup, while NVMe-oF goes on working.
flood() {
	local kind before cost charged

	add_open_device
	nvme_serve $ADDRESS
	nvme_connect $ADDRESS
	mkdir $CGROUP
	before=$(kernel_bytes)
	for kind; do
		hoard in_cgroup become_nobody sim_hoard sim0 "$kind" $CGROUP/memory.current \
			$((HOARD_MIB << 20))
		assert_output --regexp '^[0-9]+: enough$'
		cost=$(($(kernel_bytes) - before)) charged=$(<$CGROUP/memory.current)
		echo "$kind, $output: $((cost >> 20)) MiB for $((charged >> 20))"
		((cost <= 2 * charged))
		nvme_read $ADDRESS 10
		stop_background
		await kernel_bytes_below $((before + (HOARD_MIB << 20) / 4))
	done
}

@test "each kind of object stops at the limit that the device reports, and comes back" {
	local kind

	set_limits 20
	add_open_device
	run -0 ibv_devinfo -v -d sim0
	for kind in qp cq mr pd mw ah srq; do
		assert_line --regexp "max_$kind:\\s+20$"
	done
	# The program has one of the first five anyway, and the kernel a PD, a CQ and an MR.
	for kind in ctx:19 qp:19 mr:18 pd:18 cq:18 srq:20 mw:20 ah:20 ah:20; do
		hoard become_nobody sim_hoard sim0 "${kind%:*}"
		assert_output --regexp "^${kind#*:}: No space left"
		stop_background
	done
}

@test "every attachment to a multicast group counts" {
	add_open_device
	hoard become_nobody sim_hoard sim0 attachment
	assert_output '65536: Cannot allocate memory'
}

@test "kernel consumers connect, and are counted, when a user has taken all that there is" {
	local kind qpn

	set_limits 20
	echo 1 >$PARAMETERS/counter_sets
	add_open_device
	rdma statistic qp set link sim0/1 auto pid on
	start_holder sim0 pd=18 cq=18 qp=20,rc,rts mr=19 ah=20 srq=20
	rdma statistic qp set link sim0/1 auto off

	nvme_serve $ADDRESS
	nvme_connect $ADDRESS
	nvme_read $ADDRESS 100
	qpn=$(json 'resource show qp' -e 'map(select(.type == "RC" and (.pid | not)))[0].lqpn')
	rdma statistic qp bind link sim0/1 lqpn "$qpn"
	assert_equal "$(json 'statistic qp show' length)" 2
}

@test "a flood of queues costs the host at most twice what the cgroup pays" {
	flood qp cq srq
}

@test "a flood of regions costs the host at most twice what the cgroup pays" {
	flood mr odp-mr scattered-mr
}

@test "a flood of small objects costs the host at most twice what the cgroup pays" {
	flood ctx pd mw ah
}

@test "a transfer waits for a late page, and does nothing twice" {
	add_open_device
	sim_slow_pages sim0 send write read atomic flush past-end
	sim_slow_pages sim0 shared userfaultfd other-file reset
}

@test "a datagram with a stuck page on one side does not hold up the other" {
	add_open_device
	sim_slow_pages sim0 slow-receiver slow-sender shared-queue group
}

@test "a page that never comes fails the transfer and the prefetch, and its region can go" {
	add_open_device
	sim_slow_pages sim0 never
}

@test "pages that a worker fetches are charged to the region's owner" {
	add_open_device
	mkdir $CGROUP
	run -0 in_cgroup sim_slow_pages sim0 whole-file -- cat $CGROUP/memory.current
	((lines[1] - lines[0] >= 15 << 20))
}

@test "with a page fault held for ever, listings answer and the device can be deleted" {
	add_open_device
	hoard sim_slow_pages sim0 stay
	assert_output ready

	assert_equal "$(json '-dd resource show qp' 'map(select(.pid) | .drv_sq_used) | sort')" '[0,1]'
	run -0 rdma usage
	assert_output --partial sim_slow_pages
	rdma link delete sim0
	run ! rmmod rdma_sim
	assert_output --partial 'in use'
	stop_background
	await rmmod rdma_sim
	load_sim
}
