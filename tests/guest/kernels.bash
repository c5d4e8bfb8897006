# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# shellcheck disable=SC2034 # for the scripts that load this
#
# What the scripts that prepare a kernel share. Their first argument is its series.

set -euo pipefail
shopt -s inherit_errexit
PATH=$PATH:/usr/sbin:/sbin

die() {
	echo "${0##*/}: $*" >&2
	exit 1
}

here=$(dirname "$(readlink -f "$0")")
series=${1:?usage: ${0##*/} SERIES}
cache=${GUEST_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/rdma-tools}
dir=$cache/$series

case $series in
5.10) suite=bullseye meta=linux-image-amd64 ;;
6.1) suite=bookworm meta=linux-image-amd64 ;;
6.12 | nobtf | vendor | kasan) suite=bookworm meta=linux-image-6.12-amd64 ;;
newest) suite=trixie-backports meta=linux-image-amd64 ;;
arm64) suite=bookworm:arm64 meta=linux-image-6.12-arm64 ;;
*) die "no kernel is called '$series'; there are 5.10, 6.1, 6.12, newest, nobtf, vendor, kasan and arm64" ;;
esac

# lock NAME: held until the script ends.
lock() {
	mkdir -p "$cache"
	exec 9>"$cache/$1.lock"
	flock 9
}

# fetch PACKAGE...: into the current folder.
fetch() {
	"$here/debian" $suite apt-get download -qq "$@" >&2
}

# fetch_source PACKAGE FOLDER [PATTERN]...: unpack one of Debian's linux-source, or parts of it.
fetch_source() (
	rm -rf "$2.new"
	mkdir "$2.new"
	cd "$2.new"
	fetch "$1"
	dpkg-deb --fsys-tarfile ./*.deb | tar -xO --wildcards './usr/src/linux-source-*.tar.xz' |
		xz -dc -T0 | tar -x --strip-components=1 --wildcards --no-wildcards-match-slash "${@:3}"
	rm ./*.deb
	mv "$2.new" "$2"
)

# kbuild HEADERS ARGUMENT...: nothing that was meant for a make above us may reach the kernel's.
kbuild() {
	env -i PATH="$PATH" nice make -s -j"$(nproc)" -C "$@" >&2
}

# Arguments for kbuild. Debug information is a quarter of the compiler's work.
without_btf=(CONFIG_DEBUG_INFO_BTF_MODULES= KCFLAGS=-g0)
