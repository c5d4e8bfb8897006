# SPDX-License-Identifier: GPL-2.0-only
#
# The objects of rdma_sim that the stock provider cannot make: XRC's, and dma-buf regions.

load helpers

setup_file() {
	add_device sim sim0 d0 192.0.2.1/24
}

teardown_file() {
	clear_scene
}

# both WORDS...: as a command for the test programs, prints our listing, and fails unless iproute2's is the same.
both() {
	local ours

	ours=$(rdma -j "$@" | jq -c .) && diff <($IPROUTE2 -j "$@" | jq -c .) - <<<"$ours" && echo "$ours"
}

setup() {
	export -f both
}

@test "an XRC connection serves the SRQs of its domain, each with its own CQ and PD" {
	sim_xrc sim0 transfers refusals shared-target
	assert_equal "$(json 'resource show sim0' '.[0] | [.qp, .srq, .ctx]')" '[1,0,0]'
}

@test "an XRC domain needs CAP_SYS_ADMIN" {
	run ! setpriv --bounding-set -sys_admin sim_xrc sim0 transfers
	assert_output --partial OPEN_XRCD
}

@test "XRC's QPs and SRQs are listed as iproute2 lists them" {
	run -0 sim_xrc sim0 transfers -- bash -c 'both resource show qp && both resource show srq'
	assert_equal "$(jq -c 'map(select(.type | startswith("XRC")) | [.type, .comm])' <<<"$output" | xargs)" \
		'[[XRC_INI,sim_xrc],[XRC_TGT,ib_uverbs]] [[XRC,sim_xrc],[XRC,sim_xrc]]'
}

@test "a region needs a dma-buf, carries data, and is listed as iproute2 lists it" {
	sim_dmabuf sim0 other-files
	# Debian's 6.1 has nothing that exports one.
	[[ $GUEST_SERIES != 6.1 ]] || return 0
	sim_dmabuf sim0 bounds
	run -0 sim_dmabuf sim0 transfers -- bash -c 'rdma -j -dd resource show mr mrlen 20480 &&
		setpriv --bounding-set -net_admin bash -c "both resource show mr mrlen 20480"'
	assert_equal "$(jq -sc '[.[0][0].drv_kind, .[0][0].iova, .[1][0].comm]' <<<"$output")" \
		'["dmabuf","770000000008","sim_dmabuf"]'
	grep -q 'Total 0 objects' /sys/kernel/debug/dma_buf/bufinfo
}
