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

# congestion: what sim0 has been told, and sim1 has seen and said.
congestion() {
	json 'statistic show' -r '"\(.[0].rp_cnp_handled) \(.[1].np_ecn_marked_roce_packets) \(.[1].np_cnp_sent)"'
}

@test "congestion marks an exact share of a port's packets, or of one class's" {
	local port=$FAULTS/sim0/ports/1

	add_device sim sim0 d0 192.0.2.1/24
	add_device sim sim1 d1 192.0.2.2/24
	start_traffic sim0 sim1
	put 25 $port/congestion_percent
	# A packet holds 1,024 bytes.
	traffic 'second class 32' connect 'write 102400' 'send 102400' 'second write 102400'
	assert_equal "$(congestion)" '2 50 2'
	traffic 'second read 8192'
	assert_equal "$(congestion)" '3 52 3'

	put 106 $port/congestion_class
	traffic 'write 102400'
	assert_equal "$(congestion)" '3 52 3'
	put 0 $port/congestion_class
	traffic 'write 4096'
	assert_equal "$(congestion)" '4 53 4'
	assert_equal "$(json 'link show fields congestion_events,errors' 'map([.[]])')" '[[4,0],[57,0]]'
	# The data of a read has the responder's class.
	traffic 'second read 4096'
	assert_equal "$(congestion)" '5 54 5'

	run ! put 101 $port/congestion_percent
	run ! put 256 $port/congestion_class
	run ! put 99 $port/rate_gbps
	assert_equal "$(cat $port/{congestion_percent,congestion_class,rate_gbps} | xargs)" '25 0 100'
	put -1 $port/congestion_class
	put 56 $port/rate_gbps
	assert_equal "$(</sys/class/infiniband/sim0/ports/1/rate)" '56 Gb/sec (4X FDR)'
}

@test "dynamic debug tells of each object" {
	local kind messages

	add_device sim sim0 d0 192.0.2.1/24
	echo 'rdma_sim: start' >/dev/kmsg
	put 'module rdma_sim +p' /sys/kernel/debug/dynamic_debug/control
	sim_xrc sim0 refusals
	sim_verbs sim0 sim0 datagram
	sim_memory sim0 type-1
	put 'module rdma_sim -p' /sys/kernel/debug/dynamic_debug/control
	messages=$(dmesg -t | tac | sed '/^rdma_sim: start$/q')
	for kind in ctx pd cq qp mr mw srq ah xrcd; do
		assert_regex "$messages" "sim0: $kind [^:]*: created"
		assert_regex "$messages" "sim0: $kind [^:]*: destroyed"
	done
	assert_regex "$messages" 'qp [0-9]+: dropped a wrong Q_Key'
}
