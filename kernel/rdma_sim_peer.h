/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * For modules that own memory which ordinary pinning cannot take, as a GPU's
 * driver does. peer_sample.c is such a client.
 */
#ifndef RDMA_SIM_PEER_H
#define RDMA_SIM_PEER_H

#include <linux/scatterlist.h>
#include <rdma/ib_verbs.h>

struct rdma_sim_peer_region;

/*
 * Takes a region's memory back: on return the device has stopped touching it, and
 * every access is a protection error. It may be called from get_pages on, until
 * put_pages returns. It sleeps, but takes no lock and calls no client, so the
 * caller may hold any sleeping lock, mmap_lock included.
 */
typedef void (*rdma_sim_peer_invalidate_t)(struct rdma_sim_peer_region *region);

/**
 * struct rdma_sim_peer_client - an owner of peer memory
 * @name: unique; shown with each of its regions
 * @owner: cannot unload while it has a region, even an invalidated one
 * @acquire: returns a context for the other calls if the range of the current
 *	process is the client's, NULL if it is not, or an ERR_PTR()
 * @get_pages: pins the range, and fills @sgt with exactly its bytes
 * @get_page_size: a power of two; @sgt has gaps only at multiples of it
 * @dma_map: gives @sgt its addresses on @device, as ib_dma_map_sgtable_attrs() does
 * @dma_unmap: undoes @dma_map
 * @put_pages: undoes @get_pages
 * @release: undoes @acquire
 * @node: rdma_sim's
 *
 * Registering a region makes the first four calls in this order. Deregistering it
 * makes the last three, whether or not it was invalidated; a registration that
 * fails undoes the calls that succeeded. All may sleep.
 */
struct rdma_sim_peer_client {
	const char *name;
	struct module *owner;
	void *(*acquire)(unsigned long addr, size_t length);
	int (*get_pages)(void *context, bool write, struct sg_table *sgt,
			 struct rdma_sim_peer_region *region);
	unsigned long (*get_page_size)(void *context);
	int (*dma_map)(void *context, struct sg_table *sgt, struct ib_device *device);
	void (*dma_unmap)(void *context, struct sg_table *sgt, struct ib_device *device);
	void (*put_pages)(void *context, struct sg_table *sgt);
	void (*release)(void *context);
	struct list_head node;
};

/* Unregister only when the client can have no region, as in its module's exit function. */
int rdma_sim_peer_register(struct rdma_sim_peer_client *client,
			   rdma_sim_peer_invalidate_t *invalidate);
void rdma_sim_peer_unregister(struct rdma_sim_peer_client *client);

#endif
