# SPDX-License-Identifier: GPL-2.0-only
# shellcheck disable=SC2154 # bats sets stderr
#
# rdma query, against programs that know their own objects.

load helpers

setup_file() {
	add_device rxe rxe0 d0 192.0.2.1/24
	add_device sim sim0 d1 192.0.2.2/24
	echo 2 >/proc/sys/vm/nr_hugepages
}

teardown() {
	stop_background
}

teardown_file() {
	clear_scene
	echo 0 >/proc/sys/vm/nr_hugepages
}

start_witness() {
	log=$BATS_TEST_TMPDIR/witness
	background "$log" witness "$1"
	witness=$!
	await is_ready "$witness" "$log"
	read -r report <"$log"
}

has_passed_round() {
	(($(tail -n 1 "$log") > $1))
}

# Its MRs and PD handles are as it says, and it goes on verifying its traffic.
check_witness() {
	local mrs

	mrs=$(rdma -j query mr pid "$witness")
	assert_equal "$(jq -c 'map({fd, handle, lkey, rkey, iova, mrlen, mapping}) | sort' <<<"$mrs")" \
		"$(jq -c '.mr | sort' <<<"$report")"
	assert_equal "$(jq -c 'map([.lkey, .mrn, .pdn]) | sort' <<<"$mrs")" \
		"$(json "resource show mr pid $witness" 'map([.lkey, .mrn, .pdn]) | sort')"
	assert_equal "$(jq -c 'map(.path // empty)' <<<"$mrs")" '["/dev/shm/witness data"]'
	assert_equal "$(json "query pd pid $witness" 'map([.fd, .handle])')" "$(jq -c .pd <<<"$report")"
	assert_equal "$(json "query ctx pid $witness" 'map([.pd, .cq, .qp, .mr, .comp_channel])')" \
		'[[2,1,1,5,1],[1,1,1,1,1]]'
	await has_passed_round "$(tail -n 1 "$log")"
}

@test "on sim a query returns exactly the program's own objects" {
	start_witness sim0
	check_witness
	# shellcheck disable=SC2016 # jq's variable
	assert_equal "$(json "query ctx pid $witness" 'map([.ctxn, .comp_vectors, .core_support])')" \
		"$(json "resource show ctx pid $witness" --argjson r "$report" 'map([.ctxn, $r.comp_vectors, 1])')"
	assert_equal "$(json "query pd pid $witness" 'map(.hw_pdn) | sort')" \
		"$(json "resource show pd pid $witness" 'map(.pdn)')"

	local fd handle lkey
	read -r fd handle lkey < <(jq -r '.mr[2] | "\(.fd) \(.handle) \(.lkey)"' <<<"$report")
	run rdma query mr pid "$witness" dev sim0 fd "$fd" handle "$handle"
	assert_output --regexp "^dev sim0 pid $witness fd $fd handle $handle .* lkey 0x$lkey .* mapping file path /dev/shm/witness.x20data $"
}

@test "on rxe it does too, and says what the driver lacks" {
	start_witness rxe0
	check_witness
	run --separate-stderr rdma query ctx pid "$witness"
	refute_output --partial comp_vectors
	assert_regex "$stderr" 'driver of rxe0 has no context query'
	run --separate-stderr rdma query pd pid "$witness"
	refute_output --partial hw_pdn
	assert_regex "$stderr" 'driver of rxe0 has no PD query'
}

@test "more than 16,383 MRs are all found, and a stalled reader borrows nothing" {
	local lister pipe

	start_holder sim0 byte-mr=16500
	mkfifo "$BATS_TEST_TMPDIR/pipe"
	rdma query mr pid "$HOLDER" >"$BATS_TEST_TMPDIR/pipe" 3>&- &
	lister=$!
	exec {pipe}<"$BATS_TEST_TMPDIR/pipe"
	await grep -q pipe_write "/proc/$lister/wchan"
	run ls -l "/proc/$lister/fd"
	refute_output --partial uverbs
	assert_equal "$(cut -d ' ' -f 10 <&"$pipe" | sort -u | wc -l)" 16500
	wait "$lister"
	assert_equal "$(json "query ctx pid $HOLDER" '.[0].mr')" 16500
}

@test "each way that a query cannot be made has its own message" {
	start_holder sim0 mr=1
	refuses 'there is no process 4000000' rdma query mr pid 4000000
	refuses 'process 1 does not have an RDMA device open' rdma query mr pid 1
	refuses "process $HOLDER does not have rxe0 open" rdma query mr pid "$HOLDER" dev rxe0
	refuses "descriptor 0 of process $HOLDER is not open" rdma query mr pid "$HOLDER" fd 0
	refuses "no permission to ptrace process $HOLDER" nobody rdma -j query mr pid "$HOLDER"
}

@test "a target that exits midway is named, and its objects go" {
	local log=$BATS_TEST_TMPDIR/query status=0

	start_holder sim0 mr=3
	stop_at ioctl "$log" rdma query mr pid "$HOLDER"
	kill "$HOLDER"
	await has_ended "$HOLDER"
	pkill -CONT -x rdma
	wait $! || status=$?
	assert_equal "$status $(<"$log")" "1 error: process $HOLDER exited during the query"
	assert_equal "$(json 'resource show mr dev sim0' length)" 0
}

@test "a user without privilege queries their own process, and is told what is hidden" {
	chmod a+rw /dev/infiniband/uverbs*
	as_nobody=1 start_holder sim0 mr=1
	run --separate-stderr nobody rdma query mr pid "$HOLDER"
	assert_output --regexp '^dev sim0 pid [0-9]+ fd [0-9]+ handle [0-9]+ lkey 0x.* mrlen 4096 mapping '
	assert_regex "$stderr" '^warning: mrn and pdn are hidden'
	run --separate-stderr nobody rdma resource show mr fields mrn,rkey
	assert_equal "$stderr" 'warning: keys are hidden without CAP_NET_ADMIN'
}
