# SPDX-License-Identifier: GPL-2.0-only
# shellcheck disable=SC2154 # bats sets stderr

load helpers

@test "with Debian 11's libbpf, make compiles nothing and points to the static file in one line" {
	cd "$BATS_TEST_TMPDIR"
	"$ROOT/tests/guest/debian" bullseye apt-get download -qq libbpf-dev
	dpkg-deb -x libbpf-dev_*.deb old
	PKG_CONFIG_PATH=$(echo "$PWD"/old/usr/lib/*/pkgconfig) \
		run -2 make --no-print-directory -C "$ROOT" -j4 BUILD="$PWD/build"
	assert_equal "${#lines[@]}" 1
	assert_output --regexp "needs libbpf 1\.[0-9]+ or newer, .* finds 0\.3.*'make static'"
	assert [ ! -e build ]
}

@test "the oldest libbpf that make accepts has all our calls" {
	local oldest versions

	oldest=LIBBPF_$(sed -n 's/^OLDEST_LIBBPF := //p' "$ROOT/Makefile").0
	versions=$(nm -D "$BUILD/rdma" | grep -o 'LIBBPF_.*')
	assert_equal "$(sort -V <<<"$versions"$'\n'"$oldest" | tail -n 1)" "$oldest"
}
