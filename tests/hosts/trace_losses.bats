# SPDX-License-Identifier: GPL-2.0-only
# kernels: nobtf
# shellcheck disable=SC2016,SC2154 # quoted awk and jq code; trace sets stderr
#
# What kprobes miss when an interrupt arrives in one of them. That happens a few times in 10000 reads.

load ../guest/helpers
load ../guest/nvme
load ../guest/trace

ADDRESS=192.0.2.1

teardown() {
	nvme_clear
	clear_scene
}

@test "trace cq: a batch whose handlers were not timed is reported as lost" {
	local untimed

	add_device rxe rxe0 d0 $ADDRESS/24
	nvme_serve $ADDRESS
	nvme_connect $ADDRESS
	export -f nvme_disk nvme_read
	for _ in {1..8}; do
		trace cq -- bash -c "nvme_read $ADDRESS 5000"
		untimed=$(jq -es 'select((map(.completions) | add) >= 10000) |
			map(.batches.single + .batches.multiple + 0 - (.handler_ns.count // 0)) | add' "$BATS_TEST_TMPDIR/out")
		((untimed == 0)) || break
	done
	assert [ "$untimed" -le "$(awk '/ events? lost: / { count += $2 } END { print count + 0 }' <<<"$stderr")" ]
}
