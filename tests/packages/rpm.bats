# SPDX-License-Identifier: GPL-2.0-only
#
# The packages that `make rpm` has built.

load helpers

# as_root COMMAND...: rpm needs chroot(), which others get in a user namespace.
as_root() {
	if ((EUID == 0)); then "$@"; else unshare --map-root-user "$@"; fi
}

rpm_in_root() {
	as_root rpm --root "$EMPTY" --dbpath /db "$@"
}

setup() {
	EMPTY=$BATS_TEST_TMPDIR/root
	PACKAGE=$(echo "$BUILD"/rpm/rdma-tools-*."$(uname -m)".rpm)
	mkdir "$EMPTY"
}

@test "the package installs into an empty root, its command runs there, and it goes again" {
	rpm_in_root --install "$PACKAGE"
	rpm_in_root --verify rdma-tools
	run -0 as_root chroot "$EMPTY" /usr/bin/rdma-tools -V
	assert_output --partial "(rdma-tools $(rpm_in_root -q --qf '%{VERSION}' rdma-tools))"
	rpm_in_root --erase rdma-tools
	assert_equal "$(find "$EMPTY/usr" ! -type d)" ''
}

@test "it takes none of iproute's names, and its files refer to each other by their own" {
	local page

	rpm_in_root --install "$PACKAGE"
	cd "$EMPTY/usr"
	assert_equal "$(find bin share/{man/man8,bash-completion,zsh} -type f ! -name '*rdma-tools*')" ''
	run -0 grep -ohE 'rdma[a-z\-]* ?\(8\)' share/man/man?/* lib/systemd/system/*
	for page in $(tr -d '\\ ' <<<"${output//(8)/.8}" | sort -u); do
		assert [ -f "share/man/man8/$page" ]
	done
	grep -q '^ExecStart=/usr/bin/rdma-tools export' lib/systemd/system/rdma-export.service
	grep -q '^ExecStart=/usr/bin/rdma-tools watch' lib/systemd/system/rdma-watch.service
	grep -qx '#compdef rdma-tools' share/zsh/site-functions/_rdma-tools
	bash -c '. share/bash-completion/completions/rdma-tools && complete -p rdma-tools'
}

@test "the driver's package has what make install-dkms installs, and needs DKMS" {
	local package=("$BUILD"/rpm/rdma-sim-dkms-*.rpm)

	run ! rpm_in_root --install "${package[@]}"
	assert_output --partial 'dkms is needed'
	rpm_in_root --install --nodeps --noscripts "${package[@]}"
	make -C "$ROOT" install-dkms DESTDIR="$BATS_TEST_TMPDIR"
	diff -r "$BATS_TEST_TMPDIR/usr/src" "$EMPTY/usr/src"
}

@test "the source package asks for each library that the Makefile does" {
	local library libraries

	read -ra libraries < <(sed -n 's/^LIBRARIES := //p' "$ROOT/Makefile")
	run -0 rpm_in_root -qp --requires "$BUILD"/rpm/*.src.rpm
	assert_line "pkgconfig(libbpf) >= $(sed -n 's/^OLDEST_LIBBPF := //p' "$ROOT/Makefile")"
	for library in "${libraries[@]:?}"; do
		assert_line --partial "pkgconfig($library)"
	done
}
