# SPDX-License-Identifier: GPL-2.0-only
# seconds: 50
#
# rdma-core's own test suite, with rxe as the yardstick.

load helpers

setup_file() {
	add_device sim sim0 d0 192.0.2.1/24
	add_device rxe rxe0 d1 192.0.2.2/24
	# Debian compresses the longer files.
	cp -r /usr/share/doc/rdma-core/tests "$BATS_FILE_TMPDIR"
	gunzip "$BATS_FILE_TMPDIR"/tests/*.gz
}

teardown_file() {
	clear_scene
}

# run_suite DEV: one "NAME ... RESULT" for each test.
run_suite() {
	timeout 300 /usr/bin/python3 "$BATS_FILE_TMPDIR/tests/run_tests.py" -v --dev "$1" 2>&1
}

# A test with a description has that on a second line, and its result after it.
passed() {
	awk '/^test[a-z0-9_]* \(/ { name = $2 } /(^| \.\.\. )ok$/ { print name }' | sort
}

@test "sim passes every pyverbs test that rxe passes, and fails none" {
	local on_rxe

	on_rxe=$(run_suite rxe0 | passed)
	assert [ "$(wc -l <<<"$on_rxe")" -ge 80 ]
	run run_suite sim0
	((status == 0)) || fail "$(sed -n '/^=====/,$p' <<<"$output")"
	assert_equal "$(comm -23 - <(passed <<<"$output") <<<"$on_rxe")" ''
	echo "# rxe passes $(wc -l <<<"$on_rxe"), sim $(passed <<<"$output" | wc -l)" >&3
}
