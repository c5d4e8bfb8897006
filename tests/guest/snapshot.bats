#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
# seconds: 80
# shellcheck disable=SC2016,SC2154 # quoted shell and jq code; bats sets stderr
#
# Snapshots of a real kernel, replayed once its processes and devices have gone.

load helpers

CGROUP=/sys/fs/cgroup/replayed

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	add_device rxe rxe0 d0 192.0.2.1/24
	add_device sim sim0 d1 198.51.100.1/24
}

teardown() {
	stop_background
	clear_scene
	[[ ! -d $CGROUP ]] || find $CGROUP -depth -type d -delete
	[[ ! -e /var/run/netns/pod ]] || ip netns delete pod
}

# transcript COMMAND...: what it says to each line of standard input, in text and in JSON.
# A batch saves the emulator hundreds of starts. Only the time of day differs by right,
# and that export counts no stalls on a snapshot.
transcript() {
	local lines options

	lines=$(cat)
	for options in -dd -j; do
		"$@" $options -force -batch - <<<"$lines" 2>&1 || echo "status $?"
	done | sed -E 's/^(rdma top .*) [0-9-]+ [0-9:]+ /\1 /; /^Sampling counters since /d; s/^[{]"time":"[^"]*",/{/
		/rdma_cgroup_qps_stalled/d'
}

# as_user FILE WORD...: the file itself is for root alone.
as_user() {
	cp "$1" /dev/shm/copy.rdma && chmod a+r /dev/shm/copy.rdma
	nobody rdma -S /dev/shm/copy.rdma "${@:2}"
}

set_busy_scene() {
	local job=$CGROUP/slurm/job_7$'\xff\t'

	echo +rdma >/sys/fs/cgroup/cgroup.subtree_control
	mkdir -p "$job" $CGROUP/slurm/job_4711
	echo 'sim0 hca_handle=4 hca_object=10' >$CGROUP/rdma.max
	rdma statistic qp set link sim0/1 auto type,pid on
	RANK=3 SECRET_TOKEN=hunter2 start_holder sim0 name=$'[a] "b"\xfe\x1b' mr=2 qp=2,rc,rts srq=1 srq-qp=2
	ODD=$HOLDER
	echo "$ODD" >"$job/cgroup.procs"
	start_holder rxe0 name=trainer thread name=worker mr=1 qp=1,ud,rts listen=192.0.2.1,7471
	THREADED=$HOLDER
	echo "$THREADED" >$CGROUP/slurm/job_4711/cgroup.procs
	start_holder sim0 name=survivor brief-thread mr=3 qp=1,rc,err cq=1
	SURVIVOR=$HOLDER
	as_nobody=1 start_holder rxe0 mr=1
	prlimit --pid "$HOLDER" --memlock=65536
}

reading_commands() {
	local kind pid

	cat <<-END
		dev
		dev show sim0 fields ifname,fw,ports,board_id
		link
		link show state ACTIVE fields ifname,netdev_mtu,rate,tx_bytes,errors,error_counters
		system
		resource
		resource show rxe0
		resource show frmr_pools
		resource show qp link sim0/1 state rts,err sort lqpn desc limit 3
		resource show qp job 4711
		resource show qp lqpn 1
		resource show mr mrn 2-3
		statistic
		statistic show link sim0/1 interval 0.6 count 1
		statistic mr
		statistic mode
		statistic mode supported
		statistic qp
		statistic qp show interval 0.6 count 1
		statistic qp mode
		usage
		usage by cgroup
		usage by user
		usage by dev
		gid
		gid get to 192.0.2.77
		gid get to 198.51.100.1
		gid get to 203.0.113.9
		gid get to fe80::17%d1
		doctor interval 0.6
		doctor dev sim0 interval 0.6
		top interval 0.6 count 1
		top interval 0.6 count 1 by cgroup
		top interval 0.6 count 1 pid $ODD
		export cgroups node-exporter
	END
	for kind in qp cm_id cq mr pd ctx srq; do
		echo "resource show $kind"
		echo "resource show $kind count by owner,tgid,uid,cgroup,job,rank"
	done
	for pid in "$ODD" "$THREADED" "$SURVIVOR"; do
		printf "%s pid $pid\n" usage 'resource show qp' 'doctor interval 0.6' query\ {ctx,pd,mr}
	done
	echo "query mr pid $ODD handle 3"
}

@test "snapshot: a user gets the bytes that root got live, after all has gone" {
	set_busy_scene
	reading_commands >commands
	transcript rdma <commands >live
	printf 'resource show %s\n' qp cq mr srq | rdma -r -force -batch - >>live 2>&1 || true
	prints_nothing rdma snapshot all.rdma interval 0.6 query keys
	assert_equal "$(stat -c %a all.rdma)" 600
	teardown

	transcript as_user all.rdma <commands >replayed
	printf 'resource show %s\n' qp cq mr srq | as_user all.rdma -r -force -batch - >>replayed 2>&1 || true
	diff -a live replayed
	for wanted in 'owner survivor' 'job slurm:4711' 'rank 3' '\x5ba]\x20"b"\xfe\x1b' rkey ' data ' \
		'[memlock]' rdma_cgroup_headroom tx_bytes_per_s 'no route to 203.0.113.9'; do
		grep -qaF -- "$wanted" live || fail "the scene shows no '$wanted'"
	done
	# Commands fail only where rxe lacks something, and top and export under -j.
	refute grep -qaE 'snapshot|Unknown|Wrong' live
}

@test "snapshot: the counters of MRs that are paged on demand" {
	sim_paging sim0 faults -- sh -c 'rdma statistic mr >live; rdma snapshot paging.rdma count 0'
	rdma -S paging.rdma statistic mr | diff live -
	grep -q 'page_faults [1-9]' live
}

prints_nothing() {
	run -0 "$@"
	assert_output ''
}

# unpacked FILE: its text, and then each of its binary values in hexadecimal.
unpacked() {
	zcat "$1"
	zcat "$1" | jq -r '.value.base64? // empty' | base64 -d | od -An -v -tx1 | tr -d ' \n'
}

@test "snapshot: it holds no key unless asked, no command line, and of an environment only the rank" {
	local key

	RANK=3 SECRET_TOKEN=hunter2 start_holder sim0 mr=1 cq=0
	key=$(printf '%08x' "0x$(json 'resource show mr' -r '.[0].rkey')" | sed -E 's/(..)(..)(..)(..)/\4\3\2\1/')
	rdma snapshot plain.rdma count 0 query
	rdma snapshot keys.rdma count 0 query keys
	unpacked plain.rdma >plain
	unpacked keys.rdma >keys
	# As netlink has it, and as the answer to a query.
	assert_equal "$(grep -oE "08002[ab]00$key|(${key}00000000){2}" keys | wc -l)" 3
	refute grep -qE "08002[ab]00$key|(${key}00000000){2}" plain
	refute grep -qE 'hunter2|SECRET|cq=0' keys
	run -0 rdma -S plain.rdma resource show mr fields mrlen,rank
	assert_output --regexp '^mrlen [0-9]+ rank 3 $'
	run -0 rdma -S plain.rdma query mr pid "$HOLDER"
	assert_line --partial "taken without 'keys'"
	refute_line --partial lkey
}

@test "snapshot: routes are answered for any address" {
	local address

	ip -batch - <<-END
		address add 2001:db8:1::1/64 dev d0 nodad
		address add 192.0.2.2/24 dev d0
		route add default dev d1
		route add 10.0.0.0/8 dev d0
		route add 10.0.0.0/9 dev d1
		route add 10.0.0.1 dev d0 src 192.0.2.2
		route add unreachable 10.64.0.0/16
		route add default dev d0 table 7
		rule add to 172.16.0.0/12 table 7
		route add 203.0.113.0/24 nexthop dev d0 nexthop dev d1
	END
	await grep -rq 2001:0db8 /sys/class/infiniband/rxe0/ports/1/gids
	for address in 10.0.0.{0,1,2} 10.{64,65,127,128,255}.255.255 172.{15,16,31,32}.0.1 8.8.8.8 192.0.2.{1,2,3} \
		2001:db8:{1,2}::{1,2} fe80::5%d{0,1}; do
		echo "gid get to $address"
	done >commands
	rdma -force -batch commands >live 2>&1 || true
	rdma snapshot routes.rdma count 0
	ip rule delete to 172.16.0.0/12 table 7
	ip route delete unreachable 10.64.0.0/16
	rdma -S routes.rdma -force -batch commands >replayed 2>&1 || true
	diff live replayed
	assert_equal "$(grep -c '^rxe0' live) $(grep -c '^sim0' live) $(grep -c 'no route' live)" '11 8 3'
	refuses 'the route has several paths' rdma -S routes.rdma gid get to 203.0.113.5
}

@test "snapshot: rates under traffic, a leak, and a process in a namespace of its own" {
	local inside

	start_holder sim0 unheard
	ip netns add pod
	# shellcheck disable=SC2046 # a name and two numbers
	background inside ip netns exec pod unshare --mount sh -ec \
		'mount -t tmpfs none /dev/infiniband; mknod /dev/infiniband/$0 c $1 $2; exec hold rxe0 leak' \
		$(rdma_node rxe0)
	inside=$!
	await is_ready $inside inside
	rdma doctor pid $inside interval 0.2 | sed -E 's/from [0-9]+ to [0-9]+//' >live || true
	rdma snapshot busy.rdma interval 0.2
	teardown

	assert_equal "$(zcat busy.rdma | jq -s 'map(select(.frame)) | length')" 6
	rdma -S busy.rdma doctor pid $inside | sed -E 's/from [0-9]+ to [0-9]+//' >replayed || true
	diff <(grep -v ' rose by ' live) <(grep -v ' rose by ' replayed)
	assert_equal "$(grep -oE '\[(device_node|cm_node|growing)\]' replayed | xargs)" '[cm_node] [growing]'
	run -0 rdma -j -S busy.rdma statistic show link sim0/1 interval 1
	jq -es 'length == 5 and (map(.out_of_buffer_per_s) | add / 5 | . > 1 and . < 200)' <<<"$output"
}

# rdma_node DEV: the name of its node, and the node's two numbers.
rdma_node() {
	local path

	path=$(dirname "$(grep -lx "$1" /sys/class/infiniband_verbs/*/ibdev)")
	echo "${path##*/} $(tr : ' ' <"$path/dev")"
}

@test "diff: two times on one host differ in what was changed, and in nothing else" {
	start_holder sim0 unheard
	rdma snapshot 1.rdma count 0
	start_holder rxe0 mr=5
	rdma snapshot 2.rdma count 0
	run -0 rdma diff 1.rdma 2.rdma
	assert_output 'No differences found.'

	ip link set d1 mtu 9000
	rdma statistic qp set link sim0/1 auto pid on
	prlimit --pid "$HOLDER" --memlock=65536
	add_device sim sim1 d2 203.0.113.1/24
	rdma snapshot 3.rdma count 0
	run -1 rdma -j diff 2.rdma 3.rdma
	assert_equal "$(jq -r '.[] | "\(.subject) \(.field) \(.value)"' <<<"$output")" "$(printf '%s\n' \
		'sim0/1 netdev_mtu 9000' 'sim0/1 mode qp auto pid on optional-counters off' \
		'process hold memlock_bytes 65536' 'sim1 present true')"
}
