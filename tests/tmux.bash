# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# A terminal for a test to type into and read from: a tmux server of its own.

term() {
	command tmux -u -f /dev/null -S "$BATS_TEST_TMPDIR/tmux" "$@" 3>&-
}

# term_start WIDTH HEIGHT SCRIPT: the screen stays when the script has ended.
term_start() {
	LC_ALL=C.UTF-8 term new-session -d -x "$1" -y "$2" bash -c "$3; exec sleep 600" \; \
		set status off \; resize-window -x "$1" -y "$2"
}

term_stop() {
	[[ ! -S $BATS_TEST_TMPDIR/tmux ]] || term kill-server
}

press() {
	term send-keys "$@"
}

# shows PATTERN [UNWANTED]: wait until the screen, kept in $screen, matches one and not the other.
# A dot matches a newline too; $REST is the rest of a line.
shows() {
	local deadline=$((SECONDS + ${AWAIT_SECONDS:-60}))

	until screen=$(term capture-pane -p) && [[ $screen =~ $1 && (-z ${2:-} || ! $screen =~ $2) ]]; do
		((SECONDS < deadline)) || fail "wanted '$1' without '${2:-}' on:"$'\n'"$screen" || return
		sleep 0.1
	done
}

# shellcheck disable=SC2034 # for the tests' patterns
NL=$'\n' REST=$'[^\n]*'
