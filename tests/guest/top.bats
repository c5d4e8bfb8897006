# SPDX-License-Identifier: GPL-2.0-only
# shellcheck disable=SC2154 # tmux.bash sets the screen
#
# rdma top in a terminal, under real traffic. Its keys are tested on the host.

load helpers
load ../tmux

setup_file() {
	add_device sim sim0 d0 192.0.2.1/24
	rdma statistic qp set link sim0/1 auto type,pid on
}

teardown() {
	term_stop
	stop_background
}

teardown_file() {
	clear_scene
}

# start_perftest DEV MESSAGES_PER_SECOND OPTION...: $CLIENT writes to $SERVER, and reports in $REPORT.
start_perftest() {
	set -- ib_write_bw -d "$1" -x "$(gid_index "$1")" -F -Q 1 "${@:3}" \
		--rate_limit "$2" --rate_units p --rate_limit_type SW --burst_size 1
	REPORT=$BATS_TEST_TMPDIR/report
	background /dev/null "$@"
	SERVER=$!
	await listens 18515
	background "$REPORT" "$@" 127.0.0.1
	CLIENT=$!
}

# agrees WHAT PERFTEST'S RATE...: the median of top's rates, such as 1.5M, is within 10% of it.
agrees() {
	local median

	median=$(printf '%s\n' "${@:3}" | tr k K | numfmt --from=si | sort -n | sed -n "$((($# - 1) / 2))p")
	echo "# $1: top $median, perftest $2" >&3
	((median * 10 >= $2 * 9 && median * 10 <= $2 * 11)) || fail "$1: ${*:3} against $2"
}

# Set $bits to perftest's rate, and $port, $client and $server to what top showed meanwhile.
# One emulated CPU sends at the whim of the host, so the sender keeps to a rate far below that.
# $kept_up is 0 if it fell behind all the same: its mean is then not what it mostly sent.
follow_perftest() {
	local rate='([0-9.]+[kMG])b/s' per_second=50 size=262144

	port=() client=() server=()
	stop_background
	start_perftest sim0 $per_second -s $size -D 10 -f 1
	shows "$CLIENT +ib_write_bw$REST $rate"
	press Home Enter
	shows "QPs of $CLIENT ib_write_bw: 1.* RC +RTS $REST $rate"
	press Escape
	until has_ended $CLIENT; do
		shows Processes
		[[ ! $screen =~ sim0/1\ +ACTIVE\ +d0\ +$rate ]] || port+=("${BASH_REMATCH[1]}")
		[[ ! $screen =~ $CLIENT\ +ib_write_bw$REST\ $rate\ +[^\ ]+b/s ]] || client+=("${BASH_REMATCH[1]}")
		[[ ! $screen =~ $SERVER\ +ib_write_bw${REST}b/s\ +$rate ]] || server+=("${BASH_REMATCH[1]}")
		sleep 0.5
	done
	# Its MB is a MiB.
	bits=$(awk '$1 == '$size' { printf "%d", $4 * 2^20 * 8 }' "$REPORT")
	[[ $bits ]] || fail "$(<"$REPORT")"
	kept_up=$((bits * 100 >= per_second * size * 8 * 92))
}

@test "the rates of the port and of both processes are perftest's" {
	local port client server bits kept_up

	term_start 80 24 'rdma top'
	for _ in {1..5}; do
		follow_perftest
		((!kept_up)) || break
	done
	agrees port "$bits" "${port[@]}"
	agrees client "$bits" "${client[@]}"
	agrees server "$bits" "${server[@]}"
	shows "sim0/1 +ACTIVE +d0 +0b/s +0b/s +0 +0 +0 $REST(▆|▇)" ib_write_bw
}

@test "devices come and go, and rxe shows packets but no bytes" {
	term_start 80 24 'rdma top interval 0.5'
	shows '1 of 1 ports active'
	add_device rxe rxe0 d1 198.51.100.1/24
	shows 'rxe0/1 +ACTIVE +d1 +- +- +0 +0 +0 '
	start_perftest rxe0 100 -s 1024 -D 60
	shows "rxe0/1 +ACTIVE +d1 +- +- +[1-9].*$CLIENT +ib_write_bw$REST - +-"
	stop_background
	ip link set d0 down
	shows '1 of 2 ports active.*sim0/1 +DOWN'
	rdma link delete rxe0
	shows '0 of 1 ports active' 'rxe0|warning'
}
