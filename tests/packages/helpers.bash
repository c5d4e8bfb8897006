# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# What the tests of installing load. They run on the host, after `make deb`, and
# change nothing there: what installs for real does so in a guest.

# shellcheck source=../helpers.bash
. "${BASH_SOURCE[0]%/*}/../helpers.bash"

ROOT=$(readlink -f "${BASH_SOURCE[0]%/*}/../..")
BUILD=$(cd "$ROOT" && readlink -f "${BUILD:-build}")
export KERNELS=${KERNELS:-6.1 6.12}
PATH=$PATH:/usr/sbin
# The make that runs the tests must not steer the ones that they run.
unset MAKEFLAGS MAKELEVEL

# in_guest SERIES NAME [VARIABLE=VALUE]...: run guest/NAME.bats in a guest of its own.
in_guest() {
	"$ROOT/tests/guest/run" -k "$1" -c 1 -t 900 "${*:3} BUILD=$BUILD TMPDIR=/dev/shm" \
		"bats --tap $ROOT/tests/packages/guest/$2.bats" 3>&-
}
