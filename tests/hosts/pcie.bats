# SPDX-License-Identifier: GPL-2.0-only
# kernels: 6.12
# machine: pcie
# shellcheck disable=SC2154 # doctor.bash sets output
#
# doctor and topo on a real kernel's PCI tree. The guest has no NIC, so a software device's
# netdev gets the function beside the GPU as its parent.

load ../guest/helpers
load ../guest/doctor

PCI=/sys/bus/pci/devices
ROOT_PORT=0000:00:10.0 CARD=0000:03:00.0 GPU=0000:04:00.0

setup_file() {
	add_device rxe rxe0 d0 192.0.2.1/24
	mkdir /run/d0
	ln -s $PCI/$CARD /run/d0/device
	mount --bind /run/d0 /sys/class/net/d0
	sed 's/ hypervisor//' /proc/cpuinfo >/run/cpuinfo
}

teardown() {
	! mountpoint -q /proc/cpuinfo || umount /proc/cpuinfo
}

teardown_file() {
	umount /sys/class/net/d0
	clear_scene
}

# inject ADDRESS UNCORRECTED CORRECTED: the status bits of an error, for the kernel's aer_inject.
inject() {
	python3 -c 'import os, struct, sys
os.write(os.open("/dev/aer_inject", os.O_WRONLY), struct.pack("BBB7I", *map(int, sys.argv[1:]), 0, 0, 0, 0, 0))' \
		$((16#${1:5:2})) $((16#${1:8:2})) "${1:11}" $(($2)) $(($3))
}

@test "topo agrees with lspci, and finds the GPU on the same switch" {
	local link

	link=$(lspci -vvs $CARD | sed -En 's|.*LnkSta:\s+Speed ([0-9.]+)GT/s.*Width x([0-9]+).*|\1,\2|p')
	assert_equal "$(json topo '.[] | [.ifname, .netdev, .pci, .pcie_speed, .pcie_width, .nearest_via, .nearest]')" \
		"[\"rxe0\",\"d0\",\"$CARD\",$link,\"switch\",[\"$GPU\"]]"
}

@test "a root port that could do more than the switch below it is no fault, nor is what a guest is shown" {
	assert_equal "$(<$PCI/$ROOT_PORT/max_link_width) $(<$PCI/$CARD/max_link_width)" '16 1'
	assert_equal "$(json 'doctor interval 0.05 all' 'map(select(.result == "found" or (.check | test("^pcie"))) | .result)')" \
		'["passed","passed"]'
}

# QEMU's cannot be changed.
@test "on bare metal a small read request is found, but only by root" {
	assert_regex "$(lspci -vvs $CARD)" 'MaxReadReq 128 bytes'
	mount --bind /run/cpuinfo /proc/cpuinfo
	diagnose 0
	finds "warning read_request rxe0: $CARD reads memory in requests of only 128 bytes"
	run -0 nobody rdma doctor interval 0.05
	assert_line --partial 'only root can read the settings of PCI devices'
	refute_output --partial '[read_request]'
}

@test "on bare metal a translating IOMMU is found; without that, ACS on the way to the GPU, and its remedy works" {
	mount --bind /run/cpuinfo /proc/cpuinfo
	assert_regex "$(<$PCI/$CARD/iommu_group/type)" '^DMA'
	diagnose 0 skip read_request
	assert_output --regexp '^warning iommu rxe0: [^'$'\n'']*$'

	[[ ! -e $PCI/$CARD/driver ]] || echo $CARD >$PCI/$CARD/driver/unbind
	echo identity >$PCI/$CARD/iommu_group/type
	assert_regex "$(lspci -vvs 02:00.0)" 'ACSCtl:[^'$'\n'']*ReqRedir\+'
	diagnose 0 skip read_request
	assert_output --regexp '^warning acs rxe0: ACS on 0000:02:00.0 [^'$'\n'']*$'
	mends acs
	assert_regex "$(lspci -vvs 02:01.0)" 'ACSCtl:[^'$'\n'']*SrcValid\+[^'$'\n'']*ReqRedir- CmpltRedir-'
	assert_regex "$(lspci -vvs $ROOT_PORT)" 'ACSCtl:[^'$'\n'']*ReqRedir\+'
}

@test "one corrected error of the link is no finding, and an uncorrected one is" {
	modprobe aer_inject
	inject 0000:01:00.0 0 0x40
	await grep -qx 'TOTAL_ERR_COR 1' $PCI/0000:01:00.0/aer_dev_correctable
	lacks pcie_errors
	inject 0000:01:00.0 0x4000 0
	await grep -qx 'TOTAL_ERR_NONFATAL 1' $PCI/0000:01:00.0/aer_dev_nonfatal
	diagnose 0
	finds 'warning pcie_errors rxe0: on its PCIe path, 0000:01:00.0 has had 1 uncorrected and 1 corrected errors'
}
