// SPDX-License-Identifier: GPL-2.0-only
/* What netlink shows of a memory region: its IOVA, driver fields, raw dump and counters. */
#include <net/netlink.h>

#include "inspect/inspect.h"
#include "mem/odp.h"

static const char *const kind_names[] = {
	[RDMA_SIM_MR_PINNED] = "pinned", [RDMA_SIM_MR_ON_DEMAND] = "on_demand",
	[RDMA_SIM_MR_PEER] = "peer",	 [RDMA_SIM_MR_FAST_REG] = "fast_reg",
	[RDMA_SIM_MR_DMA] = "dma",	 [RDMA_SIM_MR_DMABUF] = "dmabuf",
};

static void snapshot_mr(struct sim_mr *mr, struct rdma_sim_raw_mr *raw)
{
	struct xarray *keys = &to_sim_device(mr->ibmr.device)->keys.xa;
	const struct sim_key *key = &mr->key;

	xa_lock(keys);
	*raw = (struct rdma_sim_raw_mr){
		/* A kernel consumer's is a kernel address. */
		.iova = mr->ibmr.type == IB_MR_TYPE_USER ? key->grant.iova : 0,
		.length = key->grant.length,
		.key = key->grant.key,
		.access = key->grant.access,
		.page_size = mr->ibmr.page_size,
		.windows = key->windows,
		.kind = mr->backing->kind,
		.valid = key->valid && !READ_ONCE(mr->revoked),
	};
	xa_unlock(keys);
}

/*
 * The IOVA is mostly an address in the owner, so like the keys it is not for everyone.
 * ib_core does not pass on its own check, but a reply is built in its reader's context.
 */
static bool put_iova(struct sk_buff *msg, const struct ib_mr *ibmr, u64 iova)
{
	return ibmr->type == IB_MR_TYPE_USER && ns_capable_noaudit(&init_user_ns, CAP_NET_ADMIN) &&
	       nla_put_u64_64bit(msg, RDMA_NLDEV_ATTR_RES_IOVA, iova, RDMA_NLDEV_ATTR_PAD);
}

/* Returns true if the message is full. The "odp" field is mlx5's. */
static bool put_fields(struct sk_buff *msg, const struct sim_mr *mr,
		       const struct rdma_sim_raw_mr *raw)
{
	const char *odp = sim_odp_is_implicit(mr) ? "implicit" : "explicit";

	return rdma_nl_put_driver_string(msg, "kind", kind_names[raw->kind]) ||
	       (mr->odp && rdma_nl_put_driver_string(msg, "odp", odp)) ||
	       (mr->peer && rdma_nl_put_driver_string(msg, "peer", sim_peer_name(mr))) ||
	       rdma_nl_put_driver_u32(msg, "valid", raw->valid) ||
	       rdma_nl_put_driver_u32_hex(msg, "access", raw->access) ||
	       rdma_nl_put_driver_u32(msg, "page_size", raw->page_size) ||
	       rdma_nl_put_driver_u32(msg, "windows", raw->windows);
}

static int sim_fill_mr(struct sk_buff *msg, struct ib_mr *ibmr)
{
	struct sim_mr *mr = to_sim_mr(ibmr);
	struct rdma_sim_raw_mr raw;
	struct nlattr *nest;

	snapshot_mr(mr, &raw);
	if (put_iova(msg, ibmr, raw.iova))
		return -EMSGSIZE;
	nest = nla_nest_start_noflag(msg, RDMA_NLDEV_ATTR_DRIVER);
	if (!nest || put_fields(msg, mr, &raw))
		return -EMSGSIZE;
	nla_nest_end(msg, nest);
	return 0;
}

static int sim_fill_mr_raw(struct sk_buff *msg, struct ib_mr *ibmr)
{
	struct rdma_sim_raw_mr raw;

	snapshot_mr(to_sim_mr(ibmr), &raw);
	return nla_put(msg, RDMA_NLDEV_ATTR_RES_RAW, sizeof(raw), &raw);
}

static int put_counter(struct sk_buff *msg, const char *name, const atomic64_t *counter)
{
	return rdma_nl_stat_hwcounter_entry(msg, name, atomic64_read(counter));
}

static int sim_fill_mr_counters(struct sk_buff *msg, struct ib_mr *ibmr)
{
	const struct sim_odp *odp = to_sim_mr(ibmr)->odp;
	struct nlattr *nest;

	if (!odp)
		return 0;
	nest = nla_nest_start(msg, RDMA_NLDEV_ATTR_STAT_HWCOUNTERS);
	if (!nest || put_counter(msg, "page_faults", &odp->faults) ||
	    put_counter(msg, "page_invalidations", &odp->invalidations) ||
	    put_counter(msg, "page_prefetch", &odp->prefetched))
		return -EMSGSIZE;
	nla_nest_end(msg, nest);
	return 0;
}

const struct ib_device_ops sim_mr_inspect_ops = {
	.fill_res_mr_entry = sim_fill_mr,
	.fill_res_mr_entry_raw = sim_fill_mr_raw,
	.fill_stat_mr_entry = sim_fill_mr_counters,
};
