#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck disable=SC2154 # bats sets stderr, and tmux.bash the rest
#
# rdma top: its frames, its keys, and its manners on a terminal. Rates need a real kernel.

load helpers
load ../tmux

ACTIVE='reply port_get : port_state=4'

# counters NAME...
counters() {
	echo "counters{ $(printf 'counter{ label=%s value=1024 } ' "$@")}"
}

# start_process NAME: $! sleeps under that name.
start_process() {
	ln -s "$(command -v sleep)" "$BATS_TEST_TMPDIR/$1"
	"$BATS_TEST_TMPDIR/$1" 600 3>&- &
	processes+=($!)
	until [[ $(<"/proc/$!/comm") == "$1" ]]; do sleep 0.01; done
}

# $! is called bash until a line comes through the file "gate", and then gamma.
start_renaming_process() {
	mkfifo gate
	bash -c 'read -r _; printf gamma >/proc/$$/comm; read -r _' <>gate 3>&- &
	processes+=($!)
}

setup() {
	unset NO_COLOR
	cd "$BATS_TEST_TMPDIR" || return
	start_process alpha && ALPHA=$!
	start_process beta && BETA=$!
	scene 'device a0 1' "$ACTIVE" "reply stat_get port=1 : $(counters {tx,rx}_{bytes,pkts} out_of_buffer)" \
		"lasting qp 40 100 1 port=1 type=2 state=3 pid=$ALPHA" "object qp 7 port=1 type=4 state=6 pid=$BETA" \
		"object counter 5 port=1 qps{ qp{ lqpn=7 } } $(counters tx_bytes rx_bytes)" \
		'device b0 1' 'reply port_get : port_state=1'
}

teardown() {
	term_stop
	kill "${processes[@]}"
}

# The process id of the top in the terminal.
top_pid() {
	pgrep -P "$(term display -p '#{pane_pid}')" -x rdma
}

@test "without a terminal it prints plain frames, in which unknown is not zero" {
	run -0 rdma top interval 0.01 count 3
	assert_equal "$(grep -c '^rdma top .* 1 of 2 ports active$' <<<"$output")" 3
	assert_line --regexp '^a0/1 +ACTIVE +- +0b/s +0b/s +0 +0 +0 +1024 +- +1.0KiB +1.0KiB +- +-$'
	assert_line --regexp '^b0/1 +DOWN( +-){12}$'
	assert_line --regexp "^ *$ALPHA +alpha +$UID +0 +0 +0 +40 +0 .* - +-  "
	assert_line --regexp "^ *$BETA +beta +$UID +0 +0 +0 +1 +1 .* 0b/s +0b/s  "
	refute_output --regexp $'\e| \n'

	run -0 rdma top interval 0.01 count 1 pid "$BETA"
	assert_line "QPs of $BETA beta: 1"
	assert_line --regexp '^a0/1 +7 +- +UD +ERR +- +- +- +5 +0b/s +0b/s$'
	run -0 rdma top interval 0.01 count 1 by cgroup
	assert_line 'Cgroups: 1'
}

@test "a counter set's traffic stands at one of its QPs, so that the column adds up" {
	scene 'device a0 1' "$ACTIVE" "object qp 6 port=1 pid=$ALPHA" "lasting qp 4 7 1 port=1 pid=$BETA" \
		"object counter 5 port=1 qps{ qp{ lqpn=6 } qp{ lqpn=7 } qp{ lqpn=8 } } $(counters {tx,rx}_bytes)" \
		"object counter 6 port=1 qps{ qp{ lqpn=9 } } $(counters {tx,rx}_bytes)"
	run -0 rdma top interval 0.01 count 1 pid "$BETA"
	assert_line --regexp '^a0/1 +7 .* 5 +0b/s +0b/s$'
	assert_line --regexp '^a0/1 +8 .* 5 +- +-$'
	assert_line --regexp '^a0/1 +9 .* 6 +0b/s +0b/s$'
	assert_line --regexp '^a0/1 +10( +-){9}$'
}

@test "a terminal that cannot be drawn on gets plain frames too" {
	term_start 200 50 'for TERM in dumb no-such; do rdma top interval 0.01 count 1; done'
	shows 'rdma top.*beta.*rdma top.*beta'
}

@test "bad words and a kernel without RDMA are refused, and t still means trace" {
	refuses "bad interval '0'" rdma top interval 0
	refuses "bad count '0'" rdma top count 0
	refuses 'no JSON form' rdma -j top
	refuses RDMA env -u FAKE_SCENE rdma top
	refuses 'cannot write the output' bash -c 'rdma top interval 0.01 >/dev/full'
	prints "$(rdma trace help)" rdma t help
}

@test "keys sort, filter, and open a process, the cgroups and the help" {
	term_start 80 24 'rdma top interval 0.1; echo status $?'
	shows 'TX▼.*beta.*alpha'
	press r
	shows 'TX▲.*beta.*alpha' # the unknown stay last
	press Right Right Right Right Right Right Right
	shows 'COMMAND▲.*alpha.*beta'
	press r
	shows 'COMMAND▼.*beta.*alpha'
	press '>'
	shows 'UID▲'

	press / A L q BSpace Enter
	shows '1 of 2 match AL.*alpha' beta
	press Enter
	shows "QPs of $ALPHA alpha: 40.* 100 $REST RC +RTS" 'a0/1 +139 '
	press End
	shows 'a0/1 +139 ' 'a0/1 +100 '
	press Escape
	shows '1 of 2 match'
	press Escape
	shows 'Processes: 2'
	press Down Enter
	shows "QPs of $BETA beta: 1.* UD +ERR"

	press J
	shows 'Jobs: 1.* 41 .*J processes'
	press c u
	shows '0B/s.*Cgroups: 1.* 41 '
	press Enter
	shows 'Choose a process'
	press '?'
	shows 'reverse the order.*auto type,pid on'
	press q
	shows Cgroups
	press q
	shows 'status 0'
}

@test "a view that a key opens has the names of now, not of the last sample" {
	start_renaming_process
	scene 'device a0 1' "$ACTIVE" "object qp 1 pid=$!"
	term_start 80 24 'rdma top interval 600'
	shows "$! +bash"
	echo >gate
	until [[ $(<"/proc/$!/comm") == gamma ]]; do sleep 0.01; done
	press Enter
	shows "QPs of $! gamma: 1"
}

@test "it follows the terminal's size, however small" {
	local size

	term_start 80 24 'rdma top interval 600'
	shows "HISTORY.*PINNED.*q quit" 'REGISTERED|Total TX'
	term resize-window -x 200 -y 50
	shows "^($REST$NL){49}q quit"
	shows 'LAST_ERROR.*Total TX.*REGISTERED'
	for size in 2x1 1x30 200x2 9x5; do
		term resize-window -x ${size%x*} -y ${size#*x}
		shows '^r'
	done
	term resize-window -x 60 -y 15
	shows "^($REST$NL){14}q quit" REGISTERED
}

@test "ports that do not fit are counted, and have a view of their own" {
	scene 'device a0 30' "$ACTIVE"
	term_start 80 24 'rdma top'
	shows 'a0/8 .*and 22 more.*Processes: 0'
	press p End
	shows 'Ports: 30.*a0/30 '
	press / / 2 9 Enter p
	shows 'a0/29 .*and 29 more.*Processes'
}

@test "NO_COLOR takes the colours, and a locale without UTF-8 the glyphs" {
	local colour=$'\e''\[([0-9]+;)*[34][0-7][;m]'

	term_start 80 24 'NO_COLOR= rdma top; NO_COLOR=1 LC_ALL=C rdma top'
	shows 'TX▼.*q quit'
	assert_regex "$(term capture-pane -ep)" "$colour"
	press q
	shows 'TXv.*q quit'
	refute_regex "$(term capture-pane -ep)" "$colour"
	assert_regex "$(term capture-pane -ep)" $'\e''\[(0;)?7m' # the chosen row
}

@test "the terminal is restored after a key, a count and a signal" {
	local way

	# shellcheck disable=SC2016 # for the shell in the terminal
	term_start 80 24 'ulimit -c 0; trap : INT; modes=$(stty -g); while read -r words; do
		rdma top $words; status=$?; [[ $(stty -g) == "$modes" ]] && echo "restored $words: $status"; done'
	for way in q:0 C-c:130 TERM:143 HUP:129 QUIT:131; do
		press "count ${way#*:}1" Enter
		shows 'q quit'
		if [[ $way == [qC]* ]]; then press "${way%:*}"; else kill -"${way%:*}" "$(top_pid)"; fi
		shows "restored count ${way#*:}1: ${way#*:}" 'q quit'
		prints '0 1 0' term display -p '#{alternate_on} #{cursor_flag} #{keypad_cursor_flag}'
	done
	press 'interval 0.01 count 2' Enter
	shows 'restored interval 0.01 count 2: 0'
}

@test "it can be suspended and resumed" {
	term_start 80 24 'HISTFILE= PS1=prompt bash --norc -i'
	press 'rdma top interval 600' Enter
	shows 'q quit'
	press C-z
	shows 'Stopped.*prompt' 'q quit'
	term resize-window -x 200 -y 50
	press fg Enter
	shows 'REGISTERED.*q quit'
	press c
	shows Cgroups
}

@test "it ends with its terminal, even if it ignores the hang-up" {
	local pid

	term_start 80 24 "trap '' HUP; rdma top interval 600; exit"
	shows 'q quit'
	pid=$(top_pid)
	term kill-server
	rm tmux
	timeout 30 bash -c "while grep -qs '^State:.[RS]' /proc/$pid/status; do sleep 0.1; done"
}

@test "names stay text, and columns stay aligned" {
	start_process $'\e[2J\n\xff%s'
	start_process '[日本語]'
	scene "device hex:1b5d303b780700 1" "$ACTIVE" "object qp 1 pid=${processes[2]}" "object qp 2 pid=$!"
	run -0 rdma top interval 0.01 count 1
	assert_output --partial '\x1b]0;x\x07/1'
	assert_output --partial '\x1b[2J\x0a\xff%s  '
	term_start 200 24 'rdma top'
	shows '\\x1b]0;x\\x07/1.*q quit'
	# The second name is six columns narrower.
	[[ $screen =~ '\x1b[2J\x0a\xff%s'( +)$UID ]]
	assert_regex "$screen" "x5b日本語] {6}${BASH_REMATCH[1]}$UID"
}

@test "a failing listing is a warning on the bottom line, and a device that goes is none" {
	scene 'device a0 1' "$ACTIVE" 'object pd 1 module=nvme' 'object qp 1' 'fail EIO qp_get'
	run -0 --separate-stderr rdma top interval 0.01 count 1
	assert_regex "$stderr" '^warning: '
	assert_line --regexp '\[nvme\] +- +0 +1 +0 +- +- +0 +0 +0 +0B '
	term_start 80 24 'rdma top interval 0.1'
	shows "^rdma top($REST$NL){23}warning: $REST\$" 'warning.*warning'

	scene 'device a0 1' "$ACTIVE" 'object qp 1 module=nvme' 'vanish 20'
	run -0 --separate-stderr rdma top interval 0.01 count 20
	assert_output --regexp 'a0/1.*\[nvme\].*There is no RDMA device'
	assert_equal "$stderr" ''
}
