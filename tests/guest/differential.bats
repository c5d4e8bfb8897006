# SPDX-License-Identifier: GPL-2.0-only
#
# The lines of differential.txt through our rdma and through Debian's iproute2.
# Output and exit status must agree, once the differences below are taken out.

load helpers
load nvme

setup_file() {
	add_device rxe rxe0 d0 192.0.2.1/24
	add_device sim sim0 d1 192.0.2.2/24
	nvme_serve 192.0.2.1
	nvme_connect 192.0.2.1
	rdma statistic qp set link sim0/1 auto type,pid on
	local objects=('qp=2,rc,rts' 'qp=1,ud,rts' 'qp=1,uc' 'qp=1,rc,err' 'qp=1,rc,reset' mr=3 pd=1 cq=1)
	start_holder sim0 "${objects[@]}" listen=192.0.2.2,7002
	export SIM_PID=$HOLDER
	start_holder rxe0 "${objects[@]}" srq=1 srq-qp=2 srq-qp=2,2 srq=1 listen=0.0.0.0,7000
	export RXE_PID=$HOLDER
	RXE_QP=$(json "resource show qp link rxe0/1 pid $RXE_PID" '.[0].lqpn')
	SIM_QP=$(json "resource show qp link sim0/1 pid $SIM_PID" '.[0].lqpn')
	SRQ_QP=$(json 'resource show srq' -r '.[0].lqpn[-1]')
	export RXE_QP SIM_QP SRQ_QP
}

teardown_file() {
	stop_background
	nvme_clear
	clear_scene
}

# What iproute2 7.1 has and 6.1 lacks.
as_iproute2_6_1() {
	sed -E -z '
		s/ protocol roce//g; s/("protocol":"roce",|\n *"protocol": "roce",)//g
		s/ (privileged-qkey|monitor) (on|off)//g
		s/ on optional-counters off/ on/g
		s/\n(,\{"|\]\n)/\1/g'
}

# The faults of iproute2 that docs/compatibility.md lists, and that show in this scene.
without_faults() {
	sed -E '
		s/(poll-ctx(":"|": "| ))WORKQUEUE/\1UNBOUND_WORKQUEUE/g
		s/(poll-ctx(":"|": "| ))SOFTIRQ/\1WORKQUEUE/g
		s/(poll-ctx(":"|": "| ))DIRECT/\1SOFTIRQ/g
		s/UD_AV_PORT_ENFORCE_PORT_ENFORCE/UD_AV_PORT_ENFORCE/g
		s/UNKNOWN(, |",")UNKNOWN(, |",")UNKNOWN/FLUSH_GLOBAL\1FLUSH_PERSISTENT\2ATOMIC_WRITE/g
		/srqn/s/(comm(":"| ))[^" ]*/\1hold/g'
}

# One more of them, which loses what cannot be put back.
with_short_iova() {
	sed -E 's/(iova(":"|": "| )(0x)?)[0-9a-f]+([0-9a-f]{8})/\1\4/g; s/(iova(":"|": "| )(0x)?)0+([0-9a-f])/\1\4/g'
}

# transcript PROGRAM [OPTION FOR NESTED TEXT]: in a shell that bats does not trace, for speed.
transcript() {
	# shellcheck disable=SC2016 # the inner shell expands them
	bash -c 'while read -r line; do
		[[ $line == "#"* || -z $line ]] && continue
		[[ $line == st* || $line == "-dd "* ]] && option=$2 || option=
		echo "> $line"
		eval "$1 $option $line" 2>/dev/null
		echo "< $?"
	done' bash "$1" "${2:-}" <"$BATS_TEST_DIRNAME/differential.txt"
}

@test "over 100 command lines give the same output and status as iproute2" {
	cd "$BATS_TEST_TMPDIR"
	transcript rdma | as_iproute2_6_1 | with_short_iova >ours
	# 6.1 needs -p for the layout of counters and driver fields that 7.1 always uses.
	transcript "$IPROUTE2" -p | without_faults >theirs
	diff -u theirs ours

	assert [ "$(grep -c '^> ' ours)" -gt 100 ]
	# Two empty listings would agree too.
	for word in lqpn cm-idn cqn mrn pdn ctxn srqn cntn nvme_rdma; do
		grep -q "\"$word\"" ours || fail "no record has $word"
	done
}
