#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck disable=SC2016,SC2154 # quoted shell and jq code; bats sets stderr
#
# One snapshot: taking it, also of a sick host, and reading it, also when it is damaged.

load helpers

PORT=('reply port_get : port=1 port_state=4 phys_state=5 lid=7'
	'reply stat_get res=19 : port=1 mode=0'
	'reply stat_get port=1 : port=1 counters{ counter{ label=tx_bytes value=2048 } }'
	'reply stat_status : port=1 counters{ counter{ label=cnp index=1 enabled=1 } }')
LINKS=$(lines 'link '{a0,b0}'/1 lid 7 state ACTIVE physical_state LINK_UP ')

# two_devices [LINE...]: the lines are about the first, and win over its usual answers.
two_devices() {
	scene 'reply sys_get : netns_mode=1' 'device a0 1 fw=1.0 node_guid=5 caps=0x40' "$@" "${PORT[@]}" \
		"object pd 1 pid=$$" "object cq 2 pid=$$" "object mr 3 pid=$$ mrlen=4096" \
		"object qp 7 pid=$$ port=1 type=2 state=3" 'object qp 9 port=1 type=255 subtype=REG_UMR' \
		'device b0 1 fw=2.0' "${PORT[@]}" 'object qp 8 port=1 type=4 state=6 module=nvme'
}

setup() {
	# Bats keeps files of its own in the folder above.
	mkdir "$BATS_TEST_TMPDIR/work"
	cd "$BATS_TEST_TMPDIR/work" || return
	two_devices
}

# transcript COMMAND...: both streams and the status of each reading command, in text and in JSON.
transcript() {
	local line options

	for line in dev link system resource 'resource show '{qp,cm_id,cq,mr,pd,ctx,srq} \
		'resource show qp link a0/1 lqpn 7' 'resource show qp count by state' "resource show mr pid $$" \
		statistic 'statistic '{mr,mode,'mode supported',qp,'qp mode'} 'dev show c0' 'usage by dev'; do
		for options in -dd -j; do
			echo "$options $line"
			# shellcheck disable=SC2086 # several words
			"$@" $options $line 2>&1 || echo "status $?"
		done
	done
}

# replays_alike TEXT...: without a kernel, a snapshot says what the host said, which has each TEXT.
replays_alike() {
	local text

	transcript rdma >live
	rdma snapshot node count 0
	FAKE_SCENE=/nonexistent transcript rdma -S node >replayed
	diff -a live replayed
	for text; do
		grep -qaF -- "$text" live || fail "the scene shows no '$text'"
	done
}

@test "a snapshot answers as the host did" {
	replays_alike 'fw 2.0' REG_UMR '[nvme]' 'tx_bytes 2048' "pid $$" cnp 'Wrong device name'
}

@test "what the host refused, its snapshot refuses in the same words, and no more" {
	two_devices 'fail EIO port_get : "the firmware is busy"' 'fail EPERM mr_get'
	replays_alike 'the firmware is busy' 'Operation not permitted' '"a0","port":1,"tx_bytes":2048'
}

@test "names that are not text survive" {
	scene $'device \'a "b\e[2J\xff\' 1' "${PORT[@]}"
	replays_alike 'a\x20"b\x1b[2J\xff'
	zcat node | iconv -f UTF-8 -t UTF-8 >/dev/null
}

@test "an answer that takes several lines is whole" {
	two_devices 'lasting qp 10000 100 1 port=1 type=2 state=3'
	rdma snapshot node count 0
	(($(zcat node | grep -c '"ask":"objects","dev":0,"name":"qp","value"') > 1))
	rdma -S node resource show qp >replayed
	rdma resource show qp | cmp - replayed
	prints 10002 grep -c . replayed
}

@test "a host without RDMA gives a snapshot that says so" {
	unset FAKE_SCENE
	run -1 rdma dev
	local live=$output

	run -0 rdma snapshot node count 0
	assert_output --regexp '^warning: the snapshot has no devices: .'
	refuses "$live" rdma -S node dev
}

@test "zcat and jq open it, and its header says where and when it was taken" {
	local before after time

	before=$(date +%s)
	TZ=XYZ-9 prints '' rdma snapshot node interval 0.01 count 2
	after=$(date +%s)
	zcat node | jq -s . >all
	prints "$(lines rdma-snapshot 1 "$(uname -n)" "$(</proc/sys/kernel/random/boot_id)" "$(uname -r)" 10000000 false false)" \
		jq -r '.[0] | .format, .version, .host, .boot_id, .kernel, .interval_ns, .keys, .query' all
	time=$(jq '.[0].time | fromdate' all)
	((before <= time && time <= after))
	prints '[[0,1,2],{"end":true}]' jq -c '[map(.frame // empty), .[-1]]' all
}

@test "rates go through the frames, and end with the last" {
	rdma snapshot node interval 0.01 count 3
	rdma -j -S node statistic show link a0/1 interval 1000 >rates
	prints '[0,0,0]' jq -cs 'map(.tx_bytes_per_s)' rates
}

@test "it goes through a pipe" {
	prints "$LINKS" bash -o pipefail -c 'rdma snapshot - count 0 | rdma -S - link'
	prints '' ls -A
	refuses 'cannot write the output: No space left on device' sh -c 'rdma snapshot - count 0 >/dev/full'
	refuses 'standard input can be read only once' rdma -S - -b - </dev/null
}

@test "the file is for its owner alone, and takes the place of the old one" {
	echo old >node
	chmod 666 node
	ln node other
	(umask 0 && rdma snapshot node count 0)
	prints 600 stat -c %a node
	prints old cat other
	prints "$(lines node other)" ls -A
	prints "$LINKS" rdma -S node link
}

@test "a write that fails leaves the old file, and no other" {
	echo old >node
	refuses 'cannot write node: File too large' bash -c 'trap "" XFSZ; ulimit -f 1; exec rdma snapshot node count 0'
	prints old cat node
	prints node ls -A

	run -$((128 + $(kill -l XFSZ))) bash -c 'ulimit -c 0 -f 1; exec env --default-signal=XFSZ rdma snapshot node count 0'
	prints old cat node
	prints node ls -A
}

@test "a place that cannot take the file is refused before the host is asked" {
	mkdir folder
	echo old >target
	ln -s target link
	log_requests
	refuses 'cannot write missing/node: No such file or directory' rdma snapshot missing/node
	refuses 'cannot replace folder: it is not a regular file' rdma snapshot folder
	refuses 'cannot replace link: it is not a regular file' rdma snapshot link
	refuses 'No such file or directory' rdma snapshot ''
	prints '' cat "$FAKE_LOG"
	prints old cat link
}

@test "bad words are refused, and write nothing" {
	refuses "'snapshot'" rdma snapshot
	refuses "Unknown parameter 'colour'." rdma snapshot node colour
	refuses "'count'" rdma snapshot node count
	refuses 3600 rdma snapshot node count 3601
	refuses "'many'" rdma snapshot node count many
	refuses "'0'" rdma snapshot node interval 0
	refuses "'soon'" rdma snapshot node interval soon
	refuses twice rdma snapshot node keys keys
	refuses "option '-S' needs a file name" rdma dev -S
	run -0 rdma snapshot help
	assert_line --index 0 --partial 'Usage: rdma snapshot FILE'
	prints '' ls -A
}

# secrets FILE: those of the scene below that its binary values hold, in either byte order.
secrets() {
	zcat "$1" | jq -r '.value.base64? // empty' | base64 -d | od -An -v -tx1 | tr -d ' \n' |
		grep -oE '(a[1-7])\1\1\1' | cut -c 1-2 | sort -u | xargs
}

@test "keys, and what may hide one, are saved only on request" {
	scene 'device a0 1' "${PORT[@]}" 'object pd 1 dma_lkey=0xa1a1a1a1 global_rkey=0xa2a2a2a2' \
		'object mr 1 mrlen=64 rkey=0xa3a3a3a3 lkey=0xa4a4a4a4 future=0xa5a5a5a5 driver{ str=stag u32=0xa6a6a6a6 }' \
		'reply mr_raw : mrn=1 raw=hex:a7a7a7a7'
	rdma snapshot plain count 0
	rdma snapshot keyed count 0 keys
	prints 'a1 a2 a3 a4 a5 a6 a7' secrets keyed
	prints '' secrets plain

	prints 'rkey 0xa3a3a3a3 ' rdma -S keyed resource show mr fields rkey
	prints "$(rdma -r resource show mr)" rdma -S keyed -r resource show mr
	prints $'dev a0 mrn 1 mrlen 64 \n    drv_fields saved_only_with_keys ' rdma -S plain -dd resource show mr
	run -0 --separate-stderr rdma -S plain resource show mr fields mrlen,rkey
	assert_output 'mrlen 64 '
	assert_equal "$stderr" "warning: this snapshot was taken without 'keys'"
	refuses "taken without 'keys'" rdma -S plain -r resource show mr
}

@test "a device that hangs costs only that device, and the gap is told" {
	two_devices 'hang port_get'
	log_requests
	run -0 rdma snapshot node interval 0.01 count 1
	assert_output --regexp '^warning: the snapshot has gaps \([0-9]+\); the first is port of a0: no answer came within 5 s$'
	prints 1 grep -c '^port_get dev=0' "$FAKE_LOG"
	prints '[0]' jq -cs 'map(select(.error == "ENOMSG") | .dev // empty) | unique' <(zcat node)

	run -1 --separate-stderr rdma -S node link
	assert_output "${LINKS#*$'\n'}"
	assert_equal "$stderr" 'error: cannot read port a0/1: no answer came within 5 s'
	refuses 'got no answer' rdma -S node statistic show link a0/1
	prints "$(rdma statistic show link b0/1)" rdma -S node statistic show link b0/1
	# Its tables need no firmware.
	prints "$(rdma resource show qp)" rdma -S node resource show qp
}

@test "a host on which most devices hang still has the rest in its snapshot" {
	local devices=()

	for n in {1..7}; do
		devices+=("device sick$n 1" 'hang port_get')
	done
	scene 'reply sys_get : netns_mode=1' "${devices[@]}" 'device well 1' "${PORT[@]}" "object pd 1 pid=$$"
	rdma snapshot node count 0
	prints "$(rdma link show well)" rdma -S node link show well
	prints "$(rdma resource show pd)" rdma -S node resource show pd
	prints "$(rdma system)" rdma -S node system
}

@test "a table that hangs is not taken for an empty one" {
	two_devices 'hang qp_get'
	run -0 rdma snapshot node count 0
	assert_output --partial 'the first is objects qp of a0: no answer came within 5 s'
	run -1 --separate-stderr rdma -S node resource show qp
	assert_output 'link b0/1 lqpn 8 type UD state ERR comm [nvme] '
	assert_regex "$stderr" '^error: .*a0.*no answer came within 5 s$'
	run -0 --separate-stderr rdma -j -S node usage
	assert_regex "$stderr" '^warning: .*a0.*no answer'
	prints '[[1,null]]' jq -c 'map(select(.pid) | [.pd, .qp])' <<<"$output"
	prints "$LINKS" rdma -S node link
}

@test "what a snapshot lacks is unknown, not absent" {
	two_devices 'reply chardev : chardev=59328 chardev_name=uverbs0'
	rdma snapshot node count 0
	refuses "taken without 'query'" rdma -S node query mr pid $$ dev a0
	refuses 'there is no process 1 among those in the snapshot' rdma -S node usage pid 1
	edit node 'select(.ask != "system" and (.name // "" | endswith("/comm") | not))'
	refuses 'it is not in the snapshot' rdma -S node system
	run -1 --separate-stderr rdma -S node resource show mr
	assert_output --partial 'dev a0 mrn 3 '
	assert_equal "$stderr" "error: the answer may be incomplete, since this is unknown: /proc/$$/comm (it is not in the snapshot)"
}

@test "commands that change, monitor or trace are refused, and reach no kernel" {
	local line

	rdma snapshot node count 0
	log_requests
	for line in 'dev set a0 name c0' 'dev add smi0 type SMI parent a0' 'dev delete a0' \
		'link add c0 type rxe netdev eth0' 'link delete a0' 'system set netns shared' \
		'resource set frmr_pools dev a0 aging 5' 'statistic set link a0/1 optional-counters cnp' \
		'statistic unset link a0/1 optional-counters' 'statistic qp set link a0/1 auto off' \
		'statistic qp bind link a0/1 lqpn 7' 'statistic qp unbind link a0/1 cntn 1' \
		monitor 'trace cq' watch 'snapshot copy' 'diff node node'; do
		# shellcheck disable=SC2086 # several words
		refuses 'does not go with -S: a snapshot can only be read' rdma -S node $line
	done
	run -1 rdma -S node -force -batch - <<<$'link delete a0\nlink'
	assert_output --partial "'delete' does not go with -S"
	assert_output --partial "$LINKS"
	prints '' cat "$FAKE_LOG"
	prints node ls -A
}

# is_bad REASON: the file "bad" is refused for it, in text and in JSON.
is_bad() {
	refuses "error: bad snapshot 'bad': $1" rdma -S bad link
	refuses "error: bad snapshot 'bad': $1" rdma -j -S bad link
}

# edited JQ_ARGUMENT...: the file "node" goes through jq into "bad".
edited() {
	cp node bad
	edit bad "$@"
}

@test "a file that is cut short is refused, wherever the cut is" {
	local size length

	rdma snapshot node count 0
	size=$(stat -c %s node)
	for length in 2 10 100 $((size / 2)) $((size - 9)) $((size - 4)) $((size - 1)); do
		head -c $length node >bad
		is_bad 'it is cut short'
	done
	zcat node >text
	size=$(stat -c %s text)
	for length in 30 $(head -n 1 text | wc -c) $((size / 2)) $(head -n -1 text | wc -c) $((size - 2)); do
		head -c "$length" text >bad
		is_bad 'it is cut short'
	done
}

@test "corrupt compression is refused" {
	rdma snapshot node count 0
	# A block of no known type, and a wrong checksum
	{ head -c 10 node && printf '\377' && tail -c +12 node; } >bad
	is_bad 'its compressed data are corrupt'
	{ head -c -8 node && printf 'oops' && tail -c 4 node; } >bad
	is_bad 'its compressed data are corrupt'
}

@test "what is no snapshot is refused" {
	local text

	for text in 'Permission denied (publickey).' '{"format":"other","version":1}' '{"format":"rdma-snapshot"}' \
		'[1]' null "$(rdma -j link)" "$(rdma -jp link)"; do
		echo "$text" >bad
		is_bad "it is not a file of 'rdma snapshot'"
	done
	head -c 2000000 /dev/zero >bad
	is_bad "it is not a file of 'rdma snapshot'"
	: >bad
	is_bad 'it is empty'
	gzip </dev/null >bad
	is_bad 'it is empty'
}

@test "a snapshot that jq has indented is refused with the remedy" {
	rdma snapshot node count 0
	zcat node | jq . >bad
	is_bad "its first line is not a whole JSON object; 'jq -c' puts each on one line"
	jq -c . bad >mended
	prints "$LINKS" rdma -S mended link
}

@test "a later version and the other byte order are refused" {
	rdma snapshot node count 0
	edited 'if .format then .version = 2 | .time = 5 else . end'
	is_bad 'it has version 2 of the format, and this rdma reads up to 1; use a newer one'
	edited 'if .format then .byte_order = 5555 - .byte_order else . end'
	is_bad 'it comes from a machine of the other byte order'
}

@test "a damaged line is named" {
	rdma snapshot node count 0
	zcat node | sed '3s/.*/oops/' >bad
	is_bad 'line 3 is not a JSON object'
	zcat node | sed '3{N;s/\n//}' >bad
	is_bad 'line 3 is not a JSON object'
	zcat node | sed '3i {"ask":"port","dev":-1}' >bad
	is_bad "line 3 has a bad 'dev'"
	zcat node | sed '3i {"ask":"system","value":{"base64":"?"}}' >bad
	is_bad "line 3 has a bad 'value'"
	edited 'if .format then .time = "yesterday" else . end'
	is_bad "line 1 has a bad 'time'"
	edited 'if .ask == "devices" then .value.base64 |= .[:16] else . end'
	is_bad "its answer to 'devices' is corrupt"
	edited 'select(has("frame") | not)'
	is_bad 'it has an answer before the first frame'
	cat node node >bad
	is_bad 'it goes on after its end; keep each snapshot in a file of its own'
}

# with_line BYTES: the file "text", with a second line of that length.
with_line() {
	head -n 1 text
	printf '{"note":"%*s"}\n' $(($1 - 11)) ''
	tail -n +2 text
}

@test "a file past a limit is refused" {
	rdma snapshot - count 0 | zcat >text
	{ head -n -1 text && seq -f '{"frame":%g}' 3601 && tail -n 1 text; } >bad
	is_bad 'it passes the limit of 3601 frames'
	with_line 1048576 >good
	prints "$LINKS" rdma -S good link
	with_line 1048577 >bad
	is_bad 'line 2 passes the limit of 1048576 bytes'
	with_line 5000000 | gzip >bad
	is_bad 'line 2 passes the limit of 1048576 bytes'

	{ head -n 1 text && yes '{}' | head -n 2000000 && tail -n +2 text; } | gzip -1 >bad
	is_bad 'unpacked, it passes the limit of 2000000 lines'

	yes "$(printf '{"note":"%1012s"}' '')" | head -c 16M | gzip -1 >part
	head -n 1 text | gzip >bad
	for _ in {1..32}; do cat part; done >>bad
	tail -n +2 text | gzip >>bad
	refuses 'unpacked, it passes the limit of 512 MiB' rdma -S bad link
}

@test "a file that cannot be opened is named" {
	local unprivileged=()

	refuses "cannot open snapshot 'missing': No such file or directory" rdma -S missing link
	ln -s missing dangling
	refuses "cannot open snapshot 'dangling': No such file or directory" rdma -j -S dangling link
	refuses "bad snapshot '-': cannot read it: Is a directory" rdma -S - link <.
	rdma snapshot node count 0
	chmod 0 node
	[[ ! -r node ]] || unprivileged=(setpriv --inh-caps=-all '--bounding-set=-dac_override,-dac_read_search')
	refuses "cannot open snapshot 'node': Permission denied" "${unprivileged[@]}" rdma -S node link
}

@test "unpacked text is read as editors save it" {
	local file

	rdma snapshot node count 0
	zcat node >plain
	sed 's/$/\r/' plain >crlf
	{ printf '\357\273\277' && cat plain; } >bom
	head -c -1 plain >unended
	{ printf '\357\273\277' && head -c -2 crlf; } | gzip >all
	sed 's/.*/\n \t\r\n  & /' plain >spaced
	jq -cS . plain >sorted
	printf '%s\n' link 'resource show qp' >commands
	rdma -batch commands >live
	grep -q "pid $$ comm" live
	for file in plain crlf bom unended all spaced sorted; do
		prints "$(<live)" rdma -S $file -batch commands
	done
}

@test "members, questions and lines of a later release are passed over" {
	rdma snapshot node count 0
	edit node '(.colour = {shades: [1, {of: "red"}]}), (select(.end | not) |
		{ask: "weather", dev: "any", port: -1, value: {rain: true}}, {remark: "new"}, {})'
	prints "$LINKS" rdma -S node link
	edit node '.deep = [[[[[[[8]]]]]]]'
	prints "$LINKS" rdma -S node link
	edit node 'if .end then ., {signature: "abc"} else . end'
	prints "$LINKS" rdma -S node link
}

@test "what the fuzzer once found in files: a rate that is no number, and a cgroup file without a line" {
	rdma snapshot node count 1 interval 0.01
	edit node 'if .name // "" | endswith("/rate") then {ask, name, value: "inf Gb/sec"}
		elif .name // "" | endswith("/cgroup") then {ask, name} else . end'
	run -0 rdma -S node export cgroups
	assert_line --partial rdma_port_up
	refute_line --partial rdma_port_rate
	run -2 rdma -S node doctor
	assert_output --partial '[device_node]'
}

# A later release may add keys, but neither drop nor change one.
@test "the samples of each release answer as they did in that release" {
	local sample count=0

	for sample in "$BATS_TEST_DIRNAME"/../snapshots/*.rdma; do
		"${sample%/*}/answers" rdma -S "$sample" >now
		prints '[]' jq -cn --slurpfile was <(zcat "${sample%.rdma}.json.gz") --slurpfile now now '
			if $was | length < 20 then error("too few answers") else $was end |
			[paths(type != "object" and type != "array") as $path |
				select(getpath($path) != ($now | getpath($path))) | $path] +
			[keys[] as $i | select(.[$i].records | length != ($now[$i].records | length)) | $i]'
		((++count))
	done
	((count >= 3))
}
