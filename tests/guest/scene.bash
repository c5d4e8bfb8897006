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

# add_device rxe|sim|siw NAME NETDEV [ADDRESS/PREFIX]: with an address, make the netdev too.
add_device() {
	case $1 in
	sim) load_sim ;;
	siw) load_siw ;;
	*) [[ -d /sys/module/rdma_rxe ]] || modprobe -a rdma_rxe rdma_ucm ;;
	esac
	[[ -z ${4:-} ]] || add_netdev "$3" "$4"
	$IPROUTE2 link add "$2" type "$1" netdev "$3"
	# An iWARP port has one GID, made of its MAC address, and has it at once.
	[[ $1 == siw ]] || await gid_index "$2" >/dev/null
}

# Remove every device and dummy netdev. Whatever had them open must have ended. A cgroup
# with a limit must still exist: Linux would unlink the limit from freed memory.
clear_scene() {
	local path

	for path in /sys/class/infiniband/*; do
		[[ ! -e $path ]] || $IPROUTE2 link delete "${path##*/}"
	done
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
