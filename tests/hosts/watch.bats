# SPDX-License-Identifier: GPL-2.0-only
# kernels: 5.10 nobtf vendor newest
# shellcheck disable=SC2016 # quoted jq code
#
# rdma watch on other kernels. Without BTF, rxe says as little of a failure as a NIC does.

load ../guest/helpers
load ../guest/watch

setup_file() {
	add_device rxe rxe0 d0 192.0.2.1/24
}

teardown() {
	stop_background
}

teardown_file() {
	clear_scene
}

@test "a job that fails and exits at once is named with its peer, and with a cause or a counter" {
	local overrun refused

	cd "$BATS_TEST_TMPDIR"
	start_watch
	# The last step makes it exit with an error, as a real job would.
	brief_job rxe0 'no-buffer 1' nonsense || true
	await_logged "of($JOB) | only(\"process_exit\") | map([.peer, (.cause | test(\"RNR retries|retry_rnr_exceeded_err\"))]) ==
		[[\"192.0.2.1\", true]]"
	overrun=$(verbs_faults rxe0 overrun | jq .pid)
	verbs_faults rxe0 memlock >/dev/null
	refused=$(cm_peer connect 192.0.2.1 7001 1 60000 | jq .pid)
	stop_watch
	assert_logged "of($overrun) | any(.event == \"async_error\" and .ifname == \"rxe0\" and .peer == \"192.0.2.1\")"
	assert_logged 'only("registration_failed") | map([.ifname, .severity]) == [["rxe0", "error"]]'
	assert_logged "of($refused) | map([.event, .peer]) == [[\"connection_failed\", \"192.0.2.1\"]]"
}
