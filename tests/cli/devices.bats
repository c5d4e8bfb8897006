#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
#
# Devices, ports and events that only hardware or a newer kernel has.

load helpers

@test "an InfiniBand link has its addresses, and with -d its capabilities" {
	scene 'device ib0 1' 'reply port_get : port=1 caps=0x1c0828010002 subnet=0xfe80000000000000 \
		lid=49151 sm_lid=1 lmc=2 port_state=4 phys_state=5'
	local link='link ib0/1 subnet_prefix fe80:0000:0000:0000 lid 49151 sm_lid 1 lmc 2 state ACTIVE physical_state LINK_UP '
	local caps='caps: <SM, CM, LINK_SPEED_WIDTH, MULT_PKEY_TRAP, SWITCH_PORT_STATE_TABLE, LINK_SPEED_NDR, EXTENDED_SPEEDS2, LINK_SPEED_XDR>'

	prints "$link" rdma link
	prints "$link"$'\n    '"$caps" rdma -d link
	prints "$link\\    $caps" rdma -d -o link
	prints '["fe80:0000:0000:0000",49151,"LINK_SPEED_XDR"]' \
		jq -c '.[] | [.subnet_prefix, .lid, .caps[-1]]' <(rdma -dj link)
}

@test "links and devices are filtered, sorted and counted like other listings" {
	scene 'device a0 2 fw=2' 'reply port_get port=1 : port=1 port_state=4' 'reply port_get : port=2 port_state=1' \
		'device b0 1 fw=1' 'reply port_get : port=1 port_state=4'
	prints 'link a0/2 state DOWN ' rdma link show state down
	prints 'link a0/1 state ACTIVE ' rdma link show a0 state active
	prints 'link a0/1 state ACTIVE ' rdma link show limit 1
	prints 'port 2 ' rdma link show a0 fields port sort port desc limit 1
	prints "$(lines 'state ACTIVE count 2 ' 'state DOWN count 1 ')" rdma link show count by state
	prints "$(lines '1: b0: fw 1 ' '0: a0: fw 2 ')" rdma dev show sort fw
	prints '[]' rdma -j dev show a0 fw 1
	refuses "link has no field 'colour'" rdma link show fields colour
	refuses "Unknown parameter 'dev'." rdma link show a0 dev b0
	refuses "Unknown parameter 'b0'." rdma dev show a0 b0
	refuses 'Wrong device name - co' rdma dev show co
	refuses 'Wrong device name - caps' rdma dev show caps
}

@test "a device's name wins over a field and a keyword" {
	scene 'device state 1' 'reply port_get : port=1 port_state=4' 'device count 1 fw=1'
	prints 'link state/1 state ACTIVE ' rdma link show state
	prints 'link state/1 state ACTIVE ' rdma link show state state active
	prints '1: count: fw 1 ' rdma dev show count
}

@test "a link's figures are read only on request, and once" {
	scene 'device a0 1' 'reply port_get : port=1 port_state=4 ndev_name=eth0' \
		'reply stat_get : counters{ counter{ label=tx_bytes value=2048 } counter{ label=send_err value=3 } \
		counter{ label=duplicate_request value=4 } counter{ label=out_of_buffer value=2 } }'
	log_requests
	rdma -d link show state active sort port
	prints port_get grep -v ^get < <(cut -d ' ' -f 1 "$FAKE_LOG")

	log_requests
	prints 'tx_bytes 2.0KiB errors 5 send_err 3 out_of_buffer 2 netdev eth0 ' \
		rdma link show fields tx_bytes,rx_bytes,errors,error_counters,netdev
	prints 1 grep -c ^stat_get "$FAKE_LOG"
	prints 'link a0/1 state ACTIVE netdev eth0 ' rdma link show errors 1-9
}

@test "physical state 4 is training, and a state without a name is unknown" {
	scene 'device ib0 2' 'reply port_get port=1 : port=1 phys_state=4' \
		'reply port_get : port=2 port_state=99 phys_state=8'
	prints "$(lines 'link ib0/1 physical_state PORT_CONFIGURATION_TRAINING ' \
		'link ib0/2 state UNKNOWN physical_state UNKNOWN ')" rdma link
}

@test "device capabilities are spelt right, up to the newest" {
	scene 'device ib0 1 caps=0x800001c000000040'
	prints $'0: ib0: \n    caps: <UD_AV_PORT_ENFORCE, FLUSH_GLOBAL, FLUSH_PERSISTENT, ATOMIC_WRITE, UNKNOWN>' \
		rdma -d dev
}

@test "ports go above 255" {
	scene 'device sw0 300' 'reply port_get port=300 : port=300 port_state=1' \
		'object qp 5 port=300' 'object qp 6 port=44' 'object qp 7 port=256'
	prints 'link sw0/300 state DOWN ' rdma link show sw0/300
	prints "$(lines 'link sw0/44 lqpn 6 ' 'link sw0/256 lqpn 7 ' 'link sw0/300 lqpn 5 ')" rdma res show qp
	prints 'link sw0/300 lqpn 5 ' rdma res show qp link sw0/300 lqpn 5-7
}

@test "a device's name stays one word in text, and itself in JSON" {
	scene $'device \'a "b\e[2J\xff\' 1'
	prints '0: a\x20"b\x1b[2J\xff: ' rdma dev
	prints $'[{"ifindex":0,"ifname":"a \\"b\\u001b[2J\xef\xbf\xbd"}\n]' rdma -j dev
}

@test "sub-devices are shown, added and deleted" {
	scene 'device mlx5_0 1' 'reply newdev' 'device smi0 1 dev_type=1 parent=mlx5_0' 'reply deldev'
	prints '1: smi0: type smi parent mlx5_0 ' rdma dev show smi0
	sends 'newdev dev=0 name=smi1 dev_type=1' rdma dev add smi1 type SMI parent mlx5_0
	sends 'deldev dev=1' rdma dev delete smi0
	prints '[]' rdma -j dev delete smi0
	refuses '1 to 15 characters' rdma dev add sixteen_letters_ type smi parent mlx5_0
}

@test "a refused sub-device names the cause" {
	scene 'device a0 1' 'fail EOPNOTSUPP newdev' 'fail EOPNOTSUPP deldev' \
		'device b0 1' 'fail ENFILE newdev' 'device old0 1'
	refuses 'driver of a0 has no SMI sub-devices' rdma dev add s0 type smi parent a0
	refuses 'a0 is not a sub-device' rdma dev delete a0
	refuses 'named a0 already exists' rdma dev add a0 type smi parent b0
	refuses 'kernel does not support sub-devices' rdma dev add s0 type smi parent old0
}

@test "a refused link names the cause" {
	scene 'fail ENFILE newlink name=far0' 'fail EINVAL newlink' 'device mlx5_0 1' 'fail EINVAL dellink'
	refuses 'far0 already exists in another network namespace' rdma link add far0 type rxe netdev d0
	refuses 'siw cannot use netdev d0' rdma link add siw0 type siw netdev d0
	refuses 'mlx5_0 is not a software device' rdma link delete mlx5_0
}

@test "a refused move names the cause" {
	scene 'reply sys_get : netns_mode=0' 'device a0 1' 'fail EOPNOTSUPP set' \
		'device b0 1' 'fail EPERM set' 'device c0 1' 'fail ENODEV set'
	refuses 'driver of a0 cannot move it' rdma dev set a0 netns $$
	refuses "CAP_NET_ADMIN on the host and over namespace $$" rdma dev set b0 netns $$
	refuses 'c0 is being removed, or belongs to another namespace' rdma dev set c0 netns $$
	refuses "'/dev/null' is not a network namespace" rdma dev set c0 netns /dev/null
}

@test "an error without an explanation of ours keeps the kernel's" {
	scene 'device a0 1' 'fail ERANGE set : "value out of policy"'
	refuses 'out of range: value out of policy' rdma dev set a0 adaptive-moderation on
}

@test "an old kernel's system line leaves out what it lacks" {
	scene 'reply sys_get : netns_mode=1'
	prints 'netns shared monitor off copy-on-fork off' rdma -o system
	prints $'[{"netns":"shared","monitor":false,"copy-on-fork":false}\n]' rdma -j system
	refuses 'no privileged-qkey setting' rdma system set privileged-qkey on
	refuses 'RDMA monitoring is not supported by the kernel' rdma monitor
}

# The fake's last event is followed by an error, which ends the command.
@test "the monitor prints renames, bare and unknown events, and survives an overflow" {
	scene 'reply sys_get : monitor=1' 'event event=4 dev=3 name=new0' overflow \
		'event event=5 dev=3 name=new0 port=300 ndev=9 ndev_name=eth1' 'event event=2' \
		'event event=6 dev=3 "name=a b" future=1'
	run -1 --separate-stderr rdma monitor
	assert_output "$(lines $'[RENAME]\tdev 3 new0' $'[NETDEV_RENAME]\tdev 3 new0 port 300 netdev 9 eth1' \
		$'[NETDEV_ATTACH]\t' $'[UNKNOWN 0x06]\tdev 3 a\\x20b')"
	# shellcheck disable=SC2154 # bats sets it
	[[ $stderr == 'Monitoring devices since 2'*$'\nwarning: events came faster than they were read'* ]]

	run -1 --separate-stderr rdma -jp monitor
	assert_equal "$(jq -c 'del(.time)' <<<"${lines[1]}")" \
		'{"event_type":"[NETDEV_RENAME]","rdma_index":3,"rdma_dev":"new0","port":300,"netdev_idx":9,"netdev_name":"eth1"}'
}
