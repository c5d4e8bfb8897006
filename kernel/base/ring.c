// SPDX-License-Identifier: GPL-2.0-only
/* The memory of rings, and mapping it into a process. */
#include <linux/mm.h>
#include <linux/vmalloc.h>
#include <rdma/uverbs_ioctl.h>

#include "base/ring.h"
#include "base/sim.h"

static void free_ring(struct sim_ring *ring)
{
	kvfree(ring->shared);
	kfree(ring);
}

static int alloc_user_memory(struct sim_ring *ring, struct ib_udata *udata)
{
	struct uverbs_attr_bundle *attrs = container_of(udata, struct uverbs_attr_bundle,
							driver_udata);

	ring->user = true;
	ring->size = PAGE_ALIGN(ring->size);
	ring->shared = __vmalloc(ring->size, GFP_KERNEL_ACCOUNT | __GFP_ZERO | __GFP_NOWARN);
	if (!ring->shared)
		return -ENOMEM;
	ring->shared->log2_elem_size = ring->slot_shift;
	ring->shared->index_mask = ring->mask;
	return rdma_user_mmap_entry_insert(attrs->context, &ring->mapping, ring->size);
}

static int alloc_kernel_memory(struct sim_ring *ring)
{
	ring->shared = kvzalloc(ring->size, GFP_KERNEL);
	return ring->shared ? 0 : -ENOMEM;
}

/* With @udata, the ring can be mapped by the calling process. */
struct sim_ring *sim_ring_create(u32 entries, size_t entry_size, struct ib_udata *udata)
{
	/* One slot stays empty, which tells a full ring from an empty one. */
	size_t slots = roundup_pow_of_two(entries + 1);
	struct sim_ring *ring;
	int err;

	ring = kzalloc(sizeof(*ring), udata ? GFP_KERNEL_ACCOUNT : GFP_KERNEL);
	if (!ring)
		return ERR_PTR(-ENOMEM);
	ring->mask = slots - 1;
	ring->slot_shift = order_base_2(entry_size);
	ring->size = sizeof(*ring->shared) + (slots << ring->slot_shift);

	err = udata ? alloc_user_memory(ring, udata) : alloc_kernel_memory(ring);
	if (err) {
		free_ring(ring);
		return ERR_PTR(err);
	}
	return ring;
}

void sim_ring_destroy(struct sim_ring *ring)
{
	if (ring->user)
		rdma_user_mmap_entry_remove(&ring->mapping);
	else
		free_ring(ring);
}

/* Destroys a ring that others may still look for under @lock. They find NULL. */
void sim_ring_retire(struct sim_ring **ring, spinlock_t *lock)
{
	struct sim_ring *old;

	spin_lock_irq(lock);
	old = *ring;
	*ring = NULL;
	spin_unlock_irq(lock);
	sim_ring_destroy(old);
}

static void copy_entries(struct sim_ring *new, const struct sim_ring *old, u32 from, u32 count)
{
	for (u32 i = 0; i < count; i++) {
		memcpy(sim_ring_slot(new, i), sim_ring_slot(old, from + i), BIT(old->slot_shift));
		sim_ring_produce(new);
	}
}

/*
 * Copies the entries between two indices into the unused @spare, and exchanges the two
 * rings. A process must not keep interrupts off for so long, so for its ring @lock is
 * dropped meanwhile: the caller holds a mutex too, which keeps the data path out.
 */
int sim_ring_replace(struct sim_ring **ring, struct sim_ring **spare, u32 from, u32 to,
		     spinlock_t *lock) __must_hold(lock)
{
	struct sim_ring *old = *ring, *new = *spare;
	u32 count = sim_ring_count(old, from, to);

	if (count > sim_ring_capacity(new) || new->user != old->user)
		return -EINVAL;
	if (old->user) {
		spin_unlock_irq(lock);
		copy_entries(new, old, from, count);
		spin_lock_irq(lock);
	} else {
		copy_entries(new, old, from, count);
	}
	swap(*ring, *spare);
	return 0;
}

struct mminfo sim_ring_mminfo(const struct sim_ring *ring)
{
	return (struct mminfo){
		.offset = rdma_user_mmap_get_offset(&ring->mapping),
		.size = ring->size,
	};
}

struct rdma_sim_raw_ring sim_ring_snapshot(const struct sim_ring *ring)
{
	return (struct rdma_sim_raw_ring){
		.capacity = sim_ring_capacity(ring),
		.slot_bytes = 1U << ring->slot_shift,
		.producer = sim_ring_producer(ring),
		.consumer = sim_ring_consumer(ring),
	};
}

/* The mapping takes its own page references, so it can outlive ring, device and module. */
static int map_ring(const struct sim_ring *ring, struct vm_area_struct *vma)
{
	int err = 0;

	if (!(vma->vm_flags & VM_SHARED) || vma->vm_end - vma->vm_start != ring->size)
		return -EINVAL;
	for (size_t offset = 0; offset < ring->size && !err; offset += PAGE_SIZE)
		err = vm_insert_page(vma, vma->vm_start + offset,
				     vmalloc_to_page((u8 *)ring->shared + offset));
	return err;
}

static int sim_mmap(struct ib_ucontext *context, struct vm_area_struct *vma)
{
	struct rdma_user_mmap_entry *mapping = rdma_user_mmap_entry_get(context, vma);
	int err;

	if (!mapping)
		return -EINVAL;
	err = map_ring(container_of(mapping, struct sim_ring, mapping), vma);
	rdma_user_mmap_entry_put(mapping);
	return err;
}

static void sim_mmap_free(struct rdma_user_mmap_entry *mapping)
{
	free_ring(container_of(mapping, struct sim_ring, mapping));
}

const struct ib_device_ops sim_ring_ops = {
	.mmap = sim_mmap,
	.mmap_free = sim_mmap_free,
};
