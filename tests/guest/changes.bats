# SPDX-License-Identifier: GPL-2.0-only
#
# Commands that change devices and settings, and what they say when they cannot.

load helpers

setup_file() {
	add_device rxe rxe0 d0 192.0.2.1/24
	add_device sim sim0 d1 192.0.2.2/24
}

teardown() {
	stop_background
	[[ ! -e /run/netns/blue ]] || ip netns delete blue
}

teardown_file() {
	clear_scene
}

devices() {
	json dev -r 'map(.ifname) | join(" ")'
}

@test "a link can be added, renamed and deleted, and a batch sees each change" {
	run rdma -b - <<-END
		link add new type sim netdev d0
		dev set new name newer
		link show newer
		link delete newer
		link
	END
	assert_success
	assert_equal "$(cut -d ' ' -f 2,8 <<<"$output" | xargs)" 'newer/1 d0 rxe0/1 d0 sim0/1 d1'
}

@test "link add names the real cause" {
	refuses 'a device named sim0 already exists' rdma link add sim0 type rxe netdev d1
	refuses 'netdev d0 already has a link of type rxe' rdma link add x type rxe netdev d0
	refuses 'there is no netdev d9' rdma link add x type rxe netdev d9
	refuses "no link type 'foo'" rdma link add x type foo netdev d0
	refuses 'lacks siw' rdma link add x type siw netdev d0
	refuses "bad device name 'x%d'" rdma link add x%d type rxe netdev d1
	refuses "Unknown parameter 'ntdev'" rdma link add x type rxe ntdev d1
	refuses "'type' is missing" rdma link add x
	assert_equal "$(devices)" 'rxe0 sim0'
}

@test "a change without privilege says what it needs" {
	refuses 'needs CAP_NET_ADMIN' nobody rdma link add x type rxe netdev d1
	refuses 'needs CAP_NET_ADMIN' nobody rdma link delete rxe0
	refuses 'needs CAP_NET_ADMIN' nobody rdma statistic qp set link sim0/1 auto type on
	refuses 'needs CAP_NET_ADMIN' nobody rdma statistic qp bind link sim0/1 lqpn 20
	refuses 'needs CAP_NET_ADMIN' unshare --map-root-user rdma link add x type rxe netdev d1
	assert_equal "$(devices)" 'rxe0 sim0'
}

@test "dev set and dev add name the real cause" {
	local lacks='does not support sub-devices'

	refuses 'a device named sim0 already exists' rdma dev set rxe0 name sim0
	refuses '1 to 63 characters' rdma dev set rxe0 name "$(printf 'x%.0s' {1..64})"
	refuses "cannot open network namespace 'blue'" rdma dev set rxe0 netns blue
	refuses 'not a network namespace' rdma dev set rxe0 netns /dev/null
	refuses 'system set netns exclusive' rdma dev set rxe0 netns $$
	refuses 'no FRMR pools' rdma resource show frmr_pools
	refuses 'no raw cq dumps' rdma -r resource show cq dev rxe0 cqn 0
	if kernel_at_least 6.12; then
		refuses 'rxe0 has no SMI sub-devices' rdma dev add s type SMI parent rxe0
		refuses 'rxe0 is not a sub-device' rdma dev delete rxe0
	else
		refuses "$lacks" rdma dev add s type SMI parent rxe0
		refuses "$lacks" rdma dev delete rxe0
	fi
}

@test "adaptive moderation and privileged-qkey switch" {
	rdma dev set rxe0 adaptive-moderation o
	assert_equal "$(json '-d dev show rxe0' '.[0]."adaptive-moderation"')" true
	rdma system set privileged-qkey on
	assert_equal "$(json system '.[0]."privileged-qkey"')" true
	rdma system set privileged-qkey off
	run rdma -o system
	assert_output --regexp '^netns shared privileged-qkey off monitor o(n|ff) copy-on-fork on$'
}

@test "the namespace mode names what keeps it from changing, and only sim can move" {
	# A namespace of an earlier test may still be on its way out.
	await rdma system set netns exclusive
	ip netns add blue
	refuses 'other network namespaces exist (blue)' rdma system set netns shared
	refuses 'driver of rxe0 cannot move it' rdma dev set rxe0 netns blue
	rdma dev set sim0 netns blue
	assert_equal "$(devices)" rxe0
	refuses 'in another network namespace' rdma dev set rxe0 name sim0
	ip netns exec blue rdma dev set sim0 netns 1
	ip netns delete blue
	await rdma system set netns shared
	assert_equal "$(devices)" 'rxe0 sim0'
}

@test "link delete names the processes that it waits for" {
	local log=$BATS_TEST_TMPDIR/delete

	add_device rxe rxe1 d1
	start_holder rxe1 name=squatter
	background "$log" rdma link delete rxe1
	await test -s "$log"
	assert_equal "$(<"$log")" "warning: waiting until rxe1 is closed by pid $HOLDER (squatter)"
	kill "$HOLDER"
	wait $!
	assert_equal "$(devices)" 'rxe0 sim0'
}

@test "monitor reports devices as they come and go, or that the kernel cannot" {
	local text=$BATS_TEST_TMPDIR/text events=$BATS_TEST_TMPDIR/json

	if [[ $(json system '.[0].monitor') == false ]]; then
		refuses 'RDMA monitoring is not supported by the kernel' rdma monitor
		return
	fi
	background "$text" rdma monitor
	background "$events" rdma -j monitor
	await grep -qs ^Monitoring "$text"
	await grep -qs ^Monitoring "$events"
	add_device rxe rxe1 d1
	rdma link delete rxe1
	await grep -q UNREGISTER "$text"
	await grep -q UNREGISTER "$events"
	sed -i 1d "$text" "$events"
	run cat "$text"
	assert_line --index 0 --regexp $'^\\[REGISTER\\]\tdev [0-9]+ rxe1$'
	assert_line --index 1 --regexp $'^\\[NETDEV_ATTACH\\]\tdev [0-9]+ rxe1 port 1 netdev [0-9]+ d1$'
	assert_equal "$(jq -r 'select(.port == 1).netdev_name' "$events" | head -n 1)" d1
}

@test "auto mode warns where the driver cannot count" {
	run rdma statistic qp set link rxe0/1 auto type on
	assert_success
	assert_output 'warning: rxe has no QP counters, so auto mode on rxe0 will count nothing'
	run rdma statistic qp set link sim0 auto pid on
	assert_output ''
	assert_equal "$(json 'statistic qp mode' -r '.[1].mode')" 'qp auto pid on optional-counters off'
	rdma -b - <<<$'stat qp set link rxe0 auto o\nstat qp set link sim0 auto off'
}

@test "a bad auto mode is refused" {
	refuses "'on' is missing" rdma statistic qp set link sim0/1 auto type
	refuses "bad criterion 'typ'" rdma statistic qp set link sim0/1 auto typ on
	refuses "missing after 'optional-counters'" rdma stat qp set link sim0/1 auto type on optional-counters
	refuses 'no optional counters for QPs' rdma stat qp set link sim0/1 auto type on optional-counters on
	refuses "no optional counter 'foo'" rdma statistic set link rxe0/1 optional-counters foo
	assert_equal "$(json 'statistic qp mode link sim0' -r '.[0].mode')" 'qp auto off'
}

@test "bind and unbind name the real cause" {
	local bind=(rdma statistic qp bind link) unbind=(rdma statistic qp unbind link) one two cntn

	start_holder rxe0 qp=1
	refuses 'rxe has no QP counters' "${bind[@]}" rxe0/1 lqpn "$(json 'res show qp link rxe0 type rc' '.[0].lqpn')"
	start_holder sim0 qp=2,rc,rts
	read -r one two < <(json "resource show qp pid $HOLDER" -r 'map(.lqpn) | join(" ")')

	refuses 'sim0 has no QP 99999' "${bind[@]}" sim0/1 lqpn 99999
	refuses 'expected sim0/PORT' "${bind[@]}" sim0 lqpn "$one"
	refuses 'has no counter 77' "${bind[@]}" sim0/1 lqpn "$one" cntn 77
	refuses 'has no counter 77' "${unbind[@]}" sim0/1 cntn 77
	"${bind[@]}" sim0/1 lqpn "$one"
	cntn=$(json 'statistic qp' '.[0].cntn')
	refuses "already bound to counter $cntn" "${bind[@]}" sim0/1 lqpn "$one"
	refuses "QP $two is not bound to counter $cntn" "${unbind[@]}" sim0/1 cntn "$cntn" lqpn "$two"
	refuses 'while it has counter sets' rdma statistic qp set link sim0/1 auto type on

	"${bind[@]}" sim0/1 lqpn "$two" cntn "$cntn"
	assert_equal "$(json "statistic qp show lqpn $two" 'map(.lqpn)')" "[[$one,$two]]"
	"${unbind[@]}" sim0/1 cntn "$cntn"
	assert_equal "$(json 'statistic qp' .)" '[]'

	rdma statistic qp set link sim0/1 auto type on
	refuses 'is in auto mode' "${bind[@]}" sim0/1 lqpn "$one"
}
