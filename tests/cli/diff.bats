#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck disable=SC2016,SC2154 # quoted jq code; bats sets stderr
#
# rdma diff, on more hosts than a guest can be.

load helpers

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	mkdir fleet
}

teardown() {
	[[ -z ${HOLDERS:-} ]] || kill "${HOLDERS[@]}"
}

# host NAME [LINE...]: its snapshot, in the folder "fleet". The lines are about its device
# a0, and win over the usual answers. $dev, $port and $gid replace what it usually has.
host() {
	scene 'reply sys_get : netns_mode=1' "device a0 1 ${dev:-fw=1.0}" "${@:2}" \
		"reply port_get : port=1 ${port:-port_state=4}" 'reply stat_get res=19 : mode=0'
	snapshot_of "fleet/$1" "$1"
	# The fake kernel has no sysfs.
	edit "fleet/$1" --arg gid "${gid:-fe80::1}" '
		def file($name): {ask: "file", name: "/sys/class/infiniband/\($name)"};
		select(.name // "" | contains("/gids/") | not), (select(.frame) | ("a0", "b0") + "/ports/1" |
			file("\(.)/gids/0") + {value: $gid}, file("\(.)/gids/1") + {error: "ENOENT"},
			file("\(.)/gid_attrs/types/0") + {value: "RoCE v2"}, file("\(.)/gid_attrs/ndevs/0"))'
}

# clones HOST NAME...: more hosts like that one.
clones() {
	local name

	for name in "${@:2}"; do
		sed "1s/\"host\":\"$1\"/\"host\":\"$name\"/" "fleet/$1" >"fleet/$name"
	done
}

# differs ROW...: all that diff says of the folder, or of $files, but for the padding.
differs() {
	# shellcheck disable=SC2086 # several words
	run -1 rdma diff ${files:-fleet}
	assert_equal "$(tr -s ' ' <<<"$output")" "$(lines 'SUBJECT FIELD VALUE HOSTS USUAL ON' "$@")"
}

@test "hosts that agree give status 0" {
	host gpu1
	host gpu2
	prints 'No differences found.' rdma diff fleet
	prints '[]' rdma -j diff fleet/gpu1 - <fleet/gpu2
}

@test "the few are shown against the usual, and folded into ranges" {
	dev=fw=0.9 host gpu001
	clones gpu001 gpu{002,003,017} login
	host gpu004
	clones gpu004 gpu{005..016}
	dev=fw=1.1 port=port_state=1 host gpu018
	differs 'a0 fw 0.9 gpu[001-003,017],login 1.0 13' 'a0 fw 1.1 gpu018 1.0 13' 'a0/1 state DOWN gpu018 ACTIVE 18'
}

@test "among equals, the earlier file has the usual value" {
	host gpu1
	dev=fw=2.0 host gpu2
	files='fleet/gpu1 fleet/gpu2' differs 'a0 fw 2.0 gpu2 1.0 1'
	files='fleet/gpu2 fleet/gpu1' differs 'a0 fw 1.0 gpu1 2.0 1'
}

# A process to own objects; its id is then in $!.
holder() {
	sleep 600 3>&- &
	HOLDERS+=($!)
	until [[ $(</proc/$!/comm) == sleep ]]; do :; done
}

@test "GUIDs, LIDs, addresses, indexes, pids, counters and numbers of objects are no difference" {
	local n

	for n in 1 2; do
		holder
		dev="fw=1.0 node_guid=$n" port="port_state=4 lid=$n ndev=$n" gid=::ffff:192.0.2.$n host gpu$n \
			"lasting qp $n ${n}00 1 port=1 pid=$! state=3" "object mr $n pid=$! mrlen=${n}000" \
			'reply stat_get res=19 : mode=0' 'reply stat_status : counters{ }' \
			"reply stat_get port=1 : counters{ counter{ label=tx_bytes value=$n } counter{ label=send_err value=$n } }"
	done
	prints "$(lines 'lid '{'1 netdev_index 1 tx_bytes 1B errors 1','2 netdev_index 2 tx_bytes 2B errors 2'}' ')" \
		rdma -S fleet link show fields lid,netdev_index,tx_bytes,errors
	prints "$(lines 'pid '{"${HOLDERS[0]} qp 1","${HOLDERS[1]} qp 2"}' ')" \
		jq -r '.[] | "pid \(.pid) qp \(.qp) "' <(rdma -j -S fleet usage)
	prints 'No differences found.' rdma diff fleet
}

@test "the kernel, each capability, the subnet manager and the kinds of GID are compared" {
	dev=caps=0x41 port=sm_lid=1 gid=::ffff:192.0.2.1 host gpu1
	dev=caps=0x01 port=sm_lid=2 gid=2001:db8::2 host gpu2
	edit fleet/gpu1 'if .format then .kernel = "6.1.0" else . end'
	edit fleet/gpu2 'if .format then .kernel = "6.12.0" else . end'
	differs 'host kernel 6.12.0 gpu2 6.1.0 1' 'a0 caps.UD_AV_PORT_ENFORCE off gpu2 on 1' \
		'a0/1 sm_lid 2 gpu2 1 1' 'a0/1 gids 0:v2/IPv6 gpu2 0:v2/IPv4 1'
}

@test "an optional counter that is on differs from one that is off, and from none" {
	host gpu1 'reply stat_status : counters{ counter{ label=cnp index=1 enabled=0 } }'
	host gpu2
	host gpu3 'reply stat_status : counters{ counter{ label=cnp index=1 enabled=1 } }'
	differs 'a0/1 optional-counters cnp gpu3 - 2'
}

@test "a process is compared among the hosts that have one of its name" {
	holder
	host gpu1 "object qp 5 port=1 pid=$! state=3"
	clones gpu1 gpu2
	host gpu3 "object qp 5 port=1 pid=$! state=6"
	host gpu4
	differs 'process sleep qp_err 1 gpu3 0 2'
}

B0=('reply port_get : port=1 port_state=4' 'reply stat_get res=19 : mode=0' 'device b0 1 fw=1.0')

@test "a missing or an extra device is one difference" {
	host gpu1
	host gpu2 "${B0[@]}"
	clones gpu2 gpu3
	differs 'b0 present off gpu1 on 2'
	clones gpu1 gpu{4,5}
	differs 'b0 present on gpu[2-3] off 3'
}

@test "two times of one host are called by their times, or else by their files" {
	host gpu1
	mv fleet/gpu1 before
	dev=fw=2.0 host gpu1
	mv fleet/gpu1 after
	edit before 'if .format then .time = "2026-01-02T03:04:05Z" else . end'
	edit after 'if .format then .time = "2026-01-02T15:00:00Z" else . end'
	TZ=XYZ-9 files='before after' differs 'a0 fw 2.0 gpu1@2026-01-02T15:00:00Z 1.0 1'
	edit after 'if .format then .time = "2026-01-02T03:04:05Z" else . end'
	files='before after' differs 'a0 fw 2.0 after 1.0 1'
}

@test "JSON has values in their own types, and no key for what a host lacks" {
	dev='fw=1.0 dim=1' port='port_state=4 lmc=0' host gpu1
	clones gpu1 gpu{2,3}
	dev='dim=0' port='port_state=4 lmc=2 ndev_name=10' host gpu4
	clones gpu4 gpu5
	local hosts='"hosts":["gpu4","gpu5"],"host_ranges":"gpu[4-5]"'

	run -1 rdma -j diff fleet
	prints "$(lines '{"subject":"a0","field":"fw",'"$hosts"',"usual":"1.0","usual_count":3}' \
		'{"subject":"a0","field":"adaptive-moderation","value":false,'"$hosts"',"usual":true,"usual_count":3}' \
		'{"subject":"a0/1","field":"lmc","value":2,'"$hosts"',"usual":0,"usual_count":3}' \
		'{"subject":"a0/1","field":"netdev","value":"10",'"$hosts"',"usual_count":3}')" jq -c '.[]' <<<"$output"
	differs 'a0 fw - gpu[4-5] 1.0 3' 'a0 adaptive-moderation off gpu[4-5] on 3' 'a0/1 lmc 2 gpu[4-5] 0 3' \
		'a0/1 netdev 10 gpu[4-5] - 3'
}

@test "a bad file is named, the rest is compared, and agreement is not claimed" {
	host gpu1
	clones gpu1 gpu3
	head -n 5 fleet/gpu1 >fleet/gpu2
	refuses "error: bad snapshot 'fleet/gpu2': it is cut short" rdma diff fleet
	dev=fw=2.0 host gpu4
	run -1 --separate-stderr rdma -j diff fleet
	assert_equal "$stderr" "error: bad snapshot 'fleet/gpu2': it is cut short"
	prints '[["fw",["gpu4"],2]]' jq -c 'map([.field, .hosts, .usual_count])' <<<"$output"
}

@test "what could not be read of a host is told, and is no difference" {
	host gpu1
	host gpu2 'fail EIO port_get'
	refuses 'error: gpu2: not everything was compared: cannot read port a0/1: Input/output error' rdma diff fleet
	host gpu2
	edit fleet/gpu2 'if .ask == "devices" then {ask, error: "ENOMSG", reason: "no answer came within 5 s"} else . end'
	refuses 'no answer came within 5 s' rdma diff fleet
	host gpu2
	edit fleet/gpu1 'if .name // "" | endswith("/board_id") then {ask, name, value: "MT_1"} else . end'
	edit fleet/gpu2 'if .name // "" | endswith("/board_id") then .error = "ENOMSG" else . end'
	refuses board_id rdma diff fleet
}

@test "a limit, an MTU or a GID's type that was not read is no difference either" {
	local name

	holder
	port='port_state=4 ndev_name=lo' host gpu1 "object qp 5 port=1 pid=$! state=3"
	for name in "/proc/$!/limits" lo /sys/class/infiniband/a0/ports/1/gid_attrs/{types,ndevs}/0; do
		clones gpu1 gpu2
		edit fleet/gpu2 --arg name "$name" 'if .name == $name then {ask, name, error: "ENOMSG", reason: "it hung"} else . end'
		refuses 'it hung' rdma diff fleet
	done
}

@test "diff needs two snapshots" {
	refuses 'diff needs at least two snapshots' rdma diff
	refuses "the folder 'fleet' holds no file" rdma diff fleet
	host gpu1
	refuses 'diff needs at least two snapshots' rdma diff fleet
	refuses "cannot open snapshot 'missing'" rdma diff fleet missing
}
