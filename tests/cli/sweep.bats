#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
#
# Each answer of a real host fails in turn, under every reading command.

load helpers
load nic
load node

SAMPLES=$BATS_TEST_DIRNAME/../snapshots

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

# The unknown word between the commands gets a line that parts their outputs.
answer_all() {
	rdma -S "$1" -dd -f -b - <commands 2>&1 | grep -v '^Command failed'
}

# Prints each command whose output changed without naming the failure, or in which
# doctor has a new finding, or where an exporter's changed series pass for whole.
# shellcheck disable=SC2016 # awk's variables
JUDGE='
	function end_command() {
		if (FILENAME == "right")
			right[$0] = text
		else if (text != right[$0] && (!is_told || is_invented || ($0 ~ /export/ && is_hidden())))
			print what, "=>", $0
		text = ""
		is_told = is_invented = 0
	}
	function is_hidden() {
		return text ~ /rdma_collector_success/ && text !~ /rdma_collector_success[^\n]* 0\n/
	}
	/^Unknown object/ { end_command(); next }
	FILENAME == "right" { known[$0] }
	/Input.output error|made to fail/ { is_told = 1 }
	/^(error|warning): .*\[[a-z_]+\]$/ && !($0 in known) { is_invented = 1 }
	{ text = text $0 "\n" }'

# sweep SNAPSHOT COMMAND...
sweep() {
	local number line count=0

	zcat "$1" >whole
	printf '%s\n' "${@:2}" | sed 'p; s/^/"after /; s/$/"/' >commands
	answer_all whole >right
	assert_equal "$(grep -c '^Unknown object' right)" $(($# - 1))
	refute grep -E '^error: [^[]*$' right

	# Of the thousands of empty GIDs, the first few stand for all.
	while read -r number line; do
		{ head -n $((number - 1)) whole && echo "$line" && tail -n +$((number + 1)) whole; } >broken
		answer_all broken >now
		awk -v what="$line" "$JUDGE" right now >>faults
		((++count))
	done < <(jq -r 'select(.ask and (.name // "" | test("/gids/[0-9][0-9]") | not)) |
		"\(input_line_number) \(del(.value) + {error: "EIO", reason: "made to fail"})"' whole)
	((count > 100))
	assert_equal "$(<faults)" ''
}

@test "whichever read fails, a command's output is right, or it says what is unknown" {
	local pid
	pid=$(rdma -S "$SAMPLES/v1-conn-plain.rdma" -j usage | jq 'map(select(.comm == "in_pod"))[0].pid')

	sweep "$SAMPLES/v1-conn-plain.rdma" dev link system resource 'resource show '{qp,cm_id,cq,mr,pd,ctx,srq} \
		'resource show qp fields lqpn,owner,tgid,uid,cgroup,job,rank' 'resource show mr job 4711' \
		'dev show fields ifname,board_id' statistic 'statistic '{qp,'qp mode',mr,mode,'mode supported'} \
		gid 'gid get to 192.0.2.77' 'usage by '{process,job,cgroup,user,dev} doctor "doctor pid $pid" \
		top 'top by job' 'export jobs node-exporter' conn
}

@test "so it is with queries" {
	local pid
	pid=$(rdma -S "$SAMPLES/v1-conn-keys.rdma" -j usage | jq 'map(select(.slurm_job))[0].pid')

	sweep "$SAMPLES/v1-conn-keys.rdma" 'query '{ctx,pd,mr,qp}" pid $pid" conn
}

@test "so it is with a GPU node and a process on it" {
	gpu_node roce 1 2
	env -i NCCL_IB_HCA=mlx5_0 NCCL_IB_GID_INDEX=2 NCCL_IB_TC=106 /bin/sleep 600 3>&- &
	lines "object ctx 1 pid=$!" "object qp 9 port=1 type=4 state=3 pid=$!" >class/mlx5_0/.fake/lines
	plug
	rdma snapshot node count 1 interval 0.001
	kill $!

	sweep node topo 'doctor against node' "doctor pid $!"
}
