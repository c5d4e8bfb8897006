# SPDX-License-Identifier: GPL-2.0-only
#
# Filters and names, where iproute2 gives a wrong answer and so cannot be the judge.

load helpers

setup_file() {
	add_device rxe rxe0 d0 192.0.2.1/24
	ip address add 2001:db8::1/64 dev d0 nodad
	await grep -qs ^2001 /sys/class/infiniband/rxe0/ports/1/gids/2
	start_holder rxe0 qp=1,rc,rts qp=1,ud mr=2 listen=192.0.2.1,7000 listen=2001:db8::1,7001 \
		thread name=worker qp=1,uc
}

teardown() {
	stop_background
}

teardown_file() {
	stop_background
	clear_scene
}

count() {
	json "resource show $*" length
}

@test "a pid filter finds what any thread of the process made" {
	local thread

	thread=$(json 'resource show qp type uc' '.[0].pid')
	assert_not_equal "$thread" "$HOLDER"
	assert_equal "$(json "resource show qp pid $HOLDER" 'map(.type)')" '["RC","UD","UC"]'
	assert_equal "$(json "resource show qp pid $thread" 'map(.comm)')" '["worker"]'
}

@test "key filters apply, in hexadecimal and decimal" {
	local key

	key=$(json 'resource show mr' -r '.[1].rkey')
	assert_equal "$(json "resource show mr rkey 0x$key" 'map(.mrn)')" '[1]'
	assert_equal "$(json "resource show mr lkey $((16#$key))" 'map(.mrn)')" '[1]'
}

@test "a field that is missing matches nothing" {
	assert_equal "$(count cq poll-ctx direct,softirq)" 0
	assert_equal "$(json 'resource show cq poll-ctx unbound_workqueue' 'map(.comm)')" '["ib_core"]'
	assert_equal "$(count cm_id qp-type smi)" 0
	assert_equal "$(json 'resource show qp path-mig-state migrated' 'map(.type)')" '["RC","UC"]'
}

@test "numbers compare in 64 bits" {
	assert_equal "$(count mr mrlen 4096)" 2
	assert_equal "$(count mr mrlen 4294971392)" 0
	assert_equal "$(count qp lqpn 4294967297)" 0
}

@test "an abbreviation names one filter, and a repeated filter counts twice" {
	assert_equal "$(count qp p "$HOLDER")" 3
	assert_equal "$(json 'resource show mr mrn 0-1 mrn 1-2' 'map(.mrn)')" '[1]'
}

@test "cm_ids filter by address, link layer and transport, and IPv6 has brackets" {
	assert_equal "$(json 'resource show cm_id src-addr 2001:DB8:0::1' -r '.[]."src-addr"')" \
		'[2001:db8::1]:7001'
	assert_equal "$(count cm_id dev-type eth transport-type ib)" 2
	assert_equal "$(count cm_id dev-type ib)" 0
	assert_equal "$(count cm_id transport-type iwarp)" 0
}

@test "a malformed value is refused" {
	refuses "'BOGUS'" rdma resource show qp state BOGUS
	refuses "'9-1'" rdma resource show qp pid 9-1
	refuses "'20-'" rdma resource show qp lqpn 20-
	refuses 'Wrong device name - rxe0/1x' rdma resource show qp link rxe0/1x
	refuses 'Wrong device name - none' rdma -j resource show mr dev none
}

@test "a device alone names all its ports, and a filter needs no device" {
	run rdma link show rxe0
	assert_output 'link rxe0/1 state ACTIVE physical_state LINK_UP netdev d0 '
	assert_equal "$(json 'statistic mr dev rxe0' 'map(.mrn)')" '[0,1]'
	assert_equal "$(json 'statistic qp show pid 1' .)" '[]'
}

@test "without privilege everything but the keys is listed" {
	run nobody rdma resource show mr mrn 0
	assert_output "dev rxe0 mrn 0 mrlen 4096 pdn 1 pid $HOLDER comm hold "
}

@test "a process name stays one harmless word, and valid JSON" {
	start_holder rxe0 name=$'[a "b\e\xff\n\\' pd=1
	run rdma resource show ctx pid "$HOLDER"
	assert_output --regexp '^dev rxe0 ctxn [0-9]+ pid [0-9]+ comm [^ ]+ $'
	assert_output --partial 'comm \x5ba\x20"b\x1b\xff\x0a\x5c '
	assert_equal "$(json "resource show ctx pid $HOLDER" -a '.[0].comm')" '"[a \"b\u001b\ufffd\n\\"'
}

@test "a device name stays one harmless word, in listings and in messages" {
	local name=$'a b\e"\xff'

	add_netdev d1 192.0.2.2/24
	rdma link add "$name" type rxe netdev d1
	run rdma link show "$name"
	assert_output --partial 'link a\x20b\x1b"\xff/1 state'
	assert_equal "$(json dev -a '.[1].ifname')" '"a b\u001b\"\ufffd"'
	refuses 'a device named a b\x1b"\xff already exists' rdma dev set rxe0 name "$name"
	rdma link delete "$name"
}

@test "under another pid namespace's /proc no name is made up" {
	# shellcheck disable=SC2016 # the inner shell expands it
	run unshare --pid --fork bash -c 'read -r < <(exec hold rxe0) && rdma resource show ctx pid 2'
	assert_line --index 0 --regexp '^warning: .*/proc belongs to another pid namespace'
	assert_line --index 1 --regexp '^dev rxe0 ctxn [0-9]+ pid 2 $'
}

@test "a failed write is a failure" {
	refuses 'cannot write the output: No space left' sh -c 'rdma resource show qp >/dev/full'
	refuses 'cannot write the output: Bad file descriptor' sh -c 'rdma resource show qp >&-'
}

@test "completion knows devices, ports, netdevs and values" {
	assert_equal "$(rdma --complete dev set r)" rxe0
	assert_equal "$(rdma --complete statistic qp bind link '')" rxe0/1
	assert_equal "$(rdma --complete link add x type rxe netdev d0)" d0
	assert_equal "$(rdma --complete resource show qp link rxe0/1 state RTS,E)" RTS,ERR
	assert_equal "$(rdma --complete link delete rxe0 '')" ''
	assert_equal "$(json dev 'map(.ifname)')" '["rxe0"]'
}
