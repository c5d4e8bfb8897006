# SPDX-License-Identifier: GPL-2.0-only

load bare

teardown() {
	stop_background
}

@test "it lists and traces on rxe" {
	make_bare_root
	add_device rxe rxe0 d0 192.0.2.1/24
	start_holder rxe0 qp=3,rc,rts
	run -0 installed res show qp pid "$HOLDER"
	assert_equal "$(grep -c "^link rxe0/1 .* state RTS .*pid $HOLDER comm hold" <<<"$output")" 3

	nvme_serve 192.0.2.1
	nvme_connect 192.0.2.1
	traces_reads rxe0
}
