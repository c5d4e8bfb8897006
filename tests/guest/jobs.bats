# SPDX-License-Identifier: GPL-2.0-only
#
# Slurm jobs and pods in usage, top and export.

load helpers
load sim

CGROUPS=/sys/fs/cgroup
FREEZER=/run/freezer
SLURM=$CGROUPS/jobs/slurmstepd.scope
POD_UID=0a1b2c3d-1111-2222-3333-444455556666
PODS=$CGROUPS/jobs/kubepods

setup_file() {
	add_device sim sim0 d0 192.0.2.1/24
	add_device rxe rxe0 d1 198.51.100.1/24
	mkdir $FREEZER
	mount -t cgroup -o freezer none $FREEZER
}

teardown() {
	stop_background
	enter $CGROUPS $FREEZER
}

teardown_file() {
	clear_scene
	find $CGROUPS/jobs $FREEZER/* -depth -type d -delete
	umount $FREEZER
	rmdir $FREEZER
}

# enter FOLDER...: what this test starts from now on is in these cgroups.
enter() {
	local folder

	for folder; do
		mkdir -p "$folder"
		echo $BASHPID >"$folder/cgroup.procs"
	done
}

@test "a job's ranks are one row, whichever way Slurm names their cgroups" {
	local rank

	for rank in 0 1 2; do
		enter $SLURM/job_7/step_0/user/task_$rank
		start_holder "$([[ $rank == 0 ]] && echo rxe0 || echo sim0)" mr=2 qp=1
	done
	enter $SLURM/sABCDEFGH12300/step_0/user/task_0
	start_holder sim0 mr=2
	enter $CGROUPS/jobs/daemon
	start_holder sim0 mr=1
	assert_equal "$(json 'usage by job' 'map([.kind, .owner, .slurm_job, .mr, .qp, .pinned_bytes])[:3]')" \
		'[["job","slurm:7","7",6,3,24576],["job","slurm:sABCDEFGH12300","sABCDEFGH12300",2,0,8192],["cgroup","/jobs/daemon",null,1,0,4096]]'

	run -0 rdma export jobs limit 2
	assert_line 'rdma_cgroup_objects{device="sim0",cgroup="slurm:7",kind="mr"} 4'
	assert_line 'rdma_cgroup_objects{device="rxe0",cgroup="slurm:7",kind="mr"} 2'
	assert_line --regexp '^rdma_cgroup_info\{device="sim0",cgroup="slurm:7",.*slurm_job="7"\} 1$'
	assert_line 'rdma_cgroups_folded{device="sim0"} 1'
	run -0 rdma top by job dev rxe0 count 1 interval 0.01
	assert_line --regexp '^slurm:7 +1 +1 +1 +1 +0 +2 '
	refute_output --regexp 'sim0|sABC'
}

@test "under cgroup v1, where only the freezer's path names it, each job has its row" {
	local id

	for id in 41 42; do
		enter $CGROUPS/jobs/slurmd.service $FREEZER/slurm/uid_1000/job_$id/step_0
		start_holder sim0 mr=$id
	done
	assert_equal "$(json 'usage by cgroup' 'map([.owner, .cgroup, .slurm_job, .mr])[:2]')" \
		'[["/slurm/uid_1000/job_42/step_0","/jobs/slurmd.service","42",42],["/slurm/uid_1000/job_41/step_0","/jobs/slurmd.service","41",41]]'
	assert_equal "$(json 'usage by job' 'map([.owner, .mr])[:2]')" '[["slurm:42",42],["slurm:41",41]]'
	assert_equal "$(json 'resource show mr job 41 count' .)" '[{"count":41}]'
}

@test "a pod's containers are one row, also from inside another pod" {
	local digit wanted="[\"pod:$POD_UID\",\"$POD_UID\",null,4]" row='.[0] | [.owner, .pod, .container, .mr]'

	for digit in a b; do
		enter "$PODS/pod$POD_UID/$(printf "$digit%.0s" {1..64})"
		start_holder sim0 mr=2
	done
	assert_equal "$(json 'usage by job' "$row")" "$wanted"
	enter "$PODS/pod${POD_UID/0a/0b}/exporter"
	assert_equal "$(unshare -C rdma -j usage by job | jq -c "$row")" "$wanted"
}

@test "a job has the traffic and the errors of its processes, and the least of their headroom" {
	echo +rdma >$CGROUPS/cgroup.subtree_control
	mkdir -p $SLURM/job_8/task_1
	echo +rdma | tee {$CGROUPS/jobs,$SLURM,$SLURM/job_8}/cgroup.subtree_control >/dev/null
	echo 'sim0 hca_handle=3' >$SLURM/job_8/task_1/rdma.max
	rdma statistic qp set link sim0/1 auto type,pid on
	enter $SLURM/job_8/task_0
	start_traffic sim0
	enter $SLURM/job_8/task_1
	start_holder sim0 qp=1,rc,rts
	traffic connect 'write 5000'
	assert_equal "$(json 'usage by job' '.[0] | [.owner, .tx_bytes, .errors, .cgroup_handles_left]')" '["slurm:8",5000,0,2]'
	traffic 'bad-rkey 1'
	assert_equal "$(json 'usage by job' '.[0].errors > 0')" true
}
