# SPDX-License-Identifier: GPL-2.0-only
#
# rdma export on real devices, beside Debian's Prometheus and node_exporter.

load helpers
load sim

OURS=127.0.0.1:9879 PROMETHEUS=127.0.0.1:9090 NODE_EXPORTER=127.0.0.1:9100
COUNTERS=/sys/class/infiniband/sim0/ports/1/counters
JOBS=/sys/fs/cgroup/slurm
# What perftest sends.
SIZE=65536 MESSAGES=200

# The two Go programs are slow to start, so they do that while the first tests run.
setup_file() {
	add_device sim sim0 d0 192.0.2.1/24
	GID=$(gid_index sim0)
	export GID
	cd "$BATS_FILE_TMPDIR" || return
	mkdir textfiles
	cat >prometheus.yml <<-END
		global: { evaluation_interval: 5s }
		rule_files: [$ROOT/contrib/alerts.yml]
		scrape_configs:
		  - { job_name: rdma, scrape_interval: 2s, static_configs: [targets: ['$OURS']] }
	END
	background prometheus.log prometheus --config.file=prometheus.yml --storage.tsdb.path=data \
		--web.listen-address=$PROMETHEUS
	background node_exporter.log prometheus-node-exporter --web.listen-address=$NODE_EXPORTER \
		--collector.disable-defaults --web.disable-exporter-metrics --collector.infiniband \
		--collector.textfile --collector.textfile.directory=textfiles
	# shellcheck disable=SC2046 # the unit's words
	background export.log become_nobody rdma export \
		$(sed -n 's/^Environment="WORDS=\(.*\)"$/\1/p' "$ROOT/contrib/rdma-export.service")
	await listens ${OURS#*:}
}

teardown() {
	stop_background
	! mountpoint -q $COUNTERS || umount $COUNTERS
}

teardown_file() {
	stop_background
	clear_scene
	[[ ! -d $JOBS ]] || rmdir $JOBS/*/ $JOBS
}

fetch() {
	curl -fsS --noproxy '*' -m 60 "$@"
}

# in_cgroup NAME COMMAND...
in_cgroup() {
	mkdir -p "$JOBS/$1"
	echo $BASHPID >"$JOBS/$1/cgroup.procs"
	"${@:2}"
	echo $BASHPID >/sys/fs/cgroup/cgroup.procs
}

# query_gives VALUE PROMQL
query_gives() {
	[[ $(fetch -G --data-urlencode "query=$2" "http://$PROMETHEUS/api/v1/query") == *",\"$1\"]}]"* ]]
}

# have_data any|all FILE: its lines are a title, a tab and a query. So many of each title's
# queries give something; the titles that fail are left in the file "empty".
have_data() {
	local title query titles=() requests=()

	while IFS=$'\t' read -r title query; do
		titles+=("$title")
		requests+=(--next -sS --noproxy '*' --data-urlencode "query=$query" "http://$PROMETHEUS/api/v1/query")
	done <"$2"
	curl "${requests[@]:1}" | jq -rs '[$ARGS.positional, map(.data.result | length > 0)] | transpose |
		group_by(.[0])[] | select(map(.[1]) | '"$1"' | not)[0][0]' --args "${titles[@]}" >"$BATS_TEST_TMPDIR/empty"
	((${#titles[@]} > 10)) && [[ ! -s $BATS_TEST_TMPDIR/empty ]]
}

# From either exporter's text, with the labels in one order and the numbers in one notation.
infiniband_series() {
	sed -E 's/(board_id="[^"]*"),(device="[^"]*")/\2,\1/' | awk '/^# TYPE node_infiniband_/
		/^node_infiniband_/ { value = $NF; $NF = ""; printf "%s%.0f\n", $0, value }' | sort
}

node_exporter_series() {
	fetch "http://$NODE_EXPORTER/metrics" | infiniband_series
}

# Set $ours and $theirs, and fail if a counter moved meanwhile, as a subnet's own traffic makes it.
read_both_at_rest() {
	theirs=$(node_exporter_series)
	ours=$(rdma export node-exporter | infiniband_series)
	[[ $(node_exporter_series) == "$theirs" ]]
}

# agrees_with_node_exporter SERIES: on at least so many.
agrees_with_node_exporter() {
	local ours theirs

	await listens ${NODE_EXPORTER#*:}
	await read_both_at_rest
	assert_equal "$ours" "$theirs"
	assert [ "$(grep -c ^node <<<"$theirs")" -ge "$1" ]
}

@test "the server follows devices and links, and what a driver does not count is absent" {
	add_device rxe rxe0 d1 192.0.2.2/24
	start_holder rxe0 mr=7
	run -0 fetch "http://$OURS/metrics"
	assert_line 'rdma_port_up{device="rxe0",port="1"} 1'
	assert_line 'rdma_port_info{device="rxe0",port="1",netdev="d1"} 1'
	assert_line 'rdma_objects{device="rxe0",kind="mr"} 7'
	assert_line --partial 'rdma_port_transmit_packets_total{device="rxe0"'
	refute_output --partial 'rdma_port_transmit_bytes_total{device="rxe0"'

	stop_background
	ip link set d1 down
	run -0 fetch "http://$OURS/metrics"
	assert_line 'rdma_port_up{device="rxe0",port="1"} 0'
	rdma link delete rxe0
	run -0 fetch "http://$OURS/metrics"
	refute_output --partial rxe0
}

@test "the largest cgroups have their usage and traffic, and the rest add up" {
	local job='device="sim0",cgroup="/slurm/job_7"' other='device="sim0",cgroup="[other]"' name

	rdma statistic qp set link sim0/1 auto pid on
	mkdir -p $JOBS/job_7
	echo +rdma >/sys/fs/cgroup/cgroup.subtree_control
	echo +rdma >$JOBS/cgroup.subtree_control
	echo 'sim0 hca_handle=5' >$JOBS/job_7/rdma.max
	in_cgroup job_7 start_traffic sim0
	traffic connect 'write 4096'
	in_cgroup job_7 start_holder sim0 mr=900 qp=2,rc,err
	for name in $'a"\\\xff' $'a"\\\xfe'; do
		in_cgroup "$name" start_holder sim0 mr=2
	done

	run -0 rdma export cgroups limit 1
	assert_line "rdma_cgroup_transmit_bytes_total{$job} 4096"
	assert_line "rdma_cgroup_qps_in_error{$job} 2"
	assert_line "rdma_cgroup_headroom{$job,resource=\"hca_handle\"} 2"
	assert_line "rdma_cgroup_info{$job,container_id=\"\",pod_uid=\"\",slurm_job=\"7\"} 1"
	assert_line "rdma_cgroup_objects{$other,kind=\"mr\"} 4"
	assert_line "rdma_cgroup_pinned_bytes{$other} 16384"
	assert_line 'rdma_cgroups_folded{device="sim0"} 2'
	refute_output --partial /slurm/a

	# node_exporter passes on only what it can parse.
	rdma export cgroups textfile "$BATS_FILE_TMPDIR/textfiles/rdma.prom"
	await listens ${NODE_EXPORTER#*:}
	run -0 fetch "http://$NODE_EXPORTER/metrics"
	assert_line 'rdma_cgroup_registered_bytes{cgroup="/slurm/a\"\\%FE",device="sim0"} 8192'
	assert_line 'rdma_cgroup_registered_bytes{cgroup="/slurm/a\"\\%FF",device="sim0"} 8192'
	rm "$BATS_FILE_TMPDIR/textfiles/rdma.prom"
}

@test "Prometheus returns the bytes that perftest sent" {
	local before

	before=$(<${COUNTERS%/*}/hw_counters/tx_bytes)
	pair sim0 sim0 ib_write_bw -x "$GID" -s $SIZE -n $MESSAGES -F
	AWAIT_SECONDS=200 await grep -q 'ready to receive web requests' "$BATS_FILE_TMPDIR/prometheus.log"
	await query_gives $((SIZE * MESSAGES)) "rdma_port_transmit_bytes_total{device='sim0'} - $before"
}

@test "as shipped, every panel and every alert has data, and a QP out of retries fires one" {
	cd "$BATS_TEST_TMPDIR"
	rdma statistic qp set link sim0/1 auto off
	jq -r '.panels[] | "\(.title)\t\(.targets[].expr)" | gsub("\\$__rate_interval"; "20s") |
		gsub("\\$(instance|device)"; ".*")' "$ROOT/contrib/dashboard.json" >queries
	grep -v '^ *#' "$ROOT/contrib/alerts.yml" | grep -oE '\b(instance:)?rdma_[a-z0-9_:]*' | sort -u |
		sed 's/.*/&\t&/' >>queries
	mkdir -p $JOBS/job_8
	echo +rdma | tee /sys/fs/cgroup/cgroup.subtree_control >$JOBS/cgroup.subtree_control
	echo 'sim0 hca_object=100' >$JOBS/job_8/rdma.max
	in_cgroup job_8 start_traffic sim0
	await have_data any queries || fail "no data: $(<empty)"
	await query_gives 1 'count(rdma_cgroup_pinned_bytes{cgroup="slurm:8"} > 0)'
	query_gives 1 'absent(ALERTS{alertname="RdmaFatalErrors"})'

	rdma statistic qp set link sim0/1 auto pid on
	traffic connect 'write 4096' 'second reset' reset init rtr rts no-peer
	await have_data all queries || fail "no data: $(<empty)"
	await query_gives 1 'ALERTS{alertname="RdmaFatalErrors",alertstate="firing",counter="req_transport_retries_exceeded"}'
}

@test "the compatible series equal node_exporter's, and a bad counter costs only itself" {
	local path value=100

	agrees_with_node_exporter 20

	# Most of sim's counters are 0, which would hide a mix-up.
	for path in "$COUNTERS"/* port_rcv_discards; do
		echo $((++value)) >"$BATS_TEST_TMPDIR/${path##*/}"
	done
	mount --bind "$BATS_TEST_TMPDIR" $COUNTERS
	agrees_with_node_exporter 26

	echo 'N/A (no PMA)' >$COUNTERS/symbol_error
	ln -sf /proc/self/mem $COUNTERS/link_downed
	run -0 rdma export node-exporter
	refute_output --regexp 'symbol_error|link_downed'
	assert_line "node_infiniband_port_discards_received_total{device=\"sim0\",port=\"1\"} $value"
}

@test "they also do on InfiniBand, in INIT and with a subnet manager" {
	add_subnet 2
	agrees_with_node_exporter 60
	start_opensm --sweep 0
	echo 7 >/sys/kernel/debug/rdma_sim/simib1/ports/1/symbol_errors
	agrees_with_node_exporter 60
}
