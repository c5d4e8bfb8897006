# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# Sets scenes in the guest, for the tests, the demo and the benchmarks alike.
# Puts our `rdma` and the test programs first on PATH; $IPROUTE2 is Debian's.

if [[ -z ${RDMA_TEST_GUEST:-} ]]; then
	echo "This loads kernel modules: run it through tests/guest/run." >&2
	exit 1
fi

# Each test inherits these from its file, which saves it four emulated forks.
if [[ -z ${MODULES:-} ]]; then
	ROOT=$(readlink -f "${BASH_SOURCE[0]%/*}/../..")
	BUILD=$(cd "$ROOT" && readlink -f "${BUILD:-build}")
fi
export ROOT BUILD IPROUTE2=/usr/bin/rdma MODULES=$BUILD/kernel/$GUEST_RELEASE
[[ $PATH == "$BUILD":* ]] || export PATH=$BUILD:$BUILD/tests/bin:$PATH

# await COMMAND...: retry until it succeeds, for at most $AWAIT_SECONDS.
await() {
	local deadline=$((SECONDS + ${AWAIT_SECONDS:-60} * ${SLOWDOWN:-1}))

	until "$@"; do
		if ((SECONDS > deadline)); then
			echo "gave up waiting for: $*" >&2
			return 1
		fi
		sleep 0.05
	done
}

# listens PORT: some TCP socket does.
listens() {
	grep -qs "$(printf ':%04X 0*:0000 0A' "$1")" /proc/net/tcp /proc/net/tcp6
}

# load_sim [PARAMETER=VALUE]...
# shellcheck disable=SC2120 # some tests pass parameters
load_sim() {
	[[ ! -d /sys/module/rdma_sim ]] || return 0
	modprobe -a ib_uverbs rdma_ucm
	insmod "$MODULES/rdma_sim.ko" "$@"
}

load_siw() {
	[[ ! -d /sys/module/siw ]] || return 0
	if [[ ! -e $GUEST_KERNEL/siw.ko ]]; then
		echo "siw is not built: run 'tests/guest/siw $GUEST_SERIES' on the host" >&2
		return 1
	fi
	# shellcheck disable=SC2046 # several names
	modprobe -a rdma_ucm $(modinfo -F depends "$GUEST_KERNEL/siw.ko" | tr , ' ')
	insmod "$GUEST_KERNEL/siw.ko"
}

# add_netdev NAME ADDRESS/PREFIX
add_netdev() {
	[[ -d /sys/module/dummy ]] || modprobe dummy numdummies=0
	ip -batch - <<-END
		link add $1 type dummy
		address add $2 dev $1
		link set $1 up
	END
}

# gid_index DEV: the index of the device's first RoCE v2 GID with an IPv4 address.
gid_index() {
	local port=/sys/class/infiniband/$1/ports/1 index gid

	for index in {0..15}; do
		read -r gid 2>/dev/null <"$port/gids/$index" || continue
		if [[ $gid == 0000:0000:0000:0000:0000:ffff:* ]]; then
			echo "$index"
			return 0
		fi
	done
	return 1
}

# add_device rxe|sim|simib|siw NAME NETDEV [ADDRESS/PREFIX]: with an address, make the netdev too.
add_device() {
	case $1 in
	sim | simib) load_sim ;;
	siw) load_siw ;;
	*) [[ -d /sys/module/rdma_rxe ]] || modprobe -a rdma_rxe rdma_ucm ;;
	esac
	[[ -z ${4:-} ]] || add_netdev "$3" "$4"
	$IPROUTE2 link add "$2" type "$1" netdev "$3"
	# The GID of an iWARP or InfiniBand port is made of its MAC address, and is there at once.
	[[ $1 == siw || $1 == simib ]] || await gid_index "$2" >/dev/null
}

OPENSM=/dev/shm/opensm

# add_subnet COUNT: simib0 and so on, whose cables are the netdevs cable0 and so on.
add_subnet() {
	local n

	load_sim
	[[ -d /sys/module/dummy ]] || modprobe dummy numdummies=0
	[[ -d /sys/module/ib_umad ]] || modprobe ib_umad
	for ((n = 0; n < $1; n++)); do
		ip link add cable$n up address "$(printf '02:00:00:00:00:%02x' $((n + 1)))" type dummy
		add_device simib simib$n cable$n
	done
}

# port_is STATE DEV...
port_is() {
	local device

	for device in "${@:2}"; do
		[[ $(<"/sys/class/infiniband/$device/ports/1/state") == *": $1" ]] || return
	done
}

# start_opensm [OPTION]...: on simib0, until every port that has a link is active. It logs to $OPENSM/log.
# shellcheck disable=SC2120 # some tests pass options
start_opensm() {
	mkdir -p $OPENSM
	OSM_CACHE_DIR=$OPENSM OSM_TMP_DIR=$OPENSM setsid -f opensm -e -f $OPENSM/log -d 2 \
		-g "0x$(tr -d : </sys/class/infiniband/simib0/node_guid)" "$@" >$OPENSM/output 2>&1 3>&-
	await grep -qs 'SUBNET UP' $OPENSM/log
}

has_no_subnet_manager() {
	! grep -qsx '0x.......[2367abef]' /sys/class/infiniband/simib*/ports/1/cap_mask
}

stop_opensm() {
	[[ -d $OPENSM ]] || return 0
	pkill -KILL -x opensm || true
	await has_no_subnet_manager
	rm -r $OPENSM
}

# lid_of DEV
lid_of() {
	echo $(($(<"/sys/class/infiniband/$1/ports/1/lid")))
}

# add_ipoib DEV ADDRESS/PREFIX [NAMESPACE]: names the netdev DEV_ip. Two addresses of one
# namespace would reach each other without the subnet.
add_ipoib() {
	local netdevs ip=(ip ${3:+-n "$3"})

	[[ -d /sys/module/ib_ipoib ]] || modprobe ib_ipoib
	netdevs=("/sys/class/infiniband/$1/device/net"/*)
	[[ -z ${3:-} || -e /run/netns/$3 ]] || ip netns add "$3"
	ip link set "${netdevs[0]##*/}" name "$1_ip" ${3:+netns "$3"}
	"${ip[@]}" -batch - <<-END
		address add $2 dev $1_ip
		link set $1_ip up
	END
	await has_carrier "$1_ip" "${ip[@]}"
}

# pings ADDRESS: IPoIB may lose the first ARP request while it joins its groups.
pings() {
	busybox ping -q -c 1 -W 1 "$1"
}

# has_carrier NETDEV IP_COMMAND...
has_carrier() {
	[[ $("${@:2}" link show "$1") == *'state UP'* ]]
}

# Remove every device and dummy netdev, and opensm. Whatever had them open must have ended. A cgroup
# with a limit must still exist: Linux would unlink the limit from freed memory.
clear_scene() {
	local paths=(/sys/class/infiniband/*) n

	[[ ! -d /sys/module/ib_ipoib ]] || rmmod ib_ipoib
	# The subnet manager's port goes last: IPoIB waits long for it to confirm a group's leaving.
	for ((n = ${#paths[@]} - 1; n >= 0; n--)); do
		[[ ! -e ${paths[n]} ]] || $IPROUTE2 link delete "${paths[n]##*/}"
	done
	stop_opensm
	[[ ! -d /sys/module/dummy ]] ||
		ip -o link show type dummy | awk -F': ' '{ print "link delete", $2 }' | ip -batch -
}

# nobody COMMAND...: run it without privileges.
nobody() {
	(become_nobody "$@")
}

# The same in place of this shell. Our programs may lie in a private folder.
become_nobody() {
	local program

	program=$(command -v "$1")
	exec setpriv --reuid 65534 --regid 65534 --clear-groups /proc/self/fd/9 "${@:2}" 9<"$program"
}
