# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash

# shellcheck source=../../guest/helpers.bash
. "${BASH_SOURCE[0]%/*}/../../guest/helpers.bash"
# shellcheck source=../../guest/nvme.bash
. "${BASH_SOURCE[0]%/*}/../../guest/nvme.bash"

# installed WORD...: the rdma that a fresh login would find, where the checkout is empty.
installed() {
	# shellcheck disable=SC2016 # the inner shell expands them
	env -i -C / PATH=/usr/local/bin:/usr/bin:/bin unshare --mount \
		sh -c 'mount -t tmpfs none "$0" && exec rdma "$@"' "$ROOT" "$@"
}

# traces_reads DEV: of the disk at 192.0.2.1.
traces_reads() {
	run -0 installed trace cq -- dd if="$(nvme_disk 192.0.2.1)" of=/dev/null count=100 iflag=direct
	assert_output --regexp "dev $1 .*completions [1-9][0-9][0-9]"
}

# The three main commands, once rdma_sim can be had.
headline_commands_work() {
	add_netdev d0 192.0.2.1/24
	modprobe rdma_ucm
	installed link add sim0 type sim netdev d0
	await gid_index sim0
	installed statistic qp set link sim0/1 auto type,pid on
	start_holder sim0 qp=3,rc,rts
	run -0 installed statistic qp show
	assert_output --regexp "^link sim0/1 cntn [0-9]+ .*pid $HOLDER comm hold"
	run -0 installed res show
	assert_output --regexp '^[0-9]+: sim0: pd 2 cq 2 qp 4 '

	nvme_serve 192.0.2.1
	nvme_connect 192.0.2.1
	traces_reads sim0
}
