# SPDX-License-Identifier: GPL-2.0-only
#
# The static arm64 build on an arm64 kernel, with rxe.

load ../guest/helpers

export ADDRESS=192.0.2.1 PINGS=20

setup_file() {
	assert_equal "$(uname -m)" aarch64
	add_device rxe rxe0 d0 $ADDRESS/24
	export -f await is_listening ping_pong
}

teardown() {
	stop_background
}

teardown_file() {
	clear_scene
}

is_listening() {
	[[ $($IPROUTE2 resource show cm_id) == *LISTEN* ]]
}

ping_pong() {
	rping -s -a $ADDRESS -C $PINGS &
	await is_listening
	rping -c -a $ADDRESS -C $PINGS -V
	wait $!
}

# traced TRACER FILTER: what jq's filter makes of the list of its records of ping_pong.
traced() {
	local records=$BATS_TEST_TMPDIR/records

	rdma -j trace "$1" -- bash -ec 'ping_pong &>/dev/null' >"$records"
	cat "$records" >&2
	jq -sc "$2" "$records"
}

has_connected() {
	[[ $(json 'resource show qp type RC state RTS' length) == 2 ]]
}

@test "res show lists a connection's objects as iproute2 does" {
	# iproute2 has another name for one poll context.
	local kind comparable='map(del(."poll-ctx"))'

	background /dev/null rping -s -a $ADDRESS
	await is_listening
	background /dev/null rping -c -a $ADDRESS
	await has_connected
	pkill -STOP -x rping
	for kind in qp cq mr pd cm_id; do
		assert_equal "$(json "resource show $kind" 'map(select(.comm == "rping")) | length >= 2')" true
		assert_equal "$(json "resource show $kind" -S "$comparable")" \
			"$($IPROUTE2 -j resource show $kind | jq -cS "$comparable")"
	done
}

@test "trace cq times the wake-ups of both ends" {
	assert_equal "$(traced cq 'map(select(.comm == "rping") | [.ifname, .wakeups > 0, .wake_ns.p50 > 0])')" \
		'[["rxe0",true,true],["rxe0",true,true]]'
}

@test "trace cm follows the connection" {
	assert_equal "$(traced cm 'map(select(.type == "attempt") | [.role, .ifname, .outcome]) | sort')" \
		'[["active","rxe0","established"],["passive","rxe0","established"]]'
}

@test "trace qp follows both QPs to RTS" {
	assert_equal "$(traced qp 'map(select(.state == "RTS") | [.comm, .dgid])')" \
		'[["rping","::ffff:192.0.2.1"],["rping","::ffff:192.0.2.1"]]'
}

@test "trace mr counts the registrations of both ends" {
	assert_equal "$(traced mr 'map(select(.type == "process") | [.comm, .registrations, .bytes]) | sort')" \
		'[["rping",3,96],["rping",4,160]]'
}
