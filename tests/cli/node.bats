#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
# seconds: 45
# shellcheck disable=SC2086 # $PCI is one word
#
# doctor and topo on a made-up GPU node: each fault gives one finding, and its near miss none.

load helpers
load nic
load node

setup_file() {
	make_node ib ib 8 4
	make_node roce roce 8 4
}

# baseline FILE: the node as it is now.
baseline() {
	plug
	rdma snapshot "$1" count 0
}

@test "a healthy node has only notes on its spare ports, live and as a snapshot" {
	local kind

	for kind in ib roce; do
		use_node $kind
		finds_nothing strict
		prints '["mlx5_10","mlx5_12","mlx5_9"]' jq -c 'map(.ifname)' findings
		rdma snapshot node interval 0.001
		prints "$(<findings)" rdma -S node -j doctor strict
		prints "$(rdma topo)" rdma -S node topo
		finds_nothing against node since node strict
		rm -r ./*
	done
}

@test "topo has each device's place, and its nearest GPUs" {
	use_node ib
	plug
	prints '{"ifindex":9,"ifname":"mlx5_5","port":1,"netdev":"ib5","state":"ACTIVE","rate_bps":400000000000,"pci":"0000:63:00.0","numa_node":1,"pcie_speed":32,"pcie_width":16,"vfs":0,"nearest_via":"switch","nearest":["0000:64:00.0"]}' \
		json '.[]' topo dev mlx5_5
	prints '["mlx5_0","0000:13:01.1",16,["0000:14:00.0"]]' json '.[] | [.parent, .pci, .pcie_width, .nearest]' topo dev mlx5_11
	prints '["numa_node",4,null]' json '.[] | [.nearest_via, (.nearest | length), .rate_bps]' topo dev mlx5_9
	prints '[4,"mlx5_0"]' json '[.[0].vfs, .[-1].parent]' topo
	run -0 rdma topo
	assert_line --regexp '^mlx5_0 +1 +ib0 +ACTIVE +400 +0000:13:00.0 +0 +32 +16 +- +4 +switch +0000:14:00.0$'
	refuses 'Wrong device name' rdma topo dev mlx5_99
}

@test "a PCIe link is held against the lesser of its two ends, on every hop" {
	use_node ib
	fill $PCI/0000:33:00.0 current_link_width=8
	finds_only 'warning pcie_link mlx5_2: the PCIe link from 0000:32:00.0 to 0000:33:00.0 runs at 32 GT/s x8, but both ends can do 32 GT/s x16'
	prints '["mlx5_2","0000:33:00.0",8,16]' jq -c '.[0] | [.ifname, .pci, .pcie_width, .best_width]' findings
	fill root/proc $'cpuinfo=processor: 0\nflags: fpu hypervisor'
	finds_only 'note pcie_link mlx5_2'
	fill root/proc $'cpuinfo=processor: 0\nflags: fpu'
	fill $PCI/0000:33:00.0 current_link_width=16

	fill $PCI/0000:11:00.0 'current_link_speed=16.0 GT/s PCIe'
	finds_only 'warning pcie_link mlx5_0: the PCIe link from 0000:10:01.0 to 0000:11:00.0 runs at 16 GT/s x16'
	fill $PCI/0000:10:01.0 'max_link_speed=16.0 GT/s PCIe'
	finds_nothing

	fill $PCI/0000:91:00.0 current_link_width=4
	fill $PCI/0000:90:01.0 max_link_width=4
	finds_only 'note pcie_link mlx5_8: its PCIe link of 32 GT/s x4 carries 126 Gb/s, but its port 200'
}

@test "PCIe errors count from the boot, or from a snapshot" {
	use_node ib
	fill $PCI/0000:41:00.0 'aer_dev_correctable=TOTAL_ERR_COR 99'
	finds_nothing
	fill $PCI/0000:41:00.0 'aer_dev_correctable=TOTAL_ERR_COR 100000'
	finds_only 'note pcie_errors mlx5_3'
	fill $PCI/0000:41:00.0 'aer_dev_correctable=TOTAL_ERR_COR 110000'
	finds_only 'warning pcie_errors mlx5_3'
	fill $PCI/0000:41:00.0 'aer_dev_correctable=TOTAL_ERR_COR 99' $'aer_dev_nonfatal=CmpltTO 1\nTOTAL_ERR_NONFATAL 1'
	finds_only 'warning pcie_errors mlx5_3: on its PCIe path, 0000:41:00.0 has had 1 uncorrected and 99 corrected errors since the boot'
	baseline before
	finds_nothing since before
	fill $PCI/0000:41:00.0 'aer_dev_correctable=TOTAL_ERR_COR 599'
	finds_only 'warning pcie_errors mlx5_3: * 0 uncorrected and 500 corrected errors since the snapshot' since before
}

@test "a small read request is found, and setpci mends it" {
	use_node ib
	poke 0000:91:00.0 0x69 29
	finds_nothing
	poke 0000:23:00.0 0x69 09
	finds_only 'warning read_request mlx5_1: 0000:23:00.0 reads memory in requests of only 128 bytes'
	remedy_works
	poke 0000:23:00.0 0x69 29
	finds_only 'warning rails mlx5_1/1: its PCIe read-request size is 512, but 4096 on 7 of the 8'
	remedy_works
	prints 5930 setpci -s 0000:23:00.0 68.w
}

@test "ACS between a NIC and its GPU is found, and setpci mends it; in a virtual machine it is normal" {
	use_node ib
	poke 0000:52:00.0 0x106 1d00
	poke 0000:52:01.0 0x106 1d00
	finds_only 'warning acs mlx5_4: ACS on 0000:52:00.0 sends what passes between it and a GPU up through the CPU'
	fill root/proc $'cpuinfo=processor: 0\nflags: fpu hypervisor'
	finds_nothing
	fill root/proc $'cpuinfo=processor: 0\nFeatures: fp asimd'
	finds_only 'note acs mlx5_4'
	remedy_works
	prints 0011 setpci -s 0000:52:01.0 ECAP_ACS+6.w
}

@test "a translating IOMMU is one finding, and its ACS none" {
	use_node ib
	for i in {1..8}; do
		fill "$PCI/0000:${i}3:00.0/iommu_group" type=DMA-FQ
		poke "0000:${i}2:00.0" 0x106 1d00
	done
	finds_only 'warning iommu mlx5_0: the IOMMU translates' skip acs
	rm $PCI/0000:?4:00.0
	finds_nothing
}

@test "settings that only root can read are unchecked, and skipping their checks drops the note" {
	use_node ib
	truncate -s 64 $PCI/*/config
	finds_only 'note unchecked host: not everything was checked: only root can read the settings of PCI devices'
	run -0 rdma doctor interval 0.001 all
	assert_line 'not checked: only root can read the settings of PCI devices [acs]'
	assert_line 'passed: [pcie_link]'
	finds_nothing skip acs,read_request,rails,baseline
}

@test "GPU memory needs a peer memory module or the open driver" {
	use_node ib
	rmdir root/sys/module/nvidia_peermem
	finds_only 'warning gpu_memory host: GPU memory cannot be registered'
	fill root/proc/driver/nvidia 'version=NVRM version: NVIDIA UNIX Open Kernel Module for x86_64  570.86.15'
	finds_nothing
}

@test "a rail that differs from the others is found; two that differ alike may be meant" {
	use_node roce
	fill class/mlx5_6/ports/1 'rate=200 Gb/sec (2X NDR)'
	finds_only 'warning rails mlx5_6/1: its rate is 200 Gb/s, but 400 Gb/s on 7 of the 8 ports of its model'
	assert_equal "$status" 0
	run -2 rdma doctor interval 0.001 strict
	finds_nothing strict skip rails
	fill class/mlx5_7/ports/1 'rate=200 Gb/sec (2X NDR)'
	examine strict
	assert_equal "$status $(cut -d' ' -f1-3 <<<"$output" | xargs)" '0 note rails mlx5_6/1: note rails mlx5_7/1:'
	baseline good
	finds_nothing against good
	examine since good
	assert_output --partial 'note rails mlx5_6/1'

	rm -r ./*
	use_node roce
	sed -i s/28.41.1000/28.39.1002/ class/mlx5_1/.fake/attrs
	finds_only 'warning rails mlx5_1/1: its firmware is 28.39.1002, but 28.41.1000'
	sed -i s/28.39.1002/28.41.1000/ class/mlx5_1/.fake/attrs
	sed -i s/mtu=9000/mtu=1500/ netdevs/eth2
	finds_only "warning rails mlx5_2/1: its netdev's MTU is 1500, but 9000"
	prints 'ip link set dev eth2 mtu 9000' jq -r '.[0].remedy' findings
	sed -i 's/mtu=1500/mtu=9000/; s/pfc=8/pfc=0/' netdevs/eth2
	finds_only 'warning rails mlx5_2/1: its PFC mask is 0x00 by DSCP, but 0x08 by DSCP'
}

@test "a port that is down is an error if it has an address or a user, or was up" {
	use_node ib
	baseline good
	pull mlx5_3
	finds_nothing
	finds_only 'error link_down mlx5_3/1: its state is DOWN, physically POLLING, although the baseline has it up' against good
	assert_equal "$status" 2
	finds_only 'error link_down mlx5_3/1: * it was up in the earlier snapshot' since good
	echo 'object qp 9 port=1 type=4 state=3 module=ib_ipoib' >class/mlx5_3/.fake/lines
	finds_nothing
	echo 'object qp 9 port=1 type=2 state=1 module=nvme_rdma' >class/mlx5_3/.fake/lines
	finds_nothing
	echo 'object qp 9 port=1 type=2 state=3 module=nvme_rdma' >class/mlx5_3/.fake/lines
	finds_only 'error link_down mlx5_3/1: * although QPs use it'
	rm class/mlx5_3/.fake/lines
	fill netdevs 'ib3=guid=4 address=10.1.3.1/24'
	finds_only 'error link_down mlx5_3/1: * although it has an address'
}

@test "a VF that has gone or is down since the baseline is healthy; a card or a GPU is not" {
	use_node ib
	baseline good
	pull mlx5_11
	rm -r class/mlx5_13
	finds_nothing against good
	mv $PCI/0000:74:00.0 gpu
	finds_only 'error baseline host: it has 7 GPUs, but 8 in the baseline' against good
	mv gpu $PCI/0000:74:00.0
	rm -r class/mlx5_5
	finds_only 'error baseline mlx5_5: it is missing, but is there in the baseline' against good
	finds_only 'error no_devices mlx5_5: there is no such device' dev mlx5_5 skip no_devices
	assert_equal "$status" 2
	refuses 'Wrong device name' rdma doctor dev mlx5_4/9
	echo 'reply sys_get : netns_mode=0' >>lines
	examine against good
	assert_equal "$status" 0
	assert_output --partial 'note baseline mlx5_5: it is not in this namespace'
	rm $PCI/0000:63:00.0
	examine against good
	assert_output --partial 'error baseline mlx5_5: it is missing'
}

@test "what is wrong with all rails alike shows only against a baseline" {
	use_node ib
	baseline good
	sed -i s/28.41.1000/28.39.1002/ class/mlx5_[0-7]/.fake/attrs
	finds_nothing
	run -0 rdma doctor interval 0.001 against good
	assert_line --index 0 'warning: mlx5_0/1: its firmware is 28.39.1002, but 28.41.1000 in the baseline [baseline]'
	assert_line --index 2 '    alike: 7 more, which -d shows: mlx5_[1-7]'
	assert_equal "$(rdma -d doctor interval 0.001 against good | grep -c '\[baseline\]')" 8
}

@test "a missing subnet manager and P_Keys" {
	use_node ib
	fill class/mlx5_11/.fake state=2
	finds_nothing
	fill class/mlx5_2/.fake state=2
	finds_only 'error no_subnet_manager mlx5_2/1: its link is up, but its state is INIT'
	fill class/mlx5_2/.fake state=4
	fill class/mlx5_2/ports/1/pkeys 0=0x7fff
	finds_only 'warning pkey mlx5_2/1: it is only a limited member of its partitions (0x7fff)'
	fill class/mlx5_2/ports/1/pkeys 0=0x0000
	finds_only 'error pkey mlx5_2/1: it has no P_Key'
	fill class/mlx5_2/ports/1/pkeys 0=0x7fff 1=0x0000 2=0x8005
	finds_only 'note pkey mlx5_2/1: it is no full member at P_Key index 0* 0x7fff,0x8005' skip rails
	fill class/mlx5_2/ports/1/pkeys 0=0x8005 1=0x0000
	finds_only 'warning rails mlx5_2/1: its list of P_Keys is 0x8005, but 0xffff'
}

@test "the traffic class in use must have PFC and ECN" {
	use_node roce
	fill root/sys/kernel/config/rdma_cm/mlx5_4/ports/1 default_roce_tos=162
	finds_only "warning pfc mlx5_4/1: traffic class 162 (DSCP 40), from rdma_cm's default_roce_tos, goes to priority 5, but PFC is on for the mask 0x08 only"
	fill class/mlx5_4/tc/1 'traffic_class=Global tclass=106'
	finds_nothing
	sed -i s/dscp=26:3// netdevs/eth4
	finds_only 'warning pfc mlx5_4/1: * goes to priority 0 since the port does not trust DSCP' skip rails
	fill netdevs eth4.7=vlan=9
	finds_nothing skip rails
	sed -i 's/$/ master=1/' netdevs/eth4
	fill netdevs bond0= eth4.7=vlan=1
	finds_nothing skip rails

	fill root/sys/class/net/eth1/ecn/roce_rp/enable 0=0
	finds_nothing skip rails
	fill root/sys/class/net/eth1/ecn/roce_rp/enable 3=0
	finds_only 'warning ecn mlx5_1/1: ECN is off for priority 3' skip rails
	remedy_works skip rails
}

@test "flaps are a warning at more than one a day, and any since a snapshot" {
	use_node roce
	fill class/mlx5_2/ports/1/counters link_downed=6
	finds_only 'note flaps mlx5_2/1: its link has gone down 6 times'
	fill root/proc uptime=3600.5
	finds_only 'warning flaps mlx5_2/1'
	fill class/mlx5_2/ports/1/counters link_downed=255
	finds_only 'warning error_counter mlx5_2/1: link_downed stands at its ceiling'
	fill class/mlx5_2/ports/1/counters link_downed=0
	sed -i s/losses=1/losses=4/ netdevs/eth2
	finds_nothing
	sed -i s/losses=4/losses=7/ netdevs/eth2
	finds_only 'note flaps mlx5_2/1: eth2 has lost its carrier 7 times'
	baseline before
	finds_nothing since before
	sed -i s/losses=7/losses=8/ netdevs/eth2
	finds_only 'warning flaps mlx5_2/1: eth2?s count of lost carriers rose by 1 since the snapshot' since before
	fill class/mlx5_2/ports/1/counters link_downed=1
	finds_only 'warning error_counter mlx5_2/1: link_downed rose by 1 since the snapshot' since before
}

@test "a fatal counter is a note, and a warning if it rose since a snapshot of this boot" {
	use_node ib
	baseline before
	fill class/mlx5_0/.own req_transport_retries_exceeded=2 req_cqe_error=82
	finds_only 'note past_errors mlx5_0/1: req_transport_retries_exceeded stands at 2'
	finds_only 'warning error_counter mlx5_0/1: req_transport_retries_exceeded rose by 2 since the snapshot' since before
	prints '["mlx5_0",1,"req_transport_retries_exceeded",2]' jq -c '.[0] | [.ifname, .port, .counter, .rise]' findings
	baseline before
	fill class/mlx5_0/.own packet_seq_err=5
	finds_only 'note error_counter mlx5_0/1: packet_seq_err rose by 5' since before

	edit before 'if .format then .boot_id = "other" else . end'
	refuses "'before' is of another host or an earlier boot" rdma doctor since before
	refuses missing rdma doctor against missing
	refuses "there is no check 'rail'" rdma doctor skip flaps,rail
}

@test "a port that is up needs an address only if it alone of its model has none, or had one" {
	use_node roce
	baseline good
	unaddress() {
		sed -i 's/address=[^ ]*//' "netdevs/eth$1"
		fill "class/mlx5_$1/ports/1/gids" {0,1,2}=::
	}
	fill class/mlx5_3/ports/1/gids {1,2}=::
	finds_only 'warning no_routable_gid mlx5_3/1' skip gid_without_address
	unaddress 3
	finds_only 'warning no_routable_gid mlx5_3/1'
	finds_only 'warning no_routable_gid mlx5_3/1' dev mlx5_3
	for i in {0..7}; do
		unaddress "$i"
	done
	examine strict
	assert_equal "$status $(grep -c '^note no_routable_gid' <<<"$output")" '0 8'
	examine against good
	assert_equal "$(grep -c '^warning no_routable_gid' <<<"$output")" 8
	rm -r class/mlx5_[1-7] class/mlx5_0/ports/1/gids
	finds_only 'note no_routable_gid mlx5_0/1: it has no GID table: RoCE is switched off'
	finds_only 'warning no_routable_gid mlx5_0/1: it has no GID table' against good skip baseline
}

@test "a RoCE port whose netdev is in another namespace is no fault of an InfiniBand node" {
	use_node ib
	fill class/mlx5_8/.fake netdev=
	fill class/mlx5_8/ports/1/gids {0,1,2}=::
	rm -r class/mlx5_1?
	finds_only 'note no_routable_gid mlx5_8/1'
}

@test "just short of a finding: QPs in ERR, a device's limit, and auto mode where it counts" {
	use_node ib
	lines "lasting qp 15 100 1 port=1 type=2 state=6 module=nvme_rdma" 'reply stat_get mode=1 : port=1 mode=1 mask=3' \
		>class/mlx5_0/.fake/lines
	echo 'reply res_get : summary{ kind{ kind_name=pd count=89 maximum=100 } }' >class/mlx5_1/.fake/lines
	finds_nothing
	sed -i s/count=89/count=90/ class/mlx5_1/.fake/lines
	finds_only 'warning device_limit mlx5_1'
	prints '"auto"' json '.[0].mode | split(" ")[1]' statistic qp mode link mlx5_0/1
}

@test "for the node, what a user can cause is a note, and a port that does not answer a warning" {
	use_node ib
	echo "lasting qp 20 100 1 port=1 type=2 state=6 pid=$$" >class/mlx5_0/.fake/lines
	finds_only 'warning qps_in_error' skip memlock
	finds_only 'note qps_in_error' node skip memlock
	rm class/mlx5_0/.fake/lines
	baseline before
	fill class/mlx5_0/ports/1/counters port_xmit_discards=2
	finds_only 'warning error_counter' since before
	finds_only 'note error_counter' since before node
	echo 'fail EIO port_get' >class/mlx5_0/.fake/lines
	finds_only 'note unchecked host: * cannot read port mlx5_0/1'
	finds_only 'warning unchecked host: * cannot read port mlx5_0/1' node
	refuses "'node' goes with neither" rdma doctor node pid $$
}

@test "a pod that is given some of the nodes is healthy, and a host that has lost one is not" {
	use_node ib
	rm root/dev/infiniband/uverbs3
	finds_only 'error device_node mlx5_3: /dev/infiniband/uverbs3 is missing'
	rm root/dev/kmsg
	fill class/mlx5_3/ports/1 'rate=200 Gb/sec (2X NDR)'
	finds_nothing
	rm root/dev/infiniband/rdma_cm
	finds_only 'warning cm_node host'
	rm root/dev/infiniband/uverbs*
	examine
	assert_equal "$status $(grep -c 'error device_node' <<<"$output")" '2 14'
}

@test "all lists each check once, and the manual has each" {
	use_node ib
	examine all
	prints '{"found":1,"not checked":21,"passed":24}' \
		jq -c 'unique_by(.check) | group_by(.result) | map({(.[0].result): length}) | add' findings
	prints '"it needs a pid or a job"' jq '.[] | select(.check == "variables").message' findings
	prints "$(jq -r '.[].check' findings | sort -u)" \
		sort < <(sed -n '/^\.TS/,/^\.TE/s/^\([a-z_]*\)\t.*/\1/p' "$ROOT/man/rdma-doctor.8")
	prints "$(lines rails,pcie_link rails,pcie_errors)" rdma --complete doctor skip rails,pcie
}

@test "export has the findings as metrics, on request" {
	use_node ib
	fill class/mlx5_6/ports/1 'rate=200 Gb/sec (2X NDR)'
	plug
	rdma export findings >metrics
	promtool check metrics <./metrics
	run -0 grep -E '^rdma_(check_)?findings|collector="findings"' metrics
	assert_line 'rdma_findings{severity="error"} 0'
	assert_line 'rdma_findings{severity="warning"} 1'
	assert_line 'rdma_check_findings{device="mlx5_6",check="rails",severity="warning"} 1'
	assert_line 'rdma_collector_success{collector="findings"} 1'
	refute grep findings < <(rdma export)
}

@test "a node with 128 VFs fits a screen" {
	cd "$BATS_TEST_TMPDIR"
	gpu_node roce 1 128
	plug
	run -0 rdma doctor interval 0.001 strict
	assert_line --regexp '^    alike: 63 more, which -d shows: mlx5_\[12,14,'
	((${#lines[@]} <= 6))
	prints 65 json length doctor interval 0.001
}
