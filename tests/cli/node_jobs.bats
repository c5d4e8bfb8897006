#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck disable=SC2016 # the stand-ins' own variables
#
# A process on the made-up GPU node, and the programs of contrib/ that watch over that node.

load helpers
load nic
load node

setup_file() {
	make_node roce roce 8 0
}

setup() {
	use_node roce
}

teardown() {
	[[ ! -e started ]] || xargs kill <started
}

# start DEVICES [NAME=VALUE]...: a process with an MR and a QP on each of these; $JOB is its pid. Its
# memlock limit is this machine's, so the checks leave that out.
start() {
	local device

	env -i SECRET=hunter2 "${@:2}" /bin/sleep 600 3>&- &
	JOB=$!
	echo $JOB >>started
	until [[ $(</proc/$JOB/comm) == sleep ]]; do :; done
	rm -f class/*/.fake/lines
	for device in $1; do
		lines "object ctx 1 pid=$JOB" "object mr 1 pid=$JOB mrlen=4096" \
			"object qp 9 port=1 type=4 state=3 pid=$JOB" >"class/$device/.fake/lines"
	done
	AS_JOB=(pid "$JOB" skip 'memlock,cannot_open,no_provider')
}

@test "a process is judged by its own devices, and by the rails that it lacks" {
	start 'mlx5_0 mlx5_1'
	fill class/mlx5_2/ports/1 'rate=200 Gb/sec (2X NDR)'
	pull mlx5_8
	finds_nothing "${AS_JOB[@]}"
	prints '[]' cat findings
	fill class/mlx5_2/ports/1 'rate=400 Gb/sec (4X NDR)'
	fill class/mlx5_1/ports/1 'rate=200 Gb/sec (2X NDR)'
	finds_only 'warning rails mlx5_1/1' "${AS_JOB[@]}"
	prints "[\"mlx5_1\",$JOB]" jq -c '.[0] | [.ifname, .pid]' findings
	fill class/mlx5_1/ports/1 'rate=400 Gb/sec (4X NDR)'

	pull mlx5_3
	finds_only 'error link_down mlx5_3/1: * it has an address' "${AS_JOB[@]}"
	start 'mlx5_0 mlx5_1' UCX_NET_DEVICES=eth8
	finds_only 'error link_down mlx5_3/1' "${AS_JOB[@]}"
	start '' NCCL_IB_DISABLE=1 NCCL_IB_HCA=mlx5_3
	finds_only 'note variables * NCCL_IB_DISABLE is 1' "${AS_JOB[@]}"
	start 'mlx5_0 mlx5_1' NCCL_IB_HCA=^mlx5_3,mlx5_8
	finds_nothing "${AS_JOB[@]}"
}

@test "variables that name what is absent or down" {
	start mlx5_0 NCCL_IB_HCA=mlx5 UCX_NET_DEVICES=mlx5_0:1,eth0 NCCL_IB_GID_INDEX=-1 UCX_IB_GID_INDEX=auto
	finds_nothing "${AS_JOB[@]}"
	start mlx5_0 NCCL_IB_HCA==mlx5_0:1,mlx5_12:1
	finds_only "warning variables pid $JOB (sleep): NCCL_IB_HCA names mlx5_12:1, which does not exist" "${AS_JOB[@]}"
	start '' UCX_NET_DEVICES=mlx5_0:2
	finds_only "error variables pid $JOB (sleep): UCX_NET_DEVICES names mlx5_0:2" "${AS_JOB[@]}"
	start mlx5_0 UCX_NET_DEVICES=mlx5_0
	finds_only 'note variables * without a port' "${AS_JOB[@]}"
	start '' NCCL_IB_HCA=^mlx
	finds_only 'warning variables * NCCL_IB_HCA rules out every port' "${AS_JOB[@]}"
	start mlx5_0 NCCL_IB_HCA=mlx5_0,mlx5_9
	finds_only "error link_down mlx5_9/1: * the process's variables name it" "${AS_JOB[@]}"
	mv class/mlx5_2 class/mlx5_10
	start mlx5_1 NCCL_IB_HCA=mlx5_1
	finds_only 'note variables * mlx5_1, which as a prefix also stands for mlx5_10' "${AS_JOB[@]}"
	start mlx5_1 NCCL_IB_HCA==mlx5_1
	finds_nothing "${AS_JOB[@]}"
}

@test "variables with a GID index or a traffic class that is unfit" {
	start mlx5_0 NCCL_IB_GID_INDEX=2 NCCL_IB_TC=106
	finds_nothing "${AS_JOB[@]}"
	start mlx5_0 NCCL_IB_GID_INDEX=3
	finds_only 'error variables * NCCL_IB_GID_INDEX is 3, but mlx5_0/1 has no such GID' "${AS_JOB[@]}"
	prints 'a person must look: start it with NCCL_IB_GID_INDEX=2, which is 10.0.0.1' jq -r '.[0].remedy' findings
	start mlx5_0 UCX_IB_GID_INDEX=1
	finds_only 'warning variables * has RoCE v1 there' "${AS_JOB[@]}"
	start mlx5_0 NCCL_IB_TC=0
	finds_only 'warning pfc mlx5_0/1: traffic class 0 (DSCP 0), from NCCL_IB_TC, goes to priority 0' "${AS_JOB[@]}"
}

@test "a snapshot has those variables and no others, and gives the same findings" {
	start '' NCCL_IB_HCA=mlx5_99 NCCL_IB_HCA_TOKEN=hunter2
	examine pid "$JOB"
	assert_output --partial 'names mlx5_99'
	rdma snapshot node interval 0.001 pid "$JOB"
	run -2 rdma -S node -j doctor pid "$JOB"
	assert_output "$(<findings)"
	refute zgrep hunter2 node
	refute grep hunter2 < <(rdma --debug doctor pid "$JOB" interval 0.001 2>&1)
}

@test "a process far from all of its devices, and one with contexts that it does not use" {
	start 'mlx5_0 mlx5_5'
	finds_nothing "${AS_JOB[@]}"
	start mlx5_5
	finds_only "warning numa pid $JOB (sleep): it uses mlx5_5, on NUMA node 1, but may run on none" "${AS_JOB[@]}"
	start mlx5_8
	finds_only 'note numa' "${AS_JOB[@]}"
	start mlx5_0
	echo "object ctx 1 pid=$JOB" | tee class/mlx5_{1,2}/.fake/lines
	finds_only 'note idle_context * it uses 1 devices, and has 2 more open' "${AS_JOB[@]}"
}

@test "EFA needs no rdma_cm" {
	rm -r class/* root/dev/infiniband/rdma_cm
	nic efa0 17 efa
	fill "$DEV/.fake" node=uverbs0
	own rx_drops=0
	finds_nothing
}

# Stand-ins for Slurm's commands: the node's reason is in the file "reason".
health_check() {
	mkdir -p bin
	printf '#!/bin/sh\ncat reason\n' >bin/sinfo
	printf '#!/bin/sh\nprintf "%%s\\n" "$@" >drained\n' >bin/scontrol
	chmod +x bin/*
	[[ -e reason ]] || echo none >reason
	rm -f drained
	PATH=$PWD/bin:$PATH SLURMD_NODENAME=gpu7 BASELINE=good "$ROOT/contrib/slurm/healthcheck" 3>&-
}

@test "Slurm's health check drains with one line, and leaves a healthy or drained node alone" {
	plug
	rdma snapshot good count 0
	prints '' health_check
	assert [ ! -e drained ]
	rm -r class/mlx5_3
	plug
	prints '' health_check
	prints "$(lines update nodename=gpu7 state=drain 'reason=rdma: error: mlx5_3: it is missing, but is there in the baseline [baseline]')" cat drained
	echo 'bad DIMM' >reason
	prints '' health_check
	assert [ ! -e drained ]
}

@test "Slurm's health check drains a node whose firmware hangs, by its deadline" {
	echo 'hang port_get' >>lines
	plug
	DEADLINE=1 run -0 health_check
	prints 'reason=rdma: doctor gave no answer in 1 s' tail -n 1 drained
	unset FAKE_SCENE
	prints '' health_check
	assert grep -q '^reason=rdma: doctor failed: error: ' drained
}

@test "node-problem-detector's plug-in gives its three statuses, each with one line" {
	local folder=$ROOT/contrib/node-problem-detector plugin

	read -ra plugin < <(jq -r '.rules[0] | [(.path | split("/") | last), .args[]] | join(" ")' "$folder/rdma-monitor.json")
	plugin=("$folder/${plugin[0]}" "${plugin[@]:1}" interval 0.001)
	plug
	prints "$(jq -r '.conditions[0].message' "$folder/rdma-monitor.json")" "${plugin[@]}"
	fill class/mlx5_6/ports/1 'rate=200 Gb/sec (2X NDR)'
	run -1 "${plugin[@]}"
	assert_output 'warning: mlx5_6/1: its rate is 200 Gb/s, but 400 Gb/s on 7 of the 8 ports of its model [rails]'
	unset FAKE_SCENE
	run -2 "${plugin[@]}"
	assert_output --regexp '^error: [^'$'\n'']*$'
}
