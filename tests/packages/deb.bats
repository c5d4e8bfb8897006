# SPDX-License-Identifier: GPL-2.0-only
#
# The packages that `make deb` has built.

load helpers

@test "lintian finds no error in the source or the packages" {
	lintian --fail-on error "$BUILD"/deb/*.changes
}

@test "the packages have the version that the command reports" {
	local deb

	run -0 "$BUILD/rdma" -V
	for deb in "$BUILD"/deb/*.deb; do
		assert_output --partial "(rdma-tools $(dpkg-deb -f "$deb" Version))"
	done
}

# dkms_build SERIES [RELEASE]: on the host, in folders of the test's; under emulation it
# would take many minutes.
dkms_build() {
	local deb headers

	deb=$(echo "$BUILD"/deb/rdma-sim-dkms_*.deb)
	dpkg-deb -x "$deb" "$BATS_TEST_TMPDIR"
	mkdir -p "$BATS_TEST_TMPDIR/dkms"
	headers=$("$ROOT/tests/guest/headers" "$1")
	dkms build "rdma_sim/$(dpkg-deb -f "$deb" Version)" -k "${2:-$(<"${headers%/*}/release")}" \
		--kernelsourcedir "$headers" --sourcetree "$BATS_TEST_TMPDIR/usr/src" --dkmstree "$BATS_TEST_TMPDIR/dkms"
}

# built SERIES: the folder that dkms_build has filled.
built() {
	echo "$BATS_TEST_TMPDIR"/dkms/rdma_sim/*/"$(<"$("$ROOT/tests/guest/kernel" "$1")/release")"
}

@test "DKMS builds for each kernel, where the packages then install, work and go" {
	local series

	for series in $KERNELS; do
		dkms_build "$series"
		in_guest "$series" deb "BUILT=$(built "$series")"
	done
}

@test "DKMS builds for the newest kernel" {
	dkms_build newest
	run -0 modinfo -F name "$(built newest)"/*/module/*
	assert_output $'rdma_sim\nrdma_sim_peer'
}

# Any other status would fail the installation of that kernel.
@test "DKMS passes over a kernel that is too old or too new" {
	local release

	for release in 5.10.0-32-amd64 6.0.0-6-amd64 7.30.1-amd64 16.1.0-amd64; do
		run -77 dkms_build 6.12 $release
	done
}
