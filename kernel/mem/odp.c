// SPDX-License-Identifier: GPL-2.0-only
/*
 * On-demand paging. Each access pins the page that the process has there at that
 * moment, so no data depends on the table of pages that a real device would have
 * mapped: that is kept to tell a fault from a hit, and to count invalidations.
 */
#include <linux/memcontrol.h>
#include <linux/sched/mm.h>
#include <linux/uaccess.h>

#include "base/compat.h"
#include "mem/odp.h"

#define READABLE xa_mk_value(0)
#define WRITABLE xa_mk_value(1)

static bool invalidate_pages(struct mmu_interval_notifier *notifier,
			     const struct mmu_notifier_range *range, unsigned long seq)
{
	struct sim_odp *odp = container_of(notifier, struct sim_odp, notifier);
	unsigned long index;
	void *entry;

	mmu_interval_set_seq(notifier, seq);
	xa_for_each_range(&odp->pages, index, entry, PFN_DOWN(range->start),
			  PFN_DOWN(range->end - 1))
	{
		if (xa_erase(&odp->pages, index))
			atomic64_inc(&odp->invalidations);
		if (mmu_notifier_range_blockable(range))
			cond_resched();
	}
	return true;
}

static const struct mmu_interval_notifier_ops notifier_ops = {
	.invalidate = invalidate_pages,
};

/* Adds one to @counter if the page is new to the table, or newly writable. */
static void enter_page(struct sim_odp *odp, unsigned long addr, bool write, atomic64_t *counter)
{
	void *old = xa_load(&odp->pages, PFN_DOWN(addr));

	if (old == WRITABLE || (old && !write))
		return;
	if (xa_cmpxchg(&odp->pages, PFN_DOWN(addr), old, write ? WRITABLE : READABLE,
		       GFP_KERNEL_ACCOUNT) == old)
		atomic64_inc(counter);
}

/*
 * Faults in only anonymous memory, and without waiting for swap or userfaultfd. A file
 * system could keep us for ever. The caller holds mmap_lock.
 */
static struct page *pin_if_ready(struct mm_struct *mm, unsigned long addr, unsigned int flags)
{
	struct vm_area_struct *vma = vma_lookup(mm, addr);
	struct page *page;
	long pinned;

	if (!vma)
		return ERR_PTR(-EFAULT);
	flags |= vma_is_anonymous(vma) ? FOLL_NOWAIT : FOLL_NOFAULT;
	pinned = sim_pin_remote_page(mm, addr, flags, &page, NULL);
	if (pinned == 1)
		return page;
	return ERR_PTR(!pinned || flags & FOLL_NOFAULT ? -ENODATA : -EFAULT);
}

/* Fails with -ENODATA if the page is not ready, and with -EAGAIN if it could not look. */
static struct page *try_page(struct sim_odp *odp, unsigned long addr, unsigned int flags,
			     atomic64_t *counter)
{
	struct mm_struct *mm = odp->notifier.mm;
	struct page *page = ERR_PTR(-EAGAIN);

	if (!mmget_not_zero(mm))
		return ERR_PTR(-EFAULT);
	if (mmap_read_trylock(mm)) {
		struct mem_cgroup *previous = set_active_memcg(odp->owner.memcg);

		page = pin_if_ready(mm, addr & PAGE_MASK, flags);
		if (!IS_ERR(page))
			enter_page(odp, addr, flags & FOLL_WRITE, counter);
		set_active_memcg(previous);
		mmap_read_unlock(mm);
	}
	/* The last user takes the address space down, which must not happen under a QP's lock. */
	mmput_async(mm);
	return page;
}

/* Pins the first page of a range. If that is not ready, the pager fetches the range. */
static struct page *fault_page(struct sim_mr *mr, u64 iova, size_t length, unsigned int flags,
			       atomic64_t *counter)
{
	unsigned long addr = untagged_addr(mr->start + (iova - mr->ibmr.iova));
	struct page *page = try_page(mr->odp, addr, flags, counter);

	if (page != ERR_PTR(-ENODATA) || flags & FOLL_NOFAULT)
		return page;
	return ERR_PTR(sim_pager_request(&mr->odp->owner, addr, length, flags));
}

static int map_on_demand(struct sim_mr *mr, u64 iova, bool write, struct sim_span *span)
{
	struct page *page = fault_page(mr, iova, span->length, write ? FOLL_WRITE : 0,
				       &mr->odp->faults);

	if (IS_ERR(page))
		return PTR_ERR(page);
	span->addr = page_address(page) + offset_in_page(iova);
	span->length = PAGE_SIZE - offset_in_page(iova);
	return 0;
}

static void unmap_on_demand(struct sim_mr *mr, const struct sim_span *span, bool written)
{
	struct page *page = virt_to_page(span->addr);

	if (written)
		sim_pager_unpin_written(page);
	else
		unpin_user_page(page);
}

static void release_on_demand(struct sim_mr *mr)
{
	mmu_interval_notifier_remove(&mr->odp->notifier);
	xa_destroy(&mr->odp->pages);
	sim_owner_put(&mr->odp->owner);
	kfree(mr->odp);
}

static const struct sim_backing odp_backing = {
	.kind = RDMA_SIM_MR_ON_DEMAND,
	.map = map_on_demand,
	.unmap = unmap_on_demand,
	.release = release_on_demand,
};

int sim_odp_attach(struct sim_mr *mr)
{
	struct sim_odp *odp;
	int err;

	if (!sim_odp_is_implicit(mr) && !access_ok(u64_to_user_ptr(mr->start), mr->ibmr.length))
		return -EFAULT;
	odp = kzalloc(sizeof(*odp), GFP_KERNEL_ACCOUNT);
	if (!odp)
		return -ENOMEM;
	xa_init_flags(&odp->pages, XA_FLAGS_ACCOUNT);
	err = mmu_interval_notifier_insert(&odp->notifier, current->mm, mr->start, mr->ibmr.length,
					   &notifier_ops);
	if (err) {
		kfree(odp);
		return err;
	}
	sim_owner_init(&odp->owner);
	mr->odp = odp;
	mr->backing = &odp_backing;
	return 0;
}

/* Returns -EAGAIN if the page at @offset in @sge is on its way. */
static int prefetch_page(const struct sim_buf *buf, const struct ib_sge *sge, u32 offset,
			 unsigned int flags)
{
	struct page *page = ERR_PTR(-ENOENT);
	struct sim_hold hold;

	if (!sim_key_get(buf, sge, &hold))
		return -EFAULT;
	if (hold.mr->odp)
		page = fault_page(hold.mr, hold.iova + offset, sge->length - offset, flags,
				  &hold.mr->odp->prefetched);
	sim_key_put(&hold);

	if (!IS_ERR(page))
		unpin_user_page(page);
	else if (flags & FOLL_NOFAULT && (PTR_ERR(page) == -ENODATA || PTR_ERR(page) == -EFAULT))
		return 0;
	return PTR_ERR_OR_ZERO(page);
}

/* Removing the device waits for this call, hence the @deadline. */
static int fault_ahead(const struct sim_buf *buf, const struct ib_sge *sge, unsigned int flags,
		       unsigned long deadline)
{
	for (u64 done = 0; done < sge->length; cond_resched()) {
		int err = prefetch_page(buf, sge, done, flags);

		if (fatal_signal_pending(current))
			return -EINTR;
		if (time_after(jiffies, deadline))
			return -ETIMEDOUT;
		if (err == -EAGAIN)
			schedule_timeout_killable(1);
		else if (err)
			return err;
		else
			done += PAGE_SIZE - offset_in_page(sge->addr + done);
	}
	return 0;
}

/* The work is done on return, whether or not the caller asks for that in @flags. */
static int sim_advise_mr(struct ib_pd *pd, enum ib_uverbs_advise_mr_advice advice, u32 flags,
			 struct ib_sge *sge, u32 num_sge, struct uverbs_attr_bundle *attrs)
{
	unsigned long deadline = jiffies + msecs_to_jiffies(SIM_PAGE_PATIENCE_MS);
	struct sim_buf buf = { .pd = pd };
	unsigned int gup_flags = 0;
	int err = 0;

	if (advice == IB_UVERBS_ADVISE_MR_ADVICE_PREFETCH_WRITE) {
		buf.access = IB_ACCESS_LOCAL_WRITE;
		gup_flags = FOLL_WRITE;
	} else if (advice == IB_UVERBS_ADVISE_MR_ADVICE_PREFETCH_NO_FAULT) {
		gup_flags = FOLL_NOFAULT;
	} else if (advice != IB_UVERBS_ADVISE_MR_ADVICE_PREFETCH) {
		return -EOPNOTSUPP;
	}

	for (u32 i = 0; i < num_sge && !err; i++)
		err = fault_ahead(&buf, &sge[i], gup_flags, deadline);
	return err;
}

const struct ib_device_ops sim_odp_ops = {
	.advise_mr = sim_advise_mr,
};
