# SPDX-License-Identifier: GPL-2.0-only
# kernels: 5.10 nobtf newest
# shellcheck disable=SC2154 # bats sets stderr
#
# Every command but the tracers, on kernels that have less or more than Debian 12's.

load ../guest/helpers

NO_CTX='this kernel cannot list ctx objects (Linux 5.13 added that)'
NO_SRQ='this kernel cannot list srq objects (Linux 5.13 added that)'

# librdmacm adds a context and a PD. The last thread ends, and leaves a PD, a CQ and an MR.
setup_file() {
	add_device rxe rxe0 d0 192.0.2.1/24
	start_holder rxe0 mr=2 qp=1,rc,rts qp=1,rc,err srq=1 listen=192.0.2.1,7000 brief-thread pd=1 cq=1 mr=1
	export OWNER=$HOLDER
	! kernel_at_least 5.13 || export LISTS_ALL=yes
}

teardown() {
	stop_background
}

teardown_file() {
	stop_background
	clear_scene
}

# either NEW OLD: the first where the kernel lists contexts and SRQs.
either() {
	if [[ -n ${LISTS_ALL:-} ]]; then echo "$1"; else echo "$2"; fi
}

@test "devices, links, GIDs and each kind of object are listed" {
	run -0 rdma -d -b - < <(printf '%s\n' dev link system 'gid get to 192.0.2.9' \
		'resource show '{qp,cm_id,cq,mr,pd}' count' 'resource show qp state ERR fields pid')
	assert_line --regexp '^[0-9]+: rxe0: node_type ca protocol roce '
	assert_line --regexp '^link rxe0/1 state ACTIVE physical_state LINK_UP netdev d0 '
	assert_line --regexp '^netns shared '
	assert_line --regexp '^rxe0 +1 +1 .* RoCE v2 +d0 +192.0.2.1$'
	assert_output --partial "$(printf 'count %s \n' 3 1 3 3 4)"$'\n'"pid $OWNER "

	if [[ -n ${LISTS_ALL:-} ]]; then
		run -0 rdma -b - <<<$'resource show ctx count\nresource show srq count'
		assert_output $'count 2 \ncount 1 '
	else
		refuses "$NO_CTX" rdma resource show ctx
		refuses "$NO_SRQ" rdma -j resource show srq srqn 0
	fi
}

@test "the summary has libibverbs' maxima where the kernel sends them, and else none" {
	local info kind
	local -A max

	if ! kernel_at_least 7.3; then
		assert_equal "$(rdma resource)" "$($IPROUTE2 resource)"
		assert_equal "$(json resource .)" "$($IPROUTE2 -j resource | jq -c .)"
		return
	fi
	info=$(ibv_devinfo -v)
	for kind in pd cq qp mr srq; do
		[[ $info =~ max_$kind:[[:space:]]+([0-9]+) ]]
		max[$kind]=${BASH_REMATCH[1]}
	done
	run -0 rdma resource
	assert_output --partial "rxe0: pd 4/${max[pd]} cq 3/${max[cq]} qp 3/${max[qp]} cm_id 1 mr 3/${max[mr]} ctx 2 srq 1/${max[srq]} comp_cntr 0 "
	run -0 rdma -j resource
	assert_output --partial "\"qp\":3,\"qp-max\":${max[qp]},\"cm_id\":1,\"mr\":3,\"mr-max\":${max[mr]},"
}

@test "usage has each figure that the kernel gives, and the reason for the others" {
	run -0 --separate-stderr rdma -j usage
	assert_equal "$(jq -c 'map([.owner, .pid, .pd, .cq, .qp, .qp_err, .mr, .cm_id, .mr_bytes, .pinned_bytes, .inferred])' <<<"$output")" \
		"[[\"hold\",$OWNER,3,2,2,1,3,1,12288,12288,3],[\"ib_core\",null,1,1,1,0,0,0,0,null,null]]"
	assert_equal "$(jq -c '.[0] | [.ctx, .srq, .unlisted]' <<<"$output")" \
		"$(either '[2,1,null]' "[null,null,{\"ctx\":\"$NO_CTX\",\"srq\":\"$NO_SRQ\"}]")"
	assert_equal "$stderr" "$(either '' "warning: who holds some objects is unknown: $NO_CTX; $NO_SRQ")"
	assert_equal "$(json 'usage by dev' 'map([.ctx, .srq, .pd])')" "$(either '[[2,1,4]]' '[[2,null,4]]')"
}

@test "doctor finds nothing on a healthy host, but gives no all-clear for what it cannot see" {
	assert_equal "$(json 'doctor interval 0.01' -r '.[] | "\(.severity) \(.message)"')" \
		"$(either '' "$(printf 'note not everything was checked: %s\n' "$NO_CTX" "$NO_SRQ")")"
}

@test "top and the exporter have the same figures" {
	run -0 --separate-stderr rdma top interval 0.01 count 1 pid "$OWNER"
	assert_line --regexp '^rxe0/1 +[0-9]+ +[0-9]+ +RC +ERR '
	run -0 --separate-stderr rdma top interval 0.01 count 1
	assert_line --regexp "^ *$OWNER +hold +0 +$(either 2 -) +3 +2 +2 +1 +3 +$(either 1 -) +1 +12.0KiB "

	run -0 rdma export cgroups
	refute_line --regexp '^warning|^rdma_collector.* 0$|-max'
	assert_line 'rdma_objects{device="rxe0",kind="mr"} 3'
	assert_line 'rdma_cgroup_objects{device="rxe0",cgroup="/",kind="qp"} 2'
	if [[ -n ${LISTS_ALL:-} ]]; then
		assert_line 'rdma_cgroup_objects{device="rxe0",cgroup="/",kind="srq"} 1'
	else
		refute_line --regexp 'objects.*kind="srq"'
		assert_line "rdma_cgroup_unlisted_info{device=\"rxe0\",kind=\"srq\",reason=\"$NO_SRQ\"} 1"
	fi
}

@test "counters and their modes" {
	run -0 --separate-stderr rdma -b - < <(printf 'statistic %s\n' show 'show interval 0.01 count 1' mr qp \
		'qp set link rxe0 auto type on' 'qp mode' 'qp set link rxe0 auto off')
	assert_line '    sent_pkts 0 '
	assert_line '    sent_pkts_per_s 0.0 '
	assert_line 'dev rxe0 mrn 2 '
	assert_line --partial 'link rxe0/1 mode qp auto type on'
	refuses 'rxe has no QP counters' rdma statistic qp bind link rxe0/1 pid "$OWNER"
	if kernel_at_least 5.16; then
		refuses "has no optional counter 'x'" rdma statistic set link rxe0/1 optional-counters x
	else
		refuses 'this kernel has no optional counters' rdma statistic mode link rxe0/1
	fi
}

@test "a query joins the listing, and its keys are not in the log" {
	local key

	run -0 --separate-stderr rdma --debug -j query mr pid "$OWNER"
	assert_equal "$(jq -c 'map([.mrn, .mrlen])' <<<"$output")" '[[0,4096],[1,4096],[2,4096]]'
	[[ $stderr == "debug: rdma-tools "*" on Linux $GUEST_RELEASE "*'RES_LKEY (hidden)'*'RES_MRLEN 4096'* ]]
	[[ $stderr != *KEY\ [0-9]* && $stderr != *attribute* ]]
	for key in $(jq -r '.[].lkey' <<<"$output"); do
		[[ $stderr != *" 0x$key"$'\n'* ]]
	done
	assert_equal "$(json "query ctx pid $OWNER" 'map([.pd, .qp, .srq])')" '[[2,2,1],[1,0,0]]'
}

@test "the monitor reports a device, or says that the kernel cannot" {
	local log=$BATS_TEST_TMPDIR/events

	if ! kernel_at_least 6.12; then
		refuses 'RDMA monitoring is not supported by the kernel' rdma monitor
		return
	fi
	background "$log" rdma monitor
	await grep -qs ^Monitoring "$log"
	add_netdev d1 198.51.100.1/24
	rdma -b - <<<$'link add rxe1 type rxe netdev d1\nlink delete rxe1'
	await grep -q '^\[UNREGISTER\].* rxe1$' "$log"
}

@test "an heir is found, and doctor reports what it keeps pinned" {
	local heir

	start_holder rxe0 name=heir mr=2 heirs=1
	wait "$HOLDER"
	heir=$(pgrep -x heir)
	echo "$heir" >>"$BATS_TEST_TMPDIR/background"
	assert_equal "$(json "usage pid $heir" 'map([.pd, .cq, .mr, .inferred])')" "[[1,1,2,$(either 5 4)]]"
	assert_equal "$(json 'doctor interval 0.01' 'map(select(.severity != "note") | [.check, .subject])')" \
		"[[\"orphans\",\"pid $heir (heir)\"]]"

	# This user cannot see the heir, only a process with a context and nothing in it.
	chmod a+rw /dev/infiniband/uverbs0
	background /dev/null become_nobody ibv_asyncwatch -d rxe0
	await eval "rdma resource | grep -q ' ctx 4 '"
	run -0 --separate-stderr nobody rdma -j usage
	assert_equal "$(jq -c 'map(select(.mr == 2) | .kind)' <<<"$output")" '["unattributed"]'
}

@test "doctor finds a link that went down, and the exporter counts that once" {
	ip link set d0 down
	run -2 rdma doctor interval 0.01
	assert_line --partial 'error: rxe0/1: its state is DOWN'
	run -0 rdma export
	assert_equal "$(grep '^rdma_port_errors.*link_downed' <<<"$output")" \
		'rdma_port_errors_total{device="rxe0",port="1",counter="link_downed"} 1'
	run -0 --separate-stderr rdma top interval 0.01 count 1
	assert_line --regexp '^rxe0/1 +DOWN +d0( +[^ ]+){5} +1 '
}
