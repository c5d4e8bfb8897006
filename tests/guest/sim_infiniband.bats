# SPDX-License-Identifier: GPL-2.0-only
# seconds: 45
#
# rdma_sim's InfiniBand, judged by opensm, infiniband-diags and stock programs.
# The tests share one subnet, and each leaves it whole.

load helpers
load sim
load nvme

FAULTS=/sys/kernel/debug/rdma_sim
GUID=0x000000fffe00000 # and the number of the switch's port

setup_file() {
	add_subnet 3
	cat >"$BATS_FILE_TMPDIR/partitions" <<-END
		Default=0x7fff, ipoib : ALL=full;
		shared=0x1 : ALL=full;
		limited=0x2 : ALL=limited;
		mixed=0x3 : ${GUID}1=full, ${GUID}2=limited;
	END
}

teardown() {
	stop_background
	nvme_clear
}

teardown_file() {
	clear_scene
	[[ ! -e /run/netns/far ]] || ip netns delete far
}

manage() {
	start_opensm --Pconfig "$BATS_FILE_TMPDIR/partitions" --lmc 1
}

# field NAME COMMAND...: its value, in output such as "Name:.....value".
field() {
	"${@:2}" | sed -nE "s/^\s*$1:?\.+//p"
}

is_called() {
	[[ $(saquery -O "$1") == "$2" ]]
}

switch_lid() {
	field Lid smpquery -D portinfo 0,1 0
}

@test "ports start in INIT, and opensm gives them LIDs and P_Keys" {
	port_is INIT simib{0,1,2}
	assert_equal "$(lid_of simib1) $(</sys/class/infiniband/simib1/ports/1/link_layer)" '0 InfiniBand'
	manage
	port_is ACTIVE simib{0,1,2}
	run -0 ibstat simib1 1
	assert_line 'State: Active'
	assert_line 'Rate: 100'
	assert_line "Base lid: $(lid_of simib1)"
	assert_line 'LMC: 1'
	assert_line "SM lid: $(lid_of simib0)"
	assert_line "Port GUID: ${GUID}2"
	assert_equal "$(cat /sys/class/infiniband/simib1/ports/1/pkeys/[0-4] | sort | xargs)" \
		'0x0000 0x0002 0x0003 0x8001 0xffff'
	refute grep ERR "$OPENSM/log"
}

@test "ibnetdiscover, iblinkinfo, saquery and ibtracert see the subnet as it is" {
	local n lids=("$(lid_of simib0)" "$(lid_of simib1)" "$(lid_of simib2)") switch nodes links

	switch=$(switch_lid)
	printf 'node two' >/sys/class/infiniband/simib1/node_desc
	nodes=$(ibnetdiscover --ports) links=$(iblinkinfo --switches-only)
	for n in 1 2 3; do
		assert_regex "$nodes" "CA +${lids[n - 1]} +1 $GUID$n 4x EDR - SW +$switch +$n "
		assert_regex "$links" " $n\[  \] ==\( 4X +25.78125 Gbps Active/  LinkUp\)==> +${lids[n - 1]} "
	done
	assert_equal "$(grep -c ^CA <<<"$nodes") $(grep -c Down <<<"$links")" '3 251'
	# The port tells the subnet manager of its new name.
	await is_called "${lids[1]}" 'node two'
	assert_equal "$(field port_guid saquery NR | sort | xargs)" "${GUID}1 ${GUID}2 ${GUID}3 0x0200000000000001"
	assert_equal "$(field '(dlid|mtu|rate)' saquery --src-to-dst "${lids[1]}:${lids[2]}" | xargs)" "${lids[2]} 0x85 0x90"
	run -0 ibtracert "${lids[1]}" "${lids[2]}"
	assert_line --partial "[3] -> ca port {${GUID}3}[1]"
	assert_equal "$(field Lid smpquery --combined portinfo "$switch" 0,2)" "${lids[1]}"
}

@test "traffic goes by LID, with or without a GRH, and P_Keys are enforced" {
	sim_subnet simib0 simib1 by-lid with-grh path-bits partitions
	assert_equal "$(field PkeyViolations smpquery portinfo "$(lid_of simib1)")" 6
	sim_verbs simib1 simib2 send write read atomics uc-send events wrong-rkey no-peer no-buffer
	sim_verbs simib1 simib1 send
}

@test "ping-pong and perftest run between two devices" {
	local program

	for program in ibv_{rc,ud}_pingpong; do
		pair simib1 simib2 "$program" -e -c -s 1024 -n 50
		assert_output --partial '50 iters'
		refute_output --partial 'invalid data'
	done
	for program in ib_{send,write,read}_bw; do
		pair simib1 simib2 "$program" -F -n 20
		assert_output --regexp "remote address: LID $(printf '%#04x' "$(lid_of simib1)") .* 65536 +20 "
	done
}

@test "perfquery reads and clears both ends of a link, whose counters stop at their ceilings" {
	local lid switch words

	lid=$(lid_of simib2) switch=$(switch_lid)
	perfquery -R "$switch" 3
	perfquery -R "$lid" 1
	pair simib1 simib2 ib_write_bw -F -n 16 -s 65536
	# Each MAD adds 64 words to the megabyte.
	for words in "$(field PortXmitData perfquery "$lid" 1)" "$(field PortRcvData perfquery "$switch" 3)"; do
		((words >= 262144 && words < 262144 + 64 * 50)) || fail "$words words"
	done

	echo 65530 >$FAULTS/simib2/ports/1/symbol_errors
	assert_equal "$(field SymbolErrorCounter perfquery "$lid" 1)" 65530
	echo 10 >$FAULTS/simib2/ports/1/symbol_errors
	assert_equal "$(field SymbolErrorCounter perfquery "$lid" 1)" 65535
	perfquery -R "$lid" 1 0x1
	echo 2 >$FAULTS/simib2/ports/1/symbol_errors
	assert_equal "$(</sys/class/infiniband/simib2/ports/1/counters/symbol_error)" 2
	assert [ "$(field PortXmitData perfquery "$lid" 1)" -ge 262144 ]
	run ! perfquery "$lid" 2
}

@test "a pulled cable takes the link down at both ends, and the port comes back with its LID" {
	local lid

	lid=$(lid_of simib2)
	start_traffic simib1 simib2
	traffic connect write
	ip link set cable2 carrier off
	await port_is DOWN simib2
	assert_equal "$(field '(Phys)?LinkState' smpquery -D portinfo 0,1 3 | xargs)" 'Down Polling'
	traffic no-peer
	await grep -q "Removed port with GUID:${GUID}3" "$OPENSM/log"
	grep -q 'num:128 (Link state change)' "$OPENSM/log"

	ip link set cable2 carrier on
	await port_is ACTIVE simib2
	assert_equal "$(lid_of simib2) $(field LinkDownedCounter perfquery "$lid" 1)" "$lid 1"
	sim_verbs simib1 simib2 send
}

@test "ibportstate switches a port of the switch off and on" {
	ibportstate -C simib0 -D 0,1 3 disable >/dev/null
	port_is DOWN simib2
	ibportstate -C simib0 -D 0,1 3 enable >/dev/null
	await port_is ACTIVE simib2
}

# A subnet manager tries that when a link went down and up while it was looking.
@test "neither end of a link becomes active while the other is in INIT" {
	local adapter=(ibportstate -C simib0 -D '0,1,3' 1) switch=(ibportstate -C simib0 -D '0,1' 3)

	stop_opensm
	echo 1 | tee $FAULTS/simib2/port_{down,up}
	"${switch[@]}" arm
	run ! "${switch[@]}" active
	assert_equal "$(field LinkState "${switch[@]}")" Armed

	echo 1 | tee $FAULTS/simib2/port_{down,up}
	"${adapter[@]}" arm
	run ! "${adapter[@]}" active
	port_is ARMED simib2
	"${switch[@]}" arm
	"${adapter[@]}" active
	sim_verbs simib2 simib2 send

	manage
	sim_verbs simib1 simib2 send
}

@test "without opensm traffic goes on and a new link stays in INIT, until it is back" {
	local lids

	lids=$(cat /sys/class/infiniband/simib?/ports/1/lid)
	start_traffic simib0 simib1
	traffic connect
	stop_opensm
	ip link set cable2 down
	ip link set cable2 up
	await port_is INIT simib2
	traffic write
	run ! saquery -t 200 NR

	background "$BATS_TEST_TMPDIR/events" stdbuf -oL ibv_asyncwatch -d simib1
	await grep -q 'async event FD' "$BATS_TEST_TMPDIR/events"
	manage
	port_is ACTIVE simib2
	assert_equal "$(cat /sys/class/infiniband/simib?/ports/1/lid)" "$lids"
	await grep -q CLIENT_REREGISTER "$BATS_TEST_TMPDIR/events"
	traffic write
}

@test "rping and NVMe-oF run over IPoIB's addresses" {
	add_ipoib simib1 192.0.2.1/24
	add_ipoib simib2 192.0.2.2/24 far
	background "$BATS_TEST_TMPDIR/server" ip netns exec far rping -s -a 192.0.2.2 -C 3 -V
	await has_listener far
	await pings 192.0.2.2
	run -0 timeout 60 rping -c -a 192.0.2.2 -C 3 -V -v
	assert_output --partial rdma-ping-2

	nvme_serve 192.0.2.1
	nvme_connect 192.0.2.1
	nvme_read 192.0.2.1 20
	assert_equal "$(json 'resource show qp comm nvme_rdma' 'map(.ifname) | unique')" '["simib1"]'
}

@test "a device with several ports joins the subnet; one too many, or a GUID twice, is refused" {
	local ports=/sys/module/rdma_sim/parameters/ports

	ip link add twin up address 02:00:00:00:00:01 type dummy
	refuses 'already' rdma link add twin type simib netdev twin
	ip link set twin address 02:00:00:00:00:04
	echo 252 >$ports
	refuses 'No space' rdma link add twin type simib netdev twin
	echo 2 >$ports
	# Its first port lands here.
	ibportstate -C simib0 -D 0,1 4 disable >/dev/null
	rdma link add twin type simib netdev twin
	echo 1 >$ports
	await port_is ACTIVE twin
	await grep -q ACTIVE /sys/class/infiniband/twin/ports/2/state
	assert_equal "$(ibnetdiscover --ports | grep -c ^CA)" 5
	ip link delete twin
	await test ! -e /sys/class/infiniband/twin
}

@test "a second subnet manager with a higher priority takes over" {
	OSM_CACHE_DIR=$BATS_TEST_TMPDIR OSM_TMP_DIR=$BATS_TEST_TMPDIR background /dev/null \
		opensm -f "$BATS_TEST_TMPDIR/log" --priority 5 --lmc 1 -g ${GUID}2
	await grep -qx "$(</sys/class/infiniband/simib1/ports/1/lid)" /sys/class/infiniband/simib2/ports/1/sm_lid
	assert_regex "$(sminfo -C simib2)" 'priority 5 state 3 SMINFO_MASTER'
	port_is ACTIVE simib{0,1,2}
}

@test "an M_Key shuts out those who lack it" {
	local lid

	stop_opensm
	echo 2 >/sys/module/rdma_sim/parameters/ports
	ip link add twin up type dummy
	add_device simib twin twin
	echo 1 >/sys/module/rdma_sim/parameters/ports
	echo 1 >$FAULTS/twin/port_down
	printf '%s\n' 'm_key 0x1234' 'm_key_protection_level 2' >"$BATS_TEST_TMPDIR/settings"
	start_opensm --config "$BATS_TEST_TMPDIR/settings"
	lid=$(lid_of simib2)
	run ! smpquery -C simib1 -t 100 portinfo "$lid"
	assert [ "$(field MkeyViolations smpquery -C simib1 -y 0x1234 portinfo "$lid")" -gt 0 ]

	# A port that is down has got no key, and must be no way round its neighbour's.
	await grep -q ACTIVE /sys/class/infiniband/twin/ports/2/state
	smpquery -C twin -P 1 -D portinfo 0 1 >/dev/null
	run ! smpquery -C twin -P 1 -t 100 -D portinfo 0 2
	smpquery -C twin -P 1 -y 0x1234 -D portinfo 0 2 >/dev/null
}
