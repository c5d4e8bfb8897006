#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
#
# Batch files, as people save them.

load helpers

A='0: a0: ' B='1: b0: '

setup() {
	scene 'device a0 1' 'lasting mr 3 0 1' 'object qp 7 port=1' 'reply set' 'device b0 1'
	cd "$BATS_TEST_TMPDIR" || return
}

@test "line endings, a byte order mark, tabs, comments and quotes change nothing" {
	local text

	for text in 'dev show a0\ndev show b0\n' 'dev show a0\r\ndev show b0\r\n' \
		'dev show a0\rdev show b0\r' '\xef\xbb\xbfdev show a0\ndev show b0' \
		'\tdev\tshow \ta0\t\n\n \ndev show b0 ' '# it'\''s\ndev show a0#b0\r\ndev show b0 # \\\n' \
		'dev \\\r\n\tshow a\\\n0\ndev show b0\n' '"dev" show '\''a0'\''\ndev show "b0"\r\n'; do
		printf %b "$text" >job.txt
		prints "$A"$'\n'"$B" rdma -b job.txt
	done
}

@test "a quoted word keeps its spaces" {
	sends 'set dev=0 name=a b' rdma -b - <<<'dev set a0 name "a b"'
}

@test "a no-break space, as pasted from a web page, shows in the message" {
	run -1 rdma -b - <<<$'dev\xc2\xa0show'
	assert_line "Unknown object 'dev\\xc2\\xa0show'."
}

@test "an empty file succeeds" {
	prints '' rdma -b /dev/null
}

@test "with -j each line gives its own array" {
	lines 'dev show b0' 'resource show cq' >job.txt
	prints "$(lines '[{"ifindex":1,"ifname":"b0"}' ']' '[]')" rdma -j -b job.txt
}

@test "a failure ends the batch and names the line" {
	lines 'dev show a0' '' 'dev show c0' 'dev show b0' >job.txt
	run -1 rdma -b job.txt
	assert_output "$(lines "$A" 'Wrong device name - c0' 'Command failed job.txt:3')"
}

@test "-f goes on after failures, and still fails" {
	lines 'foo' 'dev show "a0' 'dev show b0' >job.txt
	run -1 rdma -f -b job.txt
	assert_output "$(lines "Unknown object 'foo'." 'Command failed job.txt:1' \
		'error: a quote is not closed' 'Command failed job.txt:2' "$B")"
}

@test "a file that is cut after a backslash does not run its last command" {
	run -1 rdma -b - <<<$'dev show \\'
	assert_output "$(lines 'error: the file ends after a backslash' 'Command failed -:1')"
}

@test "a line over 64 KiB is refused, even an endless one under -f" {
	printf 'dev show %65527s\n' a0 >job.txt
	prints "$A" rdma -b job.txt
	printf 'dev show %65528s\n' a0 >job.txt
	run -1 rdma -b job.txt
	assert_output "$(lines 'error: the line is longer than 64 KiB' 'Command failed job.txt:1')"
	run -1 timeout 60 rdma -f -b <(tr '\0' x </dev/zero)
	assert_line 'error: the line is longer than 64 KiB'
	run -1 timeout 60 rdma -f -b <(yes $'x\\')
	assert_line 'error: the line is longer than 64 KiB'
}

@test "what is not a text file is refused" {
	refuses "cannot open batch file 'missing'" rdma -b missing
	run -1 rdma -f -b .
	assert_line --index 0 --partial 'Is a directory'
	iconv -t UTF-16 <<<dev >job.txt
	run -1 rdma -f -b job.txt
	assert_line --index 0 --partial 'save it as UTF-8'
}

@test "neither a filter nor a device stays in force for the next line" {
	lines 'resource show mr mrn 1' 'resource show mr mrn 0,2' 'dev show b0' 'dev' >job.txt
	prints "$(lines 'dev a0 mrn '{1,0,2}' ' "$B" "$A" "$B")" rdma -b job.txt
}

@test "each line sees the devices as they are then" {
	scene 'device a0 1' 'object mr 1' 'vanish 1' 'device b0 1'
	lines 'resource show mr' 'dev' >job.txt
	prints "$(lines 'dev a0 mrn 1 ' "$B")" rdma -b job.txt
}

@test "thousands of lines, failed ones too, leak no descriptor" {
	printf 'resource show qp\nresource show mr mrn 1\nresource show frmr_pools\n%.0s' {1..1000} >job.txt
	(ulimit -n 24 && exec rdma -f -b job.txt) >out 2>errors || true
	prints 2000 grep -c a0 out
	prints 1000 grep -c 'has no FRMR pools' errors
}

@test "a failed write ends the batch, even under -f" {
	lines dev dev >job.txt
	run -1 bash -c 'rdma -f -b job.txt >/dev/full'
	assert_line --index 1 'Command failed job.txt:1'
	refute_output --partial job.txt:2
}
