# SPDX-License-Identifier: GPL-2.0-only
#
# `make install` from a fresh clone of the last commit.

load helpers

clone_make() {
	env -u BUILD make -C "$CLONE" "$@"
}

setup_file() {
	export CLONE=$BATS_FILE_TMPDIR/clone
	git clone -q "file://$ROOT" "$CLONE"
	clone_make -j"$(nproc)" CC=clang CFLAGS='-O1 -frecord-gcc-switches' LDFLAGS=-Wl,-z,now WERROR=1
}

@test "CC, CFLAGS and LDFLAGS are honoured" {
	run readelf -d -p .GCC.command.line "$CLONE/build/rdma"
	assert_line --regexp 'clang.* -O1 '
	assert_line --partial BIND_NOW
}

@test "all that is installed lies under DESTDIR and PREFIX, and uninstall leaves only others' files" {
	local stage="$BATS_TEST_TMPDIR/a stage" page

	umask 077
	install -D /dev/null "$stage/opt/r/share/man/man8/rdma-other.8"
	clone_make install DESTDIR="$stage" PREFIX=/opt/r
	assert_equal "$(find "$stage" -type f ! -path "$stage/opt/r/*")" ''
	assert_equal "$(find "$stage" ! -perm -444 -mindepth 1)" ''
	"$stage/opt/r/bin/rdma" -V
	for page in "$CLONE"/man/*; do
		cmp "$page" "$stage/opt/r/share/man/man${page##*.}/${page##*/}"
	done
	cmp "$CLONE/completions/rdma.bash" "$stage/opt/r/share/bash-completion/completions/rdma"

	clone_make install-dkms DESTDIR="$stage"
	assert [ -f "$stage"/usr/src/rdma_sim-*/dkms.conf ]
	clone_make uninstall uninstall-dkms DESTDIR="$stage" PREFIX=/opt/r
	assert_equal "$(find "$stage" -type f -printf '%f\n' -o -name 'rdma*' -print)" rdma-other.8
}

@test "installed for real, it works without the checkout" {
	in_guest "${KERNELS##* }" install "CLONE=$CLONE"
}
