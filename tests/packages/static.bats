# SPDX-License-Identifier: GPL-2.0-only
#
# The files that `make static` and `make arm64` have built.

load helpers

@test "neither file asks for a loader or a library, and both have theirs built in" {
	local -A machines=([static]=X86-64 [arm64]=AArch64)
	local folder

	for folder in "${!machines[@]}"; do
		run -0 readelf --wide --file-header --segments --dynamic "$BUILD/$folder/rdma"
		assert_line --regexp "Machine: .*${machines[$folder]}"
		refute_line --regexp 'INTERP|NEEDED'
		run -0 nm "$BUILD/$folder/rdma"
		assert_line --regexp ' MHD_start_daemon$'
		assert_line --regexp ' verbs_provider_mlx5$'
	done
}

@test "with no library in sight it runs the main commands, and names what it cannot do" {
	localedef -i C -f ISO-8859-1 "$BATS_TEST_TMPDIR/latin1"
	in_guest "${KERNELS##* }" static "LOCALES=$BATS_TEST_TMPDIR"
}

@test "it lists and traces on Linux 5.10" {
	in_guest 5.10 static_rxe
}
