// SPDX-License-Identifier: GPL-2.0-only
/*
 * Regions in a dma-buf. The device's card attaches to it as hardware without support for
 * moving would, so the exporter keeps the buffer in place, and in the host's memory.
 */
#include <linux/dma-direct.h>
#include <linux/module.h>

#include "base/compat.h"
#include "mem/mem.h"

/* MODULE_IMPORT_NS() takes a name in older kernels and a string in newer ones. */
MODULE_INFO(import_ns, "DMA_BUF");

struct sim_dmabuf {
	struct dma_buf *buffer;
	struct dma_buf_attachment *attachment;
	struct sg_table *sgt;
};

static void release_dmabuf(struct sim_mr *mr)
{
	struct sim_dmabuf *import = mr->dmabuf;

	if (!IS_ERR_OR_NULL(import->sgt))
		dma_buf_unmap_attachment_unlocked(import->attachment, import->sgt,
						  DMA_BIDIRECTIONAL);
	if (!IS_ERR_OR_NULL(import->attachment))
		dma_buf_detach(import->buffer, import->attachment);
	if (!IS_ERR(import->buffer))
		dma_buf_put(import->buffer);
	kfree(import);
}

static const struct sim_backing dmabuf_backing = {
	.kind = RDMA_SIM_MR_DMABUF,
	.map = sim_mr_map_page_list,
	.release = release_dmabuf,
};

static int import_buffer(struct sim_dmabuf *import, struct device *card, int fd, u64 end)
{
	import->buffer = dma_buf_get(fd);
	if (IS_ERR(import->buffer))
		return PTR_ERR(import->buffer);
	if (end > import->buffer->size)
		return -EINVAL;
	import->attachment = dma_buf_attach(import->buffer, card);
	if (IS_ERR(import->attachment))
		return PTR_ERR(import->attachment);
	import->sgt = dma_buf_map_attachment_unlocked(import->attachment, DMA_BIDIRECTIONAL);
	return PTR_ERR_OR_ZERO(import->sgt);
}

/* An importer may use only the DMA addresses. The card has no IOMMU, so they are physical. */
static int list_pages(struct sim_mr *mr, struct device *card)
{
	struct sg_dma_page_iter iter;

	for_each_sgtable_dma_page(mr->dmabuf->sgt, &iter, PFN_DOWN(mr->start))
	{
		dma_addr_t address = sg_page_iter_dma_address(&iter);
		void *page = phys_to_virt(dma_to_phys(card, address));

		if (dma_need_sync(card, address) || !PAGE_ALIGNED(page) || !virt_addr_valid(page))
			return -EOPNOTSUPP;
		mr->pages[mr->num_pages++] = page;
		if (mr->num_pages == mr->max_pages)
			return 0;
	}
	return -EINVAL;
}

/* mr->start is the offset in the buffer. */
int sim_dmabuf_attach(struct sim_mr *mr, struct ib_device *ibdev, int fd)
{
	struct device *card = &to_sim_device(ibdev)->card->dev;
	u64 end;
	int err;

	if (check_add_overflow(mr->start, mr->ibmr.length, &end))
		return -EINVAL;
	mr->dmabuf = kzalloc(sizeof(*mr->dmabuf), GFP_KERNEL_ACCOUNT);
	if (!mr->dmabuf)
		return -ENOMEM;
	mr->backing = &dmabuf_backing;
	mr->offset = offset_in_page(mr->start);

	err = import_buffer(mr->dmabuf, card, fd, end);
	/* The exporter makes a table of the whole buffer for each region, and charges nobody. */
	if (!err)
		err = sim_ticket_cover(&mr->key.ticket, SIM_OBJECT_MR,
				       mr->dmabuf->sgt->orig_nents * sizeof(struct scatterlist));
	if (!err)
		err = sim_mr_alloc_page_list(mr, PFN_UP(end) - PFN_DOWN(mr->start));
	return err ?: list_pages(mr, card);
}
