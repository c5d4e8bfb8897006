#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck disable=SC2016,SC2154 # quoted jq code; bats sets stderr
#
# GID tables that no test kernel has, in gid and doctor.

load helpers

# port_with PROTOCOL FILES: the snapshot "node" of an active port on lo. FILES is a JSON object
# of the answers for files in the port's folder.
port_with() {
	cd "$BATS_TEST_TMPDIR" || return
	scene 'reply sys_get : netns_mode=1' "device a0 1 protocol=$1" 'reply port_get : port_state=4 ndev_name=lo'
	rdma snapshot node count 1 interval 0.01
	edit node --argjson files "$2" --arg folder /sys/class/infiniband/a0/ports/1/ '
		select(.name // "" | ltrimstr($folder) | in($files) | not),
		(select(.frame == 0) | $files | to_entries[] | {ask: "file", name: ($folder + .key)} + .value)'
}

@test "a port without GID slots is at fault only if it speaks RoCE" {
	port_with roce '{"state": {"value": "4: ACTIVE"}}'
	prints '' rdma -S node gid
	run -2 rdma -S node doctor
	assert_output --partial '[no_routable_gid]'
	port_with usnic '{"state": {"value": "4: ACTIVE"}}'
	run -2 rdma -S node doctor
	refute_output --partial GID
}

@test "a GID whose type could not be read is not taken for RoCE v1" {
	port_with roce '{"gids/0": {"value": "::ffff:127.0.0.1"}, "gids/1": {"error": "ENOENT"},
		"gid_attrs/ndevs/0": {"value": "lo"}, "gid_attrs/types/0": {"error": "EIO"}}'
	refuses 'cannot read the GIDs of a0/1 in /sys: Input/output error' rdma -S node gid
	run -2 rdma -S node doctor
	assert_output --partial 'cannot read the GIDs of a0/1'
	refute_output --partial '[no_routable_gid]'
}

@test "gid get does not call the netdev of a port without GIDs foreign" {
	cp "$ROOT/tests/snapshots/v1-plain.rdma" "$BATS_TEST_TMPDIR/node"
	cd "$BATS_TEST_TMPDIR"
	edit node --arg port /sys/class/infiniband/rxe0/ports/1 '
		if .name == "\($port)/gids/0" then {ask, name, error: "ENOENT"}, {ask, name: "\($port)/state", value: "4"} else . end'
	refuses 'leaves by d0, but its port rxe0/1 has no GIDs' rdma -S node gid get to 192.0.2.77
}

@test "gid names the port that hung" {
	run -1 --separate-stderr rdma -S "$ROOT/tests/snapshots/v1-gap.rdma" gid
	assert_line --regexp '^rxe0 '
	assert_equal "$stderr" 'error: cannot read the GIDs of sim0/1 in /sys: an earlier question about it got no answer'
}
