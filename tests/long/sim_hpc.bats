# SPDX-License-Identifier: GPL-2.0-only
# seconds: 45
#
# UCX, Open MPI, libfabric and qperf, unchanged, on both link types of rdma_sim.

load ../guest/helpers
load links

PORT=18700
SIZE=65536
COUNT=10
LIMIT=$((${AWAIT_SECONDS:-60} * ${SLOWDOWN:-1}))
export UCX_TLS=rc_verbs,ud_verbs,self

setup_file() {
	add_links
}

teardown() {
	stop_background
}

teardown_file() {
	clear_links
}

# start_server COMMAND...: $! is its pid.
start_server() {
	background "$BATS_TEST_TMPDIR/server" "$@"
	await listens $PORT
}

server_succeeds() {
	await has_ended $!
	wait $! || fail "the server: $(<"$BATS_TEST_TMPDIR/server")"
}

# ucx_test TEST FROM_DEV TO_DEV: ucx_perftest cannot check its data; Open MPI does that for UCX.
ucx_test() {
	count_anew
	start_server env UCX_NET_DEVICES="$SERVER:1" ucx_perftest -p $PORT
	UCX_NET_DEVICES=$CLIENT:1 run -0 timeout $LIMIT ucx_perftest 127.0.0.1 -p $PORT -t "$1" -s $SIZE -n $COUNT -w 1
	assert_line --regexp "^Final: +$COUNT "
	refute_output --regexp 'UCX +(WARN|ERROR)'
	server_succeeds
	carried "$2" "$3" $((SIZE * COUNT))
}

ucx_tests() {
	ucx_test tag_bw "$CLIENT" "$SERVER"
	ucx_test ucp_put_bw "$CLIENT" "$SERVER"
	ucx_test ucp_get "$SERVER" "$CLIENT"
}

# mpi_allreduce [WRAPPER...]: two ranks on each device. Open MPI refuses the guest's host name, "(none)".
mpi_allreduce() {
	local rank

	count_anew
	run -0 timeout $((2 * LIMIT)) "$@" unshare --uts sh -c 'hostname localhost && exec "$@"' sh \
		mpirun --allow-run-as-root --oversubscribe --bind-to none \
		--mca pml ucx --mca pml_ucx_tls any --mca pml_ucx_devices any --mca btl self \
		-n 2 -x UCX_TLS -x UCX_NET_DEVICES="$SERVER:1" allreduce : \
		-n 2 -x UCX_TLS -x UCX_NET_DEVICES="$CLIENT:1" allreduce
	for rank in {0..3}; do
		assert_line "rank $rank of 4: 131072 right sums"
	done
	refute_output --regexp 'UCX +(WARN|ERROR)'
	# Whatever the algorithm, each sum depends on the other device's ranks.
	carried "$SERVER" "$CLIENT" $((1 << 20))
	carried "$CLIENT" "$SERVER" $((1 << 20))
}

# fabric_pingpong PROVIDER ENDPOINT: -c has both sides check each message.
fabric_pingpong() {
	local command=(fi_pingpong -p "$1" -e "$2" -c -S "$SIZE" -I "$COUNT")

	count_anew
	start_server "${command[@]}" -d "$SERVER" -B $PORT
	run -0 "${ON_CLIENT[@]}" timeout $LIMIT "${command[@]}" -d "$CLIENT" -P $PORT "$ADDRESS"
	assert_line --regexp "^64k +$COUNT +=$COUNT "
	server_succeeds
	carried "$SERVER" "$CLIENT" $((SIZE * COUNT))
	carried "$CLIENT" "$SERVER" $((SIZE * COUNT))
}

# After each test the server's child crashes in ibv_destroy_qp(NULL), as it does on rxe.
qperf_tests() {
	local qperf=("${ON_CLIENT[@]}" timeout "$LIMIT" qperf "$ADDRESS" -lp "$PORT" -cm1 -t 1 -uu -vvs) test

	start_server qperf -lp $PORT
	count_anew
	run -0 "${qperf[@]}" -m $SIZE rc_bw
	refute_output --partial _errors
	[[ $output =~ recv_bytes\ +=\ +([1-9][0-9]*) ]] || fail "$output"
	carried "$CLIENT" "$SERVER" "${BASH_REMATCH[1]}"

	# These fail if an operation returns the wrong value.
	for test in ver_rc_fetch_add ver_rc_compare_swap; do
		run -0 "${qperf[@]}" $test
		refute_output --partial _errors
		assert_line --regexp 'msg_rate += +[1-9]'
	done
}

@test "ucx_perftest sends, puts and gets over RoCE" {
	over roce
	ucx_tests
}

@test "ucx_perftest sends, puts and gets over InfiniBand" {
	over infiniband
	ucx_tests
}

@test "Open MPI sums a vector of four ranks over RoCE" {
	over roce
	mpi_allreduce
}

@test "Open MPI sums a vector of four ranks over InfiniBand" {
	over infiniband
	mpi_allreduce
}

@test "trace wr times the requests of each of Open MPI's ranks" {
	over infiniband
	# shellcheck disable=SC2016 # the inner shell expands them
	mpi_allreduce sh -c 'exec rdma -j trace wr all -- "$@" >"$0"' "$BATS_TEST_TMPDIR/out"
	run -0 jq -sc 'map(select(.type == "qp" and .latency_ns.count > 0)) | [(map(.rank) | unique),
		(group_by(.ifname) | map(map(.bytes) | add >= 1048576))]' "$BATS_TEST_TMPDIR/out"
	assert_output '[[0,1,2,3],[true,true]]'
}

@test "fi_pingpong's connected endpoints over RoCE" {
	over roce
	fabric_pingpong verbs msg
}

@test "fi_pingpong's connected endpoints over InfiniBand" {
	over infiniband
	fabric_pingpong verbs msg
}

@test "fi_pingpong's reliable datagrams over RoCE" {
	over roce
	fabric_pingpong 'verbs;ofi_rxm' rdm
}

@test "fi_pingpong's reliable datagrams over InfiniBand" {
	over infiniband
	fabric_pingpong 'verbs;ofi_rxm' rdm
}

@test "qperf connects through the CM over RoCE" {
	over roce
	qperf_tests
}

@test "qperf connects through the CM over InfiniBand" {
	over infiniband
	qperf_tests
}
