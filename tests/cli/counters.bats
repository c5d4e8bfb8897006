#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
#
# Counters as hardware and newer kernels have them, and the kernel's refusals.

load helpers

STATUS='reply stat_status : port=1 counters{ counter{ label=rx index=0 } \
	counter{ label=cnp index=1 enabled=1 } counter{ label=ecn index=2 enabled=0 } }'
NO_MODE='reply stat_get mode=1 : mode=0'

@test "a device without counters does not hide the next" {
	scene 'device none0 1' 'device a0 1' "$STATUS" \
		'reply stat_get : port=1 counters{ counter{ label=rx value=18446744073709551615 } }'
	prints $'link a0/1 \n    rx 18446744073709551615 ' rdma statistic
	prints $'[{"ifname":"a0","port":1,"rx":18446744073709551615}\n]' rdma statistic -j
	prints $'link a0/1 optional-counters \n    cnp' rdma statistic mode
	prints $'link a0/1 supported optional-counters \n    cnp,\n    ecn' rdma statistic mode supported
	refuses 'no counters for none0/1' rdma statistic show link none0
}

@test "rates have a start line and the time of day, and take fields" {
	local time='[0-9-]{10}T[0-9:]{8}[.][0-9]{6}-03:30' rates=(statistic show interval 0.01 count 1) before times

	scene 'device a0 1' 'reply stat_get : port=1 counters{ counter{ label=rx value=1 } counter{ label=tx value=2 } }'
	export TZ=XYZ3:30
	before=$EPOCHREALTIME
	run -0 --separate-stderr rdma -j "${rates[@]}" fields tx,ifname
	assert_output --regexp '^\{"time":"'"$time"'","tx_per_s":0[.0]*,"ifname":"a0"\}$'
	# shellcheck disable=SC2154 # bats sets it
	assert_regex "$stderr" "^Sampling counters since $time\$"
	times=$(echo "$before"; { echo "${stderr##* }"; jq -r .time <<<"$output"; } | date -f - +%s.%6N; echo "$EPOCHREALTIME")
	sort -Cnu <<<"$times"

	run -0 --separate-stderr rdma -t "${rates[@]}" fields port,rx_per_s
	assert_output --regexp "^$time port 1 rx_per_s 0.0 \$"
	run -0 --separate-stderr rdma "${rates[@]}"
	assert_line --index 0 'link a0/1 '
	refuses "no record has the field 'typo'" rdma "${rates[@]}" fields rx,typo
	refuses "'interval' is missing" rdma statistic show fields rx
}

@test "optional counters are switched by index" {
	scene 'device a0 1' "$STATUS" 'reply stat_set' 'device b0 1' "$STATUS" 'fail EOPNOTSUPP stat_set'
	sends 'stat_set dev=0 port=1 counters{ index=2 index=1 }' rdma stat set link a0/1 optional-counters ecn,cnp
	sends 'stat_set dev=0 port=1 counters{ }' rdma stat unset link a0/1 optional-counters
	refuses "no optional counter 'rx'; it has cnp ecn" rdma stat set link a0/1 optional-counters rx
	refuses 'b0 cannot switch optional counters' rdma stat set link b0/1 optional-counters ecn
}

@test "an MR's counters end their line under -o" {
	scene 'device a0 1' 'object mr 5' \
		'reply stat_get : mrs{ mr{ mrn=5 counters{ counter{ label=page_faults value=3 } } } }'
	run -0 --keep-empty-lines rdma -o statistic mr dev a0
	assert_output $'dev a0 mrn 5 \\    page_faults 3 \n'
}

@test "optional counters for QPs are asked for only when wanted" {
	scene 'device a0 1' 'reply stat_get mode=1 : port=1 mode=1 mask=3 optional=1' 'reply stat_set' \
		'object counter 1 port=1 optional=1 qps{ qp{ lqpn=7 } qp{ lqpn=9 } }' 'object counter 2 port=1 optional=0'
	log_requests
	rdma stat qp set link a0/1 auto type,pid on optional-counters on
	rdma stat qp set link a0/1 auto pid on optional-counters off
	prints "$(lines 'stat_set dev=0 port=1 res=19 mode=1 mask='{'3 optional=1',2})" grep stat_set "$FAKE_LOG"
	prints 'link a0/1 mode qp auto type,pid on optional-counters on ' rdma stat qp mode
	prints $'link a0/1 cntn 1 \n    LQPN: <7,9>' rdma stat qp show optional-counters on
	prints $'link a0/1 cntn 1 \n    LQPN: <7,9>' rdma stat qp show lqpn 9
}

@test "auto mode is set on every port of a device, or on none" {
	scene 'device a0 2' "$NO_MODE" 'reply stat_set' 'device b0 2' "$NO_MODE" 'fail EBUSY stat_set port=2' 'reply stat_set'
	log_requests
	prints '' rdma stat qp set link a0 auto type on
	refuses 'b0/2 cannot change while it has counter sets' rdma stat qp set link b0 auto type on
	prints "$(lines 'stat_set dev='{0,1}' port='{1,2}' res=19 mode=1 mask=1' 'stat_set dev=1 port=1 res=19 mode=1 mask=0')" \
		grep stat_set "$FAKE_LOG"
}

@test "a refused auto mode names the cause, and a useless one warns" {
	scene 'device a0 1' "$NO_MODE" 'fail EINVAL stat_set optional=1' 'fail EOPNOTSUPP stat_set' \
		'device siw0 1' "$NO_MODE" 'reply stat_set' 'reply chardev : driver_id=18'
	refuses 'no counters for a0/1' rdma stat qp set link a0 auto type on
	refuses 'kernel has no optional counters for QPs' rdma stat qp set link a0 auto type on optional-counters on
	prints 'warning: siw has no QP counters, so auto mode on siw0 will count nothing' \
		rdma stat qp set link siw0 auto type on
}

# refused ERRNO TEXT WORD...: the kernel answers `rdma statistic qp WORD...` with ERRNO.
refused() {
	scene 'device a0 2' "$NO_MODE" "fail $1 stat_set" "fail $1 stat_del" \
		'object qp '{7,8}' port=1' 'object qp 9 port=2' \
		'object counter 1 port=1 qps{ qp{ lqpn=7 } }' 'object counter 2 port=2 qps{ qp{ lqpn=9 } }'
	refuses "$2" rdma statistic qp "${@:3}"
}

@test "a refused bind names the cause" {
	refused ENOMEM 'QP 7 is already bound to counter 1' bind link a0/1 lqpn 7
	refused ENOMEM 'no counter set left; 2 are in use' bind link a0/1 lqpn 8
	refused EOPNOTSUPP 'no counters for a0/1' bind link a0/1 lqpn 8
	refused EINVAL 'QP 9 is on port 2 of a0, not on port 1' bind link a0/1 lqpn 9
	refused EINVAL 'counter 2 is on port 2 of a0' bind link a0/1 lqpn 8 cntn 2
	refused EINVAL 'kernel and user QPs do not share' bind link a0/1 lqpn 8 cntn 1
	refused ENOENT 'needs CAP_NET_RAW' bind link a0/1 lqpn 8
	refused EPERM 'needs CAP_NET_ADMIN' bind link a0/1 lqpn 8
	scene 'device mlx4_0 1' "$NO_MODE" 'fail ENOMEM stat_set' 'object qp 7 port=1'
	refuses 'driver of mlx4_0 has no QP counters' rdma statistic qp bind link mlx4_0/1 lqpn 7
}

@test "bind and unbind take one choice of QPs" {
	refused EINVAL "'lqpn', 'pid', 'job', 'cgroup' or 'all' is missing" bind link a0/1
	refused EINVAL 'give only one of' bind link a0/1 job 7 all
	refused EINVAL "'cntn' goes only with" bind link a0/1 all cntn 1
	refused EINVAL 'give only one of' unbind link a0/1 cntn 1 all
	refused EINVAL "'cntn' is missing" unbind link a0/1 lqpn 7
}

@test "a process's QPs are bound all or none" {
	scene 'device a0 1' "$NO_MODE" 'fail EINVAL stat_set lqpn=8' 'reply stat_set : cntn=4' 'reply stat_del : cntn=4' \
		"lasting qp 3 7 1 port=1 type=2 state=3 pid=$$"
	log_requests
	refuses 'the other binds are undone' rdma statistic qp bind link a0/1 pid $$
	prints 'stat_set 7 stat_set 8 stat_del 7' xargs < <(sed -nE 's/^(stat_set|stat_del) .*lqpn=([0-9]+).*/\1 \2/p' "$FAKE_LOG")
}

@test "a bind gives up when no set is left, and tells of a set that has others' QPs" {
	scene 'device a0 1' "$NO_MODE" 'fail ENOMEM stat_set' 'lasting qp 3000 7 1 port=1 type=2 state=3 module=a'
	log_requests
	run -1 rdma statistic qp bind link a0/1 all
	assert_line 'warning: the remaining QPs were not tried'
	prints 16 grep -c ^stat_set "$FAKE_LOG"

	scene 'device a0 1' "$NO_MODE" "object qp 7 port=1 type=2 state=3 pid=$$" 'object qp 8 port=1 type=2 state=3 module=a' \
		'object counter 4 port=1 qps{ qp{ lqpn=7 } qp{ lqpn=8 } }'
	run -0 rdma statistic qp bind link a0/1 pid $$
	assert_line 'warning: counter 4 also counts 1 QPs of others'
	refuses "bad job ''" rdma statistic qp unbind link a0/1 job ''
}

@test "a refused unbind names the cause" {
	refused EINVAL 'counter 2 is on port 2 of a0' unbind link a0/1 cntn 2 lqpn 9
	refused EINVAL 'QP 8 is not bound to counter 1' unbind link a0/1 cntn 1 lqpn 8
	refused EINVAL 'a0/1 has no counter 5' unbind link a0/1 cntn 5
	refused ENOENT 'needs CAP_NET_RAW' unbind link a0/1 cntn 1 lqpn 7
}

@test "unbinding a whole set passes over a QP that has gone, but not one that is refused" {
	refused ENOENT 'needs CAP_NET_RAW' unbind link a0/1 cntn 1
	scene 'device a0 1' "$NO_MODE" 'fail ENOENT stat_del lqpn=7' 'reply stat_del : cntn=1' \
		'object counter 1 port=1 qps{ qp{ lqpn=7 } qp{ lqpn=8 } }'
	sends 'stat_del dev=0 port=1 res=19 mode=2 lqpn=8 cntn=1' rdma statistic qp unbind link a0/1 cntn 1
}
