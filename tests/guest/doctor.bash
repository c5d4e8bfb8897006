# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# For the tests of rdma doctor. Load helpers.bash first.

# examine [WORDS]...: leaves "severity check subject: message" lines in $output, the JSON in
# $FINDINGS and the exit status in $status.
examine() {
	status=0
	FINDINGS=$(rdma -j doctor interval "${interval:-0.05}" "$@") || status=$?
	output=$(jq -r '.[] | select(.remedy != "") | "\(.severity) \(.check) \(.subject): \(.message)"' <<<"$FINDINGS")
}

# diagnose STATUS [WORDS]...
diagnose() {
	examine "${@:2}"
	[[ $status == "$1" ]] || fail "status $status, not $1: $output"
}

finds() {
	[[ $'\n'$output == *$'\n'"$1"* ]] || fail "no '$1' in: $output"
}

# lacks CHECK [WORDS]...
lacks() {
	examine "${@:2}"
	[[ $status != 1 && $output != *" $1 "* ]]
}

# mends CHECK [WORDS]...: the remedies of its last findings are commands, which make them go.
mends() {
	local commands

	commands=$(jq -r --arg check "$1" '.[] | select(.check == $check) | if .is_command then .remedy else "false" end' <<<"$FINDINGS")
	[[ $commands ]] || fail "no $1 in: $output"
	bash -ec "${commands//$'\n'/ || exit$'\n'}" || fail "this failed: $commands"
	AWAIT_SECONDS=10 await lacks "$@" || fail "after $commands: $output"
}

# sleeper [COMMAND...]: a process that holds nothing, as it leaves it; $SLEEPER is its pid.
sleeper() {
	background /dev/null "$@" sleep 600
	SLEEPER=$!
	await grep -qx sleep "/proc/$SLEEPER/comm"
}
