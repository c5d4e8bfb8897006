# SPDX-License-Identifier: GPL-2.0-only
#
# $BUILT is the folder in which DKMS has built the modules for this kernel.

load headline

# depmod would unpack each of the kernel's modules, which takes minutes here.
setup() {
	local modules=/lib/modules/$GUEST_RELEASE/kernel

	modprobe -a nvme-rdma nvmet-rdma null_blk dummy
	cp -r "$modules/drivers/infiniband/core" "$BATS_TEST_TMPDIR"
	mount --bind "$BATS_TEST_TMPDIR/core" "$modules"
}

teardown() {
	stop_background
}

iproute2_files() {
	sha256sum /usr/bin/rdma /usr/share/man/man8/rdma*
}

@test "the packages install beside iproute2, work, upgrade, and leave it as it was" {
	local before theirs version

	before=$(iproute2_files)
	theirs=$(installed -V)
	dpkg --no-triggers -i "$BUILD"/deb/rdma-{tools,sim-dkms}_*.deb
	assert_equal "$(installed -V)" "$(rdma -V)"
	assert_equal "$(rdma.iproute2 -V)" "${theirs/rdma/rdma.iproute2}"
	zgrep -q rdma-tools /usr/share/man/man8/rdma-link.8.gz

	version=$(dpkg-query -W -f '${Version}' rdma-sim-dkms)
	cp -a "$BUILT" "/var/lib/dkms/rdma_sim/$version/"
	dkms install "rdma_sim/$version"
	headline_commands_work
	modprobe rdma_sim_peer

	dpkg --no-triggers -i "$BUILD"/deb/rdma-tools_*.deb
	dpkg --no-triggers -r rdma-tools rdma-sim-dkms
	assert_equal "$(iproute2_files)" "$before"
	assert_equal "$(dpkg-divert --list rdma-tools)" ''
	assert_equal "$(find "/lib/modules/$GUEST_RELEASE/" -name 'rdma_sim*')" ''
}
