// SPDX-License-Identifier: GPL-2.0-only
/*
 * rdma_sim_peer, a peer client that stands in for a GPU. Each mmap() of its device
 * makes a buffer that is mapped by frame number, so ordinary pinning refuses it.
 * Unmapping the last of a buffer frees it and invalidates the regions on it.
 */
#define pr_fmt(format) KBUILD_MODNAME ": " format

#include <linux/miscdevice.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/sizes.h>

#include "base/compat.h"
#include "rdma_sim_peer.h"

#define BLOCK_BYTES max_t(size_t, SZ_64K, PAGE_SIZE)
#define MAX_BUFFER_BYTES SZ_1G

struct buffer {
	struct kref kref;    /* one for all mappings, and one for each claim */
	refcount_t mappings; /* fork() and a partial munmap() add to them */
	struct mutex lock;   /* all that follows; nests inside mmap_lock */
	struct list_head pinned;
	size_t num_blocks; /* 0 once it is freed */
	struct page *blocks[];
};

/* The part of a buffer that one region uses. */
struct claim {
	struct buffer *buffer;
	size_t offset;
	size_t length;
	bool writable;
	struct rdma_sim_peer_region *region;
	struct list_head node;
};

static bool verbose;
module_param(verbose, bool, 0644);
MODULE_PARM_DESC(verbose, "Log each call between rdma_sim and this client");

static rdma_sim_peer_invalidate_t invalidate;

static void log_call(const char *name)
{
	if (verbose)
		pr_info("%s\n", name);
}

static void free_buffer(struct kref *kref)
{
	kvfree(container_of(kref, struct buffer, kref));
}

static void retire_buffer(struct buffer *buffer)
{
	struct claim *claim;

	mutex_lock(&buffer->lock);
	list_for_each_entry(claim, &buffer->pinned, node) {
		log_call("invalidate");
		invalidate(claim->region);
	}
	while (buffer->num_blocks)
		__free_pages(buffer->blocks[--buffer->num_blocks], get_order(BLOCK_BYTES));
	mutex_unlock(&buffer->lock);
	kref_put(&buffer->kref, free_buffer);
}

static struct buffer *create_buffer(size_t bytes)
{
	gfp_t gfp = GFP_KERNEL_ACCOUNT | __GFP_ZERO | __GFP_NOWARN;
	size_t count = DIV_ROUND_UP(bytes, BLOCK_BYTES);
	struct buffer *buffer = kvmalloc(struct_size(buffer, blocks, count), gfp);

	if (!buffer)
		return NULL;
	kref_init(&buffer->kref);
	refcount_set(&buffer->mappings, 1);
	mutex_init(&buffer->lock);
	INIT_LIST_HEAD(&buffer->pinned);
	while (buffer->num_blocks < count) {
		struct page *block = alloc_pages(gfp, get_order(BLOCK_BYTES));

		if (!block) {
			retire_buffer(buffer);
			return NULL;
		}
		buffer->blocks[buffer->num_blocks++] = block;
	}
	return buffer;
}

static void open_mapping(struct vm_area_struct *vma)
{
	struct buffer *buffer = vma->vm_private_data;

	refcount_inc(&buffer->mappings);
}

static void close_mapping(struct vm_area_struct *vma)
{
	struct buffer *buffer = vma->vm_private_data;

	if (refcount_dec_and_test(&buffer->mappings))
		retire_buffer(buffer);
}

static const struct vm_operations_struct mapping_ops = {
	.open = open_mapping,
	.close = close_mapping,
};

static int map_blocks(struct vm_area_struct *vma, const struct buffer *buffer)
{
	for (size_t i = 0; i < buffer->num_blocks; i++) {
		unsigned long addr = vma->vm_start + i * BLOCK_BYTES;
		size_t bytes = min_t(size_t, BLOCK_BYTES, vma->vm_end - addr);
		int err = remap_pfn_range(vma, addr, page_to_pfn(buffer->blocks[i]), bytes,
					  vma->vm_page_prot);

		if (err) {
			/* The blocks are about to be freed. */
			zap_special_vma_range(vma, vma->vm_start, vma->vm_end - vma->vm_start);
			return err;
		}
	}
	return 0;
}

static int sample_mmap(struct file *file, struct vm_area_struct *vma)
{
	size_t bytes = vma->vm_end - vma->vm_start;
	struct buffer *buffer;
	int err;

	if (vma->vm_pgoff || !(vma->vm_flags & VM_SHARED))
		return -EINVAL;
	buffer = bytes <= MAX_BUFFER_BYTES ? create_buffer(bytes) : NULL;
	if (!buffer)
		return -ENOMEM;
	err = map_blocks(vma, buffer);
	if (err) {
		retire_buffer(buffer);
		return err;
	}
	vma->vm_private_data = buffer;
	vma->vm_ops = &mapping_ops;
	return 0;
}

static struct claim *create_claim(const struct vm_area_struct *vma, unsigned long addr,
				  size_t length)
{
	struct claim *claim = kzalloc(sizeof(*claim), GFP_KERNEL_ACCOUNT);

	log_call("acquire");
	if (!claim)
		return ERR_PTR(-ENOMEM);
	claim->buffer = vma->vm_private_data;
	claim->offset = (vma->vm_pgoff << PAGE_SHIFT) + addr - vma->vm_start;
	claim->length = length;
	claim->writable = vma->vm_flags & VM_WRITE;
	kref_get(&claim->buffer->kref);
	return claim;
}

static void *sample_acquire(unsigned long addr, size_t length)
{
	struct vm_area_struct *vma;
	struct claim *claim = NULL;

	mmap_read_lock(current->mm);
	vma = vma_lookup(current->mm, addr);
	if (vma && vma->vm_ops == &mapping_ops && length <= vma->vm_end - addr)
		claim = create_claim(vma, addr, length);
	mmap_read_unlock(current->mm);
	return claim;
}

static void sample_release(void *context)
{
	struct claim *claim = context;

	log_call("release");
	kref_put(&claim->buffer->kref, free_buffer);
	kfree(claim);
}

static int fill_table(const struct claim *claim, struct sg_table *sgt)
{
	size_t offset = claim->offset, end = offset + claim->length;
	struct scatterlist *sg;
	int err, i;

	err = sg_alloc_table(sgt, DIV_ROUND_UP(end, BLOCK_BYTES) - offset / BLOCK_BYTES,
			     GFP_KERNEL);
	if (err)
		return err;
	for_each_sgtable_sg(sgt, sg, i) {
		size_t skip = offset % BLOCK_BYTES;

		sg_set_page(sg, claim->buffer->blocks[offset / BLOCK_BYTES],
			    min(BLOCK_BYTES - skip, end - offset), skip);
		offset += sg->length;
	}
	return 0;
}

static int sample_get_pages(void *context, bool write, struct sg_table *sgt,
			    struct rdma_sim_peer_region *region)
{
	struct claim *claim = context;
	struct buffer *buffer = claim->buffer;
	int err = -EFAULT;

	log_call("get_pages");
	claim->region = region;
	mutex_lock(&buffer->lock);
	if (buffer->num_blocks && (claim->writable || !write))
		err = fill_table(claim, sgt);
	if (!err)
		list_add(&claim->node, &buffer->pinned);
	mutex_unlock(&buffer->lock);
	return err;
}

static void sample_put_pages(void *context, struct sg_table *sgt)
{
	struct claim *claim = context;

	log_call("put_pages");
	mutex_lock(&claim->buffer->lock);
	list_del(&claim->node);
	mutex_unlock(&claim->buffer->lock);
	sg_free_table(sgt);
}

static unsigned long sample_get_page_size(void *context)
{
	log_call("get_page_size");
	return BLOCK_BYTES;
}

static int sample_dma_map(void *context, struct sg_table *sgt, struct ib_device *device)
{
	log_call("dma_map");
	return ib_dma_map_sgtable_attrs(device, sgt, DMA_BIDIRECTIONAL, 0);
}

static void sample_dma_unmap(void *context, struct sg_table *sgt, struct ib_device *device)
{
	log_call("dma_unmap");
	ib_dma_unmap_sgtable_attrs(device, sgt, DMA_BIDIRECTIONAL, 0);
}

static struct rdma_sim_peer_client client = {
	.name = KBUILD_MODNAME,
	.owner = THIS_MODULE,
	.acquire = sample_acquire,
	.get_pages = sample_get_pages,
	.get_page_size = sample_get_page_size,
	.dma_map = sample_dma_map,
	.dma_unmap = sample_dma_unmap,
	.put_pages = sample_put_pages,
	.release = sample_release,
};

static const struct file_operations file_ops = {
	.owner = THIS_MODULE,
	.mmap = sample_mmap,
};

static struct miscdevice misc = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = KBUILD_MODNAME,
	.fops = &file_ops,
};

static int __init sample_init(void)
{
	int err = rdma_sim_peer_register(&client, &invalidate);

	if (err)
		return err;
	/* If this fails there is no buffer, and so no region. */
	err = misc_register(&misc);
	if (err)
		rdma_sim_peer_unregister(&client);
	return err;
}

static void __exit sample_exit(void)
{
	misc_deregister(&misc);
	rdma_sim_peer_unregister(&client);
}

module_init(sample_init);
module_exit(sample_exit);

MODULE_DESCRIPTION("Sample peer memory client for rdma_sim");
MODULE_LICENSE("GPL");
