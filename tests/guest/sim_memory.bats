# SPDX-License-Identifier: GPL-2.0-only
#
# rdma_sim's memory: windows, and pinned, on-demand and peer regions.

load helpers

setup_file() {
	add_device sim sim0 d0 192.0.2.1/24
}

teardown_file() {
	[[ ! -d /sys/module/rdma_sim_peer ]] || rmmod rdma_sim_peer
	clear_scene
}

# paging CHECK...: each step of sim_paging, and the counters after it.
paging() {
	local output

	output=$(sim_paging sim0 "$@" -- rdma statistic mr dev sim0) &&
		sed -z -E 's/dev sim0 mrn [0-9]+\s*//g; s/\s+page_/ page_/g; s/ *\n+/\n/g' <<<"$output"
}

load_peer() {
	[[ -d /sys/module/rdma_sim_peer ]] || insmod "$MODULES/rdma_sim_peer.ko" verbose=1
	echo "rdma_sim_peer: start" >/dev/kmsg
}

# The calls that the client has logged since load_peer.
peer_calls() {
	dmesg -t | awk '$1 == "rdma_sim_peer:" && NF == 2 { calls = $2 == "start" ? "" : calls " " $2 }
		END { print substr(calls, 2) }'
}

@test "a window opens its range with its rights, until it is bound anew or invalidated" {
	sim_memory sim0 type-1 type-2 other-qp
}

@test "a bind beyond a region's range or rights fails, and a bound region stays" {
	sim_memory sim0 bad-binds bound-region
	assert_equal "$(json 'resource show pd' 'map(select(.pid)) | length')" 0
}

@test "re-registration changes range, PD and rights, or else nothing" {
	sim_memory sim0 reregister
}

@test "pinned regions count against the memlock limit" {
	nobody sim_memory sim0 memlock
}

@test "a region shows its IOVA, driver fields and raw dump" {
	run -0 sim_memory sim0 iova -- rdma -dd resource show mr dev sim0 mrlen 5000
	assert_output --partial "iova 0x123400000010 mrlen 5000"
	assert_output --partial "drv_kind pinned drv_valid 1 drv_access 0x1f drv_page_size 4096 drv_windows 1"

	run -0 sim_memory sim0 iova -- rdma -j -r resource show mr dev sim0
	# struct rdma_sim_raw_mr, less its key.
	assert_equal "$(jq -c '.[-1].data | del(.[16:20])' <<<"$output")" \
		'[16,0,0,0,52,18,0,0,136,19,0,0,0,0,0,0,31,0,0,0,0,16,0,0,1,0,0,0,0,1,0,0,0,0,0,0]'
}

@test "the IOVA is hidden without CAP_NET_ADMIN" {
	run -0 sim_memory sim0 iova -- setpriv --bounding-set -net_admin rdma resource show mr dev sim0
	assert_output --partial "mrlen 5000"
	refute_output --partial iova
}

@test "on-demand paging counts each page that faults or is invalidated" {
	run -0 paging faults implicit
	assert_output - <<-END
		registered: page_faults 0 page_invalidations 0 page_prefetch 0
		4 pages written twice: page_faults 4 page_invalidations 0 page_prefetch 0
		1 read, then written: page_faults 6 page_invalidations 0 page_prefetch 0
		2 of them dropped: page_faults 6 page_invalidations 2 page_prefetch 0
		1 replaced, 3 written: page_faults 8 page_invalidations 3 page_prefetch 0
		1 protected, 1 unmapped: page_faults 8 page_invalidations 5 page_prefetch 0
		2 sent, 1 unmapped: page_faults 2 page_invalidations 1 page_prefetch 0
	END
}

@test "prefetched pages are counted, and do not fault" {
	run -0 paging bad-advice prefetch
	assert_output - <<-END
		5 prefetched and written: page_faults 0 page_invalidations 0 page_prefetch 5
		1 more present: page_faults 0 page_invalidations 0 page_prefetch 6
		all 16 prefetched and read: page_faults 0 page_invalidations 0 page_prefetch 16
	END
}

@test "an on-demand region locks no memory" {
	nobody sim_paging sim0 unlocked
}

@test "a process killed while it fills an on-demand region leaves the owner's QP sound" {
	sim_paging sim0 killed-writer killed-sender
}

@test "a management datagram from unmapped memory costs QP 1 no buffer" {
	local before

	before=$(json '-dd resource show qp lqpn 1' -e '.[0].drv_rq_used')
	sim_paging sim0 unmapped-mad
	assert_equal "$(json '-dd resource show qp lqpn 1' '.[0].drv_rq_used')" "$before"
}

@test "a peer's range goes through its client, and any other is pinned" {
	load_peer
	run -0 sim_peer sim0 traffic -- rdma -j -dd resource show mr dev sim0
	assert_equal "$(jq -c 'map([.drv_kind, .drv_peer, .drv_page_size])' <<<"$output")" \
		'[["pinned",null,4096],["pinned",null,4096],["peer","rdma_sim_peer",65536]]'
	assert_equal "$(peer_calls)" "acquire get_pages get_page_size dma_map dma_unmap put_pages release"
}

@test "ordinary pinning cannot take the sample client's memory" {
	load_peer
	add_device rxe rxe0 d1 192.0.2.2/24
	sim_peer rxe0 unpinnable
}

@test "a registration that the client refuses is undone" {
	load_peer
	sim_peer sim0 refusals
	assert_equal "$(peer_calls)" "acquire get_pages release"
}

@test "a peer region cannot be re-registered" {
	load_peer
	sim_peer sim0 reregister
}

@test "access after the client's invalidation is a protection error, even in mid-copy" {
	load_peer
	run -0 sim_peer sim0 invalidation -- rdma -dd resource show mr dev sim0
	assert_output --partial "drv_peer rdma_sim_peer drv_valid 0"
	assert_equal "$(peer_calls)" \
		"acquire get_pages get_page_size dma_map invalidate dma_unmap put_pages release"
	sim_peer sim0 race
}

@test "a client cannot unload while it has a region" {
	load_peer
	sim_peer sim0 unload
}
