# SPDX-License-Identifier: GPL-2.0-only
# shellcheck disable=SC2016,SC2154 # quoted shell code; bats sets stderr
#
# Listings, filters, usage, doctor and the tracers name the same owner.

load helpers
load nvme

JOB=/slurmstepd.scope/job_42

setup_file() {
	add_device rxe rxe0 d0 192.0.2.1/24
	add_device sim sim0 d1 192.0.2.2/24
}

teardown() {
	stop_background
	pkill -KILL -f '^hold ' || return 0
	await eval '[[ -z $(rdma resource show ctx) ]]'
}

teardown_file() {
	nvme_clear
	clear_scene
	[[ ! -d /sys/fs/cgroup$JOB ]] || rmdir /sys/fs/cgroup{$JOB/step,$JOB,${JOB%/*}}
}

# selects COUNT KIND FILTER...
selects() {
	assert_equal "$(json "resource show ${*:2}" length)" "$1"
}

@test "the QPs of a thread that has ended are its process's, in filters as in usage" {
	local owner

	start_holder rxe0 qp=1 brief-thread name=worker qp=2 pd=1 qp=1,rc,err
	owner=$HOLDER
	start_holder rxe0 name=other brief-thread qp=3
	assert_equal "$(json "usage pid $owner" 'map([.qp, .qp_err])')" '[[4,1]]'
	selects 4 qp pid "$owner"
	selects 1 qp pid "$owner" state ERR
	selects 4 qp comm hold
	selects 3 qp owner other uid 0
	assert_equal "$(json "resource show qp pid $owner" 'map([.pid, .comm]) | unique')" \
		"[[null,null],[$owner,\"hold\"]]"
	assert_equal "$(json 'resource show qp dev rxe0 type rc count by owner,tgid' .)" \
		"$(json 'usage dev rxe0' 'map(select(.pid) | {owner, tgid: .pid, count: .qp}) | sort_by(-.count)')"
}

@test "a process whose only worker has ended is no heir, but a forked child is" {
	start_holder rxe0 brief-thread open qp=1 mr=1
	assert_equal "$(json "usage pid $HOLDER" 'map([.ctx, .inferred])')" '[[1,5]]'
	selects 1 ctx pid "$HOLDER"
	assert_equal "$(json 'doctor interval 0.01' 'map(select(.check == "orphans"))')" '[]'
	stop_background

	start_holder rxe0 mr=2 heirs=1
	await has_ended "$HOLDER"
	selects 2 mr pid "$(pgrep -x -r S hold)"
	selects 0 mr pid "$HOLDER"
}

@test "a kernel QP answers to the module that made it and to the one that uses it" {
	nvme_serve 192.0.2.1
	nvme_connect 192.0.2.1
	selects 4 qp comm rdma_cm
	selects 2 qp comm nvme_rdma
	assert_equal "$(rdma resource show qp comm '[rdma_cm]' owner '[nvmet_rdma]' count by comm,owner)" \
		'comm [rdma_cm] owner [nvmet_rdma] count 2 '
	nvme_clear
}

@test "a counter set belongs to the process that has all its QPs" {
	local first cntn

	start_holder sim0 qp=1,rc,rts brief-thread qp=1,rc,rts
	first=$HOLDER
	start_holder sim0 qp=1,rc,rts
	rdma statistic qp bind link sim0/1 pid "$first"
	cntn=$(json 'statistic qp' '.[0].cntn')
	assert_equal "$(json "statistic qp show pid $first" 'map([.cntn, .pid])')" "[[$cntn,null]]"
	assert_equal "$(json "statistic qp show pid $HOLDER" .)" '[]'
	rdma statistic qp bind link sim0/1 pid "$HOLDER" cntn "$cntn"
	assert_equal "$(json "statistic qp show pid $first,$HOLDER" .)" '[]'
}

@test "job, rank and cgroup are there on request" {
	local path

	mkdir -p /sys/fs/cgroup$JOB/step
	start_holder rxe0 mr=1
	SLURM_PROCID=1 RANK=9 start_holder rxe0 brief-thread mr=2
	echo "$HOLDER" >/sys/fs/cgroup$JOB/step/cgroup.procs
	assert_equal "$(json 'resource show mr fields job,rank' .)" \
		'[{},{"job":"slurm:42","rank":9},{"job":"slurm:42","rank":9}]'
	assert_regex "$(rdma usage pid "$HOLDER")" ' slurm:42$'
	selects 2 mr job 42 rank 8-15
	selects 2 mr job slurm:42
	selects 0 mr job 4
	for path in ${JOB#/} /sys/fs/cgroup$JOB/step/; do
		selects 2 mr cgroup "$path"
	done

	run -0 --separate-stderr nobody rdma -j resource show mr fields rank
	assert_equal "$(jq -c . <<<"$output")" '[{},{},{}]'
	assert_regex "$stderr" '^warning: some ranks are unknown: .* process [0-9]+: Permission denied$'

	# As if the process hung in a driver, with its memory locked.
	mkfifo "$BATS_TEST_TMPDIR/stuck"
	run -0 --separate-stderr unshare --mount sh -ec 'mount --bind $0 /proc/$1/environ
		exec rdma resource show mr pid $1 count by job,rank' "$BATS_TEST_TMPDIR/stuck" "$HOLDER"
	assert_output 'job slurm:42 count 2 '
	assert_equal "$stderr" \
		"warning: some ranks are unknown: cannot read the environment of process $HOLDER: its memory stays locked"
}

@test "a tracer names the process of a thread that has ended, or else the thread itself" {
	local living gone

	start_holder rxe0 name=living brief-thread name=brief cq=1
	living=$HOLDER
	start_holder sim0 name=gone thread name=worker open heirs=1
	gone=$HOLDER
	wait "$gone"
	export -f await
	run -0 --separate-stderr rdma -j trace cq events -- bash -ec "pkill -x worker; kill -USR1 $living
		await eval '[[ \$(rdma resource show cq | grep -c ctxn) == 1 ]]'"
	assert_equal "$(jq -sc 'map(select(.event == "free") | [.ifname, .pid, .comm]) | sort' <<<"$output")" \
		"[[\"rxe0\",$living,\"living\"],[\"sim0\",$gone,\"worker\"]]"
}
