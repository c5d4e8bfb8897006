#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
#
# What the command offers, and what real shells make of it.

load helpers

# shellcheck disable=SC2016 # it must stay as it is
ODD='odd$(>ran)`>ran`;*!&"'\''\x y'

setup() {
	scene 'device mlx5_0 2' 'reply stat_status : counters{ counter{ label=cnp index=1 enabled=0 } }' \
		'device a:b=c 1' "device hex:$(printf '%s\0' "$ODD" | od -An -v -tx1 | tr -d ' \n') 1"
	cd "$BATS_TEST_TMPDIR" || return
}

# offers 'ANSWER...' WORD... UNFINISHED
offers() {
	prints "${1// /$'\n'}" rdma --complete "${@:2}"
}

@test "keywords, options, devices, fields and values are offered" {
	offers 'system statistic snapshot' s
	offers '--json' dev --j
	offers '--details --debug' --de
	offers 'mlx5_0' -j d s m
	offers 'mlx5_0/1 mlx5_0/2' statistic qp bind link m
	offers 'subtype state sq-psn sort' resource show qp s
	offers 'INIT,RESET INIT,RTR INIT,RTS' resource show qp state INIT,R
	offers 'sm_lid state sort' link show s
	offers 'lid lmc limit' link show mlx5_0/1 l
	offers 'DOWN' link show state D
	offers 'tx_bytes tx_packets' link show mlx5_0 fields tx
	offers 'fw fields' dev show f
	offers '' dev show mlx5_0 d
	offers 'netdev' link add b0 type rxe ''
	offers 'cnp' statistic set link mlx5_0/1 optional-counters ''
	offers '' nonsense ''
}

@test "the finished items of a list are escaped like the one that is offered" {
	prints 'a\x1b\x0ab,RESET' rdma --complete resource show qp state $'a\e\nb,RE'
}

@test "every option that is offered is accepted" {
	for option in $(rdma --complete -) $(rdma --complete --); do
		rdma "$option" -b /dev/null 2>errors || grep -qE "'/dev/null' cannot be given|snapshot '-b'" errors
	done
}

@test "completing a whole command does not run it" {
	log_requests
	offers 'mlx5_0' link delete mlx5_0
	offers '' link delete mlx5_0 ''
	offers 'off' statistic qp set link mlx5_0 auto off
	offers '' monitor x
	offers '' trace cq -- touch ran
	offers '' -b - '' <<<'link delete mlx5_0'
	prints get sort -u "$FAKE_LOG"
	[[ ! -e ran ]]
}

@test "without RDMA in the kernel, completion is silent" {
	unset FAKE_SCENE
	offers '' dev show m
	offers 'qp' resource show q
}

# completes_in SHELL
completes_in() {
	: >'my batch'
	run -0 timeout 60 "$BATS_TEST_DIRNAME/press-tab" "$1" 'rdma reso' 'rdma dev --js' 'rdma "dev" show ml' \
		'rdma res show qp state RTS,IN' 'rdma dev show a:b=' 'rdma link show mlx5_0/2' \
		'rdma dev show od' "rdma dev show 'od" 'rdma dev show "od' 'rdma dev show odd\$\(' \
		'rdma -fb my' 'rdma --batch=my' 'rdma dev show my'
	assert_output "$(lines '<rdma>'{'<resource>','<dev><--json>','<dev><show><mlx5_0>'} \
		'<rdma><res><show><qp><state><RTS,INIT>' '<rdma><dev><show><a:b=c>' '<rdma><link><show><mlx5_0/2>' \
		"<rdma><dev><show><$ODD>"{,,,} '<rdma>'{'<-fb><my batch>','<--batch=my batch>','<dev><show><my>'})"
	[[ ! -e ran ]]
}

@test "bash completes words and files, and keeps a device's name as data" {
	completes_in bash
}

@test "zsh completes words and files, and keeps a device's name as data" {
	completes_in zsh
}
