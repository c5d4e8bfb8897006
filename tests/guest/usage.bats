# SPDX-License-Identifier: GPL-2.0-only
# shellcheck disable=SC2154 # bats sets stderr
#
# Who holds what: rdma usage, shaped listings, and counters by process.

load helpers
load nvme
load sim

CGROUP=/sys/fs/cgroup/slurmstepd.scope/job_42

setup_file() {
	add_device rxe rxe0 d0 192.0.2.1/24
	add_device sim sim0 d1 192.0.2.2/24
	chmod a+rw /dev/infiniband/*
}

teardown() {
	stop_background
	pkill -KILL -x hold || return 0
	await has_no_contexts
}

teardown_file() {
	nvme_clear
	clear_scene
	[[ ! -d $CGROUP ]] || rmdir "$CGROUP/step" "$CGROUP" "${CGROUP%/*}"
}

has_no_contexts() {
	[[ $(rdma resource show ctx) == '' ]]
}

# row PID FILTER
row() {
	json usage ".[] | select(.pid == $1) | $2"
}

totals_are_the_kernels() {
	local sums='[map(.ctx), map(.pd), map(.cq), map(.qp), map(.mr), map(.srq), map(.cm_id)] | map(add)'

	assert_equal "$(json "usage by ${1:-process}" "$sums")" "$(json resource "$sums")"
}

@test "a worker thread's objects are its process's" {
	start_holder rxe0 mr=1 thread name=worker qp=2 qp=1,rc,err srq=1 listen=192.0.2.1,7000
	# librdmacm has a context and a PD of its own.
	assert_equal "$(row "$HOLDER" '[.comm, .uid, .ctx, .pd, .cq, .qp, .qp_err, .mr, .srq, .cm_id, .inferred]')" \
		'["hold",0,2,2,1,3,1,1,1,1,null]'
	run rdma usage
	assert_line --index 0 --regexp '^OWNER +PID +UID +CTX +PD +CQ +QP +MR +SRQ +CM_ID +REGISTERED +PINNED +HEADROOM$'
	assert_line --index 1 --regexp "^hold +$HOLDER +0 +2 +2 +1 +3 +1 +1 +1 +4.0KiB +4.0KiB +unlimited$"
}

@test "what an exited thread made is traced through its PD and context" {
	start_holder rxe0 brief-thread qp=1 pd=1 cq=1 mr=2 listen=192.0.2.1,7000
	assert_equal "$(json 'resource show mr' 'map(.pid)')" '[null,null]'
	assert_equal "$(row "$HOLDER" '[.pd, .cq, .qp, .mr, .inferred]')" '[3,2,1,2,7]'
	# A listener has no PD, so nothing leads from it to an owner.
	assert_equal "$(json usage '.[] | select(.kind == "unattributed") | [.cm_id, .mr]')" '[1,0]'
	totals_are_the_kernels
}

@test "a forked child inherits what its dead parent made, beside a living owner" {
	start_holder rxe0 mr=2 heirs=1
	await has_ended "$HOLDER"
	local child
	child=$(pgrep -x -r S hold)
	start_holder rxe0 mr=1
	assert_equal "$(row "$child" '[.ctx, .mr, .mr_bytes, .pinned_bytes, .inferred]')" '[1,2,8192,0,5]'

	run --separate-stderr nobody rdma usage
	assert_line --regexp '^\[unattributed\] '
	assert_regex "$stderr" 'without a known owner: 5; .* hidden without CAP_SYS_PTRACE'
}

@test "between two heirs it does not guess" {
	start_holder rxe0 mr=2 heirs=2
	wait "$HOLDER"
	run --separate-stderr rdma -j usage
	assert_equal "$(jq -c 'map(select(.mr > 0) | [.kind, .mr])' <<<"$output")" '[["unattributed",2]]'
	assert_regex "$stderr" 'no single process holds them'
	totals_are_the_kernels
}

@test "from inside a pid namespace the others are only known to lie outside" {
	start_holder rxe0 mr=1
	for mount in --mount-proc --mount; do
		run --separate-stderr unshare --pid --fork $mount rdma -j usage
		assert_equal "$(jq -c 'map(select(.mr > 0) | [.kind, .pid])' <<<"$output")" '[["unattributed",null]]'
		assert_regex "$stderr" 'outside this pid namespace'
	done
}

@test "registered and pinned bytes differ, and the limit is the process's own" {
	as_nobody=1 start_holder rxe0 mr=10 byte-mr=1000
	prlimit --pid "$HOLDER" --memlock=8388608
	assert_equal "$(row "$HOLDER" '[.mr_bytes, .pinned_bytes, .memlock_bytes, .memlock_headroom_bytes]')" \
		"[$((10 * 4096 + 1000)),$((1010 * 4096)),8388608,$((8388608 - 1010 * 4096))]"
	assert_equal "$(json 'usage by user' '.[0] | [.owner, .uid, .mr]')" '["nobody",65534,1010]'
	totals_are_the_kernels user
}

@test "a job's cgroup shows its id and what its limit still allows" {
	mkdir -p "$CGROUP/step"
	echo +rdma >/sys/fs/cgroup/cgroup.subtree_control
	echo +rdma >"${CGROUP%/*}/cgroup.subtree_control"
	echo 'rxe0 hca_handle=5 hca_object=20' >"$CGROUP/rdma.max"
	echo $BASHPID >"$CGROUP/step/cgroup.procs"
	start_holder rxe0 mr=3
	start_holder rxe0 mr=1
	echo $BASHPID >/sys/fs/cgroup/cgroup.procs
	local used
	used=$(sed -n 's/^rxe0.*hca_object=//p' "$CGROUP/rdma.current")

	assert_equal "$(json 'usage by cgroup' '.[0] | [.cgroup, .slurm_job, .mr, .pinned_bytes, .cgroup_handles_left, .cgroup_objects_left]')" \
		"[\"/slurmstepd.scope/job_42/step\",\"42\",4,16384,3,$((20 - used))]"
	assert_equal "$(json 'resource show mr cgroup /slurmstepd.scope/job_42 count' .)" '[{"count":4}]'
	assert_equal "$(json "usage by dev pid $HOLDER" 'map([.ifname, .mr])')" '[["rxe0",1]]'
}

@test "a kernel QP belongs to the module that uses it" {
	nvme_serve 192.0.2.1
	nvme_connect 192.0.2.1
	assert_equal "$(json 'resource show qp comm rdma_cm count' '.[0].count')" 4
	assert_equal "$(json 'usage dev rxe0' 'map(select(.qp > 0) | [.comm, .qp]) | sort')" \
		'[["ib_core",1],["nvme_rdma",2],["nvmet_rdma",2]]'
	totals_are_the_kernels dev
	nvme_clear
}

@test "a listing can be cut to fields, sorted, limited and counted" {
	start_holder sim0 name=few qp=1,ud mr=1
	start_holder sim0 name=many qp=3 qp=2,rc,err byte-mr=2
	run rdma resource show qp dev sim0 uid 0 count by comm,state
	assert_output $'comm many state INIT count 3 \ncomm many state ERR count 2 \ncomm few state INIT count 1 '
	run rdma resource show mr link sim0/1 fields comm,mrlen sort mrlen desc limit 2
	assert_output $'comm few mrlen 4096 \ncomm many mrlen 1 '
	assert_equal "$(json "resource show qp tgid $HOLDER fields tgid limit 1" .)" "[{\"tgid\":$HOLDER}]"
	refuses "no field 'size'" rdma resource show mr sort size
}

@test "bind takes all of a process's QPs, or none" {
	local bind=(rdma statistic qp bind link sim0/1) qps

	start_holder sim0 qp=1,rc,rts brief-thread qp=2,rc,rts
	qps=$(json 'resource show qp link sim0/1 type rc' 'map(.lqpn)')
	"${bind[@]}" pid "$HOLDER"
	assert_equal "$(json 'statistic qp' 'map(.lqpn)')" "[$qps]"
	rdma statistic qp unbind link sim0/1 cntn "$(json 'statistic qp' '.[0].cntn')"

	refuses 'has no QP 99999; the other binds are undone' "${bind[@]}" lqpn "${qps//[][]/},99999"
	assert_equal "$(json 'statistic qp' .)" '[]'
	refuses 'process 1 has no QP on sim0/1' "${bind[@]}" pid 1
}

@test "a process's traffic shows in usage and as a rate, which survives its counter" {
	local log=$BATS_TEST_TMPDIR/rates rates

	start_traffic sim0
	traffic connect
	rdma statistic qp bind link sim0/1 lqpn "$FIRST,$SECOND"
	background "$log" rdma -j statistic qp show link sim0/1 interval 0.2
	rates=$!
	await grep -qs _per_s "$log"
	traffic 'write 5000'
	assert_equal "$(json usage '.[] | select(.comm == "sim_traffic") | [.tx_bytes, .rx_bytes]')" '[5000,5000]'
	await grep -q '"tx_bytes_per_s":[1-9]' "$log"
	# 5,000 bytes in an interval of at least 0.1 s.
	jq -es 'map(select(.tx_bytes_per_s > 0)) | length == 1 and .[0].tx_bytes_per_s <= 50000' <(sed 1d "$log")

	rdma statistic qp unbind link sim0/1 cntn "$(json 'statistic qp' '.[0].cntn')"
	rdma statistic qp bind link sim0/1 lqpn "$SECOND"
	await grep -q "\"lqpn\":\[$SECOND\]" "$log"
	rdma link delete sim0
	await grep -q 'device sim0 is gone' "$log"
	kill -0 "$rates"
	run rdma statistic show link rxe0 interval 0.01 count 2
	assert_equal "$(grep -c '^    sent_pkts_per_s 0.0 $' <<<"$output")" 2
}
