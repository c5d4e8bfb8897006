#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
#
# Options, abbreviations, help, and what a mistake on the command line gets.

load helpers

JSON='[{"ifindex":0,"ifname":"a0","fw":"1"}'$'\n]'

setup() {
	scene 'device a0 2 fw=1 dim=1' 'reply port_get : port_state=4' 'reply set' \
		'object qp 7 port=1 type=2 state=3 pid=2147483647' 'object cm_id 3 state=8'
}

@test "-V gives the program's name and the iproute2 release that it stands in for" {
	ln -s "$BUILD/rdma" "$BATS_TEST_TMPDIR/other"
	for option in -V -Version -version --version --ver; do
		run -0 "$BATS_TEST_TMPDIR/other" $option
		assert_output --regexp '^other utility, iproute2-7\.1\.0 compatible \(rdma-tools [0-9.]+\)$'
	done
}

@test "options stand anywhere, in every spelling that the usage offers" {
	for option in -j -js -json --js --json; do
		prints "$JSON" rdma $option dev
	done
	prints "$JSON" rdma dev -j show a0
	prints "$JSON" rdma dev show a0 -j
	prints '0: a0: fw 1 adaptive-moderation on ' rdma -details -oneline dev
	prints "$(rdma -j -p -d dev)" rdma -jpd dev
	prints "$(rdma -j -p dev)" rdma -json -pretty dev
	prints "$JSON" rdma -force -json -batch - <<<dev
}

@test "after -- a word with a dash is a name" {
	sends 'set dev=0 name=-j' rdma dev set a0 name -- -j
}

@test "a bad option is named" {
	refuses "unknown option '-x'" rdma -x dev
	refuses "unknown option '-jx'" rdma dev -jx
	refuses "unknown option '--jsonx'" rdma --jsonx
	refuses "option '-b' needs a file name" rdma -b
	refuses "'dev' cannot be given with a batch file" rdma -b - dev
}

@test "an abbreviation means the first keyword that fits, in iproute2's order" {
	prints "$(rdma system help)" rdma s h
	prints "$(rdma statistic help)" rdma st h
	prints '0: a0: fw 1 ' rdma d s a0
	prints '0: a0: fw 1 ' rdma d l
	prints 'link a0/- cm-idn 3 state LISTEN ' rdma r s c
	sends 'set dev=0 name=b0' rdma d se a0 n b0
	sends 'set dev=0 dim=1' rdma d se a0 a o
	sends 'set dev=0 dim=0' rdma d se a0 a of
}

@test "an abbreviated filter means one field" {
	prints 'link a0/1 lqpn 7 type RC state RTS pid 2147483647 ' rdma r s q p 2147483647
}

@test "a device that is named like a kind of object wins when it stands alone" {
	scene 'device qp 1' 'object qp 7 port=1'
	prints '0: qp: pd 0 cq 0 qp 1 cm_id 0 mr 0 ctx 0 srq 0 ' rdma resource show qp
	prints 'link qp/1 lqpn 7 ' rdma resource show qp link qp
}

@test "help follows any word, with a kernel and without" {
	local line words count

	for line in 'dev add b0 type smi parent' 'dev set a0 adaptive-moderation on' \
		'link add b0 type' 'link show a0/1' 'resource show qp link a0/1 lqpn 7' \
		'resource set frmr_pools dev a0 aging' 'system set netns' 'monitor' \
		'statistic qp set link a0 auto type on' 'trace cq duration' 'top interval 1 by cgroup'; do
		read -ra words <<<"$line"
		for ((count = 1; count <= ${#words[@]}; count++)); do
			output=$(rdma "${words[@]:0:count}" help)
			[[ $output == "Usage: rdma ${words[0]}"* ]]
			output=$(env -u FAKE_SCENE rdma "${words[@]:0:count}" help)
			[[ $output == "Usage: rdma ${words[0]}"* ]]
		done
	done
}

@test "the usage needs no kernel" {
	unset FAKE_SCENE
	run -0 rdma
	assert_line --index 0 --partial 'Usage: rdma [OPTIONS] OBJECT'
	for word in help -h -help --help; do
		prints "$output" rdma $word
	done
}

@test "help OBJECT and OBJECT --help give that object's usage, and run nothing" {
	local object

	log_requests
	for object in $(rdma --complete '' | grep -vx help); do
		run -0 rdma help "$object"
		assert_line --index 0 --regexp "^Usage: rdma (.* )?$object"
		prints "$output" rdma "$object" --help
	done
	assert_equal "$object" topo
	prints "$(rdma dev help)" rdma dev set a0 name --help
	prints "$(rdma help)" rdma nonsense --help
	refute grep -vx get "$FAKE_LOG"
}

@test "dev and link are each taken where the other is" {
	scene 'device a0 2' 'reply port_get : port_state=4' 'device b0 1' 'reply port_get : port=1 port_state=1' \
		'reply stat_get : port=1 counters{ counter{ label=rx value=7 } }' "object mr 1 pid=$$ mrlen=10"
	prints 'link b0/1 state DOWN ' rdma link show dev b0
	prints '1: b0: ' rdma dev show link b0/1
	prints $'link b0/1 \n    rx 7 ' rdma statistic show dev b0
	prints '[{"mr":1}'$'\n]' rdma -j usage link b0/1 fields mr
	prints "$(rdma resource show b0)" rdma resource show dev b0
	refuses "cannot tell ports apart; use 'dev a0'" rdma usage link a0/1
	refuses "cannot tell ports apart; use 'dev a0'" rdma doctor link a0/1
	prints "$(rdma doctor dev b0 interval 0.01 2>&1; echo $?)" sh -c 'rdma doctor link b0/1 interval 0.01; echo $?'
	refuses "'dev' is given twice" rdma usage dev a0 link b0
	refuses "Unknown parameter 'de'" rdma statistic show de b0
}

@test "a field goes by its heading too" {
	scene 'device a0 1' "object mr 1 pid=$$ mrlen=10" 'object mr 2 module=nvme mrlen=20'
	prints '[2,1]' jq -c 'map(.mrn)' <(rdma -j resource show mr sort MRLEN desc)
	prints '[20,10]' jq -c 'map(.mr_bytes)' <(rdma -j usage sort REGISTERED desc)
	prints "$(rdma usage sort tx_bytes 2>&1)" rdma usage sort TX
}

@test "help for a kind of object lists its fields" {
	run -0 rdma resource show mr help
	assert_line --regexp '^  mrlen +length in bytes$'
	refute_output --partial '(null)'
}

@test "a kernel without RDMA gets advice" {
	unset FAKE_SCENE
	for object in dev link resource system statistic monitor; do
		refuses 'modprobe ib_core' rdma -j $object
	done
}

@test "an unknown word fails, in iproute2's words" {
	refuses "Unknown object 'foo'." rdma foo
	refuses "Unknown object ''." rdma ''
	refuses "Unknown parameter 'qp'." rdma resource qp
	refuses "Unknown parameter 'ntdev'." rdma link add b0 type rxe ntdev d0
	refuses "Unknown parameter 'extra'." rdma dev show a0 extra
	refuses 'Unsupported filter option: colour' rdma resource show qp colour red
	refuses 'Wrong device name - b0' rdma -j dev show b0
}

@test "an incomplete command fails, and says what is missing" {
	refuses "'type' is missing" rdma link add b0
	refuses "incomplete after 'set'" rdma system set
	refuses "missing after 'lqpn'" rdma resource show qp lqpn
	refuses "'on' is missing" rdma statistic qp set link a0 auto type
	refuses "missing after 'optional-counters'" \
		rdma statistic qp set link a0 auto type on optional-counters
}

@test "a bad value is named, not taken for an empty result" {
	refuses "bad state 'BOGUS': expected one of RESET" rdma resource show qp state BOGUS
	refuses "bad pid '9-1'" rdma resource show qp pid 9-1
	refuses "bad lqpn '20-'" rdma resource show qp lqpn 20-
	for link in a0/0 a0/3 a0/1x a0/4294967297; do
		refuses "$link: expected a0/PORT, with a port from 1 to 2" rdma link show $link
	done
}

@test "a refused command sends no change" {
	log_requests
	refuses "bad netns 'sh': expected shared or exclusive" rdma system set netns sh
	refuses "bad device name 'b%d'" rdma dev set a0 name b%d
	refuses '1 to 63 characters' rdma dev set a0 name "$(printf '%064d' 0)"
	refuses "Unknown parameter 'now'" rdma dev set a0 name b0 now
	refuses "'type' is given twice" rdma link add b0 type rxe type siw netdev d0
	refuses "bad criterion 'uid'" rdma statistic qp set link a0 auto type,uid on
	refuses "bad lqpn '4294967303'" rdma statistic qp bind link a0/1 lqpn 4294967303
	prints get sort -u "$FAKE_LOG"
}

@test "a message escapes what the user typed" {
	refuses "Unknown object 'a\\x0a\\x1b[2J\\xff'." rdma $'a\n\e[2J\xff'
}

@test "a failed write to stdout fails the command" {
	for command in -V help dev '-j resource show qp'; do
		refuses 'cannot write the output: No space left' bash -c "rdma $command >/dev/full"
	done
}

@test "with stdout closed, the output does not go to the kernel's socket" {
	refuses 'cannot write the output: Bad file descriptor' bash -c 'rdma dev >&-'
}
