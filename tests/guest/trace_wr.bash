# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# shellcheck disable=SC2016 # quoted jq code
#
# `rdma trace wr` beside a program that is running. All files lie in the current folder.

# start_posts WORD...: run tests/progs/posts.c until it is ready; $POSTER is its pid.
start_posts() {
	rm -f posted
	background posted "$@"
	POSTER=$!
	await is_ready $POSTER posted
	grep -qx ready posted || fail "$(<posted)"
}

is_tracing() {
	grep -qs '^Tracing' err || has_ended "$TRACER"
}

# start_wr WORD...: until it traces, into the files out and err.
start_wr() {
	rm -f out err
	background err bash -c 'exec rdma -j trace wr "$@" >out' - "$@"
	TRACER=$!
	await is_tracing
}

stop_wr() {
	kill -TERM "$TRACER"
	wait "$TRACER" || fail "$(<err)"
}

# shows [JQ OPTIONS] FILTER: of the records.
shows() {
	jq -es "${@:1:$#-1}" "length > 0 and (${*: -1})" out >/dev/null ||
		fail "$(jq -c 'del(.latency_histogram_ns)' out | tail -n 40; cat err)"
}

# shows_as_posted FILE COUNT: exactly the QPs that posts has printed there.
shows_as_posted() {
	local figures='map({ifname, lqpn, requests, bytes, errors, timed: (.timed // .latency_ns.count // 0)}) | sort | .[]'

	assert_equal "$(grep -c '^{' "$1")" "$2"
	assert_equal "$(jq -cs "map(select(.type == \"qp\")) | $figures" out)" "$(grep '^{' "$1" | jq -cs "$figures")"
}

# trace_late_posts COUNT: `posts` is waiting, and will use so many QPs.
trace_late_posts() {
	start_wr all pid "$POSTER"
	kill -USR1 "$POSTER"
	wait "$POSTER" || fail "$(<posted)"
	stop_wr
	shows_as_posted posted "$1"
}

# breakpoints PID: how many bytes of its provider's code differ from the file.
breakpoints() {
	local range offset file start

	read -r range _ offset _ _ file < <(grep 'r-xp.*librxe' "/proc/$1/maps")
	start=$((0x${range%-*} / 4096))
	dd if="/proc/$1/mem" bs=4096 skip=$start count=$((0x${range#*-} / 4096 - start)) status=none >code
	[[ -s code ]] || fail "process $1 has no provider"
	{ cmp -l -n "$(stat -c %s code)" code "$file" 0 $((0x$offset)) || true; } | wc -l
}

has_probes() {
	(($(breakpoints "$1")))
}

has_no_probes() {
	[[ $(breakpoints "$1") == 0 ]]
}

listens() {
	[[ $(ss -Hltn 'sport = 18515') ]]
}

has_client() {
	[[ $(ss -Htn state established 'dport = 18515') ]]
}

# trace_perftest PROGRAM DEV post_send|wr: attach to a client that waits for its server.
trace_perftest() {
	local command=("$1" -d "$2" -x 1 -F -s 1000 -n 300 -t 16) server client

	[[ $3 == post_send ]] || command=(env "LD_PRELOAD=$(command -v known_card.so)" "${command[@]}")
	background server "${command[@]}"
	server=$!
	await listens
	kill -STOP $server
	background client "${command[@]}" 127.0.0.1
	client=$!
	await has_client
	start_wr all pid $client
	kill -CONT $server
	wait $client || fail "$(<client)"
	wait $server
	stop_wr
	grep -q "ibv_wr\* API *: $([[ $3 == wr ]] && echo ON || echo OFF)" client || fail "$(<client)"
	shows --argjson own "$(awk '$1 == 1000 { print "[" $1 "," $2 "]" }' client)" "length == 1 and
		(.[0] | .pid == $client and .ifname == \"$2\" and .requests == \$own[1] and .bytes == \$own[0] * \$own[1] and
		 .latency_ns.count > 0 and .sampled_fraction == 1 and .errors == {} and .note == null)"
}
