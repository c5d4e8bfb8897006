# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# A root that has nothing but the static command, /proc, /sys and /dev.

# shellcheck source=headline.bash
. "${BASH_SOURCE[0]%/*}/headline.bash"

BARE=/run/bare

make_bare_root() {
	local folder

	install -D "$BUILD/static/rdma" $BARE/rdma
	for folder in proc sys dev; do
		mkdir $BARE/$folder
		mount --rbind /$folder $BARE/$folder
	done
}

installed() {
	env -i /usr/sbin/chroot $BARE /rdma "$@"
}

# traces_reads DEV: there is no program in that root for the tracer to run, so the reads come from outside.
traces_reads() {
	background "$BATS_TEST_TMPDIR/reads" read_forever
	run -0 installed trace cq duration 1
	assert_output --regexp "dev $1 .*completions [1-9][0-9]"
}

read_forever() {
	exec dd if="$(nvme_disk 192.0.2.1)" of=/dev/null bs=4k iflag=direct
}
