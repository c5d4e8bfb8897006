# SPDX-License-Identifier: GPL-2.0-only
#
# The programs of rdma-core and perftest, unchanged, between two sim devices.

load helpers
load sim

setup_file() {
	add_device sim sim0 d0 192.0.2.1/24
	add_device sim sim1 d1 192.0.2.2/24
	GID=$(gid_index sim0)
	export GID
}

teardown() {
	stop_background
}

teardown_file() {
	clear_scene
}

has_gid() {
	grep -qsx "$2" "/sys/class/infiniband/$1/ports/1/gids/"?
}

# ping_through_cm SERVER CLIENT
ping_through_cm() {
	background "$BATS_TEST_TMPDIR/server" rping -s -a "$1" -C 3 -V
	await has_listener
	run -0 timeout 60 rping -c -I "$2" -a "$1" -C 3 -V -v
	assert_output --partial "rdma-ping-2"
}

@test "ibv_rc_pingpong, ibv_uc_pingpong, ibv_ud_pingpong and ibv_srq_pingpong" {
	local type

	for type in rc uc ud srq; do
		pair sim0 sim1 "ibv_${type}_pingpong" -g "$GID" -e -c -s 1024 -n 50
		assert_output --partial "50 iters"
		refute_output --partial "invalid data"
	done
}

@test "perftest's send, write, read and atomic tests" {
	local program

	for program in ib_{send,write,read,atomic}_bw; do
		pair sim0 sim1 "$program" -x "$GID" -F -n 20
		assert_output --regexp ' (65536|8) +20 '
	done
}

@test "rping connects through the CM and verifies its data" {
	ping_through_cm 192.0.2.1 192.0.2.2
}

@test "rping over IPv6" {
	ip -batch - <<-END
		address add 2001:db8::1/64 dev d0 nodad
		address add 2001:db8::2/64 dev d0 nodad
	END
	await has_gid sim0 2001:0db8:0000:0000:0000:0000:0000:0002
	ping_through_cm 2001:db8::1 2001:db8::2
}

@test "ucmatose exchanges messages on several connections" {
	background "$BATS_TEST_TMPDIR/server" ucmatose -b 192.0.2.1 -c 4
	await has_listener
	run -0 timeout 60 ucmatose -s 192.0.2.1 -b 192.0.2.2 -c 4
	assert_line "test complete"
	wait $!
}
