# SPDX-License-Identifier: GPL-2.0-only
#
# rdma_sim under kernel consumers, which post from atomic context and register memory as they go.

load helpers
load nvme

ADDRESS=192.0.2.1

setup_file() {
	add_device sim sim0 d0 $ADDRESS/24
	modprobe -r null_blk
	modprobe null_blk memory_backed=1
	modprobe -a nvme-rdma nvmet-rdma
	nvme_serve $ADDRESS
	nvme_connect $ADDRESS
}

teardown_file() {
	nvme_clear
	clear_scene
	modprobe -r null_blk
	modprobe null_blk
}

@test "NVMe over Fabrics reads back what it wrote" {
	local data=$BATS_TEST_TMPDIR/data disk size

	disk=$(nvme_disk $ADDRESS)
	# Small writes travel inside the command; large ones are fetched by RDMA READ.
	for size in 4096 524288; do
		head -c 1M /dev/urandom >"$data"
		dd if="$data" of="$disk" bs=$size oflag=direct status=none
		dd if="$disk" bs=$size count=$((1048576 / size)) iflag=direct status=none | cmp - "$data"
	done
}
