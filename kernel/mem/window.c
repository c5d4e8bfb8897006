// SPDX-License-Identifier: GPL-2.0-only
/* Memory windows of types 1 and 2B: keys that open a part of a region to remote access. */
#include "mem/mem.h"

struct sim_mw {
	struct ib_mw ibmw;
	struct sim_key key;
};

static struct sim_key *key_of(struct ib_mw *ibmw)
{
	return &container_of(ibmw, struct sim_mw, ibmw)->key;
}

static int sim_alloc_mw(struct ib_mw *ibmw, struct ib_udata *udata)
{
	struct sim_key *key = key_of(ibmw);
	int err;

	if (sim_fault_creation(ibmw->device, SIM_OBJECT_MW))
		return -ENOMEM;
	key->pd = ibmw->pd;
	key->kind = ibmw->type == IB_MW_TYPE_1 ? SIM_KEY_WINDOW_1 : SIM_KEY_WINDOW_2;
	err = sim_key_add(key, true);
	ibmw->rkey = key->grant.key;
	return err;
}

static int sim_dealloc_mw(struct ib_mw *ibmw)
{
	sim_key_remove(key_of(ibmw));
	return 0;
}

const struct ib_device_ops sim_window_ops = {
	.alloc_mw = sim_alloc_mw,
	.dealloc_mw = sim_dealloc_mw,

	INIT_RDMA_OBJ_SIZE(ib_mw, sim_mw, ibmw),
};

/* The window, if its type and state allow such a bind. */
static struct sim_key *find_window(const struct ib_pd *pd, const struct sim_bind *bind)
{
	struct sim_key *key = sim_key_find(pd, bind->window);

	if (key && key->kind == SIM_KEY_WINDOW_1)
		return bind->access & IB_ZERO_BASED ? NULL : key;
	if (key && key->kind == SIM_KEY_WINDOW_2)
		return key->valid || !bind->length ? NULL : key;
	return NULL;
}

/* The region's key, if it allows such a bind. */
static struct sim_key *find_region(const struct ib_pd *pd, const struct sim_bind *bind)
{
	struct sim_key *key = sim_key_find(pd, bind->region);
	struct sim_grant wanted = {
		.iova = bind->addr,
		.length = bind->length,
		.key = bind->region,
		.access = IB_ACCESS_MW_BIND,
	};

	if (bind->access & (IB_ACCESS_REMOTE_WRITE | IB_ACCESS_REMOTE_ATOMIC))
		wanted.access |= IB_ACCESS_LOCAL_WRITE;
	return key && key->kind == SIM_KEY_REGION && sim_key_allows(key, &wanted) ? key : NULL;
}

/* Ends a type 1 window's last binding, unless the new one is going to be refused. */
static bool detach(const struct ib_pd *pd, const struct sim_bind *bind)
{
	struct sim_key *window = find_window(pd, bind);

	if (!window || (bind->length && !find_region(pd, bind)))
		return false;
	sim_key_shut(window);
	return true;
}

static bool attach(const struct ib_qp *qp, const struct sim_bind *bind)
{
	struct sim_key *window = find_window(qp->pd, bind);
	struct sim_key *region = find_region(qp->pd, bind);

	if (!window || window->valid || (bind->length && !region))
		return false;
	window->grant = (struct sim_grant){
		.iova = bind->access & IB_ZERO_BASED ? 0 : bind->addr,
		.length = bind->length,
		.key = window->entry.index << SIM_KEY_TAG_BITS | bind->tag,
		.access = bind->access & SIM_REMOTE_ACCESS,
	};
	if (bind->length) {
		window->mr = region->mr;
		window->shift = bind->addr - window->grant.iova;
		window->qpn = qp->qp_num;
		window->valid = true;
		region->windows++;
	}
	return true;
}

/* For a work request. Waits for the transfers that use the last binding. */
bool sim_window_bind(const struct ib_qp *qp, const struct sim_bind *bind)
{
	struct xarray *keys = sim_keys_of(qp->pd);
	bool allowed;

	xa_lock(keys);
	allowed = detach(qp->pd, bind);
	xa_unlock(keys);
	if (!allowed)
		return false;

	sim_key_drain(qp->pd, bind->window);

	xa_lock(keys);
	allowed = attach(qp, bind);
	xa_unlock(keys);
	return allowed;
}
