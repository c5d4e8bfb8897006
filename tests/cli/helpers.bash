# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# shellcheck disable=SC2154 # bats sets status, output and stderr
#
# What every host test loads. Here `rdma` is the command linked with the fake
# kernel of fake/, which has no RDMA until a test sets a scene.

# shellcheck source=../helpers.bash
. "${BASH_SOURCE[0]%/*}/../helpers.bash"

ROOT=$(readlink -f "${BASH_SOURCE[0]%/*}/../..")
BUILD=$(cd "$ROOT" && readlink -f "${BUILD:-build}")
PATH=$BUILD/tests/cli:$PATH
unset FAKE_SCENE FAKE_LOG
if [[ ! -x $BUILD/tests/cli/rdma ]]; then
	echo "Run 'make test-programs' first." >&2
	exit 1
fi

# scene LINE...: what the kernel holds and answers from now on; see fake/scene.c.
scene() {
	export FAKE_SCENE=$BATS_TEST_TMPDIR/scene
	printf '%s\n' "$@" >"$FAKE_SCENE"
}

# json FILTER WORD...
json() {
	rdma -j "${@:2}" 2>/dev/null | jq -c "$1"
}

# From now on $FAKE_LOG gets a line for each request.
log_requests() {
	export FAKE_LOG=$BATS_TEST_TMPDIR/log
	: >"$FAKE_LOG"
}

# sends REQUEST COMMAND...: it succeeds in silence, and that is its last request.
sends() {
	log_requests
	prints '' "${@:2}"
	assert_equal "$(tail -n 1 "$FAKE_LOG")" "$1"
}

# lines LINE...: joined, for prints.
lines() {
	printf '%s\n' "$@"
}

# edit FILE JQ_ARGUMENT...: pass each line of a snapshot through jq. It is unpacked afterwards.
edit() {
	local text

	text=$(zcat -f "$1" | jq -c "${@:2}")
	printf '%s\n' "$text" >"$1"
}

# snapshot_of FILE HOST [WORD...]: the scene, as if it had been taken on that host.
snapshot_of() {
	rdma snapshot "$1" count 0 "${@:3}"
	# shellcheck disable=SC2016 # jq's variable
	edit "$1" --arg host "$2" 'if .format then .host = $host else . end'
}
