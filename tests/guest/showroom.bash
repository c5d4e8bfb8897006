# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# The scene of `make demo` and `make shell`.

# shellcheck source=scene.bash
. "${BASH_SOURCE[0]%/*}/scene.bash"
# shellcheck source=nvme.bash
. "${BASH_SOURCE[0]%/*}/nvme.bash"

NVME_ADDRESS=198.51.100.1

set_up_showroom() {
	echo "Linux $GUEST_RELEASE: making sim0, a simulated RDMA device, and rxe0, with an NVMe-oF disk."
	add_device sim sim0 d0 192.0.2.1/24
	add_device rxe rxe0 d1 $NVME_ADDRESS/24
	nvme_serve $NVME_ADDRESS
	nvme_connect $NVME_ADDRESS
	DISK=$(nvme_disk $NVME_ADDRESS)
	export DISK
}

# perftest PROGRAM [OPTION]...: run its server and its client on sim0.
perftest() (
	local port=$((20000 + BASHPID % 10000))

	set -- "$@" -d sim0 -x "$(gid_index sim0)" -p $port -F
	"$@" >/dev/null &
	trap 'kill $! 2>/dev/null' EXIT
	await listens $port && "$@" 127.0.0.1 && wait $!
)
