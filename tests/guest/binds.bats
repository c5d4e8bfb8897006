# SPDX-License-Identifier: GPL-2.0-only
# shellcheck disable=SC2154 # bats sets stderr
#
# Counting a job's traffic: in counter sets while it runs, and by contrib/slurm once it has ended.

load helpers
load sim

CGROUPS=/sys/fs/cgroup
SLURM=binds/slurmstepd.scope
LOG=/var/log/rdma-jobs.jsonl

setup_file() {
	add_device sim sim0 d0 192.0.2.1/24
	add_device rxe rxe0 d1 198.51.100.1/24
	ln -s "$BUILD/rdma" /usr/local/bin/rdma
}

teardown() {
	stop_background
	echo $BASHPID >$CGROUPS/cgroup.procs
	rm -rf $LOG /run/rdma-jobs
}

teardown_file() {
	clear_scene
	rm /usr/local/bin/rdma
	[[ ! -d $CGROUPS/binds ]] || find $CGROUPS/binds -depth -type d -delete
}

# move_to CGROUP: what this test starts from now on is there.
move_to() {
	mkdir -p "$CGROUPS/$1"
	echo $BASHPID >"$CGROUPS/$1/cgroup.procs"
}

# change bind|unbind WORDS FILTER: what jq's filter makes of each set that it prints.
change() {
	json "statistic qp $1 link sim0/1 $2" "map($3)"
}

sizes() {
	json 'statistic qp show link sim0/1' 'map(.lqpn | length)'
}

@test "a job's ranks share a set, which a second bind fills up and an unbind empties" {
	local cntn

	move_to $SLURM/job_8/task_0
	start_holder sim0 qp=5,rc,rts
	move_to $SLURM/job_7/task_0
	start_holder sim0 qp=1,rc,rts
	move_to $SLURM/job_7/task_1
	start_traffic sim0
	traffic connect
	run -0 rdma statistic qp bind link sim0/1 job 7
	cntn=$(json 'statistic qp' '.[0].cntn')
	assert_output "link sim0/1 cntn $cntn job slurm:7 added 3 kept 0 "

	traffic 'write 5000'
	start_holder sim0 qp=1,rc,rts
	assert_equal "$(change bind 'job 7' '[.cntn, .added, .kept]')" "[[$cntn,1,3]]"
	assert_equal "$(change bind 'job 7' '[.cntn, .added, .kept]')" "[[$cntn,0,4]]"
	assert_equal "$(json 'usage by job' 'map(select(.kind == "job") | [.owner, .tx_bytes]) | sort')" \
		'[["slurm:7",5000],["slurm:8",null]]'

	assert_equal "$(change unbind 'job 8' .)" '[]'
	assert_equal "$(change unbind "pid $HOLDER" '[.cntn, .removed]')" "[[$cntn,1]]"
	assert_equal "$(change unbind 'job 7' '[.cntn, .removed]')" "[[$cntn,3]]"
	prints '' rdma statistic qp unbind link sim0/1 job 7
	assert_equal "$(sizes)" '[]'
	refuses "job '9' has no QP on sim0/1" rdma statistic qp bind link sim0/1 job 9
}

@test "a cgroup, a process and all are bound apart, and auto mode can follow their unbind" {
	local one two cntn

	move_to binds/service/a
	start_holder sim0 qp=1,rc,rts
	move_to binds/service/b
	start_holder sim0 qp=1,rc,rts
	move_to binds/other
	start_holder sim0 qp=3,rc,rts
	one=$HOLDER
	start_holder sim0 qp=4,rc,rts
	two=$HOLDER
	assert_equal "$(change bind 'cgroup /binds/service' '[.cgroup, .added]')" '[["/binds/service",2]]'
	assert_equal "$(change bind "pid $one" '[.pid, .added, .kept]')" "[[$one,3,0]]"
	assert_equal "$(change bind "pid $one" '[.pid, .added, .kept]')" "[[$one,0,3]]"
	assert_equal "$(change bind all 'select(.added > 0) | [.pid, .added]')" "[[$two,4]]"
	assert_equal "$(change unbind 'cgroup /binds/service' .removed)" '[2]'

	rdma statistic qp unbind link sim0/1 pid "$two"
	cntn=$(json 'statistic qp' '.[0].cntn')
	assert_equal "$(change bind "pid $two cntn $cntn" '[.cntn, .added, .kept]')" "[[$cntn,4,0]]"
	assert_equal "$(change bind "pid $two cntn $cntn" '[.cntn, .added, .kept]')" "[[$cntn,0,4]]"

	refuses "sets; run 'rdma statistic qp unbind link sim0/1 all' first" \
		rdma statistic qp set link sim0/1 auto type on
	refuses 'needs CAP_NET_ADMIN' nobody rdma statistic qp unbind link sim0/1 all
	rdma statistic qp unbind link sim0/1 all
	rdma statistic qp set link sim0/1 auto type on
	refuses 'is in auto mode' rdma statistic qp bind link sim0/1 all
	rdma statistic qp set link sim0/1 auto off
}

@test "a bind says which QPs wait for RTS, for as long as they do" {
	local waiting

	start_traffic sim0
	traffic rtr 'second rtr' 'second rts'
	for _ in 1 2; do
		run -0 --separate-stderr rdma -j statistic qp bind link sim0/1 all
		waiting=$(jq -c 'map(.waiting)' <<<"$output")
		assert_equal "$waiting" "[[$FIRST]]"
		assert_regex "$stderr" "^warning: counter [0-9]+ will count QP $FIRST only once that reaches RTS$"
	done
	traffic rts
	assert_equal "$(change bind all '[.kept, .waiting]' 2>&1)" '[[2,null]]'
}

@test "a set that is too large to read can be emptied, and a bind splits it" {
	rdma statistic qp set link sim0/1 auto type,pid on
	start_holder sim0 name=large qp=3000,rc,rts
	rdma statistic qp set link sim0/1 auto off
	run -0 rdma statistic qp show link sim0/1
	assert_output --partial 'more QPs than the kernel can report'
	run -1 rdma statistic qp bind link sim0/1 all
	assert_line --regexp '^error: .* may be in counter [0-9]+ already; 3000 QPs in all were refused$'

	assert_equal "$(change unbind all .removed)" '[3000]'
	assert_equal "$(change bind all .added)" '[1024,1024,952]'
	assert_equal "$(sizes)" '[1024,1024,952]'
	assert_equal "$(json usage 'map(select(.comm == "large") | [.tx_bytes, .uncounted_qp])')" '[[0,0]]'
}

@test "a bind tells of a driver without QP counters, and binds what it can when sets run out" {
	local limit=/sys/module/rdma_sim/parameters/counter_sets before

	prints 'warning: rxe has no QP counters, so a bind on rxe0 will count nothing' \
		rdma statistic qp bind link rxe0/1 all
	start_holder rxe0 qp=2
	refuses 'rxe has no QP counters' rdma statistic qp bind link rxe0/1 all

	start_holder sim0 qp=1,rc,rts
	start_holder sim0 qp=2,rc,rts
	before=$(<$limit)
	echo 1 >$limit
	run rdma statistic qp bind link sim0/1 all
	echo "$before" >$limit
	assert_failure 1
	assert_line --partial 'no counter set left; 1 are in use; 2 QPs in all were refused'
	assert_equal "$(change bind all '[.added, .kept]')" '[[0,1],[2,0]]'
}

# slurm prolog|epilog JOB: slurmd gives it no PATH.
slurm() {
	prints '' env -i SLURM_JOB_ID="$2" "$ROOT/contrib/slurm/$1"
}

# logged JOB DEV FILTER
logged() {
	jq -c "select(.job == \"$1\" and .ifname == \"$2\") | $3" $LOG
}

@test "the prolog and the epilog give a finished job's bytes, or on rxe its packets" {
	start_traffic sim0
	traffic connect 'write 111'
	slurm prolog 7
	traffic 'write 5000'
	stop_background
	pair rxe0 rxe0 ibv_rc_pingpong -g "$(gid_index rxe0)" -s 100 -n 10
	slurm epilog 7
	assert_equal "$(logged 7 sim0 '[.port, .tx_bytes, .rx_bytes, .tx_packets]')" '[1,5000,5000,5]'
	# Twenty messages, and their acknowledgements.
	assert_equal "$(logged 7 rxe0 '[.tx_bytes, .tx_packets >= 20]')" '[null,true]'
	assert_equal "$(ls /run/rdma-jobs)" ''
}

@test "the epilog gives no job the bytes of a shared node, or of a device that was replaced" {
	add_device sim sim1 d2 203.0.113.1/24
	start_traffic sim0
	traffic connect
	slurm prolog 7
	slurm prolog 8
	traffic 'write 300'
	slurm epilog 7
	slurm epilog 8
	assert_equal "$(logged 7 sim0 '[.tx_bytes, .shared_with, .all_jobs.tx_bytes]')" '[null,["8"],300]'
	assert_equal "$(logged 8 sim0 '[.tx_bytes, .shared_with]')" '[null,["7"]]'

	slurm prolog 9
	rdma link delete sim1
	add_device sim sim1 d2
	slurm epilog 9
	assert_equal "$(logged 9 sim0 .tx_bytes) $(logged 9 sim1 .tx_bytes | xargs)" '0 null null'
}

@test "the manual shows the prolog and the epilog as they are" {
	local page script

	page=$(mandoc -Tascii -Owidth=1000 "$ROOT/man/rdma-statistic.8" | tr -d ' \n')
	for script in prolog epilog; do
		script=$(sed 1,/^$/d "$ROOT/contrib/slurm/$script" | tr -d ' \t\n')
		[[ $script && $page == *"#!/bin/sh$script"* ]]
	done
}
