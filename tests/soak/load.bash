# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# The load of the soak: each step_* function is repeated by a worker of its own.
# sim0, rxe0, simib0 and simib1 stay throughout; the other devices come and go.

# pick WORD...: one of them, in $picked. A subshell would not move RANDOM on.
pick() {
	shift $((RANDOM % $#))
	picked=$1
}

# expect STATUSES COMMAND...: any other status is a crash, a hang (124) or a wrong refusal.
expect() {
	local status=0 errors

	errors=$(timeout -k 10 120 "${@:2}" 2>&1 >/dev/null) || status=$?
	[[ " $1 " == *" $status "* ]] || fault "${*:2}: status $status: $errors"
}

# A process with objects of every kind, which lives until step_kill picks it.
start_victim() {
	pick churn=qp churn=mr heirs=1 leak unheard
	hold "$1" qp=$((1 + RANDOM % 40)),rc,rts qp=2,ud,err mr=$((1 + RANDOM % 200)) srq=1 name=victim \
		"$picked" &>/dev/null &
	disown
}

any_victim() {
	local victims

	mapfile -t victims < <(pgrep -x victim)
	((${#victims[@]})) && pick "${victims[@]}"
}

step_kill() {
	pick sim0 rxe0 simib0
	start_victim "$picked"
	sleep 0.$((RANDOM % 10))
	while (($(pgrep -cx victim) > 4)) && any_victim; do
		kill -KILL "$picked" 2>/dev/null || true
	done
}

# sim takes a device from its users; rxe waits for them, so they are killed meanwhile.
step_devices() {
	local type name user

	pick sim simib rxe
	type=$picked name=brief_$picked
	add_netdev brief 203.0.113.1/24
	expect 0 rdma link add "$name" type "$type" netdev brief
	[[ $type == rxe ]] || expect 0 rdma statistic qp set link "$name/1" auto type,pid on
	hold "$name" qp=10 mr=50 &>/dev/null &
	user=$!
	disown
	sleep 0.$((RANDOM % 10))
	expect 0 rdma dev set "$name" name "renamed_$type.$BASHPID.$SECONDS.$RANDOM"
	sleep 0.$((RANDOM % 10))
	[[ $type != rxe ]] || kill -KILL $user
	((RANDOM % 2)) || expect 0 rdma link delete "$(basename /sys/class/infiniband/renamed*)"
	expect 0 ip link delete brief
	kill -KILL $user 2>/dev/null || true
	await only_lasting_devices
}

only_lasting_devices() {
	local devices=(/sys/class/infiniband/*)

	((${#devices[@]} == 4))
}

step_traffic() {
	expect 0 dd if="$DISK" of=/dev/null bs=4k count=200 iflag=direct
	expect 0 cm_peer accept 192.0.2.1 7000 5 0 cm_peer connect 192.0.2.1 7000 5 60000
	expect 0 cm_peer connect 192.0.2.1 7001 2 60000
}

# Traffic of each kind through the switch; now and then, a cable is pulled first.
step_subnet() {
	if ((RANDOM % 4 == 0)); then
		ip link set cable1 carrier off
		await port_is DOWN simib1
		ip link set cable1 carrier on
		await port_is_up simib1
		# opensm ignores frequent traps, and can then miss a change in the middle of a sweep.
		pkill -HUP -x opensm
		await port_is ACTIVE simib1
	fi
	await ping_over_ipoib || { describe_subnet || true; fault 'IPoIB carries nothing'; }
	expect 0 sim_xrc simib1 transfers
	# Debian's 6.1 has no udmabuf.
	[[ $GUEST_RELEASE == 6.1.* ]] || expect 0 sim_dmabuf simib0 transfers
	expect 0 perfquery -C simib0 -t 10000 "$(lid_of simib1)" 1
}

port_is_up() {
	! port_is DOWN "$1"
}

ping_over_ipoib() {
	busybox ping -c 1 -W 1 "$IPOIB.2" >/dev/null
}

describe_subnet() {
	rdma link
	ip -s link show simib0_ip
	ip -n far -s link show simib1_ip
	ip neighbour
	ip -n far neighbour
	smpquery -C simib0 -D portinfo 0,1 2 | grep State
	ibroute -C simib0 -D 0,1
	ibroute -C simib0 -D 0,1 -M | cut -c -40
	tail -n 30 "$OPENSM/log"
}

LISTINGS=(dev link 'resource show' 'resource show '{qp,cq,mr,pd,ctx,srq,cm_id} 'resource show qp count by comm,state'
	'resource show mr sort mrlen desc limit 5' 'statistic show' 'statistic qp show' 'statistic mr'
	usage 'usage by cgroup' 'gid show' topo 'conn interval 0.1')

BRIEF='(brief|renamed)_'
# rxe refuses to describe a port whose netdev has gone, until the device has followed it.
HAS_GONE="device ${BRIEF}[^ ]* was re(moved|named)|cannot read port ${BRIEF}rxe[^ ]*: No such device"

# Under churn a listing fails only for a device that goes under it, and JSON is always whole.
step_listing() {
	local words

	pick "${LISTINGS[@]}"
	read -ra words <<<"$picked"
	pick -dd -dd -dd -j
	timeout -k 10 120 rdma "$picked" "${words[@]}" >listing 2>listing.err ||
		[[ $? == 1 && $(<listing.err) =~ $HAS_GONE ]] ||
		fault "rdma $picked ${words[*]}: $(<listing.err)"
	[[ $picked != -j ]] || jq -e arrays listing >/dev/null || fault "rdma -j ${words[*]}: no JSON"
}

# The process may be gone by now, and the doctor may find fault with it.
step_query() {
	local pid

	any_victim || return 0
	pid=$picked
	pick ctx pd mr qp
	expect '0 1' rdma query "$picked" pid "$pid"
	((RANDOM % 10)) || expect '0 2' rdma doctor
	((RANDOM % 10)) || expect '0 1' rdma trace wr pid "$pid" duration 1
}

step_snapshot() {
	[[ ! -e new.rdma ]] || mv new.rdma old.rdma
	expect 0 rdma snapshot new.rdma interval 0.1
	expect '0 1' rdma -S new.rdma usage
	[[ ! -e old.rdma ]] || expect '0 1 2' rdma diff old.rdma new.rdma
	sleep 2
}

step_scrape() {
	expect 0 curl -sSf "http://$EXPORTER/metrics"
	sleep 0.2
}
