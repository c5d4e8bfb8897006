#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
#
# Exact listings, against a model of the kernel's dump. Lasting objects have
# pdn 0 here, and those that come and go pdn 1.

load helpers

# check KIND COUNT FIRST STEP [excused]: all ids ascend, and those of the lasting
# objects are these. With "excused", an admission that some may be missing will do.
check() {
	local errors=$BATS_TEST_TMPDIR/errors out=$BATS_TEST_TMPDIR/out status=0

	timeout 60 rdma resource show "$1" >"$out" 2>"$errors" || status=$?
	if [[ $status == 1 && -n ${5:-} && $(<"$errors") == *'some may be missing' ]]; then
		excused=1
	else
		excused=0
		[[ $status == 0 && ! -s $errors ]] || fail "status $status: $(cat "$errors" "$FAKE_SCENE")"
	fi
	awk -v count="$2" -v first="$3" -v step="$4" -v excused=$excused '
		NR > 1 && $4 <= last { print "repeated or out of order:", $4; exit 1 }
		{ last = $4 }
		/pdn 0/ && $4 != first + step * seen++ && !excused { print "a gap before", $4; exit 1 }
		END { if (seen != count && !excused) { print seen, "of", count; exit 1 } }' "$out" ||
		fail "$(<"$FAKE_SCENE")"
}

# churned KIND ATTRS COUNT STEP CHANGES PERCENT [excused]: lasting and transient
# objects take turns, under several seeds.
churned() {
	local seed

	for ((seed = 1; seed <= ${SEEDS:-8}; seed++)); do
		scene "churn $seed $5" "small-datagrams $6" 'device a0 1' \
			"transient $1 $(($3 + seed)) 2 $((2 * $4)) $2 pdn=1" \
			"lasting $1 $(($3 + seed)) $((2 + $4)) $((2 * $4)) $2 pdn=0"
		check "$1" $(($3 + seed)) $((2 + $4)) $((2 * $4)) "${7:-}"
	done
}

@test "dense ids are exact while older objects go and new ones come" {
	churned mr pad=40 3000 1 200 0
}

@test "dense ids are exact while low numbers are reused" {
	churned qp 'port=1 pad=80' 2000 1 200 0
}

@test "dense ids are exact in the small datagrams of a kernel short of memory" {
	churned qp 'port=1 pad=80' 1000 1 20 100
	churned mr pad=40 1000 1 20 50
}

@test "very sparse ids are exact at rest, whatever the datagrams' size" {
	for percent in 0 50 100; do
		SEEDS=3 churned mr pad=40 1500 100000 0 $percent
		SEEDS=3 churned qp 'port=1 pad=80' 1000 5000 0 $percent
	done
}

@test "very sparse ids are exact under churn" {
	churned qp 'port=1 pad=80' 1500 5000 20 0
	churned mr pad=40 2000 100000 20 0
}

@test "very sparse ids in small datagrams are exact under churn, or the listing says so" {
	churned qp 'port=1 pad=80' 100 5000 4 100 excused
	churned mr pad=40 100 100000 4 100 excused
	churned qp 'port=1 pad=80' 500 5000 20 50 excused
}

@test "objects without a port, which only a dump delivers, are exact under churn" {
	churned qp pad=80 1500 1 20 0
	churned qp pad=80 300 1 3 100
}

@test "a listing that cannot be made sure of fails, and its JSON stays whole" {
	scene 'churn 1 1' 'small-datagrams 100' 'device a0 1' \
		'transient qp 100 2 2000 port=1 pad=80' 'lasting qp 8000 1000 2000 port=1 pad=80'
	run -1 --separate-stderr rdma -j resource show qp
	# shellcheck disable=SC2154 # bats sets it
	assert_equal "$stderr" 'error: the qp objects of a0 change too fast to be listed exactly; some may be missing'
	jq -e 'length > 0' <<<"$output"
}

@test "a table that ends anywhere near the end of a datagram is complete" {
	for count in {28..38}; do
		scene "churn $count 10" 'device a0 1' 'transient qp 6 2 1 port=1 pad=80 pdn=1' \
			"lasting qp $((count - 6)) 1000 1000 port=1 pad=80 pdn=0"
		check qp $((count - 6)) 1000 1000
	done
}

@test "two dumps that lose the same object at the same break are not believed" {
	local seed changes percent count

	while read -r seed changes percent count; do
		scene "churn $seed $changes" "small-datagrams $percent" 'device a0 1' \
			"transient qp $count 2 10000 port=1 pad=80 pdn=1" \
			"lasting qp $count 5002 10000 port=1 pad=80 pdn=0"
		check qp "$count" 5002 10000
	done < <(lines '387 2 0 32' '387 2 100 32' '171 10 0 61' '306 20 50 506')
}

@test "ids that thin out after a dense start, up to the highest, are all found" {
	scene 'device a0 1' 'lasting mr 60000 0 1 pad=40' 'lasting mr 5 100000 1000000' 'object mr 0xffffffff'
	prints '' cmp <(rdma resource show mr | cut -d' ' -f4) \
		<(seq 0 59999 && seq 100000 1000000 4100000 && echo 4294967295)
}

@test "more than a megabyte of QPs comes out port by port" {
	scene 'device a0 2' 'lasting qp 9000 2 3 port=2 pad=100' 'lasting qp 9000 3 3 port=1 pad=100' \
		'lasting qp 900 4 30'
	prints '' cmp <(rdma resource show qp) <(seq -f 'link a0/- lqpn %g ' 4 30 27000 &&
		seq -f 'link a0/1 lqpn %g ' 3 3 27000 && seq -f 'link a0/2 lqpn %g ' 2 3 27000)
}

# lists_qps NUMBER...: just these, in any order.
lists_qps() {
	log_requests
	rdma resource show qp >"$BATS_TEST_TMPDIR/out"
	prints '' cmp <(cut -d' ' -f4 "$BATS_TEST_TMPDIR/out" | sort -n) <(lines "$@" | sort -n)
}

RXE='reply chardev : driver_id=14'

@test "a long table of a NIC's QPs is dumped, since it may use a number again at once" {
	scene 'device a0 1' 'reply chardev : driver_id=1' 'lasting qp 9000 2 1 port=1 pad=80'
	lists_qps {2..9001}
	refute grep 'qp_get.* lqpn=' "$FAKE_LOG"
}

@test "a count of QPs, taken before some were made, does not end doctor's listing" {
	scene 'reply sys_get : netns_mode=1' 'device a0 1' 'reply port_get : port_state=4' \
		'reply res_get : summary{ kind{ kind_name=qp count=600 } }' \
		'lasting qp 800 2 1 port=1 state=3 module=a pad=80' 'lasting qp 200 900 1 port=1 state=6 module=a pad=80'
	run rdma doctor interval 0.01
	assert_line --partial '200 of its 1000 QPs are in state ERR'
}

@test "a long table of QPs at rest is read by id, each QP once on its own port" {
	scene 'device a0 2' "$RXE" 'lasting qp 5000 2 2 port=1 pad=80' 'lasting qp 5000 3 2 port=2 pad=80' \
		'object qp 0x1000000 port=1 type=0' 'object qp 0x1000001 port=1 type=1' 'object qp 0x2000001 port=2 type=1'
	lists_qps 0 1 1 {2..10001}
	# Half of them are first sought on the wrong port, which costs the driver nothing.
	grep 'qp_get.* lqpn=9...$' "$FAKE_LOG" >"$BATS_TEST_TMPDIR/asked"
	assert_equal "$(wc -l <"$BATS_TEST_TMPDIR/asked") $(sort -u "$BATS_TEST_TMPDIR/asked" | wc -l)" '1500 1500'
}

@test "a long table of QPs keeps those that lie far out, and those without a port" {
	local long=('device a0 1' "$RXE" 'lasting qp 9000 2 1 port=1 pad=80' 'object qp 0x1000001 port=1 type=1')

	scene "${long[@]}" 'object qp '{9500,5000000,0xffffff}' port=1'
	lists_qps {1..9001} 9500 5000000 16777215
	scene "${long[@]}" 'object qp 9002' 'lasting qp 100 9003 1 port=1'
	lists_qps {1..9102}
}

@test "a long table of QPs has driver QPs just where a dump would" {
	local long=('device a0 1' "$RXE" 'lasting qp 9000 2 2 port=1 pad=80' 'object qp '{7001,20001}' port=1 type=255')

	scene "${long[@]}"
	lists_qps {2..18000..2}
	assert_equal "$(rdma -dd resource show qp | grep -c 'type DRIVER')" 2
	scene shows-driver-qps "${long[@]}"
	lists_qps {2..18000..2} 7001 20001
}

# The count rises only once some of the passing QPs have gone, so each scene is listed several times.
@test "QPs far beyond a long table are kept while its numbers are reused" {
	local seed

	for seed in {1..6}; do
		scene "churn $seed 50" 'device a0 1' "$RXE" 'transient qp 1000 4001 2 port=1 pad=80 pdn=1' \
			'lasting qp 9000 2 2 port=1 pad=80 pdn=0' 'object qp 9000000 port=1 pdn=0'
		prints 'count 9001 ' sort -u < <(yes 'resource show qp pdn 0 count' | head -n 6 | rdma -b -)
	done
}

@test "a long table of cm_ids is read by id, and is exact with listeners that have no port" {
	scene 'device a0 1' 'lasting cm_id 9000 0 1 port=1 pad=200'
	log_requests
	assert_equal "$(rdma resource show cm_id | wc -l)" 9000
	assert_equal "$(grep -c '^cm_id_get.* cm_idn=8999$' "$FAKE_LOG")" 1
	scene 'churn 1 50' 'device a0 1' 'transient cm_id 5000 0 2 port=1 pad=200' \
		'lasting cm_id 5000 1 2 port=1 pad=200 state=7' 'object cm_id '{10001,10005}' state=7' 'object cm_id 10007 port=1 state=7'
	prints '' cmp <(rdma resource show cm_id state ADDR_BOUND | cut -d' ' -f4 | sort -n) \
		<(seq 1 2 10001 && lines 10005 10007)
}

@test "a range of ids is exact under churn" {
	scene 'churn 1 200' 'device a0 1' 'transient mr 5000 0 2 pad=40 pdn=1' 'lasting mr 5000 1 2 pad=40 pdn=0'
	prints "$(seq -f 'dev a0 mrn %g pdn 0 ' 4001 2 8000)" rdma resource show mr mrn 4000-8000 pdn 0
}

@test "a record that only a large datagram holds is listed in full" {
	scene 'device a0 1' 'object srq 0 pad=20000 pdn=0' 'object srq 1 pad=30000 pdn=0' 'object srq 2 pdn=0'
	check srq 3 0 1
	prints 'dev a0 srqn 1 pdn 0 ' rdma resource show srq srqn 1
}

@test "a record too large for any datagram neither hangs nor hides the others" {
	scene 'device a0 1' 'object srq '{1,3,900}' pdn=0' 'object srq 2 pad=40000 pdn=0'
	run -0 --separate-stderr timeout 60 rdma resource show srq
	assert_output "$(lines 'dev a0 srqn '{'1 pdn 0',2,'3 pdn 0','900 pdn 0'}' ')"
	assert_equal "$stderr" 'warning: srq 2 of a0 has more QPs than the kernel can report; only its number is known'
}

@test "what an oversized record may hide is admitted" {
	scene 'device a0 1' 'object srq 2 pad=40000' 'object srq 9000000'
	run timeout 60 rdma resource show srq
	assert_line --partial 'also hides any srq of a0 with a number above'
}

@test "a device that goes in mid-listing is a failure, and does not hide the next" {
	scene 'device a0 1' 'lasting mr 5000 0 1 pad=40' 'vanish 2' 'device b0 1' 'object mr 7'
	run -1 --separate-stderr rdma resource show mr
	assert_equal "$stderr" 'error: device a0 was removed while it was being read'
	assert_equal "${lines[-1]}" 'dev b0 mrn 7 '
}

@test "a driver's failure to read an object is reported" {
	scene 'device a0 1' 'fail EIO qp_get'
	refuses 'Input/output error' rdma resource show qp
	refuses 'cannot read qp 7 of a0: Input/output error' rdma resource show qp lqpn 7
}

@test "the summary has a maximum where the kernel sends one" {
	scene 'device a0 1' 'reply res_get : summary{ kind{ kind_name=pd count=9 maximum=0x100000000 } \
		kind{ kind_name=ctx count=2 } kind{ kind_name=comp_cntr count=0 maximum=8 } }'
	prints '0: a0: pd 9/4294967296 ctx 2 comp_cntr 0/8 ' rdma resource
	prints $'[{"ifindex":0,"ifname":"a0","pd":9,"pd-max":4294967296,"ctx":2,"comp_cntr":0,"comp_cntr-max":8}\n]' rdma -j resource
}
