// SPDX-License-Identifier: GPL-2.0-only
/*
 * Memory regions: a process's, fast registration, and all of the kernel's memory.
 * The device has no DMA device, so a DMA address is a kernel address.
 */
#include <rdma/ib_umem.h>

#include "base/compat.h"
#include "mem/odp.h"

#define SUPPORTED_ACCESS                                                                       \
	(IB_ACCESS_LOCAL_WRITE | SIM_REMOTE_ACCESS | IB_ACCESS_MW_BIND | IB_ACCESS_ON_DEMAND | \
	 IB_ACCESS_HUGETLB | IB_ACCESS_OPTIONAL)

int sim_mr_map_page_list(struct sim_mr *mr, u64 iova, bool write, struct sim_span *span)
{
	u64 page_size = mr->ibmr.page_size;
	u64 position = iova - mr->ibmr.iova + mr->offset;
	u64 index = position >> __ffs64(page_size);
	size_t offset = position & (page_size - 1);

	if (index >= mr->num_pages)
		return -EFAULT;
	span->addr = mr->pages[index] + offset;
	span->length = page_size - offset;
	return 0;
}

static void unpin_pages(struct sim_mr *mr)
{
	ib_umem_release(mr->umem);
}

static const struct sim_backing pinned_backing = {
	.kind = RDMA_SIM_MR_PINNED,
	.map = sim_mr_map_page_list,
	.release = unpin_pages,
};

static const struct sim_backing fast_reg_backing = {
	.kind = RDMA_SIM_MR_FAST_REG,
	.map = sim_mr_map_page_list,
};

static int map_direct(struct sim_mr *mr, u64 iova, bool write, struct sim_span *span)
{
	span->addr = (void *)(uintptr_t)iova;
	span->length = PAGE_SIZE - offset_in_page(iova);
	return virt_addr_valid(span->addr) ? 0 : -EFAULT;
}

static const struct sim_backing direct_backing = {
	.kind = RDMA_SIM_MR_DMA,
	.map = map_direct,
};

static struct sim_mr *create_mr(struct ib_pd *pd, const struct sim_backing *backing,
				enum sim_key_kind kind)
{
	struct sim_mr *mr = kzalloc(sizeof(*mr), GFP_KERNEL_ACCOUNT);
	int err;

	if (!mr)
		return ERR_PTR(-ENOMEM);
	mr->backing = backing;
	mr->key.pd = pd;
	mr->key.mr = mr;
	mr->key.kind = kind;
	err = sim_key_add(&mr->key, pd->uobject);
	if (err) {
		kfree(mr);
		return ERR_PTR(err);
	}
	mr->ibmr.lkey = mr->key.grant.key;
	mr->ibmr.rkey = mr->key.grant.key;
	mr->ibmr.page_size = PAGE_SIZE;
	return mr;
}

static void destroy_mr(struct sim_mr *mr)
{
	sim_key_remove(&mr->key);
	if (mr->backing->release)
		mr->backing->release(mr);
	kvfree(mr->pages);
	kfree(mr);
}

static void open_mr(struct sim_mr *mr, const struct ib_pd *pd, u64 iova, u64 length, u32 access)
{
	struct sim_grant grant = {
		.iova = iova,
		.length = length,
		.key = mr->ibmr.lkey,
		.access = access,
	};

	sim_key_open(&mr->key, pd, &grant);
	sim_dbg(pd, "mr %#x: %llu bytes of kind %d, access %#x\n", mr->key.entry.index, length,
		mr->backing->kind, access);
}

int sim_mr_alloc_page_list(struct sim_mr *mr, size_t max_pages)
{
	mr->pages = kvcalloc(max_pages, sizeof(*mr->pages), GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
	mr->max_pages = max_pages;
	return mr->pages ? 0 : -ENOMEM;
}

static int pin_pages(struct sim_mr *mr, struct ib_device *ibdev, int access)
{
	struct ib_umem *umem = ib_umem_get_va(ibdev, mr->start, mr->ibmr.length, access);
	struct sg_page_iter iter;
	int err;

	if (IS_ERR(umem))
		return PTR_ERR(umem);
	mr->umem = umem;
	mr->offset = ib_umem_offset(umem);
	err = sim_ticket_cover(&mr->key.ticket, SIM_OBJECT_MR,
			       umem->sgt_append.total_nents * sizeof(struct scatterlist));
	if (!err)
		err = sim_mr_alloc_page_list(mr, ib_umem_num_pages(umem));
	if (err)
		return err;
	for_each_sgtable_page(&umem->sgt_append.sgt, &iter, 0)
		mr->pages[mr->num_pages++] = page_address(sg_page_iter_page(&iter));
	return 0;
}

static int attach_memory(struct sim_mr *mr, struct ib_device *ibdev, int access)
{
	int err;

	if (access & IB_ACCESS_ON_DEMAND)
		return sim_odp_attach(mr);
	err = sim_peer_attach(mr, ibdev, ib_access_writable(access));
	return err || mr->peer ? err : pin_pages(mr, ibdev, access);
}

/* The region has no memory yet. */
static struct sim_mr *create_range(struct ib_pd *pd, u64 start, u64 length, u64 iova, int access)
{
	struct sim_mr *mr;

	if (access & ~SUPPORTED_ACCESS)
		return ERR_PTR(-EOPNOTSUPP);
	if (!length || iova + length - 1 < iova || offset_in_page(start ^ iova))
		return ERR_PTR(-EINVAL);

	mr = create_mr(pd, &pinned_backing, SIM_KEY_REGION);
	if (IS_ERR(mr))
		return mr;
	mr->start = start;
	mr->ibmr.iova = iova;
	mr->ibmr.length = length;
	return mr;
}

static struct sim_mr *keep_unless(struct sim_mr *mr, int err)
{
	if (!err)
		return mr;
	sim_dbg(mr->key.pd, "mr %#x: no memory at %#llx: error %d\n", mr->key.entry.index,
		mr->start, err);
	destroy_mr(mr);
	return ERR_PTR(err);
}

/* The region is not open yet, so no window can be bound to it. */
static struct sim_mr *create_user_mr(struct ib_pd *pd, u64 start, u64 length, u64 iova, int access)
{
	struct sim_mr *mr = create_range(pd, start, length, iova, access);

	return IS_ERR(mr) ? mr : keep_unless(mr, attach_memory(mr, pd->device, access));
}

static struct ib_mr *sim_reg_user_mr(struct ib_pd *pd, u64 start, u64 length, u64 iova,
				     int access SIM_AND_DMAH, struct ib_udata *udata)
{
	struct sim_mr *mr;

	if (sim_fault_creation(pd->device, SIM_OBJECT_MR))
		return ERR_PTR(-ENOMEM);
	mr = create_user_mr(pd, start, length, iova, access);
	if (IS_ERR(mr))
		return ERR_CAST(mr);
	open_mr(mr, pd, iova, length, access);
	return &mr->ibmr;
}

static struct ib_mr *sim_reg_dmabuf(struct ib_pd *pd, u64 offset, u64 length, u64 iova, int fd,
				    int access SIM_AND_DMAH, sim_reg_dmabuf_arg *arg)
{
	struct sim_mr *mr;

	if (sim_fault_creation(pd->device, SIM_OBJECT_MR))
		return ERR_PTR(-ENOMEM);
	if (access & IB_ACCESS_ON_DEMAND)
		return ERR_PTR(-EOPNOTSUPP);
	mr = create_range(pd, offset, length, iova, access);
	if (!IS_ERR(mr))
		mr = keep_unless(mr, sim_dmabuf_attach(mr, pd->device, fd));
	if (IS_ERR(mr))
		return ERR_CAST(mr);
	open_mr(mr, pd, iova, length, access);
	return &mr->ibmr;
}

/* Pages that were pinned for reading may be shared, so write access needs them pinned anew. */
static bool can_keep_pages(const struct sim_mr *mr, int access)
{
	if (access & ~SUPPORTED_ACCESS)
		return false;
	if (access & IB_ACCESS_ON_DEMAND)
		return mr->odp;
	return mr->umem && (mr->umem->writable || !ib_access_writable(access));
}

/* Returns NULL, or a new region, for which ib_core destroys the old. A failure changes nothing. */
static struct ib_mr *sim_rereg_user_mr(struct ib_mr *ibmr, int flags, u64 start, u64 length,
				       u64 iova, int access, struct ib_pd *pd,
				       struct ib_udata *udata)
{
	struct sim_mr *old = to_sim_mr(ibmr), *mr = old;
	int err;

	if (old->peer || old->dmabuf)
		return ERR_PTR(-EOPNOTSUPP);
	if (!(flags & IB_MR_REREG_ACCESS))
		access = old->key.grant.access;
	if (!(flags & IB_MR_REREG_TRANS)) {
		start = old->start;
		length = ibmr->length;
		iova = ibmr->iova;
	}
	if (flags & IB_MR_REREG_TRANS || !can_keep_pages(old, access))
		mr = create_user_mr(pd, start, length, iova, access);
	if (IS_ERR(mr))
		return ERR_CAST(mr);

	err = sim_key_close(&old->key);
	if (err) {
		if (mr != old)
			destroy_mr(mr);
		return ERR_PTR(err);
	}
	open_mr(mr, pd, iova, length, access);
	return mr == old ? NULL : &mr->ibmr;
}

static struct ib_mr *sim_get_dma_mr(struct ib_pd *pd, int access)
{
	struct sim_mr *mr = create_mr(pd, &direct_backing, SIM_KEY_REGION);

	if (IS_ERR(mr))
		return ERR_CAST(mr);
	open_mr(mr, pd, 0, U64_MAX, access);
	return &mr->ibmr;
}

static struct ib_mr *sim_alloc_mr(struct ib_pd *pd, enum ib_mr_type type, u32 max_pages)
{
	struct sim_mr *mr;
	int err;

	if (sim_fault_creation(pd->device, SIM_OBJECT_MR))
		return ERR_PTR(-ENOMEM);
	if (type != IB_MR_TYPE_MEM_REG)
		return ERR_PTR(-EOPNOTSUPP);
	if (max_pages > SIM_MAX_FAST_REG_PAGES)
		return ERR_PTR(-EINVAL);

	mr = create_mr(pd, &fast_reg_backing, SIM_KEY_FAST_REG);
	if (IS_ERR(mr))
		return ERR_CAST(mr);
	err = sim_mr_alloc_page_list(mr, max_pages);
	if (err) {
		destroy_mr(mr);
		return ERR_PTR(err);
	}
	return &mr->ibmr;
}

static int add_page(struct ib_mr *ibmr, u64 addr)
{
	struct sim_mr *mr = to_sim_mr(ibmr);

	if (mr->num_pages == mr->max_pages)
		return -ENOMEM;
	mr->pages[mr->num_pages++] = (void *)(uintptr_t)addr;
	return 0;
}

static int sim_map_mr_sg(struct ib_mr *ibmr, struct scatterlist *sg, int nents,
			 unsigned int *offset)
{
	struct sim_mr *mr = to_sim_mr(ibmr);
	int mapped;

	mr->num_pages = 0;
	mapped = ib_sg_to_pages(ibmr, sg, nents, offset, add_page);
	mr->offset = ibmr->iova & (ibmr->page_size - 1);
	return mapped;
}

/* Makes the page list of a user region from a mapped table of exactly its bytes. */
int sim_mr_load_table(struct sim_mr *mr, const struct sg_table *sgt, u32 page_size)
{
	u64 iova = mr->ibmr.iova, length = mr->ibmr.length;
	int err, mapped;

	err = sim_mr_alloc_page_list(mr, DIV_ROUND_UP_ULL(length, page_size) + 1);
	if (err)
		return err;
	mr->ibmr.page_size = page_size;
	mapped = sim_map_mr_sg(&mr->ibmr, sgt->sgl, sgt->nents, NULL);
	mr->ibmr.iova = iova;
	return mapped == sgt->nents && mr->ibmr.length == length ? 0 : -EINVAL;
}

static int sim_dereg_mr(struct ib_mr *ibmr, struct ib_udata *udata)
{
	struct sim_mr *mr = to_sim_mr(ibmr);
	int err = sim_key_close(&mr->key);

	if (!err)
		destroy_mr(mr);
	return err;
}

const struct ib_device_ops sim_mr_ops = {
	.alloc_mr = sim_alloc_mr,
	.dereg_mr = sim_dereg_mr,
	.get_dma_mr = sim_get_dma_mr,
	.map_mr_sg = sim_map_mr_sg,
	.reg_user_mr = sim_reg_user_mr,
	.reg_user_mr_dmabuf = sim_reg_dmabuf,
	.rereg_user_mr = sim_rereg_user_mr,
};
