# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# Vendors' devices, made of the fake kernel's replies and a folder that stands for sysfs,
# and Prometheus's verdict on what the exporter says of them. All works in the current folder.

STANDARD=(symbol_error link_error_recovery link_downed VL15_dropped excessive_buffer_overrun_errors
	local_link_integrity_errors {uni,multi}cast_{rcv,xmit}_packets
	port_{rcv,xmit}_{data,packets,constraint_errors} port_xmit_{discards,wait}
	port_rcv_{,remote_physical_,switch_relay_}errors)

# fill FOLDER NAME[=VALUE]...: a file for each. Of two for one name the later counts.
fill() {
	local word

	mkdir -p "$1"
	for word in "${@:2}"; do
		[[ $word == *=* ]] || word+='=7'
		echo "${word#*=}" >"$1/${word%%=*}"
	done
}

# nic NAME ID PARENT [PORTS]: a device whose ports are active. The kernel sends ID as its driver's,
# or none for "-", and PARENT drives its PCI function. Sets $DEV and $PORT to its folders.
nic() {
	local port

	DEV=class/$1 PORT=class/$1/ports/1
	mkdir -p root/sys/class/infiniband
	ln -sfn root/sys/class/infiniband class
	fill "$DEV/device" "uevent=DRIVER=$3"
	for port in $(seq "${4:-1}"); do
		fill "$DEV/ports/$port" 'state=4: ACTIVE' link_layer=InfiniBand 'rate=400 Gb/sec (4X NDR)'
		fill "$DEV/ports/$port/gids" 0=::
	done
	fill "$DEV/.fake" "id=${2#-}" "ports=${4:-1}" state=4 netdev=
}

# own NAME[=VALUE]...: counters of the driver for the last device's ports.
own() {
	fill "$DEV/.own" "$@"
}

# standard [NAME=VALUE]...: all standard counters for the last device's first port.
standard() {
	fill "$PORT/counters" "${STANDARD[@]}" "$@"
}

# plug [LINE]...: the scene of all devices, as their folders are now. The LINEs are the last one's.
# The files "lines" and netdevs/NAME add to the scene. In a device's .fake, "attrs" and "port" add
# to its replies, "lines" to its part of the scene, and "node" names its node, or is "-".
plug() {
	local lines=("root $PWD/root") device file counters
	local -A fake

	[[ ! -e lines ]] || lines+=("$(<lines)")
	lines+=('reply sys_get : netns_mode=1')
	for file in netdevs/*; do
		[[ ! -e $file ]] || lines+=("netdev ${file#*/} $(<"$file")")
	done
	for device in class/*; do
		fake=() counters=
		for file in "$device"/.fake/*; do
			fake[${file##*/}]=$(<"$file")
		done
		for file in "$device"/.own/*; do
			[[ ! -e $file ]] || counters+="counter{ \"label=${file##*/}\" value=$(<"$file") } "
		done
		lines+=("device ${device#*/} ${fake[ports]} ${fake[attrs]}" "${fake[lines]}"
			"reply port_get : port_state=${fake[state]} ${fake[port]} ${fake[netdev]:+ndev_name=${fake[netdev]}}")
		[[ ${fake[node]} == - ]] ||
			lines+=("reply chardev : chardev=$((1 << 8 | 3)) ${fake[id]:+driver_id=${fake[id]}} ${fake[node]:+chardev_name=${fake[node]}}")
		[[ -z $counters ]] || lines+=("reply stat_get : counters{ $counters}")
	done
	scene "${lines[@]}" "$@"
}

# minutes N [COMMAND...]: Prometheus gets the same answer for so long, by default the exporter's.
minutes() {
	local count=$1
	shift

	(($#)) || set -- rdma export
	{ "$@" && echo "up 1" && echo "repeat $count"; } >>history
}

# shellcheck disable=SC2016 # jq's variables
AS_SERIES='
	reduce (inputs | select(startswith("#") | not) | capture("(?<key>.*) (?<value>.*)")) as $line
		({scrapes: [], now: {}};
		if $line.key == "repeat" then {scrapes: (.scrapes + [range($line.value | tonumber) as $_ | .now]), now: {}}
		else .now[$line.key] = $line.value end) |
	.scrapes as $scrapes | [$scrapes[] | keys[]] | unique | map(. as $key | {
		series: (if endswith("}") then rtrimstr("}") + "," else . + "{" end + "job=\"rdma\",instance=\"n1\"}"),
		values: ($scrapes | map(.[$key] // "stale") | join(" "))})'

# promql_gives QUERY [SERIES]...: at the end of those minutes, just these series, each with the value 1.
promql_gives() {
	jq -nR --arg rules "$ROOT/contrib/alerts.yml" --arg query "$1" "$AS_SERIES"' |
		{rule_files: [$rules], tests: [{interval: "1m", input_series: ., promql_expr_test: [{
			expr: $query, eval_time: "\(.[0].values | split(" ") | length - 1)m",
			exp_samples: ($ARGS.positional | map({labels: ., value: 1}))}]}]}' \
		--args "${@:2}" <history >test.yml
	promtool test rules test.yml
}

# have_fired [ALERT]...: in those minutes, these and no others.
have_fired() {
	local series=("${@/#/\{alertname=\"}")

	promql_gives 'group by (alertname) (last_over_time(ALERTS{alertstate="firing"}[1d]))' "${series[@]/%/\"\}}"
}
