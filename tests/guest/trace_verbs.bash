# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# shellcheck disable=SC2016 # quoted jq code
#
# What `trace verbs` must say of the scenes of tests/progs/verbs_calls.c, on any kernel.

# holds [JQ OPTIONS] FILTER: of the records. of(N) picks those of the Nth program that
# has printed its pid, each with what that printed as .seen.
holds() {
	jq -es --slurpfile programs programs "${@:1:$#-1}" '
		def of($n): map(select(.pid == $programs[$n].pid) | .seen = $programs[$n]);
		def failures: map(select(.type == "failure"));
		def totals: map(select(.type == "verb")) | group_by(.verb) |
			map({ (.[0].verb): [(map(.calls) | add), (map(.failures) | add)] }) | add;
		'"${*: -1}" out || fail "$(cut -c -500 programs out)"
}

# counts_ways N DEV ROUNDS: calls and failures. How often libibverbs queries is its own affair.
counts_ways() {
	holds --arg dev "$2" --argjson n "$3" "of($1)"' |
		all(.ifname == $dev and .comm == "verbs_calls" and .calls == .latency_ns.count) and
		(totals | del(.probe, .query_gid_entry, .query_port)) == {
			get_context: [1, 0], alloc_async_event: [1, 0], create_comp_channel: [1, 0],
			create_cq: [1, 0], reg_mr: [1, 0], create_qp: [1, 0], modify_qp: [1, 0],
			alloc_pd: [3 * $n + 1, 0], dealloc_pd: [3 * $n, 0], query_device: [2 * $n + 1, 0],
			method_0x1001_0x1002: [$n, $n] }'
}

# explains_sizes N: three methods, then three commands by write() and the same in ioctls.
explains_sizes() {
	holds "of($1)"' | failures | .[0].seen as $max |
		def says($verb; $more; $what; $limit): [$verb, "it asks for \($max[$limit] + $more) \($what), " +
			"and the device\u0027s maximum is \($max[$limit]) (max_\($limit))"];
		map(select($max.has_extended_cq or [.errno, .cause] != ["EOPNOTSUPP", "other"])) |
		all(.errno == "EINVAL" and .cause == "size") and map([.verb, .reason]) == [
			says("create_cq"; 1; "completions"; "cqe"),
			says("create_qp"; 1; "send requests"; "qp_wr"),
			says("create_srq"; 1; "receive requests"; "srq_wr"),
			(range(2) | says("create_cq"; (3 | select($max.has_extended_cq)), 2; "completions"; "cqe"),
				says("create_qp"; 1; "SGEs for each receive"; "sge"))]'
}

# explains_misuse N
explains_misuse() {
	holds "of($1)"' | failures | map([.verb, .errno, .cause]) == [
			["dealloc_pd", "EBUSY", "in_use"], ["destroy_cq", "EBUSY", "in_use"],
			["reg_mr", "EFAULT", "address"], ["create_comp_channel", "EMFILE", "open_files"],
			["create_cq", "EINVAL", "other"]] and
		(.[2].reason | test("not mapped.*GPU memory.*address 0x1000"))'
}
