# SPDX-License-Identifier: GPL-2.0-only
#
# Making a sim device fail: the switches in debugfs, and running out of QPs.

load helpers
load sim

FAULTS=/sys/kernel/debug/rdma_sim
MAX_QP=/sys/module/rdma_sim/parameters/max_qp

setup() {
	load_sim
	default_max_qp=$(<$MAX_QP)
}

teardown() {
	stop_background
	echo "$default_max_qp" >$MAX_QP
	clear_scene
}

# put VALUE FILE
put() {
	echo "$1" >"$2"
}

qp_states() {
	json '-dd resource show qp' -r 'sort_by(.lqpn) | map(.state + "/" + .drv_err_cause) | join(" ")'
}

@test "fail_qp moves one QP to ERR, even QP 1, and follows the device's name" {
	add_device sim sim0 d0 192.0.2.1/24
	start_traffic sim0
	traffic connect
	put "$FIRST" $FAULTS/sim0/fail_qp
	assert_equal "$(qp_states)" 'RTS/ ERR/injected RTS/'
	traffic flush

	rdma dev set sim0 name renamed
	assert_equal "$(echo $FAULTS/*)" $FAULTS/renamed
	run ! put $((SECOND + 1)) $FAULTS/renamed/fail_qp
	assert_output --partial 'No such file'
	run ! put $((SECOND + (1 << 24))) $FAULTS/renamed/fail_qp
	run ! put all $FAULTS/renamed/fail_qp
	put 1 $FAULTS/renamed/fail_qp
	assert_equal "$(qp_states)" 'ERR/injected ERR/injected RTS/'

	rdma link delete renamed
	assert [ ! -e $FAULTS/renamed ]
}

@test "max_qp is what the next device reports and holds" {
	run ! put 0 $MAX_QP
	run ! put 16777201 $MAX_QP
	put 3 $MAX_QP
	add_device sim sim0 d0 192.0.2.1/24
	put 100 $MAX_QP
	run -0 ibv_devinfo -v -d sim0
	assert_line --regexp 'max_qp:\s+3$'

	start_holder sim0 qp=3
	run -1 timeout 60 hold sim0 qp=1
	assert_output --partial 'No space left'
	stop_background
	start_holder sim0 qp=3
}

@test "the Nth creation of a kind fails, once" {
	add_device sim sim0 d0 192.0.2.1/24
	# hold makes one PD and one CQ of its own.
	for kind in pd cq qp mr srq mw ah; do
		put 3 $FAULTS/sim0/fail_nth_$kind
		run -1 timeout 60 hold sim0 $kind=3
		assert_output --regexp "cannot make an? ${kind^^}: Cannot allocate memory"
	done
	put 1 $FAULTS/sim0/fail_nth_ctx
	run -1 timeout 60 hold sim0
	assert_output --partial 'cannot make a context'

	put 3 $FAULTS/sim0/fail_nth_mr
	start_holder sim0 pd=3 cq=3 qp=3 srq=3 mr=2
	assert_equal "$(<$FAULTS/sim0/fail_nth_mr)" 1
}

@test "a port can be taken down, a bind refused, and a completion delayed or dropped" {
	local start

	add_device sim sim0 d0 192.0.2.1/24
	put 1 $FAULTS/sim0/port_down
	run rdma link show sim0
	assert_output --partial 'state DOWN'
	run ! put 2 $FAULTS/sim0/port_up
	put 1 $FAULTS/sim0/port_up

	start_traffic sim0
	traffic connect
	put 1 $FAULTS/sim0/refuse_bind
	refuses 'sim0' rdma statistic qp bind link sim0/1 lqpn "$FIRST"
	put 0 $FAULTS/sim0/refuse_bind
	rdma statistic qp bind link sim0/1 lqpn "$SECOND"

	put 500000 $FAULTS/sim0/completion_delay_us
	start=${EPOCHREALTIME/./}
	traffic 'write 8'
	((${EPOCHREALTIME/./} - start >= 500000))
	put 0 $FAULTS/sim0/completion_delay_us

	# The data arrives, but the program goes on waiting.
	put 1 $FAULTS/sim0/drop_completions
	# shellcheck disable=SC2154 # start_traffic sets them
	echo 'write 16' >&"$commands"
	await grep -qx 0 $FAULTS/sim0/drop_completions
	assert_equal "$(json 'statistic qp' '.[0].rx_bytes')" 24
	# shellcheck disable=SC2154
	run ! read -r -t 0 -u "$answers"
}
