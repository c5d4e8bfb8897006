# SPDX-License-Identifier: GPL-2.0-only
# seconds: 55
# shellcheck disable=SC2154 # bats sets stderr
#
# The manuals' examples, as a reader sees them: a command follows "# ", and a
# line "^C" after it says that it runs until it is interrupted.

load helpers
load nvme

# Something that each page's examples print, together.
declare -gA PRINTS=(
	[rdma.8]='link sim0/1 state ACTIVE.*"qp": .*: sim0: node_type ca'
	[rdma-conn.8]='hold .*COUNT'
	[rdma-dev.8]='sim0: .*caps: <'
	[rdma-diff.8]='sim0/1 +mode +qp auto type on.*changed$'
	[rdma-doctor.8]='\[.*\]$'
	[rdma-export.8]='^serving http://'
	[rdma-gid.8]='192[.]0[.]2[.]1.*[0-9]$'
	[rdma-link.8]='^link sim0/1 state ACTIVE'
	[rdma-monitor.8]='^$'
	[rdma-query.8]='lkey'
	[rdma-resource.8]='sim0: pd .*state RTS.*state LISTEN.*comm hold.*count [1-9].*[1-9][0-9]+$'
	[rdma-snapshot.8]='hold.*state ACTIVE count 2.*HOST +OWNER'
	[rdma-statistic.8]='link sim0/1 .*tx_bytes.*added 1 .*removed 1'
	[rdma-system.8]='^netns shared'
	[rdma-top.8]='sim0/1 +ACTIVE.*Jobs: '
	[rdma-topo.8]='sim0 +1 .* ACTIVE.*"ifname": ?"sim0"'
	[rdma-trace.8]='completions [1-9].*nobody listens.*failed$'
	[rdma-trace-verbs.8]='verb query_device calls [1-9].*errno EINVAL reason it asks for .*max_cqe'
	[rdma-trace-wr.8]='comm ib_read_lat requests 100 '
	[rdma-usage.8]='hold.*QP_ERR'
	[rdma-watch.8]='error connection_failed .*rping.*nobody listens'
	[rdma_sim.4]='^link sim0/1 state DOWN.*link ib_sim0/1 .* lid 1 .*state ACTIVE'
)

teardown() {
	stop_background
	nvme_clear
	clear_scene
	rm -f /var/lib/prometheus/node-exporter/rdma.prom
}

# It has printed something, or is ready for SIGINT: it blocks or catches it.
is_under_way() {
	[[ -s interrupted ]] || grep -qE '^Sig(Blk|Cgt):.*[2367abef]$' "/proc/$1/status"
}

interrupt() {
	: >interrupted
	env --default-signal=INT "$@" >interrupted &
	await is_under_way $!
	kill -INT $!
	wait $! || (($? == 130))
	cat interrupted
}

# script PAGE: its examples, for bash.
script() {
	mandoc -Tascii -Owidth=1000 "$ROOT/man/$1" | sed 's/.\x08//g' | awk '
		/^[A-Z]/ { examples = $0 == "EXAMPLES" }
		examples && sub(/^ +# /, "") { command[++n] = $0 }
		examples && /^ +\^C$/ { command[n] = "interrupt " command[n] }
		END { for (i = 1; i <= n; i++) print command[i] }'
}

# Linux 6.1 has no events to monitor, and tracers warn of the hooks that it lacks.
run_examples() {
	local commands

	commands=$(script "$1")
	[[ $commands && ${PRINTS[$1]} ]] || fail "$1 has no examples, or no line in PRINTS"
	run --separate-stderr bash -e -c "$commands"
	[[ $status == 0 && $output =~ ${PRINTS[$1]} ]] ||
		fail "$1: status $status, and wanted '${PRINTS[$1]}' in:"$'\n'"$output"$'\n'"$stderr"
	if [[ $1 != rdma-monitor.8 ]] || kernel_at_least 6.12; then
		[[ $stderr != *error:* ]] || fail "$1: $stderr"
	fi
}

@test "every manual page has examples, and they work" {
	local page

	cd "$BATS_TEST_TMPDIR"
	export -f await is_under_way interrupt
	load_sim
	run_examples rdma_sim.4
	await gid_index sim0
	add_device rxe rxe0 d2 198.51.100.1/24
	nvme_serve 198.51.100.1
	nvme_connect 198.51.100.1
	start_holder sim0 mr=2 qp=1,rc,rts
	for page in "$ROOT"/man/*.8; do
		run_examples "${page##*/}"
	done
	assert [ "$(jq '.traceEvents | type' waits.json)" = '"array"' ]
	grep -q '^node_infiniband_' /var/lib/prometheus/node-exporter/rdma.prom
}
