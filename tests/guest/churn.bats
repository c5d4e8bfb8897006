# SPDX-License-Identifier: GPL-2.0-only
#
# Listings while objects come and go, and records that the kernel cannot send.

load helpers

setup_file() {
	add_device rxe rxe0 d0 192.0.2.1/24
}

teardown() {
	stop_background
}

teardown_file() {
	clear_scene
}

# stall_listing WORDS...: start `rdma WORDS`, and leave it stuck behind a full pipe.
stall_listing() {
	mkfifo "$BATS_TEST_TMPDIR/pipe"
	rdma "$@" >"$BATS_TEST_TMPDIR/pipe" 2>"$BATS_TEST_TMPDIR/errors" 3>&- &
	lister=$!
	exec {pipe}<"$BATS_TEST_TMPDIR/pipe"
	await grep -q pipe_write "/proc/$lister/wchan"
}

# Let it finish; sets $status.
drain_listing() {
	cat <&"$pipe" >"$BATS_TEST_TMPDIR/listing"
	exec {pipe}<&-
	status=0
	wait "$lister" || status=$?
}

@test "2,000 idle MRs are all listed once while an older process with 3,000 exits" {
	start_holder rxe0 mr=3000
	local older=$HOLDER
	start_holder rxe0 mr=2000

	stall_listing resource show mr
	kill "$older"
	wait "$older" || true
	drain_listing
	assert_equal "$status $(<"$BATS_TEST_TMPDIR/errors")" '0 '
	# It was in the middle: it had seen some of the older ones, but not all.
	run grep -c "pid $older " "$BATS_TEST_TMPDIR/listing"
	((output > 0 && output < 3000))
	diff <(seq 3000 4999) <(grep "pid $HOLDER " "$BATS_TEST_TMPDIR/listing" | cut -d ' ' -f 4)
}

@test "QP 1 and every idle QP appear once in each of 40 listings under QP churn" {
	background /dev/null hold rxe0 churn=qp
	start_holder rxe0 churn=qp
	start_holder rxe0 qp=450
	for _ in {1..40}; do echo 'resource show qp'; done >"$BATS_TEST_TMPDIR/batch"

	rdma -j -b "$BATS_TEST_TMPDIR/batch" >"$BATS_TEST_TMPDIR/listings"
	run awk -v idle="\"pid\":$HOLDER," '
		index($0, "\"lqpn\":1,") { gsi++ }
		index($0, idle) { held++ }
		/^]/ { print gsi, held; sizes[NR - start]; start = NR; gsi = held = 0 }
		END { for (size in sizes) n++; if (n < 2) print "no churn" }' "$BATS_TEST_TMPDIR/listings"
	assert_equal "$(uniq -c <<<"$output" | xargs)" '40 1 450'
}

@test "a device deleted in mid-listing is a failure that says so" {
	add_device sim sim0 d0
	start_holder sim0 mr=4000
	stall_listing -j resource show mr dev sim0
	rdma link delete sim0
	drain_listing
	assert_equal "$status $(<"$BATS_TEST_TMPDIR/errors")" \
		'1 error: device sim0 was removed while it was being read'
	jq -e 'length > 0 and length < 4000' "$BATS_TEST_TMPDIR/listing"
}

@test "an SRQ's list of 400 scattered QPs is whole" {
	start_holder rxe0 srq=1 srq-qp=400,2
	assert_equal "$(json 'resource show srq' '.[0].lqpn | map(tonumber) | [length, last - first]')" \
		'[400,798]'
}

@test "an SRQ too large for any datagram hides no other" {
	start_holder rxe0 srq=2 srq-qp=2800,2 srq=2
	run --separate-stderr rdma -j resource show srq
	assert_success
	assert_equal "$(jq -c 'map(.type)' <<<"$output")" '["BASIC",null,"BASIC","BASIC"]'
	# shellcheck disable=SC2154 # bats sets it
	assert_regex "$stderr" '^warning: srq [0-9]+ of rxe0 has more QPs than the kernel can report'
}
