#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck disable=SC2154 # bats sets stderr
#
# rdma export: its text, its file, its server on loopback, and contrib/.

load helpers

UP='reply port_get : port_state=4 phys_state=5 ndev_name=eth0'
COUNTERS='reply stat_get port=1 : counters{ counter{ label=tx_bytes value=9007199254740993 } \
	counter{ label=out_of_buffer value=3 } counter{ label=duplicate_request value=4 } \
	counter{ label=out_of_buffer value=5 } }'

setup() {
	scene 'device a0 1 fw=1.2' "$UP" "$COUNTERS" "lasting mr 3 1 1 pid=$$ mrlen=10" \
		'object qp 1 port=1 module=ib_core'
	cd "$BATS_TEST_TMPDIR" || return
}

teardown() {
	[[ -z ${SERVER:-} ]] || kill "$SERVER"
}

# serve ENDPOINT: sets $SERVER, $URL and $PORT.
serve() {
	read -r _ URL < <(exec rdma export listen "$1" 3>&-)
	SERVER=$! PORT=${URL##*:}
	PORT=${PORT%/*}
}

# status_of CURL_ARGUMENT...
status_of() {
	curl -s --noproxy '*' -m 3 -o body -w '%{http_code}' "$@"
}

is_served() {
	assert_equal "$(status_of "$URL")" 200
	assert_equal "$(<body)" "$(rdma export)"
}

# Sets $CLIENT.
connect() {
	exec {CLIENT}<>"/dev/tcp/127.0.0.1/$PORT"
}

# is_closed FD SECONDS: by the server, within that time. What it said is in the file "said".
is_closed() {
	local status=0

	timeout "$2" cat <&"$1" >said 2>/dev/null || status=$?
	((status != 124))
}

@test "by default there are port states, counters and object counts" {
	run -0 rdma export
	assert_line 'rdma_device_info{device="a0",firmware_version="1.2"} 1'
	assert_line 'rdma_port_up{device="a0",port="1"} 1'
	assert_line 'rdma_port_physical_state{device="a0",port="1"} 5'
	assert_line 'rdma_port_transmit_bytes_total{device="a0",port="1"} 9007199254740993'
	assert_line 'rdma_port_driver_total{device="a0",port="1",counter="duplicate_request"} 4'
	assert_line 'rdma_objects{device="a0",kind="mr"} 3'
	refute_output --regexp 'receive_bytes|cgroup|node_infiniband'
	prints 'rdma_port_errors_total{device="a0",port="1",counter="out_of_buffer"} 3' \
		grep ^rdma_port_errors <<<"$output"
}

@test "a default scrape lists no objects" {
	log_requests
	rdma export >/dev/null
	prints "$(lines chardev get port_get res_get stat_get)" sort -u < <(cut -d ' ' -f 1 "$FAKE_LOG")
}

@test "promtool accepts every metric, whatever the names hold" {
	scene 'device hex:61225c0a1bff25c3a900 1' "$UP" "$COUNTERS" "object mr 1 pid=$$ mrlen=10" \
		'device b0 1' "$UP" "$COUNTERS" 'object qp 1 port=1 module=ib_core'
	rdma export cgroups node-exporter >text
	prints '' promtool check metrics <text
	grep -qxF 'rdma_port_up{device="a\"\\\n%1B%FF%25é",port="1"} 1' text
	grep -qxF 'rdma_cgroup_objects{device="b0",cgroup="[kernel]",kind="qp"} 1' text
	prints '' uniq -d < <(sed 's/} .*//' text | sort)
}

@test "what cannot be read costs only its own series" {
	scene 'device a0 2' 'fail EIO port_get port=1' "$UP" 'fail EIO stat_get port=2' \
		'device b0 1' "$UP" 'fail EIO res_get' 'fail EIO mr_get' 'object mr 1' \
		'device c0 1' "$UP" "$COUNTERS" "object mr 1 pid=$$ mrlen=10"
	run -0 --separate-stderr rdma export cgroups
	assert_line 'rdma_port_up{device="a0",port="2"} 1'
	assert_line 'rdma_port_up{device="b0",port="1"} 1'
	assert_line 'rdma_objects{device="c0",kind="mr"} 1'
	assert_line --regexp '^rdma_cgroup_registered_bytes.device="c0",cgroup="/.*"} 10$'
	prints "$(lines 'rdma_collector_success{device="'{'a0",collector="ports','b0",collector="'{objects,cgroups}}'"} 0')" \
		grep '^rdma_collector.* 0$' <<<"$output"
	[[ $stderr == *'warning: cannot read the objects of b0: Input/output error'* ]]
}

@test "a device that goes during a scrape is no failure, and one that takes its name gives no series twice" {
	scene 'device a0 1' "$UP" 'object pd 1 module=nvme' 'vanish 1' 'device b0 1 fw=old' "$UP" \
		'device b0 1 fw=new' "$UP" 'object pd 1 module=nvme'
	run -0 --separate-stderr rdma export cgroups
	assert_equal "$stderr" ''
	refute_line --regexp '^rdma_collector_success.* 0$|^rdma_cgroup.*"a0"|"old"'
	assert_line 'rdma_cgroup_objects{device="b0",cgroup="[kernel]",kind="pd"} 1'
	assert_line 'rdma_devices 2'
	prints '' uniq -d < <(grep -v '^#' <<<"$output" | sed 's/} .*//' | sort)
}

@test "a textfile is replaced whole, or not at all" {
	mkdir out
	echo old >out/rdma.prom
	ln out/rdma.prom held
	(umask 077 && prints '' rdma export textfile out/rdma.prom)
	prints old cat held
	prints 644 stat -c %a out/rdma.prom

	run -1 bash -c 'trap "" XFSZ; ulimit -f 1; exec rdma export cgroups textfile out/rdma.prom'
	assert_output 'error: cannot write out/rdma.prom: File too large'
	refuses RDMA env -u FAKE_SCENE rdma export textfile out/rdma.prom
	prints "$(rdma export)" cat out/rdma.prom
	prints rdma.prom ls -A out
}

@test "bad words are refused" {
	ln -s elsewhere link
	refuses 'not a regular file' rdma export textfile link
	refuses 'cannot write none/x: No such file' rdma export textfile none/x
	refuses 'not both' rdma export listen 0 textfile x
	refuses 'not JSON' rdma -j export
	refuses "'jobs' or 'cgroups', not both" rdma export jobs cgroups
	refuses "limit '0'" rdma export cgroups limit 0
	refuses "limit '10001'" rdma export cgroups limit 10001
	refuses "Unknown parameter 'limit'" rdma export limit 5
	refuses "port '65536'" rdma export listen 65536
	refuses 'bad address' rdma export listen ::1:0
	refuses 'bad address' rdma export listen localhost:0
	prints "$(lines limit listen)" rdma --complete export cgroups l
}

@test "only the server loads libmicrohttpd" {
	run -0 ldd "$BUILD/rdma"
	refute_output --regexp 'microhttpd|gnutls'
}

@test "the server is on loopback unless told, and ends cleanly" {
	serve :0
	assert_equal "$URL" "http://127.0.0.1:$PORT/metrics"
	is_served
	refuses "cannot listen on $PORT: Address already in use" rdma export listen "$PORT"
	kill "$SERVER"
	wait "$SERVER"

	serve 127.0.0.2:0
	assert_equal "$URL" "http://127.0.0.2:$PORT/metrics"
	is_served
}

@test "without RDMA the server stays up and says why" {
	unset FAKE_SCENE
	serve 0
	prints 503 status_of "$URL"
	assert_equal "$(<body)" "$(rdma export 2>&1)"
	prints 200 status_of "${URL%metrics}"
}

@test "oversized and malformed requests are refused" {
	local long request

	serve 0
	printf -v long '%020000d' 0
	prints 404 status_of "$URL/x"
	prints 405 status_of -d x "$URL"
	prints 400 status_of -X GET -H 'Content-Length: 99999999999' "$URL"
	prints 400 status_of -H 'Transfer-Encoding: chunked' "$URL"
	prints 414 status_of "$URL?$long"
	prints 431 status_of -H "Long: $long" "$URL"
	for request in 'nonsense' '\x16\x03\x01 \xff\xfe x' 'GET /metrics HTTP/9.9' 'GET /metrics HTTP/1.1\r\nno colon'; do
		connect
		printf '%b\r\n\r\n' "$request" >"request"
		cat request >&"$CLIENT"
		is_closed "$CLIENT" 3
		refute grep -q rdma_ said
	done
	is_served
}

@test "silent and dribbling clients are cut off while others are served" {
	local silent

	serve 0
	connect
	silent=$CLIENT
	connect
	(
		printf 'GET /metrics HTTP/1.1\r\nSlow: '
		while printf x; do sleep 0.2; done
	) 1>&"$CLIENT" 2>/dev/null 3>&- &
	is_served
	refute is_closed "$CLIENT" 0.5
	is_closed "$CLIENT" 20
	is_closed "$silent" 20
	is_served
}

@test "scrapes that were given up do not each cost a reading, and a live one is fresh" {
	local scrapes

	log_requests
	serve 0
	kill -STOP "$SERVER"
	for _ in {1..60}; do
		connect
		printf 'GET /metrics HTTP/1.0\r\n\r\n' >&"$CLIENT"
		exec {CLIENT}>&-
	done
	: >"$FAKE_LOG"
	kill -CONT "$SERVER"
	prints 200 status_of "${URL%metrics}"
	scrapes=$(grep -c ^res_get "$FAKE_LOG" || true)
	assert [ "$scrapes" -le 3 ]
	prints 200 status_of "$URL"
	assert [ "$(grep -c ^res_get "$FAKE_LOG")" -gt "$scrapes" ]
}

@test "idle connections cannot lock a scraper out" {
	serve 0
	for _ in {1..300}; do
		connect
	done
	is_served
}

@test "promtool passes the alert rules and their tests" {
	promtool check rules --lint-fatal "$ROOT/contrib/alerts.yml"
	promtool test rules "$ROOT/contrib/alerts_test.yml"
}

@test "the DaemonSet's words give jobs, whose processes it can see" {
	local words

	grep -qx ' *hostPID: true' "$ROOT/contrib/daemonset.yaml"
	read -ra words < <(sed -n 's/^ *args: \[\(.*\)\]$/\1/p' "$ROOT/contrib/daemonset.yaml" |
		sed 's/listen, "[^"]*"//; s/,//g')
	run -0 rdma -S "$ROOT/tests/snapshots/v1-plain.rdma" "${words[@]}"
	assert_line --regexp '^rdma_cgroup_pinned_bytes.*cgroup="slurm:4711"'
}

@test "the dashboard's queries parse, and contrib and the manual name the real metrics" {
	jq '{ groups: [{ name: "dashboard", rules: [.panels[].targets[] |
		{ record: "panel", expr: (.expr | gsub("\\$__rate_interval"; "1m")) }] }] }' \
		"$ROOT/contrib/dashboard.json" >queries.yml
	promtool check rules --lint=none queries.yml

	grep -ho '"rdma_[a-z_]*"' "$ROOT"/{rdma/export/*,lib/{port/link,usage/fields}}.c | tr -d '"' | sort -u >exported
	grep -ho '\brdma_[a-z_]*' "$ROOT"/contrib/{alerts.yml,dashboard.json} | sort -u >used
	prints '' comm -13 exported used
	prints "$(<exported)" sort -u < <(grep -o '\brdma_[a-z_]*' "$ROOT/man/rdma-export.8" | grep -vx rdma_sim)
}
