# SPDX-License-Identifier: GPL-2.0-only
# shellcheck disable=SC2016,SC2154 # quoted shell and jq code; bats sets stderr

load helpers
load nvme
load trace

export RXE=192.0.2.1 SIM=198.51.100.1

setup_file() {
	add_device rxe rxe0 d0 $RXE/24
	add_device sim sim0 d1 $SIM/24
	for address in $RXE $SIM; do
		nvme_serve "$address"
		nvme_connect "$address"
	done
	start_ftrace
	export -f nvme_disk nvme_read recorded_reads
}

teardown_file() {
	stop_ftrace
	nvme_clear
	clear_scene
}

teardown() {
	stop_background
}

# recorded_reads DEV ADDRESS
recorded_reads() {
	recorded "$1" nvme_read "$2" 30
	# Many requests at once, for batches of more than one.
	recorded "$1" dd if="$(nvme_disk "$2")" of=/dev/null bs=4M count=1 iflag=direct status=none
}

# check [JQ OPTIONS] FILTER: of the last trace's $events and $summaries. Every line it gives is a fault.
check() {
	run -0 jq -rs "${@:1:$#-1}" '
		def want(holds; fault): if holds then empty else "\(fault): \(tojson[:600])" end;
		def exact(percent): sort | .[(length * percent / 100 | ceil) - 1];
		map(select(.event)) as $events | map(select(.event | not)) as $summaries |
		def events_of(type): . as $cq |
			$events | map(select(.event == type and .ifname == $cq.ifname and .cqn == $cq.cqn));
		def percentiles($type): (events_of($type) | map(.duration_ns)) as $times | .[$type + "_ns"] |
			want((.count // 0) == ($times | length) and .max == ($times | max); "count or max"),
			(values | (50, 90, 99) as $p | ($times | exact($p)) as $exact |
			want((.["p\($p)"] - $exact | fabs) <= $exact / 10; "\($type) p\($p) is \($exact)"));
		'"${*: -1}" "$BATS_TEST_TMPDIR/out"
	assert_output ''
}

@test "trace cq: kernel CQs agree with ftrace, percentiles with the events, and the timeline with both" {
	local timeline=$BATS_TEST_TMPDIR/timeline

	trace_exactly cq events perfetto "$timeline" -- \
		bash -ec "recorded_reads rxe0 $RXE; recorded_reads sim0 $SIM"
	assert_equal "$stderr" ''
	# The median loosely: each of the two also times part of the other's work.
	check --slurpfile ftrace <(ftrace_totals rxe0 sim0) --slurpfile timeline "$timeline" '
		($summaries | want(map([.ifname, .cqn]) == ($ftrace | map([.ifname, .cqn]) | sort); "CQs"),
			want(map(.ifname) | unique == ["rxe0", "sim0"]; "devices"),
			want(any(.batches.multiple > 0); "no large batch"),
			want(any(.["poll-ctx"] == "SOFTIRQ") and any(.["poll-ctx"] == "WORKQUEUE"); "contexts")),
		($summaries[] | . as $cq | ($ftrace[] | select([.ifname, .cqn] == [$cq.ifname, $cq.cqn])) as $f |
			want(.comm == "ib_core" and .vector >= 0 and .cpus[0] >= 0; "identity"),
			want([.wakeups, .reschedules // 0, .completions] ==
				[$f.wakeups, $f.reschedules, ($f.batches | add)]; "counts"),
			want(.batch_histogram == ($f.batches | group_by(.) | map({size: .[0], count: length})) and
				.batches.single + .batches.multiple == ($f.batches | length) and
				(events_of("handler") | map(.completions)) == $f.batches; "batches"),
			want(.wake_ns.count == ($f.waits | length) and
				(.reschedule_ns.count // 0) == $f.reschedules; "waits"),
			want(.wake_ns.p50 / ($f.waits | exact(50)) | . > 0.5 and . < 2; "median"),
			percentiles("wake", "reschedule", "handler")),
		($timeline[0].traceEvents |
			want(map(select(.name == "thread_name").args.name) | sort ==
				($summaries | map("\(.ifname) cqn \(.cqn) ib_core") | sort); "tracks"),
			(map(select(.ph == "X")) | want(map(.args) == ($events | map(del(.time))); "slices"),
			(group_by(.tid)[] | . as $s |
			want(all(range(1; length); $s[.].ts + 0.0005 >= $s[. - 1].ts + $s[. - 1].dur); "overlap"))))'
}

@test "trace cq: a program that sleeps 20 ms before it reads shows that time, and busy polling is noted" {
	local clock=$BATS_TEST_TMPDIR/clock

	trace cq events -- sh -ec "exec >$clock; slow_reader rxe0 10 20; slow_reader sim0 10 20"
	assert_regex "$stderr" '^warning: 2 user CQs raised no completion event \((slow_reader, pid [0-9]+(; )?)+\): .*busy-polled[^'$'\n'']*rdma trace wr.$'
	check --slurpfile clock "$clock" '
		($summaries | want(map(.ifname) == ["rxe0", "sim0"]; "CQs")),
		($summaries[] | .pid as $pid | ($clock | map(select(.pid == $pid))) as $own |
			want(.comm == "slow_reader" and .wakeups == 10 and .wake_ns.count == 10 and .freed and
				.wake_ns.p50 >= 18e6 and (has("completions") | not); "summary"),
			percentiles("wake"),
			([events_of("wake"), $own] | transpose[] |
			want(.[0].duration_ns >= .[1].least and .[0].duration_ns <= .[1].most; "own clock")))'
}

@test "trace cq: dev, cqn and slower select, and intervals add up" {
	local cqn

	cqn=$(json 'resource show cq dev sim0' 'map(select(."poll-ctx" == "SOFTIRQ").cqn) | min')
	trace_exactly cq dev sim0 cqn "$cqn" slower 0 interval 0.1 -- \
		bash -ec "nvme_read $SIM 10; nvme_read $RXE 10; sleep 0.3; nvme_read $SIM 10"
	check --argjson cqn "$cqn" '
		want(map([.ifname, .cqn]) | unique == [["sim0", $cqn]]; "filters"),
		($summaries | want(length >= 2 and all(.time_ns > 0) and (map(.completions) | add) ==
			($events | map(.completions) | add); "intervals"))'
}

@test "trace cq: pid selects, slower prints only outliers, and a live busy-polled CQ is noted" {
	local gate=$BATS_TEST_TMPDIR/gate pid

	mkfifo "$gate"
	background /dev/null sh -c "read -r _ <$gate; slow_reader sim0 2 1; exec slow_reader sim0 2 400"
	pid=$!
	trace cq pid $pid slower 400000 -- \
		bash -ec "nvme_read $SIM 5; echo >$gate; tail -s 0.1 --pid $pid -f /dev/null"
	check --argjson pid $pid 'want(map([.event, .pid]) == [["wake", $pid], ["wake", $pid], [null, $pid]]; "records")'

	start_holder rxe0 cq=2
	trace cq dev rxe0 slower 4000000000 -- bash -ec "nvme_read $RXE 5"
	assert_regex "$stderr" "^warning: 3 user CQs raised no completion event \(hold, pid $HOLDER\)"
	check 'want(length > 0 and $events == []; "no outlier")'
}

# Last, because it takes a device away.
@test "trace cq: allocations and frees are events, and a freed CQ is reported once, under its device's latest name" {
	trace cq events slower 4000000000 -- bash -ec "nvme_read $RXE 20; nvme_read $SIM 20
		$IPROUTE2 dev set sim0 name sim1; nvme_read $SIM 1
		$IPROUTE2 link delete rxe0; $IPROUTE2 link add rxe1 type rxe netdev d0"
	check '($summaries | want((map([.ifname, .freed]) | unique - [["rxe1", null]]) ==
				[["rxe0", true], ["sim1", null]] and any(.freed and .completions >= 20) and
				(group_by([.ifname, .cqn]) | all(length == 1)); "summaries")),
		($summaries[] | select(.freed) | want(events_of("free") | length == 1; "free")),
		($events | map(select(.event == "alloc")) | want(length > 0 and
			all(.ifname == "rxe1" and .cqe > 0 and .["poll-ctx"] != null and .vector == 0); "alloc"))'
}
