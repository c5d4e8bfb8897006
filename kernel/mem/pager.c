// SPDX-License-Identifier: GPL-2.0-only
/*
 * A page may come from a FUSE server, a dead NFS server or userfaultfd, and so take
 * for ever. A worker waits for it, and holds only the address space and the module.
 */
#include <linux/memcontrol.h>
#include <linux/module.h>
#include <linux/pagemap.h>
#include <linux/sched/mm.h>
#include <linux/sizes.h>
#include <linux/user_namespace.h>

#include "base/compat.h"
#include "mem/pager.h"
#include "base/sim.h"

/* More at once could be reclaimed again before it is used. */
#define MAX_FETCH_BYTES SZ_4M
/* Leaves workers for others when all of one user's faults are stuck. */
#define MAX_FETCHES_PER_USER 16
/* Whoever still waits for the page asks again well within this. Later it may be there. */
#define FAILURE_LIFE HZ

struct fetch {
	struct work_struct work;
	struct sim_owner owner;
	unsigned long end;
	unsigned int flags;
	struct completion failure_seen;
	/* Under fetches_lock. */
	struct list_head node;
	unsigned long addr; /* of the page in hand */
	bool failed;
};

struct late_unpin {
	struct work_struct work;
	struct page *page;
};

static DEFINE_SPINLOCK(fetches_lock);
static LIST_HEAD(fetches);

/* For the calling process. All the uids of a user namespace count as its maker. */
void sim_owner_init(struct sim_owner *owner)
{
	mmgrab(current->mm);
	*owner = (struct sim_owner){ current->mm, get_mem_cgroup_from_mm(current->mm),
				     current_uid() };
	for (const struct user_namespace *ns = current_user_ns(); ns->parent; ns = ns->parent)
		owner->user = ns->owner;
}

static struct sim_owner copy_owner(const struct sim_owner *owner)
{
	mmgrab(owner->mm);
#ifdef CONFIG_MEMCG
	if (owner->memcg)
		css_get(&owner->memcg->css);
#endif
	return *owner;
}

void sim_owner_put(const struct sim_owner *owner)
{
	mem_cgroup_put(owner->memcg);
	mmdrop(owner->mm);
}

static bool fault_in(const struct fetch *fetch)
{
	struct mm_struct *mm = fetch->owner.mm;
	struct page *page;
	int locked = 1;
	long pinned;

	if (!mmget_not_zero(mm))
		return false;
	mmap_read_lock(mm);
	pinned = sim_pin_remote_page(mm, fetch->addr, fetch->flags, &page, &locked);
	if (locked)
		mmap_read_unlock(mm);
	if (pinned == 1)
		unpin_user_page(page);
	mmput(mm);
	return pinned == 1;
}

static void fault_range(struct fetch *fetch)
{
	struct mem_cgroup *previous = set_active_memcg(fetch->owner.memcg);

	while (fetch->addr < fetch->end && !fetch->failed) {
		bool present = fault_in(fetch);

		spin_lock(&fetches_lock);
		fetch->failed = !present;
		fetch->addr += present ? PAGE_SIZE : 0;
		spin_unlock(&fetches_lock);
		cond_resched();
	}
	set_active_memcg(previous);
}

static void run_fetch(struct work_struct *work)
{
	struct fetch *fetch = container_of(work, struct fetch, work);

	fault_range(fetch);
	if (fetch->failed)
		wait_for_completion_timeout(&fetch->failure_seen, FAILURE_LIFE);
	spin_lock(&fetches_lock);
	list_del(&fetch->node);
	spin_unlock(&fetches_lock);
	sim_owner_put(&fetch->owner);
	kfree(fetch);
	/* The module's exit waits for this function to return. */
	module_put(THIS_MODULE);
}

/* The caller asks again, so it need not know of a failure here. */
static void start_fetch(const struct sim_owner *owner, unsigned long addr, size_t length,
			unsigned int flags)
{
	struct fetch *fetch = kzalloc(sizeof(*fetch), GFP_NOWAIT | __GFP_NOWARN);

	if (!fetch || !try_module_get(THIS_MODULE)) {
		kfree(fetch);
		return;
	}
	fetch->owner = copy_owner(owner);
	fetch->addr = addr & PAGE_MASK;
	fetch->end = addr + min_t(size_t, length, MAX_FETCH_BYTES);
	fetch->flags = flags;
	init_completion(&fetch->failure_seen);
	INIT_WORK(&fetch->work, run_fetch);
	list_add(&fetch->node, &fetches);
	queue_work(sim_pager_wq, &fetch->work);
}

static int request_locked(const struct sim_owner *owner, unsigned long addr, size_t length,
			  unsigned int flags)
{
	unsigned int of_user = 0;
	struct fetch *fetch;

	list_for_each_entry(fetch, &fetches, node) {
		of_user += uid_eq(fetch->owner.user, owner->user);
		if (fetch->owner.mm != owner->mm || fetch->addr != (addr & PAGE_MASK) ||
		    fetch->flags != flags || fetch->addr >= fetch->end)
			continue;
		if (!fetch->failed)
			return -EAGAIN;
		list_del_init(&fetch->node);
		complete(&fetch->failure_seen);
		return -EFAULT;
	}
	if (of_user < MAX_FETCHES_PER_USER)
		start_fetch(owner, addr, length, flags);
	return -EAGAIN;
}

/*
 * Has the pages of a range faulted in, without waiting. Returns -EAGAIN, for the caller
 * to look again later; or -EFAULT if the first of them has just been tried, and failed.
 */
int sim_pager_request(const struct sim_owner *owner, unsigned long addr, size_t length,
		      unsigned int flags)
{
	int err;

	spin_lock(&fetches_lock);
	err = request_locked(owner, addr, length, flags);
	spin_unlock(&fetches_lock);
	return err;
}

static void run_late_unpin(struct work_struct *work)
{
	struct late_unpin *late = container_of(work, struct late_unpin, work);

	unpin_user_pages_dirty_lock(&late->page, 1, true);
	kfree(late);
	module_put(THIS_MODULE);
}

static bool try_to_dirty(struct folio *folio)
{
	if (folio_test_dirty(folio))
		return true;
	if (!folio_trylock(folio))
		return false;
	folio_mark_dirty(folio);
	folio_unlock(folio);
	return true;
}

/* A page that was written back meanwhile needs its lock, which a file system may keep. */
void sim_pager_unpin_written(struct page *page)
{
	struct late_unpin *late;

	if (try_to_dirty(page_folio(page))) {
		unpin_user_page(page);
		return;
	}
	late = kmalloc(sizeof(*late), GFP_NOIO | __GFP_NOFAIL);
	late->page = page;
	INIT_WORK(&late->work, run_late_unpin);
	__module_get(THIS_MODULE);
	queue_work(sim_pager_wq, &late->work);
}
