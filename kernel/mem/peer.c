// SPDX-License-Identifier: GPL-2.0-only
/* Peer memory: regions whose pages another module pins, and may take back. */
#include <linux/module.h>
#include <linux/rculist.h>
#include <linux/srcu.h>

#include "mem/mem.h"
#include "rdma_sim_peer.h"

struct rdma_sim_peer_region {
	struct sim_mr *mr;
	struct ib_device *device;
	const struct rdma_sim_peer_client *client;
	void *context;
	struct sg_table sgt;
	bool pinned;
	bool mapped;
};

/* Readers use SRCU, so a client that is slow for one process holds up no other. */
DEFINE_STATIC_SRCU(clients_srcu);
static DEFINE_MUTEX(clients_lock);
static LIST_HEAD(clients);

/*
 * The caller may hold any lock, even one that a copy needs for a page of its other
 * side. So waiting for the key's users could deadlock.
 */
static void invalidate_region(struct rdma_sim_peer_region *region)
{
	WRITE_ONCE(region->mr->revoked, true);
	synchronize_rcu_expedited();
}

static bool name_is_taken(const char *name)
{
	const struct rdma_sim_peer_client *client;

	list_for_each_entry(client, &clients, node)
		if (!strcmp(client->name, name))
			return true;
	return false;
}

int rdma_sim_peer_register(struct rdma_sim_peer_client *client,
			   rdma_sim_peer_invalidate_t *invalidate)
{
	int err = 0;

	*invalidate = invalidate_region;
	mutex_lock(&clients_lock);
	if (name_is_taken(client->name))
		err = -EEXIST;
	else
		list_add_tail_rcu(&client->node, &clients);
	mutex_unlock(&clients_lock);
	return err;
}
EXPORT_SYMBOL_GPL(rdma_sim_peer_register);

void rdma_sim_peer_unregister(struct rdma_sim_peer_client *client)
{
	mutex_lock(&clients_lock);
	list_del_rcu(&client->node);
	mutex_unlock(&clients_lock);
	synchronize_srcu(&clients_srcu);
}
EXPORT_SYMBOL_GPL(rdma_sim_peer_unregister);

/* Returns as the acquire call does. With a context comes a reference to @owner's module. */
static void *acquire(const struct sim_mr *mr, const struct rdma_sim_peer_client **owner)
{
	const struct rdma_sim_peer_client *client;
	int index = srcu_read_lock(&clients_srcu);
	void *context = NULL;

	list_for_each_entry_srcu(client, &clients, node, srcu_read_lock_held(&clients_srcu))
	{
		if (!try_module_get(client->owner))
			continue;
		context = client->acquire(mr->start, mr->ibmr.length);
		if (IS_ERR_OR_NULL(context))
			module_put(client->owner);
		if (context) {
			*owner = client;
			break;
		}
	}
	srcu_read_unlock(&clients_srcu, index);
	return context;
}

static void release_client(const struct rdma_sim_peer_client *client, void *context)
{
	client->release(context);
	module_put(client->owner);
}

static void release_peer(struct sim_mr *mr)
{
	struct rdma_sim_peer_region *region = mr->peer;

	if (region->mapped)
		region->client->dma_unmap(region->context, &region->sgt, region->device);
	if (region->pinned)
		region->client->put_pages(region->context, &region->sgt);
	release_client(region->client, region->context);
	kfree(region);
}

static const struct sim_backing peer_backing = {
	.kind = RDMA_SIM_MR_PEER,
	.map = sim_mr_map_page_list,
	.release = release_peer,
};

static int take_pages(struct rdma_sim_peer_region *region, bool write)
{
	const struct rdma_sim_peer_client *client = region->client;
	unsigned long page_size;
	int err;

	err = client->get_pages(region->context, write, &region->sgt, region);
	if (err)
		return err;
	region->pinned = true;

	page_size = client->get_page_size(region->context);
	if (!is_power_of_2(page_size) || page_size < PAGE_SIZE || page_size > UINT_MAX)
		return -EINVAL;

	err = client->dma_map(region->context, &region->sgt, region->device);
	if (err)
		return err;
	region->mapped = true;
	return sim_mr_load_table(region->mr, &region->sgt, page_size);
}

/* Succeeds, and leaves @mr as it is, if no client claims its range. */
int sim_peer_attach(struct sim_mr *mr, struct ib_device *device, bool write)
{
	const struct rdma_sim_peer_client *client = NULL;
	void *context = acquire(mr, &client);

	if (IS_ERR_OR_NULL(context))
		return PTR_ERR_OR_ZERO(context);
	mr->peer = kzalloc(sizeof(*mr->peer), GFP_KERNEL_ACCOUNT);
	if (!mr->peer) {
		release_client(client, context);
		return -ENOMEM;
	}
	mr->peer->mr = mr;
	mr->peer->device = device;
	mr->peer->client = client;
	mr->peer->context = context;
	mr->backing = &peer_backing;
	return take_pages(mr->peer, write);
}

const char *sim_peer_name(const struct sim_mr *mr)
{
	return mr->peer->client->name;
}
