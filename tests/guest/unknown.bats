# SPDX-License-Identifier: GPL-2.0-only
# seconds: 60
# shellcheck disable=SC2154 # bats sets stderr
#
# What cannot be seen is said to be unknown, and is never a total or an all-clear.

load helpers
load sim

CGROUPS=/sys/fs/cgroup

setup_file() {
	add_device sim sim0 d0 192.0.2.1/24
	add_device rxe rxe0 d1 198.51.100.1/24
	chmod a+rw /dev/infiniband/*
}

teardown() {
	stop_background
	mount -o remount,hidepid=0 /proc
	chmod a+rw /dev/infiniband/*
	rdma statistic qp set link sim0/1 auto off
}

teardown_file() {
	clear_scene
	rmdir $CGROUPS/{limited,elsewhere} 2>/dev/null || true
}

# leaves_unchecked REASON COMMAND...: it ends in `rdma doctor`, which has this note.
leaves_unchecked() {
	run -0 "${@:2}" interval 0.01
	assert_line --regexp "^note: host: not everything was checked: .*$1.*\[unchecked\]$"
}

# without FOLDER COMMAND...
without() {
	# shellcheck disable=SC2016 # the inner shell expands them
	unshare -m sh -c 'mount -t tmpfs none "$0" && exec "$@"' "$@"
}

@test "a memlock limit that /proc hides is not checked" {
	cp "$(command -v hold)" /run/hold
	background "$BATS_TEST_TMPDIR/log" prlimit --memlock=409600 \
		setpriv --reuid 1000 --regid 1000 --clear-groups /run/hold rxe0 mr=100
	await test -s "$BATS_TEST_TMPDIR/log"
	run -2 nobody rdma doctor interval 0.01
	assert_line --partial '[memlock]'

	# The plain build, since the sanitizers need /proc.
	leaves_unchecked '/proc is not mounted' without /proc "${BUILD%/sanitize}/rdma" doctor
	mount -o remount,hidepid=2 /proc
	leaves_unchecked "/proc hides process $!" nobody rdma doctor
	run -0 --separate-stderr nobody rdma resource show mr uid 1000
	assert_regex "$stderr" "^warning: the answer may be incomplete: /proc hides process $!"
}

@test "a cgroup's limit is unknown from another cgroup namespace, and without its files" {
	# shellcheck disable=SC2016 # the inner shell expands them
	local from_pod=(sh -c 'echo 0 >"$0/elsewhere/cgroup.procs" && exec unshare -C "$@"' "$CGROUPS")

	echo +rdma >$CGROUPS/cgroup.subtree_control
	mkdir $CGROUPS/{limited,elsewhere}
	echo 'sim0 hca_handle=1' >$CGROUPS/limited/rdma.max
	echo $BASHPID >$CGROUPS/limited/cgroup.procs
	start_holder sim0
	echo $BASHPID >$CGROUPS/cgroup.procs
	run -2 rdma doctor interval 0.01
	assert_line --partial '[cgroup_limit]'

	leaves_unchecked 'outside this cgroup namespace' "${from_pod[@]}" rdma doctor
	leaves_unchecked '/sys/fs/cgroup is not mounted' without $CGROUPS rdma doctor
	run -0 "${from_pod[@]}" rdma export jobs
	assert_line --regexp '^rdma_cgroup_unlisted_info\{device="sim0",kind="limits",.*cgroup namespace"\} 1$'
	refute_line --regexp '^rdma_(cgroup_headroom|collector_success.* 0$)'
}

@test "a device's limits are not checked by who may not open it" {
	chmod 600 /dev/infiniband/uverbs*
	leaves_unchecked 'cannot read the limits of sim0' nobody rdma doctor
}

@test "failed QPs are found although their owner is outside the pid namespace" {
	start_holder rxe0 qp=20,rc,err
	leaves_unchecked 'outside this pid namespace' unshare -pf --mount-proc rdma doctor
	assert_line --regexp '^warning: \[unattributed\]: 20 of its 20 QPs are in state ERR'
	run -0 unshare -pf --mount-proc rdma export jobs
	assert_line --regexp '^rdma_cgroup_unlisted_info\{device="rxe0",kind="owners",.*pid namespace"\} 1$'
}

@test "a process that ends during its check has no findings" {
	local log=$BATS_TEST_TMPDIR/doctor patient result=0

	background /dev/null sleep 600
	patient=$!
	stop_at clock_nanosleep "$log" rdma doctor pid $patient interval 0.01
	kill $patient
	await has_ended $patient
	pkill -CONT -x rdma
	wait $! || result=$?
	assert_equal "$result $(<"$log")" "1 error: process $patient has ended"
}

@test "a device that is renamed or removed during the check costs no other its findings" {
	local log=$BATS_TEST_TMPDIR/doctor change result

	ip link set d1 down
	for change in 'dev set spare0 name spare1' 'link delete spare1'; do
		[[ $change == link* ]] || add_device sim spare0 d2 203.0.113.1/24
		stop_at clock_nanosleep "$log" rdma doctor interval 0.01
		# shellcheck disable=SC2086 # several words
		rdma $change
		pkill -CONT -x rdma
		result=0
		wait $! || result=$?
		run cat "$log"
		assert_equal $result 2
		assert_line --regexp '^error: rxe0/1: .*\[link_down\]$'
		assert_line --regexp '^note: host: not everything was checked: .*spare. (was|has been) re'
		refute_line --regexp '^(error|warning): spare'
		rm "$log.trace"
	done
	ip -batch - <<<$'link set d1 up\nlink delete d2'
}

@test "while another device comes and goes, usage answers for the lasting ones" {
	start_holder sim0 mr=3
	add_netdev d2 203.0.113.1/24
	background /dev/null rdma -f -b <(yes $'link add brief type sim netdev d2\nlink delete brief' 3>&-)
	run -0 --separate-stderr rdma -j -b <(yes "usage pid $HOLDER" | head -n 100)
	stop_background
	ip link delete d2
	assert_equal "$(jq -cs 'map(map(.mr)) | [length, unique]' <<<"$output")" '[100,[[3]]]'
}

# The traffic and the uncounted QPs of sim_traffic, with what comes on stderr.
counted() {
	json usage '.[] | select(.comm == "sim_traffic") | [.tx_bytes, .uncounted_qp]' 2>&1
}

@test "so do gid, link, statistic and the exporter" {
	local line

	cd "$BATS_TEST_TMPDIR"
	add_netdev d2 203.0.113.1/24
	background /dev/null rdma -f -b <(yes $'link add brief type sim netdev d2\nlink delete brief' 3>&-)
	yes $'gid\ngid get to 192.0.2.7\nlink show fields ifname,errors\nstatistic\nexport' | head -n 50 >commands
	rdma -f -b commands >out 2>errors || true
	stop_background
	ip link delete d2

	assert grep -q brief out errors
	assert_equal "$(grep -cE '^sim0 .* 192.0.2.1$' out)" 20
	for line in 'ifname sim0 errors' 'link sim0/1' 'rdma_collector_success.device="sim0",collector="ports". 1'; do
		assert_equal "$(grep -c "^$line" out)" 10
	done
	refute grep '^rdma_collector_success.* 0$' out
	refute grep -vE '^Command failed|brief' errors
}

@test "a port's errors are unknown without the standard counters" {
	run -0 rdma top count 1 interval 0.01
	assert_line --regexp '^sim0/1 +ACTIVE +d0( +[^ ]+){4} +0 +0 '
	run -0 --separate-stderr without /sys rdma top count 1 interval 0.01
	assert_line --regexp '^sim0/1 +ACTIVE +d0( +[^ ]+){4} +- +- '
	assert_regex "$stderr" 'cannot read the counters of sim0/1 in /sys'
	run -0 --separate-stderr without /sys rdma export
	assert_line 'rdma_collector_success{device="sim0",collector="ports"} 0'
	assert_line 'rdma_collector_success{device="rxe0",collector="ports"} 1'

	# A namespace that shares the device never has them, which is no failure.
	run -0 unshare -nm sh -c 'mount -t sysfs sysfs /sys && rdma link show sim0 fields errors,tx_bytes && rdma export'
	assert_line --index 0 --regexp '^tx_bytes [^ ]+ ?$'
	assert_line 'rdma_collector_success{device="sim0",collector="ports"} 1'
}

@test "traffic is unknown while a QP is outside the counter sets" {
	start_traffic sim0
	rdma statistic qp bind link sim0/1 lqpn "$SECOND"
	traffic connect 'write 65536'
	run counted
	assert_line --regexp '^warning: some traffic is unknown, .*\(1 are not\)'
	assert_line '[null,1]'
	run -0 rdma export cgroups
	assert_line 'rdma_cgroup_uncounted_qps{device="sim0",cgroup="/"} 1'
	refute_line --regexp '^rdma_cgroup_transmit_bytes_total'

	rdma statistic qp bind link sim0/1 lqpn "$FIRST"
	traffic 'write 100'
	assert_equal "$(counted)" '[100,0]'
}

@test "so it is while a bind waits for RTS" {
	start_traffic sim0
	traffic rtr 'second rtr'
	rdma statistic qp bind link sim0/1 lqpn "$FIRST,$SECOND"
	run counted
	assert_line '[null,2]'
	traffic rts 'second rts'
	assert_equal "$(counted)" '[0,0]'
}

@test "so it is for a counter set that is too large to read, and for what includes it" {
	rdma statistic qp set link sim0/1 auto type,pid on
	start_holder sim0 name=small qp=2,rc,rts
	start_holder sim0 name=large qp=3000,rc,rts
	assert_equal "$(json usage 'map(select(.pid) | [.comm, .tx_bytes, .uncounted_qp])')" \
		'[["large",null,3000],["small",0,0]]'
	assert_equal "$(json 'usage by dev dev sim0' 'map([.tx_bytes, .uncounted_qp])')" '[[null,3000]]'
	run -0 rdma export cgroups
	refute_line --regexp '^rdma_cgroup_transmit_bytes_total'
}

@test "a lack of descriptors is named, and no namespace is blamed" {
	start_holder sim0 mr=1
	# Standard input, output and error, and the netlink socket.
	run --separate-stderr bash -c 'for fd in {3..20}; do exec {fd}>&-; done; ulimit -n 4; exec rdma usage'
	assert_regex "$stderr" 'Too many open files'
	refute_regex "$stderr" namespace
}
