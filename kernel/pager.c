// SPDX-License-Identifier: GPL-2.0-only
/*
 * A page may come from a FUSE server, a dead NFS server or userfaultfd, and so take
 * for ever. A worker waits for it, and holds nothing of the device meanwhile.
 */
#include <linux/memcontrol.h>
#include <linux/module.h>
#include <linux/sched/mm.h>
#include <linux/sizes.h>

#include "compat.h"
#include "pager.h"
#include "sim.h"

/* More at once could be reclaimed again before it is used. */
#define MAX_REQUEST_BYTES SZ_4M
/* Leaves workers for others when all of one user's faults are stuck. */
#define MAX_BUSY_PER_USER 16

static DEFINE_SPINLOCK(busy_lock);
static LIST_HEAD(busy);

static void free_pager(struct kref *ref)
{
	struct sim_pager *pager = container_of(ref, struct sim_pager, ref);

	mem_cgroup_put(pager->memcg);
	mmdrop(pager->mm);
	kfree(pager);
}

void sim_pager_put(struct sim_pager *pager)
{
	kref_put(&pager->ref, free_pager);
}

static bool fault_in(struct mm_struct *mm, unsigned long addr, unsigned int flags)
{
	struct page *page;
	int locked = 1;
	long pinned;

	mmap_read_lock(mm);
	pinned = sim_pin_remote_page(mm, addr, flags, &page, &locked);
	if (locked)
		mmap_read_unlock(mm);
	if (pinned == 1)
		unpin_user_page(page);
	return pinned == 1;
}

/* Returns the address of the first page that it could not get. */
static unsigned long fault_range(const struct sim_pager *pager)
{
	unsigned long addr = pager->start;
	struct mem_cgroup *previous;

	if (!mmget_not_zero(pager->mm))
		return addr;
	previous = set_active_memcg(pager->memcg);
	for (; addr < pager->end && fault_in(pager->mm, addr, pager->flags); addr += PAGE_SIZE)
		cond_resched();
	set_active_memcg(previous);
	mmput(pager->mm);
	return addr;
}

static void run_pager(struct work_struct *work)
{
	struct sim_pager *pager = container_of(work, struct sim_pager, work);
	bool failed = fault_range(pager) == pager->start;

	spin_lock(&busy_lock);
	pager->failed = failed;
	list_del_init(&pager->node);
	spin_unlock(&busy_lock);
	sim_pager_put(pager);
	/* The module's exit waits for this function to return. */
	module_put(THIS_MODULE);
}

/* For the calling process. */
struct sim_pager *sim_pager_create(void)
{
	struct sim_pager *pager = kzalloc(sizeof(*pager), GFP_KERNEL_ACCOUNT);

	if (!pager)
		return NULL;
	kref_init(&pager->ref);
	INIT_WORK(&pager->work, run_pager);
	INIT_LIST_HEAD(&pager->node);
	mmgrab(current->mm);
	pager->mm = current->mm;
	pager->memcg = get_mem_cgroup_from_mm(current->mm);
	pager->user = current_uid();
	return pager;
}

static bool may_start(const struct sim_pager *pager)
{
	const struct sim_pager *other;
	unsigned int count = 0;

	if (!list_empty(&pager->node))
		return false;
	list_for_each_entry(other, &busy, node)
		count += uid_eq(other->user, pager->user);
	return count < MAX_BUSY_PER_USER;
}

/*
 * Has the pages of a range faulted in, without waiting. Returns -EAGAIN, for the caller
 * to look again later; or -EFAULT if the same request has been tried since, and failed.
 */
int sim_pager_request(struct sim_pager *pager, unsigned long addr, size_t length,
		      unsigned int flags)
{
	int err = -EAGAIN;

	spin_lock(&busy_lock);
	if (pager->failed && pager->start == (addr & PAGE_MASK) && pager->flags == flags) {
		pager->failed = false;
		err = -EFAULT;
	} else if (may_start(pager) && try_module_get(THIS_MODULE)) {
		pager->start = addr & PAGE_MASK;
		pager->end = addr + min_t(size_t, length, MAX_REQUEST_BYTES);
		pager->flags = flags;
		pager->failed = false;
		list_add(&pager->node, &busy);
		kref_get(&pager->ref);
		queue_work(sim_pager_wq, &pager->work);
	}
	spin_unlock(&busy_lock);
	return err;
}
