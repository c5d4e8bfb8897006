# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# What the benchmarks share. Each runs in a guest of its own, where by default a
# nanosecond is an instruction, and prints its figures beside a peer's from the same run.

set -euo pipefail
# shellcheck source=../guest/scene.bash
. "${BASH_SOURCE[0]%/*}/../guest/scene.bash"

# Waiting for the host's files would count as time, so run both tools from memory.
mkdir -p /dev/shm/{ours,theirs}
cp "$BUILD"/rdma* /dev/shm/ours/
cp "$IPROUTE2" /dev/shm/theirs/
PATH=/dev/shm/ours:$PATH IPROUTE2=/dev/shm/theirs/rdma
rdma -V >/dev/null
$IPROUTE2 -V >/dev/null

# cost RUNS COMMAND...: sets $micros and $kib.
cost() {
	local result

	result=$(measure "$@")
	# shellcheck disable=SC2034 # for the caller
	read -r micros kib <<<"$result"
}

# ratio A B: A / B
ratio() {
	awk -v a="$1" -v b="$2" 'BEGIN { printf "%.2f", a / b }'
}

# hold_objects DEV STEP...: run tests/progs/hold.c until release_objects.
hold_objects() {
	local line

	read -r line < <(exec hold "$@")
	[[ $line == ready ]]
}

release_objects() {
	pkill -x hold
	AWAIT_SECONDS=600 await is_idle
}

is_idle() {
	[[ $(rdma resource show ctx) == '' ]]
}
