# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# What every guest test loads. Files share one boot, so each removes what it made.

# shellcheck source=../helpers.bash
. "${BASH_SOURCE[0]%/*}/../helpers.bash"
# shellcheck source=scene.bash
. "${BASH_SOURCE[0]%/*}/scene.bash"

# background LOG COMMAND...: start it for stop_background to end; $! is its pid.
background() {
	local log=$1
	shift

	"$@" >"$log" 2>&1 3>&- &
	echo $! >>"${BATS_TEST_TMPDIR:-$BATS_FILE_TMPDIR}/background"
}

# has_ended PID: gone, or a zombie, which holds nothing any more.
has_ended() {
	local stat

	! read -r stat 2>/dev/null <"/proc/$1/stat" || [[ ${stat##*) } == Z* ]]
}

# In teardown it ends what the test started; in teardown_file, what setup_file did.
stop_background() {
	local list=${BATS_TEST_TMPDIR:-$BATS_FILE_TMPDIR}/background pids pid

	[[ -e $list ]] || return 0
	mapfile -t pids <"$list"
	rm "$list"
	kill -KILL "${pids[@]}" 2>/dev/null || true
	for pid in "${pids[@]}"; do
		wait "$pid" 2>/dev/null || await has_ended "$pid"
	done
}

# stop_at CALL LOG [STRACE_OPTION]... COMMAND...: start it in the background, and wait until it
# has stopped after its first such system call. A sanitized build cannot look for leaks there.
stop_at() {
	background "$2" strace -E LSAN_OPTIONS=detect_leaks=0 -qq -o "$2.trace" \
		-e "trace=$1" -e "inject=$1:signal=STOP:when=1" "${@:3}"
	await grep -qs 'stopped by SIGSTOP' "$2.trace"
}

# but_start [FILE]: a tracer's messages without the line that says it has started.
but_start() {
	sed '/^Tracing .* since /d' "$@"
}

# kernel_at_least MAJOR.MINOR: for tests whose right answer differs by kernel.
kernel_at_least() {
	printf '%s\n' "$1" "$GUEST_RELEASE" | sort -CV
}

# [as_nobody=1] start_holder DEV STEP...: run tests/progs/hold.c until it is ready; $HOLDER is its pid.
start_holder() {
	local log=${BATS_TEST_TMPDIR:-$BATS_FILE_TMPDIR}/hold.$((++holders))

	background "$log" ${as_nobody:+become_nobody} hold "$@"
	export HOLDER=$!
	AWAIT_SECONDS=240 await is_ready $HOLDER "$log"
	grep -qx ready "$log" || fail "hold $*: $(<"$log")"
}

# with_sim_parameter NAME VALUE COMMAND...: a device keeps the value that it was added with.
with_sim_parameter() {
	local parameter=/sys/module/rdma_sim/parameters/$1 usual

	usual=$(<"$parameter")
	echo "$2" >"$parameter"
	"${@:3}"
	echo "$usual" >"$parameter"
}

# is_ready PID LOG: it has printed something, or never will.
is_ready() {
	[[ -s $2 ]] || has_ended "$1"
}

# json COMMAND FILTER: what jq's filter makes of `rdma -j COMMAND`.
json() {
	local output

	# shellcheck disable=SC2086 # the command is several words
	output=$(rdma -j $1) && jq -c "${@:2}" <<<"$output"
}
