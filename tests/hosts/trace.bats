# SPDX-License-Identifier: GPL-2.0-only
# kernels: 5.10 nobtf vendor newest
# shellcheck disable=SC2016,SC2154 # quoted shell and jq code; trace sets stderr
#
# The tracers where the modules have no BTF, other structs or other functions.

load ../guest/helpers
load ../guest/nvme
load ../guest/trace
load ../guest/trace_verbs

export FIRST=192.0.2.1 SECOND=198.51.100.1

# traffic ADDRESS COUNT: the vendor's core takes no NVMe, but the CM's messages pass a kernel CQ too.
traffic() {
	cm_peer accept "$1" 7001 "$2" 0 cm_peer connect "$1" 7001 "$2" 60000 >/dev/null
	[[ $GUEST_SERIES == vendor ]] || nvme_read "$1" $((10 * $2))
}

# crowd_waits PID: all of that scene's threads have registered, and sleep in read().
crowd_waits() {
	[[ $(grep -l '^0 ' "/proc/$1"/task/*/syscall | wc -l) == 48 ]]
}

setup_file() {
	add_device rxe rxe0 d0 $FIRST/24
	add_device rxe rxe1 d1 $SECOND/24
	if [[ $GUEST_SERIES != vendor ]]; then
		for address in $FIRST $SECOND; do
			nvme_serve "$address"
			nvme_connect "$address"
		done
	fi
	start_ftrace
	export -f traffic nvme_disk nvme_read
}

teardown_file() {
	stop_ftrace
	nvme_clear
	clear_scene
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	: >programs
}

# lacks_only MEASURES MODULE: the warnings, but for those about busy polling and what 5.10 has no hook for.
lacks_only() {
	local wanted="warning: not traced: $1, because $2 has no BTF"

	[[ ! -e /sys/kernel/btf/$2 ]] || wanted=''
	assert_equal "$(grep -vE 'busy-polled|events of kernel QPs' <<<"$stderr")" "$wanted"
}

@test "trace cq: completions equal ftrace's, on the right device although CQs share numbers" {
	trace_exactly cq -- bash -ec "recorded rxe0 traffic $FIRST 2; recorded rxe1 traffic $SECOND 5"
	lacks_only 'poll-ctx and vector' ib_core
	ftrace_totals rxe0 rxe1 >ftrace
	jq -c '[.ifname, .cqn, .wakeups, (.batches | add)]' ftrace
	jq -c '[.ifname, .cqn, .wakeups, .completions, .handler_ns.count]' out
	holds --slurpfile ftrace ftrace --argjson listed "$(rdma -j resource show cq)" '
		map([.ifname, .cqn, .wakeups, .completions]) ==
			($ftrace | map([.ifname, .cqn, .wakeups, (.batches | add)]) | sort) and
		(group_by(.cqn) | any(length == 2 and .[0].completions < .[1].completions)) and
		map([.ifindex, .ifname, .cqn, .comm]) - ($listed | map([.ifindex, .ifname, .cqn, .comm])) == [] and
		all(.wake_ns.count > 0 and .handler_ns.count == .batches.single + .batches.multiple)'
}

@test "trace cq: the wait of a process, on the device that is asked for" {
	trace_exactly cq dev rxe1 -- sh -ec 'exec >programs; slow_reader rxe1 3 20; slow_reader rxe0 3 20'
	holds 'length == 1 and (of(0) | map([.ifname, .comm, .wakeups, .wake_ns.count, .freed]) ==
		[["rxe1", "slow_reader", 3, 3, true]] and all(.cqn > 0 and .wake_ns.p50 >= 18e6))'
}

@test "trace cm: explains refusals, and times a connection" {
	trace_exactly cm -- sh -ec "exec >programs; cm_peer connect $FIRST 7002 1 60000
		cm_peer refuse $SECOND 7003 1 0 cm_peer connect $SECOND 7003 1 60000
		cm_peer accept $SECOND 7004 1 200 cm_peer connect $SECOND 7004 1 60000"
	lacks_only 'a type of service that the program has not set' rdma_cm
	holds 'map(select(.type == "attempt" and .outcome != "pending")) |
		[of(0, 1, 2)[] | [.ifname, .comm, .role, .outcome, .reason]] == [
			["rxe0", "cm_peer", "active", "rejected", "nobody listens on that port (reject reason 8)"],
			["rxe1", "cm_peer", "active", "rejected", "the peer\u0027s program refused the connection, or its kernel did (reject reason 28)"],
			["rxe1", "cm_peer", "passive", "rejected", "this program refused the connection"]] and
		[of(3, 4)[] | [.outcome, .lqpn, (.phases_ns | .request // .accept) >= 2e8]] ==
			[["established", 65536, true], ["established", 131072, true]] and
		(of(3)[0] | ."dst-addr" == "198.51.100.1:7004" and .tos == 104 and ."cm-idn" > 0)'
}

@test "trace qp: shows both GIDs, explains wrong paths, and sees an overrun" {
	trace_exactly qp -- sh -ec 'for scene in connect paths overrun; do verbs_faults rxe1 $scene; done >programs'
	lacks_only 'the QPs of the kernel, and the types of QPs' ib_core
	holds 'of(0) | map(select(.lqpn == .seen.lqpn)) | map(.state) == ["INIT", "RTR", "RTS"] and
		(last | .rqpn == .seen.rqpn and .sgid_index == .seen.sgid_index and
			[.ifname, .dgid, .sgid, .netdev, .gid_type, .path_mtu_bytes, .timeout_ms, .warning] ==
			["rxe1", "::ffff:198.51.100.1", "::ffff:198.51.100.1", "d1", "RoCE v2", 1024, 16.777, null])'
	holds 'of(1) | (map(select(.type == "failure").reason) |
			.[0] == "wrong GID index: entry 0 is a link-local IPv6 address, but the peer has an IPv4 one" and
			.[1] == "wrong GID index: entry 7 is empty" and (.[2] | test("^port 9 does not exist")) and
			(.[4] | test("^port 8 does not exist"))) and
		(last | .warning == "a path MTU of 4096 does not fit into the MTU of d1, 1500")'
	holds 'of(2) | any(.event == "CQ_ERR" and .ifname == "rxe1" and .cqn > 0)'
}

# entry_of PATTERN: the file of such a GID of rxe2.
entry_of() {
	grep -ls "$1" /sys/class/infiniband/rxe2/ports/1/gids/? | grep -m 1 .
}

# fail_and_lose_gid ADDRESS/PREFIX GID_PATTERN PEER: the tracer, its parent, looks only afterwards.
fail_and_lose_gid() {
	local entry

	ip address add "$1" dev d2
	entry=$(await entry_of "$2")
	kill -STOP $PPID
	hold rxe2 "gid=${entry##*/}" "peer=$3" qp=1,rc,rtr &>/dev/null
	ip address delete "$1" dev d2
	while entry_of "$2" >/dev/null; do sleep 0.05; done
	kill -CONT $PPID
}

@test "trace qp: a GID that is removed after the kernel has looked for the peer is not blamed" {
	export -f entry_of fail_and_lose_gid
	ip link add d2 up arp on type dummy
	echo 0 >/proc/sys/net/ipv6/conf/d2/accept_dad
	$IPROUTE2 link add rxe2 type rxe netdev d2
	trace_exactly qp -- bash -c 'fail_and_lose_gid 203.0.113.1/24 ^0000:.\*:ffff: ::ffff:203.0.113.9'
	holds 'map(select(.type == "failure").reason) | length == 1 and all(test("^no ARP|timed out"))'
	trace_exactly qp -- bash -c 'fail_and_lose_gid 2001:db8:1::1/64 ^2001 2001:db8:2::9'
	holds 'map(select(.type == "failure").reason) | length == 1 and all(test("^no IP route|unreachable"))'
	ip link delete d2
	await test ! -e /sys/class/infiniband/rxe2
}

@test "trace mr: counts registrations, and names the memlock limit" {
	trace_exactly mr -- sh -ec 'for scene in sizes memlock; do verbs_faults rxe1 $scene; done >programs'
	assert_equal "$stderr" ''
	holds 'of(0) | map(select(.type == "process") | [.ifname, .comm, .registrations, .bytes]) ==
		[["rxe1", "verbs_faults", 11, 33 * 1048576 + 9 * 4096]]'
	holds 'of(1) | map(select(.type == "refusal") | [.cause, .reason]) == [["memlock",
		"the memlock limit (ulimit -l) is 2.0MiB: 1.0MiB is pinned, and 1.5MiB more does not fit"]]'
}

@test "trace verbs: counts exactly the calls by write and by ioctl, and explains failures" {
	trace_exactly verbs events dev rxe1 -- sh -ec 'exec >programs; verbs_calls rxe1 ways 7
		for scene in oversize misuse traffic; do verbs_calls rxe1 $scene; done'
	assert_equal "$stderr" ''
	counts_ways 0 rxe1 7
	explains_sizes 1
	explains_misuse 2
	holds 'of(3) | totals | .modify_qp == [6, 0] and all(.[1] == 0) and (has("post_send") | not)'
}

@test "more threads at once than a kretprobe can follow cost no registration and no wake-up" {
	local crowd=(verbs_faults rxe1 crowd 'exec bash meanwhile $PPID')

	# This one would preempt the hooks themselves, and then skip them.
	[[ $GUEST_SERIES != newest ]] || crowd=(chrt --fifo 1 "${crowd[@]}")
	echo "$(declare -f await crowd_waits)"'; await crowd_waits $1 && slow_reader rxe0 1 0' >meanwhile
	trace_exactly mr -- "${crowd[@]}"
	holds 'map(select(.comm == "verbs_faults") | [.registrations, .bytes]) == [[49, 193 * 1048576]]'
	trace_exactly cq -- "${crowd[@]}"
	holds 'map([.comm, .wake_ns.count]) == [["slow_reader", 1]]'
}

@test "without BTF, a device that cannot be recognised is unknown, and a warning says so" {
	# As if its class had another name. That is compared in halves of an instruction.
	LC_ALL=C sed 's/infi\(\x00\{4\}niba\)/else\1/g' "$BUILD/rdma" >rdma
	chmod +x rdma
	PATH=.:$PATH trace cq -- bash -ec "traffic $FIRST 1"
	if [[ -e /sys/kernel/btf/ib_core ]]; then
		holds 'map(.ifname) | unique == ["rxe0"]'
	else
		holds 'length > 0 and all(.completions > 0 and (has("ifname") or has("ifindex") | not))'
		assert_regex "$stderr" 'the device, number or owner of some objects is not known'
	fi
}

@test "a job is found under a pid namespace, and named in the records" {
	local job=/sys/fs/cgroup/slurmstepd.scope/job_5 tracer

	mkdir -p $job
	for tracer in cq cm qp mr; do
		unshare -pfm --mount-proc bash -ec 'sleep 86400 & echo $! >$0/cgroup.procs
			rdma -j trace $1 job 5 -- sh -ec "slow_reader rxe0 1 0; echo 0 >$0/cgroup.procs
				cm_peer accept $2 7001 1 200 cm_peer connect $2 7001 1 60000
				slow_reader rxe1 2 100"' $job $tracer $SECOND >out 2>err || fail "$(<err)"
		holds 'map(select(.comm)) | length > 0 and
			all(.ifname == "rxe1" and .pid < 30 and .job == "slurm:5")'
	done
	rmdir $job ${job%/*}
}

# The verifier skips the code of a word that is not given.
@test "each program loads with all its words at once" {
	local words

	for words in 'cq cqn 1 slower 1' "cm port 1 addr $FIRST failed" 'qp failed' 'mr failed' \
		'verbs failed slower 1'; do
		# shellcheck disable=SC2086 # several words
		trace $words dev rxe1 events -- true
		refute_regex "$stderr" refuses
	done
}
