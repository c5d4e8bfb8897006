# SPDX-License-Identifier: GPL-2.0-only
# seconds: 110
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

# Its QP numbers wrap after 75,536.
add_small_sim() {
	load_sim
	with_sim_parameter max_qp 10000 add_device sim "$1" d0
}

# held_by PID...: how many QPs of each the listing has, and then how many numbers it repeats.
held_by() {
	local pid

	for pid; do
		grep -c "pid $pid " "$BATS_TEST_TMPDIR/listing"
	done
	cut -d ' ' -f 4 "$BATS_TEST_TMPDIR/listing" | sort | uniq -d | wc -l
}

@test "a long table of QPs is exact at rest, and while numbers before a far QP are reused" {
	local many far

	add_small_sim wrap0
	start_holder wrap0 qp=8300
	many=$HOLDER
	rdma --debug resource show qp link wrap0/1 2>&1 >"$BATS_TEST_TMPDIR/listing" | grep -c RES_QP_GET >"$BATS_TEST_TMPDIR/messages"
	assert_equal "$(held_by "$many" | xargs)" '8300 0'
	grep -q 'lqpn 1 type GSI' "$BATS_TEST_TMPDIR/listing"
	(($(<"$BATS_TEST_TMPDIR/messages") > 8300))

	start_holder wrap0 skip-qp=67235 qp=1
	far=$HOLDER
	# The numbers have wrapped, so a new QP comes before the far one.
	stall_listing resource show qp link wrap0/1
	start_holder wrap0 qp=1
	drain_listing
	assert_equal "$status $(held_by "$many" "$far" | xargs)" '0 8300 1 0'
	assert_equal "$(json "resource show qp link wrap0/1 pid $HOLDER" '.[0].lqpn')" 8316

	start_holder wrap0 churn=qp
	for _ in {1..3}; do
		rdma resource show qp link wrap0/1 >"$BATS_TEST_TMPDIR/listing"
		assert_equal "$(held_by "$many" "$far" | xargs)" '8300 1 0'
	done
	stop_background
	rdma link delete wrap0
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
