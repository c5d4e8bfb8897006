#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck disable=SC2154 # bats sets stderr
#
# One command on the snapshots of many hosts.

load helpers

# node NAME PORT_STATE QPS: its snapshot, in the folder "fleet".
node() {
	scene 'device a0 1' "reply port_get : port=1 port_state=$2" "lasting qp $3 10 1 port=1 module=nvme"
	snapshot_of "fleet/$1" "$1"
}

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	mkdir fleet
	BATS_TEST_TMPDIR=$PWD node gpu1 4 2
	BATS_TEST_TMPDIR=$PWD node gpu2 1 5
	BATS_TEST_TMPDIR=$PWD node gpu10 4 3
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	cp -r "$BATS_FILE_TMPDIR/fleet" .
}

GPU1='host gpu1 link a0/1 state ACTIVE '
GPU2='host gpu2 link a0/1 state DOWN '
GPU10='host gpu10 link a0/1 state ACTIVE '
ALL=$(lines "$GPU1" "$GPU2" "$GPU10")

@test "several files are answered in their order, and a folder in that of its numbers" {
	prints "$(lines "$GPU2" "$GPU1")" rdma -S fleet/gpu2 --snapshot fleet/gpu1 link
	prints "$ALL" rdma -S fleet link
	prints "$(lines "$ALL" "$GPU1")" rdma -S fleet/ -S - link <fleet/gpu1
}

@test "one file has no host field, but a folder of one has" {
	prints 'link a0/1 state ACTIVE ' rdma -S fleet/gpu1 link
	rm fleet/gpu{2,10}
	prints "$GPU1" rdma -S fleet link
}

@test "of a folder, hidden files and folders are left out, and links are followed" {
	echo draft >fleet/.rdma.abcdef
	mkdir fleet/old empty
	mv fleet/gpu2 fleet/old
	ln -s old/gpu2 fleet
	prints "$ALL" rdma -S fleet link
	refuses "the folder 'empty' holds no file" rdma -S empty link
}

@test "JSON is one array, and each record begins with its host" {
	rdma -j -S fleet link >links
	prints '[["gpu1","ACTIVE"],["gpu2","DOWN"],["gpu10","ACTIVE"]]' jq -c 'map([.host, .state])' links
	for object in dev resource 'resource show qp' 'usage by dev'; do
		# shellcheck disable=SC2086 # several words
		prints '[["host"],["gpu1","gpu10","gpu2"]]' \
			jq -c '[map(keys_unsorted[0]), map(.host) | unique]' <(rdma -j -S fleet $object)
	done
	prints '[]' rdma -j -S fleet resource show mr
}

@test "host is a filter and a field" {
	prints "$GPU2" rdma -S fleet link show host gpu2
	prints "$GPU10" rdma -S fleet link show host gpu2,gpu10 state active
	prints '' rdma -S fleet link show host gpu3
	prints "$(lines 'lqpn '{10,11}' host gpu1 ')" rdma -S fleet resource show qp host gpu1 fields lqpn,host
	prints 'state DOWN ' rdma -S fleet link show host gpu2 fields state
}

@test "count, sort and limit work across hosts" {
	prints "$(lines 'state ACTIVE count 2 ' 'state DOWN count 1 ')" rdma -S fleet link show count by state
	prints "$(lines 'host gpu2 count 5 ' 'host gpu10 count 3 ' 'host gpu1 count 2 ')" \
		rdma -S fleet resource show qp count by host
	prints "$(lines 'host gpu2 lqpn '{14,13}' ')" rdma -S fleet resource show qp fields host,lqpn sort lqpn desc limit 2
	prints "$(lines 'host gpu1 lqpn '{10,11}' ' 'host gpu2 lqpn 10 ')" rdma -S fleet resource show qp fields host,lqpn limit 3
	prints '[["gpu2",5]]' jq -c 'map([.host, .qp])' <(rdma -j -S fleet usage sort qp desc limit 1)
}

@test "a bad file among many is named, and the others are answered" {
	head -c 300 fleet/gpu1 >fleet/gpu0
	ln -s missing fleet/gpu5
	run -1 --separate-stderr rdma -S fleet link
	assert_output "$ALL"
	assert_equal "$stderr" "$(lines "error: bad snapshot 'fleet/gpu0': it is cut short" \
		"error: cannot open snapshot 'fleet/gpu5': No such file or directory")"
	run -1 --separate-stderr rdma -j -S fleet link show count by state
	prints '[2,1]' jq -c 'map(.count)' <<<"$output"
	run -1 --separate-stderr rdma -S fleet link show limit 1
	assert_output "$GPU1"
}

@test "if no file is good, nothing is printed that looks like an answer" {
	run -1 --separate-stderr rdma -j -S missing -S /dev/null link show count by state
	assert_output ''
	assert_equal "$stderr" "$(lines "error: cannot open snapshot 'missing': No such file or directory" \
		"error: bad snapshot '/dev/null': it is empty")"
}

@test "each message comes once, at the end, with its hosts" {
	scene 'device a0 1' 'fail EIO port_get'
	for name in gpu{3,4,5,7}; do
		snapshot_of "fleet/$name" "$name"
	done
	run -1 rdma -S fleet link
	assert_output "$(lines "$ALL" 'error: gpu[3-5,7]: cannot read port a0/1: Input/output error')"
	prints "warning: gpu[1-5,7,10]: this snapshot was taken without 'keys'" rdma -S fleet resource show mr fields rkey
}

@test "a device that some hosts lack fails only those" {
	scene 'device b0 1' 'reply port_get : port=1 port_state=4'
	snapshot_of fleet/gpu3 gpu3
	run -1 --separate-stderr rdma -S fleet link show b0/1
	assert_output 'host gpu3 link b0/1 state ACTIVE '
	assert_regex "$stderr" '^error: gpu\[1-2,10\]: Wrong device name[^'$'\n'']*$'
}

@test "help and a mistake in the words are told once" {
	prints "$(rdma link help)" rdma -S fleet link help
	run -1 --separate-stderr rdma -S missing -S fleet link show nonsense help
	assert_output "$(rdma link show nonsense help)"
	assert_equal "$stderr" "error: cannot open snapshot 'missing': No such file or directory"
	refuses "Unknown object 'colour'." rdma -S fleet colour
	refuses "link has no field 'colour'" rdma -S fleet link show sort colour
	refuses "'delete' does not go with -S" rdma -S fleet link delete a0
}

@test "each line of a batch goes over all hosts" {
	prints "$(lines "$GPU2" "$ALL")" rdma -S fleet -batch - <<<$'link show state down\nlink'
}

@test "a host's name stays text, whatever it looks like" {
	local name

	scene 'device a0 1' 'reply port_get : port=1 port_state=4'
	mkdir odd
	snapshot_of odd/1 007
	snapshot_of odd/2 true
	snapshot_of odd/3 $'a "b\e[2J\n%s'
	prints "$(lines 'host '{007,true,'a\x20"b\x1b[2J\x0a%s'}' ')" rdma -S odd link show fields host
	prints '["007","true","a \"b\u001b[2J\n%s"]' jq -c 'map(.host)' <(rdma -j -S odd link)
	prints '' rdma -S odd link show host 7
	prints 'host 007 ' rdma -S odd link show host 007 fields host
	refuses '\x1b[2J\x0a%s' rdma -S odd link show b0/1
}

@test "top and export take one snapshot" {
	for object in top export; do
		refuses "'$object' takes one snapshot, and no folder" rdma -S fleet $object
		refuses "'$object' takes one snapshot, and no folder" rdma -S fleet/gpu1 -S fleet/gpu2 $object
	done
	run -0 rdma -S fleet/gpu2 top count 1
	assert_line --index 0 --regexp '^rdma top  gpu2 .* 0 of 1 ports active'
	run -0 rdma -S fleet/gpu2 export
	assert_line 'rdma_port_up{device="a0",port="1"} 0'
}
