# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# shellcheck disable=SC2034 # the tests read stderr
#
# Running a tracer, and ftrace beside it.

export FTRACE=/sys/kernel/tracing/instances/cq

# trace TRACER WORDS...: leave the records in $BATS_TEST_TMPDIR/out, and set $stderr.
trace() {
	local err=$BATS_TEST_TMPDIR/err

	rm -f "$BATS_TEST_TMPDIR"/*.ftrace
	rdma -j trace "$@" >"$BATS_TEST_TMPDIR/out" 2>"$err" || fail "$(<"$err")"
	stderr=$(but_start "$err")
}

# The kernel does not run a hook whose last call it has interrupted. That is rare,
# and the command says so; such a run cannot be compared. Nor can one in which a
# stalled CPU delivered an event after ftrace's buffer had been read.
trace_exactly() {
	for _ in {1..5}; do
		trace "$@"
		note_late_events
		[[ $stderr == *'interrupts itself'* || -e $BATS_TEST_TMPDIR/late.ftrace ]] || break
	done
}

start_ftrace() {
	mkdir $FTRACE
	echo mono >$FTRACE/trace_clock
	echo rdma_core:cq_{schedule,reschedule,process,poll} >$FTRACE/set_event
	export -f await is_quiet note_late_events recorded
}

stop_ftrace() {
	rmdir $FTRACE
}

# Has ftrace seen nothing since the last call? Acknowledgements trail the last request.
is_quiet() {
	local before=${entries:-}

	entries=$(grep -h '^entries' $FTRACE/per_cpu/*/stats)
	[[ $entries == "$before" ]]
}

note_late_events() {
	local entries

	[[ -e $BATS_TEST_TMPDIR/entries.ftrace ]] || return 0
	entries=$(<"$BATS_TEST_TMPDIR/entries.ftrace")
	is_quiet || : >"$BATS_TEST_TMPDIR/late.ftrace"
}

# recorded DEV COMMAND...: ftrace's events name no device, so run one device's traffic at a time.
recorded() {
	local entries

	note_late_events
	: >$FTRACE/trace
	"${@:2}"
	await is_quiet
	echo "$entries" >"$BATS_TEST_TMPDIR/entries.ftrace"
	cat $FTRACE/trace >>"$BATS_TEST_TMPDIR/$1.ftrace"
}

# ftrace_totals DEV...: what ftrace saw of each CQ, as JSON.
# A wait lasts from the first cq_schedule to the next cq_process.
ftrace_totals() {
	(cd "$BATS_TEST_TMPDIR" && awk '{ for (i = 3; i <= NF && $i !~ /^cq\.id=/; i++); } i > NF { next }
		{ cq = "\"ifname\":\"" FILENAME "\",\"cqn\":" substr($i, 7); sub(/\.ftrace/, "", cq); seen[cq] }
		/ cq_schedule:/ { wakeups[cq]++; if (!since[cq]) since[cq] = $(i - 2) + 0 }
		/ cq_reschedule:/ { reschedules[cq]++ }
		/ cq_process:/ && since[cq] {
			waits[cq] = waits[cq] sprintf("%d,", ($(i - 2) - since[cq]) * 1e9); since[cq] = 0
		}
		/ cq_poll:/ && $NF > 0 { batches[cq] = batches[cq] $NF "," }
		END { for (cq in seen) printf "{%s,\"wakeups\":%d,\"reschedules\":%d,\"waits\":[%s],\"batches\":[%s]}\n",
			cq, wakeups[cq], reschedules[cq], waits[cq], batches[cq] }' "${@/%/.ftrace}" | sed 's/,]/]/g')
}
