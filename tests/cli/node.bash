# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# shellcheck disable=SC2153 # nic.bash sets DEV and PORT
#
# A made-up GPU node, after an H100 server with ConnectX-7. Load nic.bash first.
# Rail N, from 0, has the root bus (N+1)0 and a switch, and on that the NIC at (N+1)3 and the GPU
# at (N+1)4. mlx5_8 and mlx5_9 are the two ports of another card, of which the second is uncabled.

PCI=root/sys/bus/pci/devices
GEN5='32.0 GT/s PCIe'

# poke ADDRESS OFFSET HEX: into its configuration space.
poke() {
	# shellcheck disable=SC2001 # each pair of digits
	printf '%b' "$(sed 's/../\\x&/g' <<<"$3")" | dd of="$PCI/$1/config" bs=1 seek=$(($2)) conv=notrunc status=none
}

# pci PATH CLASS ID DRIVER [NAME=VALUE]...: a function, whose path below /sys/devices ends in its address.
pci() {
	local address=${1##*/} folder=root/sys/devices/$1 socket=$((0x${1:8:1} > 4))

	fill "$folder" "uevent=DRIVER=$4"$'\n'"PCI_CLASS=$2"$'\n'"PCI_ID=$3"$'\n'"PCI_SLOT_NAME=$address" \
		{current,max}_link_{speed="$GEN5",width=16} numa_node=$socket local_cpulist=$((socket * 1000))-$((socket * 1000 + 999)) \
		aer_dev_{correctable='TOTAL_ERR_COR 2',fatal='TOTAL_ERR_FATAL 0',nonfatal='TOTAL_ERR_NONFATAL 0'} "${@:5}"
	cp config "$folder"
	ln -s "../../../devices/$1" "$PCI/$address"
}

# PCI Express at 0x60, with read requests of 4096 bytes, and ACS at 0x100 with source validation alone.
make_config() {
	mkdir -p "$PCI/blank"
	truncate -s 4096 "$PCI/blank/config"
	poke blank 0x06 10
	poke blank 0x34 60
	poke blank 0x60 100002000000000030590000
	poke blank 0x100 0d0001005f000100
	mv "$PCI/blank/config" .
	rmdir "$PCI/blank"
}

# mlx5 NUMBER PATH BOARD ib|roce [NETDEV_WORD]...: a device on the PCI function at PATH.
mlx5() {
	local name=mlx5_$1 gid

	nic "$name" 1 mlx5_core
	rm -r "${DEV:?}/device"
	ln -s "../../../devices/$2" "$DEV/device"
	fill "$DEV" "board_id=$3" hca_type=MT4129
	fill "$DEV/.fake" "attrs=protocol=$4 fw=28.41.1000" "node=uverbs$1" "port=phys_state=5"
	ln -s /dev/null "root/dev/infiniband/uverbs$1"
	own {req_cqe_error,req_cqe_flush_error}=80 {req_{transport,rnr}_retries_exceeded,out_of_buffer,packet_seq_err}=0 roce_adp_retrans=3
	standard "${STANDARD[@]/%/=0}" port_xmit_wait=2489603687 port_rcv_errors=14 port_rcv_switch_relay_errors=1
	if [[ $4 == ib ]]; then
		printf -v gid fe80::%x $(($1 + 1))
		fill "$PORT/gids" "0=$gid"
		fill "$PORT/gid_attrs/types" '0=IB/RoCE v1'
		fill "$PORT/gid_attrs/ndevs" 0=EINVAL
		fill "$PORT/pkeys" 0=0xffff 1=0x0000
		fill "$DEV/device/net/ib$1"
		fill "root/sys/class/net/ib$1" dev_port=0
		fill netdevs "ib$1=guid=$(($1 + 1)) ${*:5}"
		return
	fi
	fill "$DEV/.fake" "netdev=eth$1"
	fill netdevs "eth$1=mtu=9000 losses=1 ${*:5}"
	[[ ${*:5} =~ address=([0-9.]+) ]] || return 0
	fill "$PORT/gids" 0=fe80::1 "1=::ffff:${BASH_REMATCH[1]}" "2=::ffff:${BASH_REMATCH[1]}" 3=::
	fill "$PORT/gid_attrs/types" {0,1}'=IB/RoCE v1' '2=RoCE v2'
	fill "$PORT/gid_attrs/ndevs" {0,1,2}"=eth$1"
}

# pull DEVICE: its cable.
pull() {
	fill "class/$1/.fake" state=1 port=phys_state=2
}

# rail N ib|roce
rail() {
	local bus=$(($1 + 1)) top switch

	top=pci0000:${bus}0/0000:${bus}0:01.0 switch=$top/0000:${bus}1:00.0
	for path in "$top" "$switch" "$switch/0000:${bus}2:0"{0,1}.0; do
		pci "$path" 60400 1000:C030 pcieport
	done
	# The kernel has the root ports redirect, which costs nothing below them.
	poke "0000:${bus}0:01.0" 0x106 1d00
	# A GPU at rest slows its link.
	pci "$switch/0000:${bus}2:01.0/0000:${bus}4:00.0" 30200 10DE:2330 nvidia 'current_link_speed=2.5 GT/s PCIe'
	pci "$switch/0000:${bus}2:00.0/0000:${bus}3:00.0" 20700 15B3:1021 mlx5_core sriov_numvfs=0
	fill "$PCI/0000:${bus}3:00.0/iommu_group" type=identity
	if [[ $2 == ib ]]; then
		mlx5 "$1" "$switch/0000:${bus}2:00.0/0000:${bus}3:00.0" MT_0000000838 ib
		return
	fi
	mlx5 "$1" "$switch/0000:${bus}2:00.0/0000:${bus}3:00.0" MT_0000000838 roce "address=10.0.$1.1/24" pfc=8 dscp=26:3
	fill "root/sys/kernel/config/rdma_cm/mlx5_$1/ports/1" default_roce_tos=106
	fill "root/sys/class/net/eth$1/ecn/roce_np/enable" {0..7}=1
	fill "root/sys/class/net/eth$1/ecn/roce_rp/enable" {0..7}=1
}

# vfs COUNT ib|roce: idle ones of the first rail, from mlx5_10 on. Every other is down.
vfs() {
	local card=pci0000:10/0000:10:01.0/0000:11:00.0/0000:12:00.0 i address

	fill "$PCI/0000:13:00.0" "sriov_numvfs=$1"
	for ((i = 0; i < $1; i++)); do
		printf -v address 0000:13:%02x.%x $((1 + i / 8)) $((i % 8))
		pci "$card/$address" 20700 15B3:101E mlx5_core current_link_{speed=Unknown,width=0}
		ln -s ../0000:13:00.0 "$PCI/$address/physfn"
		mlx5 $((10 + i)) "$card/$address" MT_0000000838 "$2"
		((i % 2)) || pull "mlx5_$((10 + i))"
	done
}

# gpu_node ib|roce RAILS VFS: in the current folder, ready to be plugged.
gpu_node() {
	local port=pci0000:90/0000:90:01.0 i

	mkdir -p "$PCI" root/dev/infiniband root/sys/module/nvidia_peermem
	make_config
	ln -s /dev/null root/dev/infiniband/rdma_cm
	fill root/dev kmsg
	mkdir -p root/proc/self/root
	ln -s ../../../dev root/proc/self/root
	fill root/sys/fs/cgroup cgroup.controllers=rdma
	fill root/proc uptime=864000.00 $'cpuinfo=processor: 0\nflags: fpu vme'
	fill root/proc/driver/nvidia 'version=NVRM version: NVIDIA UNIX x86_64 Kernel Module  550.54.15'
	for ((i = 0; i < $2; i++)); do
		rail $i "$1"
	done
	pci pci0000:00/0000:00:1c.0 30000 1A03:2000 ast
	pci $port 60400 8086:352A pcieport
	for i in 0 1; do
		pci "$port/0000:91:00.$i" 20000 15B3:A2DC mlx5_core
		((i)) || mlx5 8 "$port/0000:91:00.0" MT_0000000884 roce address=10.9.0.1/16
		((!i)) || mlx5 9 "$port/0000:91:00.1" MT_0000000884 roce
		fill "$PORT" 'rate=200 Gb/sec (2X NDR)'
	done
	pull mlx5_9
	vfs "$3" "$1"
	nic smi0 - mlx5_core
	fill "$DEV/.fake" 'attrs=protocol=ib dev_type=1 parent=mlx5_0' state=2 node=-
	echo tells-maxima >lines
}

# use_node NAME: a copy of one that setup_file has made.
use_node() {
	cd "$BATS_TEST_TMPDIR" && cp -a "$BATS_FILE_TMPDIR/$1/." .
}

# make_node NAME WORD...: for that.
make_node() {
	mkdir "$BATS_FILE_TMPDIR/$1"
	(cd "$BATS_FILE_TMPDIR/$1" && gpu_node "${@:2}")
}

# pciutils' own, on the made-up tree.
setpci() {
	command setpci -A linux-sysfs -O "sysfs.path=$PWD/root/sys/bus/pci" "$@"
}

# examine [WORD]...: $output has a line "SEVERITY CHECK SUBJECT: MESSAGE" for each finding but
# the notes on spare ports, and the file "findings" has the JSON.
examine() {
	plug
	status=0
	rdma -j doctor interval 0.001 "$@" >findings || status=$?
	((status != 1))
	output=$(jq -r '.[] | select(.severity) | select(.message | contains("nothing shows that it is needed") | not) |
		"\(.severity) \(.check) \(.subject): \(.message)"' findings)
}

# finds_only PATTERN [WORD]...: that one finding, which has a remedy.
finds_only() {
	examine "${@:2}"
	# shellcheck disable=SC2053 # a pattern
	[[ $output == $1* && $output != *$'\n'* ]] || fail "wanted only '$1', got: $output"
	assert_equal "$(jq 'all(.is_command != (.remedy | startswith("a person must look: ")))' findings)" true
}

finds_nothing() {
	examine "$@"
	assert_equal "$status $output" '0 '
}

# remedy_works [WORD]...: run the last finding's command on the made-up files.
remedy_works() {
	local command

	command=$(jq -r 'map(select(.is_command))[0].remedy // "false"' findings)
	eval "${command// \/sys\// root/sys/}"
	finds_nothing "$@"
}
