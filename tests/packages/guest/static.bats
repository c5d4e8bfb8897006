# SPDX-License-Identifier: GPL-2.0-only
# shellcheck disable=SC2154 # bats sets stderr
#
# The first test sets the scene for the others. $LOCALES has a locale called latin1.

load bare
load ../../tmux

NOT_ASCII='[^ -~[:space:]]'

setup_file() {
	make_bare_root
	load_sim
}

teardown() {
	term_stop
	stop_background
}

@test "the three main commands work" {
	headline_commands_work
	nvme_clear
}

@test "doctor reads a device's limits, and says so when it cannot" {
	echo 8 >/sys/module/rdma_sim/parameters/max_qp
	add_device sim small d2 198.51.100.1/24
	start_holder small qp=7
	run -2 installed doctor interval 0.05
	assert_line --partial 'small: 8 of its 8 objects of kind qp are in use'
	refute_output --partial 'not checked'

	chmod 600 /dev/infiniband/uverbs*
	run chroot --userspec 65534:65534 "$BARE" /rdma doctor interval 0.05
	assert_line --regexp '^note: .*cannot read the limits of sim0.*libibverbs cannot open it.*\[unchecked\]$'
}

@test "the exporter serves" {
	background "$BATS_TEST_TMPDIR/log" chroot "$BARE" /rdma export listen 9879
	await listens 9879
	run -0 curl -fsS --noproxy '*' http://127.0.0.1:9879/metrics
	assert_line --regexp '^rdma_.*device="sim0"'
}

@test "users are named by the host's getent, and without one it says so" {
	chmod a+rw /dev/infiniband/*
	start_holder sim0 qp=1
	as_nobody=1 start_holder sim0 qp=1
	run -0 "$BUILD/static/rdma" usage by user fields owner,qp
	assert_line --regexp '^root +1$'
	assert_line --regexp '^nobody +1$'

	run -0 --separate-stderr installed usage by user fields owner,qp
	assert_line --regexp '^65534 +1$'
	assert_regex "$stderr" 'warning: the name of user 65534 is unknown \(the static build needs getent: '
}

@test "addresses mean what they mean to the usual build" {
	local address usual

	add_netdev d1 2001:db8::1/64
	installed link add sim1 type sim netdev d1
	await installed gid get to 2001:db8::2
	for address in 192.0.2.2 ::ffff:192.0.2.2 2001:db8::2{,%d1} fe80::2{,%d0,%d1,%,%none} \
		"fe80::2%$(</sys/class/net/d1/ifindex)" 10 localhost 1:2; do
		run rdma gid get to "$address"
		usual="$address: $status $output"
		run installed gid get to "$address"
		assert_equal "$address: $status $output" "$usual"
	done
}

# top_in LOCALE: with a log of the files that it opens.
top_in() {
	term_start 100 30 "LOCPATH=$LOCALES LC_ALL=$1 strace -o $BATS_TEST_TMPDIR/opened -e trace=openat \
		$BUILD/static/rdma top"
	# Under strace a frame comes in pieces, and the hints come last.
	shows 'sim0/1.*quit'
}

@test "top draws in UTF-8" {
	LOCALES=/usr/lib/locale top_in C.utf8
	assert_regex "$screen" "$NOT_ASCII"
}

@test "for another encoding top draws in ASCII, and loads no module of the host's" {
	top_in latin1
	refute_regex "$screen" "$NOT_ASCII"
	run -0 cat "$BATS_TEST_TMPDIR/opened"
	assert_line --regexp 'latin1/LC_CTYPE.* = [0-9]'
	refute_line --partial '.so'
}
