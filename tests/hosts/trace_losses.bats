# SPDX-License-Identifier: GPL-2.0-only
# kernels: nobtf
# shellcheck disable=SC2016,SC2154 # quoted awk and jq code; trace sets stderr
#
# What kprobes miss when an interrupt arrives in one of them, as a few in 10000 reads do.

load ../guest/helpers
load ../guest/nvme
load ../guest/trace

ADDRESS=192.0.2.1

teardown() {
	nvme_clear
	clear_scene
}

@test "trace cq: a batch whose handlers were not timed is reported as lost" {
	local lost

	add_device rxe rxe0 d0 $ADDRESS/24
	nvme_serve $ADDRESS
	nvme_connect $ADDRESS
	export -f nvme_disk nvme_read
	trace cq -- bash -c "nvme_read $ADDRESS 10000"
	lost=$(awk '/ events? lost: / { count += $2 } END { print count + 0 }' <<<"$stderr")
	run -0 jq -es --argjson lost "$lost" '(map(.completions) | add) >= 20000 and
		(map(.batches.single + .batches.multiple - .handler_ns.count) | add | debug) <= $lost' \
		"$BATS_TEST_TMPDIR/out"
}
