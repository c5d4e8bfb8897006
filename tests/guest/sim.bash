# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# Traffic for the tests of rdma_sim. Load helpers.bash first.

# serve PORT COMMAND...: the server half of a test program; $! is its pid.
serve() {
	background "$BATS_TEST_TMPDIR/server$1" "${@:2}" -p "$1"
	await listens "$1"
}

# pair SERVER_DEV CLIENT_DEV COMMAND...: both halves must succeed; $output is what they printed.
pair() {
	local port=$((18600 + ++pairs)) client

	serve $port "${@:3}" -d "$1"
	client=$(timeout 120 "${@:3}" -d "$2" -p $port 127.0.0.1 2>&1) || fail "$*: $client"
	wait $! || fail "$*: $(<"$BATS_TEST_TMPDIR/server$port")"
	# shellcheck disable=SC2034 # for assert_output
	output=$client$'\n'$(<"$BATS_TEST_TMPDIR/server$port")
}

# start_traffic DEV [SECOND_DEV]: sets $FIRST and $SECOND to the numbers of two QPs that `traffic` drives.
start_traffic() {
	mkfifo "$BATS_TEST_TMPDIR"/{commands,answers}
	exec {commands}<>"$BATS_TEST_TMPDIR/commands" {answers}<>"$BATS_TEST_TMPDIR/answers"
	# shellcheck disable=SC2016 # the inner shell expands them
	background "$BATS_TEST_TMPDIR/answers" sh -c 'exec sim_traffic "$@" <"$0"' \
		"$BATS_TEST_TMPDIR/commands" "$@"
	read -r -t 60 -u "$answers" FIRST SECOND
	export FIRST SECOND
}

traffic() {
	local command answer

	for command; do
		echo "$command" >&"$commands"
		read -r -t 60 -u "$answers" answer
		assert_equal "$answer" "done"
	done
}

# has_listener [NAMESPACE]: for the connection manager.
has_listener() {
	[[ $(${1:+ip netns exec "$1"} rdma resource show cm_id) == *LISTEN* ]]
}

# moves PID: its one connection does.
moves() {
	[[ $(json "conn pid $1 interval 0.2" 'map(.status)' 2>/dev/null) == '["moving"]' ]]
}
