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
}

teardown() {
	nvme_clear
}

teardown_file() {
	clear_scene
	modprobe -r null_blk
	modprobe null_blk
}

# Small writes travel inside the command; large ones are fetched by RDMA READ.
@test "NVMe over Fabrics passes fio with verification" {
	nvme_serve $ADDRESS
	nvme_connect $ADDRESS
	run -0 fio --name=verify --filename="$(nvme_disk $ADDRESS)" --size=8M --rw=randwrite \
		--bssplit=4k/60:64k/30:512k/10 --direct=1 --ioengine=libaio --iodepth=16 \
		--verify=crc32c --verify_state_save=0 --randrepeat=0 --thread
	assert_line --regexp 'READ: .* io=[0-9]+KiB'
}
