# SPDX-License-Identifier: GPL-2.0-only
#
# What rdma_sim tells about its objects: driver fields, raw dumps, and queries on a command FD.

load helpers
load sim

setup_file() {
	add_device sim sim0 d0 192.0.2.1/24
}

teardown() {
	stop_background
}

teardown_file() {
	clear_scene
}

# fields OBJECT FILTER...: the driver fields of the first such object, as "NAME=VALUE ...".
fields() {
	json "-dd resource show $*" -r '.[0] | to_entries |
		map(select(.key | startswith("drv_")) | "\(.key[4:])=\(.value)") | join(" ")'
}

# words OBJECT FILTER...: its raw dump, as 32-bit numbers.
words() {
	json "-r resource show $*" -r '.[0].data | [while(length > 0; .[4:]) |
		.[0] + 256 * (.[1] + 256 * (.[2] + 256 * .[3]))] | join(" ")'
}

# The causes of both QPs of start_traffic, each "CAUSE/STATUS".
causes() {
	json "-dd resource show qp lqpn $FIRST,$SECOND" -r \
		'map("\(.drv_err_cause // "")/\(.drv_err_status // "")") | join(" ")'
}

@test "a QP and its CQ show their queues, path and retry limits, as fields and raw" {
	local cqn pdn gid raw

	start_traffic sim0
	gid=$(gid_index sim0)
	cqn=$(json "resource show cq pid $!" '.[0].cqn')
	pdn=$(json "resource show qp lqpn $FIRST" '.[0].pdn')
	assert_equal "$(fields qp lqpn "$FIRST")" "send_cqn=$cqn recv_cqn=$cqn sq_used=0 rq_used=0"
	assert_equal "$(fields cq cqn "$cqn")" 'used=0 armed=no overrun=0'

	traffic connect "write 2000" receive receive arm
	assert_equal "$(fields qp lqpn "$FIRST")" "send_cqn=$cqn recv_cqn=$cqn sq_used=0 rq_used=2 $(
		)sgid_index=$gid dgid=::ffff:192.0.2.1 path_mtu=1024 $(
		)timeout=12 retry_cnt=2 rnr_retry=3 min_rnr_timer=12"
	assert_equal "$(fields cq cqn "$cqn")" 'used=0 armed=next overrun=0'

	# The structs of kernel/rdma_sim_abi.h.
	read -ra raw <<<"$(words qp lqpn "$FIRST")"
	assert_equal "${raw[*]:0:12}" "$FIRST $SECOND $pdn $cqn $cqn 2 0 0 15 0 1024 1"
	assert_equal "$(printf '%08x ' "${raw[@]:12:3}" "${raw[@]:21:2}")" \
		"00000302 0c03020c 0${gid}010000 ffff0000 010200c0 "
	assert_equal "${raw[*]:23}" '15 512 1 1 15 128 2 0 4294901760 0'
	assert_equal "$(words cq cqn "$cqn")" "$cqn 2 31 64 1 1"
	refuses 'CAP_NET_ADMIN' nobody rdma -r resource show qp lqpn "$FIRST"
}

@test "a QP in ERR says what first brought it there" {
	local again=({,"second "}{reset,init} connect)

	start_traffic sim0
	traffic connect bad-rkey err flush
	assert_equal "$(causes)" 'send/REM_ACCESS_ERR refused/REM_ACCESS_ERR'
	traffic "${again[@]}" too-long
	assert_equal "$(causes)" 'send/REM_INV_REQ_ERR recv/LOC_LEN_ERR'
	traffic "${again[@]}" "second err" no-peer
	assert_equal "$(causes)" 'send/RETRY_EXC_ERR modify/'
	traffic "${again[@]}" overrun
	assert_equal "$(causes)" 'cq_overrun/ /'
	assert_equal "$(fields cq pid $!)" 'used=31 armed=no overrun=1'
}

@test "an SRQ has fields and a raw dump where the kernel asks for them" {
	local ids

	start_holder sim0 srq=1 srq-qp=1
	ids=$(json 'resource show srq' -r '.[0] | "\(.srqn) \(.pdn)"')
	assert_regex "$(fields qp pid "$HOLDER")" " sq_used=0 srqn=${ids% *}\$"
	if kernel_at_least 6.7; then
		assert_equal "$(fields srq)" 'max_wr=1 used=0 limit=0'
		assert_equal "$(words srq)" "$ids 1 0 1 64 0 0 0"
	else
		assert_equal "$(fields srq)" ''
	fi
}

@test "a borrowed command FD leads to the numbers of its context and PDs" {
	local fd ids

	start_holder sim0 pd=1
	start_holder sim0 mr=2 pd=2 qp=1
	fd=$(find "/proc/$HOLDER/fd" -lname '/dev/infiniband/uverbs*' -printf %f)
	ids=$(json "resource show pd pid $HOLDER" -r '"\(.[0].ctxn) \(map(.pdn))"')
	assert_regex "$ids" '^[1-9][0-9]* \[[0-9]+,[0-9]+,[0-9]+\]$'
	run -0 sim_query "$HOLDER" "$fd"
	assert_output "{\"ctxn\":${ids% *},\"comp_vectors\":$(nproc --all),\"core_support\":1,\"pdns\":${ids#* }}"
}
