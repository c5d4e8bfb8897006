# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# shellcheck disable=SC2154 # bats sets status, output and stderr
#
# Assertions shared by the host's and the guest's bats files.

bats_require_minimum_version 1.5.0
# bats_load_library forks for each file, which under emulation costs more than most tests.
for library in /usr/lib/bats/bats-{support,assert}/src/*.bash; do
	# shellcheck source=/dev/null
	. "$library"
done

# refuses TEXT COMMAND...: exit status 1, no output, and one line on stderr that has TEXT.
refuses() {
	local text=$1
	shift

	run --separate-stderr "$@"
	[[ $status == 1 && -z $output && $stderr == *"$text"* && $stderr != *$'\n'* ]] ||
		fail "$*: wanted status 1 and one line with '$text'; got status $status, stdout '$output', stderr '$stderr'"
}

# prints TEXT COMMAND...: exit status 0, and TEXT is all that comes on both streams.
prints() {
	local text=$1 output status=0
	shift

	output=$("$@" 2>&1) || status=$?
	[[ $status == 0 && $output == "$text" ]] ||
		fail "$*: got status $status and"$'\n'"$output|"$'\n'"wanted"$'\n'"$text|"
}
