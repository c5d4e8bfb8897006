// SPDX-License-Identifier: GPL-2.0-only
/*
 * Address handles. A process names them by number. Kernel consumers pass a
 * pointer and may be atomic, so theirs stay out of the table.
 */
#include "link/link.h"
#include "base/ring.h"

struct sim_ah {
	struct ib_ah ibah;
	struct sim_ticket ticket;
	struct sim_entry entry;
	struct sim_path path;
	struct rdma_ah_attr attr;
};

static struct sim_ah *to_sim_ah(struct ib_ah *ibah)
{
	return container_of(ibah, struct sim_ah, ibah);
}

int sim_path_init(struct sim_path *path, const struct rdma_ah_attr *attr)
{
	const struct ib_global_route *grh = rdma_ah_read_grh(attr);
	bool global = rdma_ah_get_ah_flags(attr) & IB_AH_GRH;
	bool roce = attr->type == RDMA_AH_ATTR_TYPE_ROCE;

	if (global ? !grh->sgid_attr : roce)
		return -EINVAL;

	*path = (struct sim_path){ .global = global };
	if (global) {
		path->sgid = grh->sgid_attr->gid;
		path->dgid = grh->dgid;
		path->flow_label = grh->flow_label & IB_GRH_FLOWLABEL_MASK;
		path->hop_limit = grh->hop_limit;
		path->traffic_class = grh->traffic_class;
		path->multicast = rdma_is_multicast_addr((struct in6_addr *)&path->dgid);
	}
	if (roce) {
		memcpy(path->dmac, attr->roce.dmac, ETH_ALEN);
	} else {
		path->dlid = rdma_ah_get_dlid(attr);
		path->sl = rdma_ah_get_sl(attr) & SIM_SL_MASK;
		path->path_bits = rdma_ah_get_path_bits(attr);
	}
	return 0;
}

const struct sim_path *sim_ah_path(struct ib_ah *ibah)
{
	return &to_sim_ah(ibah)->path;
}

bool sim_ah_lookup(const struct ib_pd *pd, u32 index, struct sim_path *path)
{
	struct sim_entry *entry = sim_table_get(&to_sim_device(pd->device)->ahs, index);
	const struct sim_ah *ah;
	bool allowed;

	if (!entry)
		return false;
	ah = container_of(entry, struct sim_ah, entry);
	allowed = ah->ibah.pd == pd;
	if (allowed)
		*path = ah->path;
	sim_entry_put(entry);
	return allowed;
}

static int publish(struct sim_ah *ah, struct ib_udata *udata)
{
	struct sim_table *table = &to_sim_device(ah->ibah.device)->ahs;
	struct rxe_create_ah_resp resp = {};
	int err;

	err = sim_table_add(table, &ah->entry);
	if (err)
		return err;
	resp.ah_num = ah->entry.index;
	err = sim_respond_to_user(udata, &resp, sizeof(resp));
	if (err)
		sim_table_remove(table, &ah->entry);
	return err;
}

static int sim_create_ah(struct ib_ah *ibah, struct rdma_ah_init_attr *init, struct ib_udata *udata)
{
	struct sim_ah *ah = to_sim_ah(ibah);
	int err;

	if (sim_fault_creation(ibah->device, SIM_OBJECT_AH))
		return -ENOMEM;
	ah->attr = *init->ah_attr;
	ah->attr.grh.sgid_attr = NULL; /* the reference is ib_core's */
	err = sim_path_init(&ah->path, init->ah_attr);
	if (!err)
		err = sim_ticket_take(&ah->ticket, ibah->device, SIM_OBJECT_AH, udata);
	if (!err && udata)
		err = publish(ah, udata);
	if (err)
		sim_ticket_return(&ah->ticket);
	else
		sim_dbg(ibah, "ah %p: created\n", ah);
	return err;
}

/* Without this verb, the MAD layer matches no reply to its request. */
static int sim_query_ah(struct ib_ah *ibah, struct rdma_ah_attr *attr)
{
	*attr = to_sim_ah(ibah)->attr;
	return 0;
}

static int sim_destroy_ah(struct ib_ah *ibah, u32 flags)
{
	struct sim_ah *ah = to_sim_ah(ibah);

	sim_dbg(ibah, "ah %p: destroyed\n", ah);
	if (ah->entry.index)
		sim_table_remove(&to_sim_device(ibah->device)->ahs, &ah->entry);
	sim_ticket_return(&ah->ticket);
	return 0;
}

const struct ib_device_ops sim_ah_ops = {
	.create_ah = sim_create_ah,
	.create_user_ah = sim_create_ah,
	.destroy_ah = sim_destroy_ah,
	.query_ah = sim_query_ah,

	INIT_RDMA_OBJ_SIZE(ib_ah, sim_ah, ibah),
};
