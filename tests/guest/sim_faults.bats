# SPDX-License-Identifier: GPL-2.0-only
#
# Making a sim device fail: QPs forced to ERR, and running out of QPs.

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
	run ! put $((default_max_qp + 1)) $MAX_QP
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
