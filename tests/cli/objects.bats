#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
#
# Objects and counters that only hardware or a newer kernel has, and damaged ones.

load helpers

# As mlx5 sends it: the core's type, cut to a byte, and then the driver's.
UMR='object qp 9 port=1 type=0 subtype=REG_UMR type=255'

@test "XRC QPs have names, and a driver's QPs need -dd" {
	scene 'device a0 1' 'object qp 7 port=1 type=9' 'object qp 8 port=1 type=10' "$UMR"
	prints "$(lines 'link a0/1 lqpn 7 type XRC_INI ' 'link a0/1 lqpn 8 type XRC_TGT ')" rdma res show qp
	prints "$(rdma res show qp)" rdma res show qp lqpn 7-9
	prints 'link a0/1 lqpn 9 type DRIVER subtype REG_UMR ' rdma -dd res show qp type driver
}

@test "a driver's QP is shown when its number is given" {
	scene 'device a0 1' "$UMR"
	prints 'link a0/1 lqpn 9 type DRIVER subtype REG_UMR ' rdma res show qp link a0/1 lqpn 9
}

@test "a kernel that cannot hide a driver's QPs has them listed" {
	scene shows-driver-qps 'device efa0 1' 'object qp 9 port=1 type=255'
	prints 'link efa0/1 lqpn 9 type DRIVER ' rdma res show qp
}

@test "only -dd asks the kernel for a driver's details" {
	scene 'device a0 1'
	sends 'qp_get dev=0' rdma -d res show qp
	sends 'qp_get dev=0 details=1' rdma -dd res show qp
}

@test "each port has its own management QPs, and they come last" {
	scene 'device ib0 2' 'object qp 5 port=2' 'object qp 6' 'object qp 7 port=1' \
		'object qp 0x1000000 port=1 type=0' 'object qp 0x1000001 port=1 type=1' \
		'object qp 0x2000001 port=2 type=1'
	prints "$(lines 'link ib0/'{'- lqpn 6','1 lqpn '{7,'0 type SMI','1 type GSI'},'2 lqpn '{5,'1 type GSI'}}' ')" \
		rdma res show qp
	prints "$(lines 'link ib0/'{1,2}' lqpn 1 type GSI ')" rdma res show qp lqpn 1
	prints 'link ib0/- lqpn 6 ' rdma res show qp link ib0/-
}

@test "a management QP on a port above 255 does not spoil the listing" {
	scene 'device sw0 300' 'object qp 0x2c000001 port=300 type=1'
	prints 'link sw0/300 lqpn 1 type GSI ' rdma res show qp
}

@test "a cm_id with an InfiniBand address is listed, and one without an address fails the filter" {
	scene 'device ib0 1 protocol=ib' 'object cm_id 2 port=1' \
		'object cm_id 1 port=1 ps=0x13f src=hex:1b00ffff00000000fe80000000000000000200000000000700000000013f1b59'
	prints 'link ib0/1 cm-idn 1 ps IB src-addr [fe80::2:0:0:7]:7001 ' \
		rdma res show cm_id src-addr fe80::2:0:0:7 src-port 7001 dev-type ib
	prints '' rdma res show cm_id transport-type iwarp
}

@test "an iova keeps its 64 bits, and a long module name its bracket" {
	scene 'device a0 1' 'object mr 1 iova=0xffff888012345000 mrlen=4294971392 module=a_module_with_a_long_name'
	prints 'dev a0 mrn 1 iova 0xffff888012345000 mrlen 4294971392 comm [a_module_with_a_long_name] ' rdma res show mr
	prints '"ffff888012345000"' jq '.[].iova' <(rdma -j res show mr)
	prints '' rdma res show mr mrlen 4096
}

@test "poll contexts are named in the kernel's order" {
	scene 'device a0 1' 'object cq '{'0 poll_ctx=0','1 poll_ctx=1','2 poll_ctx=2','3 poll_ctx=3',4}
	prints 'SOFTIRQ WORKQUEUE UNBOUND_WORKQUEUE DIRECT ' jq -rj 'map(."poll-ctx") | join(" ")' <(rdma -j res show cq)
	prints 'dev a0 cqn 0 poll-ctx SOFTIRQ ' rdma res show cq poll-ctx softirq
}

@test "driver fields keep their width, sign and base" {
	scene 'device a0 1' 'object mr 1 driver{ str=a s32=-2 str=b pad=0 u64=18446744073709551615 \
		str=c print=1 u32=0xfffffffe str=d s64=-5000000000 str=e "str=x y" }'
	prints 'dev a0 mrn 1 ' rdma -d res show mr
	prints $'dev a0 mrn 1 \n    drv_a -2 drv_b 18446744073709551615 drv_c 0xfffffffe drv_d -5000000000 drv_e x\\x20y ' \
		rdma -dd res show mr
	prints '[{"ifindex":0,"ifname":"a0","mrn":1,"drv_a":-2,"drv_b":18446744073709551615,"drv_c":4294967294,"drv_d":-5000000000,"drv_e":"x y"}'$'\n]' \
		rdma -ddj res show mr
}

@test "a driver's field can be chosen by its name" {
	scene 'device a0 1' 'object qp 7 port=1 driver{ str=sq_used u32=3 str=rq_used u32=4 }' 'object qp 8 port=1'
	prints $'drv_rq_used 4 lqpn 7 drv_sq_used 3 \nlqpn 8 ' rdma res show qp fields drv_rq_used,lqpn,drv_sq_used
	prints '[{"lqpn":8},{"lqpn":7,"drv_sq_used":3}]' \
		jq -c . <(rdma -j res show qp fields lqpn,drv_sq_used sort lqpn desc)
	run -0 rdma res show qp fields lqpn,drv_typo
	assert_line "warning: no record has the field 'drv_typo'"
	refuses 'not sorted or counted by' rdma res show qp sort drv_sq_used
	refuses 'given twice' rdma res show qp fields driver,drv_sq_used
}

@test "driver fields wrap once their numbers pass 80 columns" {
	scene 'device a0 1' "object cq 1 driver{ $(printf 'str=field%d u32=12345678 ' {1..6}) }"
	prints "$(lines 'dev a0 cqn 1 ' "    $(printf 'drv_field%d 12345678 ' {1..5})" '    drv_field6 12345678 ')" \
		rdma -dd res show cq
}

@test "a raw record has its id and port, appears once, and obeys filters" {
	scene 'device a0 2' 'object qp 7 port=2 state=3' 'object qp 8 port=1 state=1' 'object '{cq,mr,srq}' 4' \
		'reply qp_raw port=2 lqpn=7 : raw=hex:01ff00' 'reply qp_raw port=1 lqpn=8 : raw=hex:02' \
		'reply cq_raw cqn=4 : raw=hex:0a' 'reply srq_raw srqn=4 : raw=hex:0b'
	prints "$(lines 'link a0/1 lqpn 8 data 02 ' 'link a0/2 lqpn 7 data 01ff00 ')" rdma -r res show qp
	prints 'link a0/2 lqpn 7 data 01ff00 ' rdma -r res show qp state RTS
	prints $'[{"ifindex":0,"ifname":"a0","port":2,"lqpn":7,"data":[1,255,0]}\n]' rdma -rj res show qp lqpn 7
	prints 'dev a0 cqn 4 data 0a ' rdma -r res show cq
	prints 'dev a0 srqn 4 data 0b ' rdma -r res show srq
	refuses 'has no raw mr dumps' rdma -r res show mr
}

@test "a device that goes during a raw listing is not blamed on its driver" {
	scene 'device a0 1' 'object cq 4' 'reply cq_raw : raw=hex:0a' 'vanish 1'
	refuses 'a0 was removed' rdma -r res show cq
}

@test "an SRQ's filter narrows its list of QPs" {
	scene 'device a0 1' 'object srq 1 type=1 cqn=2 qps{ qp{ min=10 max=20 } qp{ lqpn=30 } }'
	prints 'dev a0 srqn 1 type XRC lqpn 10-20,30 cqn 2 ' rdma res show srq
	prints 'dev a0 srqn 1 type XRC lqpn 12,19-20,30 cqn 2 ' rdma res show srq lqpn 19-40,12
}

@test "FRMR pools are shown and filtered" {
	scene 'device a0 1' 'reply frmr_get : pools{ pool{ key{ blocks=8 } queue=1 } \
		pool{ key{ ats=1 access=15 vendor=0x100000000 blocks=256 kernel_vendor=9 } \
		queue=3 in_use=4 max_in_use=5 pinned=6 } }'
	local counts='queue 3 in_use 4 max_in_use 5 pinned 6 '

	prints "$(lines 'dev a0 key 0:8:0:0 queue 1 ' "dev a0 key 100000000:100:f:1 $counts")" rdma res show frmr_pools
	prints "dev a0 key 100000000:100:f:1 ats 1 access_flags 15 vendor_key 4294967296 num_dma_blocks 256 kernel_vendor_key 9 $counts" \
		rdma -d res show frmr_pools dev a0 num 256
}

@test "FRMR pools are set, and a bad key is refused" {
	scene 'device a0 1' 'reply frmr_set' 'device old0 1'
	sends 'frmr_set dev=0 aging=60' rdma res set frmr_pools dev a0 aging 60
	sends 'frmr_set dev=0 pinned=7 key{ ats=1 access=15 vendor=4294967296 blocks=256 }' \
		rdma res set frmr_pools dev a0 pinned 100000000:100:f:1:0 7
	for key in 1:2:3 1:2:3:2 1:2:3:1:1 1::3:1 1:2:100000000:0; do
		refuses "bad key '$key'" rdma res set frmr_pools dev a0 pinned $key 7
	done
	refuses "bad aging '0'" rdma res set frmr_pools dev a0 aging 0
	refuses 'has no FRMR pools' rdma res set frmr_pools dev old0 aging 1
}

@test "an attribute of the wrong size, without its terminator, or from the future is left out" {
	scene 'device a0 1' 'object mr 1 mrlen=hex:0102 module=hex:4142 future=1 pdn=5 driver{ str=alone }' \
		'object srq 1 qps{ qp{ min=9 max=1 } qp{ min=0 max=0xffffffff } qp{ } qp{ lqpn=4 } }'
	prints 'dev a0 mrn 1 pdn 5 ' rdma -dd res show mr
	prints 'dev a0 srqn 1 lqpn 4 ' rdma res show srq
}

@test "an attribute whose length lies is an error" {
	for junk in ff000100 00000100 02000100; do
		scene 'device a0 1' "object mr 1 junk=hex:$junk" "reply port_get : junk=hex:$junk" \
			'device b0 1' 'object mr 1' "reply mr_get : mrs{ junk=hex:$junk }" \
			'device c0 1' 'object mr 1' "reply mr_get : junk=hex:$junk"
		refuses malformed rdma link
		refuses malformed rdma res show mr mrn 1
		for device in a0 b0 c0; do
			refuses malformed rdma -j res show mr dev $device
		done
	done
}

@test "a message whose length lies is an error" {
	for length in 15 4096 0x80000028 0xffffffff; do
		scene "false-length $length" 'reply sys_get : monitor=1' 'route junk=hex:022000000000000100000000'
		refuses 'malformed message' rdma system
		refuses 'malformed message' rdma gid get to 192.0.2.2
	done
}

@test "a route's source counts only if it is as long as an address" {
	scene 'route junk=hex:0a800000fe0000020000000008000700c0000201'
	refuses '192.0.2.1 is our own address' rdma gid get to 192.0.2.1
	scene 'route junk=hex:0a800000fe0000020000000006000700c000'
	refuses 'has no address to send from' rdma gid get to 192.0.2.1
}

@test "a device may have 65535 ports, but not billions" {
	scene 'device a0 65535' 'reply port_get port=65535 : port=65535'
	prints 'link a0/65535 ' rdma link show a0/65535
	prints '' rdma link show a0/-
	scene 'device a0 0xffffffff'
	refuses 'more than 65535 ports' rdma statistic
}

@test "a range among a counter set's QPs is left out" {
	scene 'device a0 1' 'object counter 1 port=1 qps{ qp{ min=8 max=0xffffff } qp{ lqpn=4 } }'
	prints $'link a0/1 cntn 1 \n    LQPN: <4>' rdma statistic qp show
}

@test "a record without its id is an error" {
	scene 'device a0 1' 'object mr 1' 'reply mr_get : mrs{ mr{ pdn=1 } }'
	refuses 'without an id' rdma res show mr
	scene 'reply get : name=a0'
	refuses 'without an index' rdma dev
}

@test "a key that is hidden is not sorted or counted by in silence" {
	local words as_user=()

	((EUID)) || as_user=(setpriv --bounding-set -net_admin --inh-caps -net_admin)
	scene 'device a0 1' 'object mr 1'
	for words in 'sort lkey' 'count by rkey'; do
		# shellcheck disable=SC2086 # several words
		run -0 "${as_user[@]}" rdma resource show mr $words
		assert_line 'warning: keys are hidden without CAP_NET_ADMIN'
	done
}
