# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# Running `rdma watch`, from $BATS_TEST_TMPDIR. Its lines go to ./log, and its messages to ./err.

# [as_nobody=1] start_watch WORD...: $WATCH is its pid.
start_watch() {
	rm -f err
	# shellcheck disable=SC2016 # the inner shell expands them
	background err ${as_nobody:+become_nobody} sh -c 'exec "$@" >&7' sh /proc/self/fd/8 -j watch "$@" \
		7>log 8<"$BUILD/rdma"
	WATCH=$!
	await has_started
	grep -q '^Watching' err || fail "$(<err)"
}

has_started() {
	grep -qs '^Watching' err || has_ended "$WATCH"
}

stops_asleep() {
	local ppoll=271

	kill -CONT "$WATCH"
	sleep 0.1
	kill -STOP "$WATCH"
	await grep -q '^State:.T' "/proc/$WATCH/status"
	grep -q "^$ppoll " "/proc/$WATCH/syscall"
}

# Between two ticks, so that it reads the events before it looks around again.
pause_watch() {
	await stops_asleep
}

stop_watch() {
	kill "$WATCH"
	wait "$WATCH" || fail "$(<err)"
}

# is_logged [JQ OPTION]... FILTER: of all lines. only(EVENT) picks some, and of(PID) a process's.
is_logged() {
	# shellcheck disable=SC2016 # jq's variables
	jq -es "${@:1:$#-1}" 'def only($event): map(select(.event == $event));
		def of($pid): map(select(.pid == $pid));'"${*: -1}" log >/dev/null
}

assert_logged() {
	is_logged "$@" || fail "not true: ${*: -1}"$'\n'"$(cut -c -600 log err)"
}

await_logged() {
	await is_logged "$@" || assert_logged "$@"
}

# brief_job DEV STEP...: run sim_traffic, which exits right after them. $JOB is its pid.
brief_job() {
	printf '%s\n' connect "${@:2}" >steps
	sim_traffic "$1" <steps >numbers 3>&- &
	JOB=$!
	wait $JOB
}
