#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
#
# Jobs in layouts of cgroups that the guests lack.

load helpers

# in_cgroups LINE...: the snapshot "node", whose one process with a QP has these in /proc/PID/cgroup.
in_cgroups() {
	cd "$BATS_TEST_TMPDIR" || return
	scene 'device a0 1' "object qp 1 port=1 pid=$$"
	snapshot_of node n1
	edit node --arg text "$(lines "$@")" "if .name == \"/proc/$$/cgroup\" then .value = \$text else . end"
}

# finds FILTER VALUE
finds() {
	prints 1 json length -S node resource show qp "$@"
}

@test "each name that is printed for a pod works as a filter" {
	local uid=0a1b2c3d-1111-2222-3333-444455556666 name

	in_cgroups "0::/kubepods/pod$uid/$(printf 'a%.0s' {1..64})"
	prints "[[\"pod:$uid\",\"pod:0a1b2c3d\"]]" json 'map([.owner, .job])' -S node usage by job fields owner,job
	for name in {pod:,}{$uid,0a1b2c3d}; do
		finds job "$name"
	done
	prints 0 json length -S node resource show qp job pod
}

@test "a Slurm job is known under cgroup v1 without the rdma controller, and its path is a filter" {
	local path=/slurm/uid_1000/job_4711/step_0

	in_cgroups "3:freezer:$path" '1:name=systemd:/system.slice/slurmd.service'
	prints '["slurm:4711"]' json 'map(.owner)' -S node usage by job
	prints "[\"$path\"]" json 'map(.owner)' -S node usage by cgroup
	finds job 4711
	finds cgroup $path
}
