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

# DKMS builds on the host, in folders of the test's: under emulation it would take many minutes.
@test "DKMS builds for each kernel, where the packages then install, work and go" {
	local tree=$BATS_TEST_TMPDIR/dkms deb series kernel release

	deb=$(echo "$BUILD"/deb/rdma-sim-dkms_*.deb)
	dpkg-deb -x "$deb" "$BATS_TEST_TMPDIR"
	mkdir "$tree"
	for series in $KERNELS; do
		kernel=$("$ROOT/tests/guest/kernel" "$series")
		release=$(<"$kernel/release")
		dkms build "rdma_sim/$(dpkg-deb -f "$deb" Version)" -k "$release" --kernelsourcedir "$kernel/build" \
			--sourcetree "$BATS_TEST_TMPDIR/usr/src" --dkmstree "$tree"
		in_guest "$series" deb "BUILT=$(echo "$tree"/rdma_sim/*/"$release")"
	done
}
