# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# NVMe over Fabrics, with host and target in the same guest: the traffic that
# keeps kernel CQs busy. Load scene.bash first.

NVME_TARGET=/sys/kernel/config/nvmet

# nvme_serve ADDRESS: offer a null disk on the RDMA device that has this IPv4 address.
nvme_serve() {
	local subsystem=$NVME_TARGET/subsystems/$1 port=$NVME_TARGET/ports/1

	[[ -d /sys/module/nvmet_rdma ]] || modprobe -a nvme-rdma nvmet-rdma null_blk
	[[ -d $NVME_TARGET ]] || mount -t configfs configfs /sys/kernel/config
	while [[ -d $port ]]; do
		port=${port%/*}/$((${port##*/} + 1))
	done
	mkdir "$subsystem" "$subsystem/namespaces/1" "$port"
	echo 1 >"$subsystem/attr_allow_any_host"
	printf /dev/nullb0 >"$subsystem/namespaces/1/device_path"
	echo 1 >"$subsystem/namespaces/1/enable"
	echo ipv4 >"$port/addr_adrfam"
	echo rdma >"$port/addr_trtype"
	echo "$1" >"$port/addr_traddr"
	echo 4420 >"$port/addr_trsvcid"
	ln -s "$subsystem" "$port/subsystems/"
}

# nvme_disk ADDRESS: print the block device that nvme_connect made.
nvme_disk() {
	local disk

	for disk in /sys/block/nvme*; do
		[[ -b /dev/${disk##*/} && $(<"$disk/device/subsysnqn") == "$1" ]] || continue
		echo "/dev/${disk##*/}"
		return
	done
	return 1
}

# nvme_connect ADDRESS: with one I/O queue, and keep-alives so rare that an idle disk is silent.
nvme_connect() {
	local target=transport=rdma,traddr=$1,trsvcid=4420,nqn=$1

	echo "$target,host_traddr=$1,nr_io_queues=1,keep_alive_tmo=86400" >/dev/nvme-fabrics
	await nvme_disk "$1" >/dev/null
}

# nvme_read ADDRESS COUNT: so many reads of 4 KiB, one after another.
nvme_read() {
	dd if="$(nvme_disk "$1")" of=/dev/null bs=4k count="$2" iflag=direct status=none
}

# Remove every connection and target; call it before clear_scene.
nvme_clear() {
	local path

	for path in /sys/class/nvme/*/delete_controller; do
		[[ ! -e $path ]] || echo 1 >"$path"
	done
	for path in "$NVME_TARGET"/ports/*/subsystems/*; do
		[[ ! -L $path ]] || rm "$path"
	done
	for path in "$NVME_TARGET"/{ports/*,subsystems/*/namespaces/*,subsystems/*}; do
		[[ ! -d $path ]] || rmdir "$path"
	done
}
