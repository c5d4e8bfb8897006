# SPDX-License-Identifier: GPL-2.0-only
#
# $CLONE is a clone in which make has run.

load headline

teardown() {
	stop_background
}

@test "make install gives a command that works, and uninstall gives iproute2's back" {
	env -u BUILD make -C "$CLONE" install
	mv "$CLONE/build/rdma" "$BATS_TEST_TMPDIR"
	load_sim
	headline_commands_work
	env -u BUILD make -C "$CLONE" uninstall
	assert_equal "$(installed -V)" "$($IPROUTE2 -V)"
}
