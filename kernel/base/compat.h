/* SPDX-License-Identifier: GPL-2.0-only */
/* Every difference between kernels. Each SIM_HAVE_NAME is the answer to a probe of probes.c. */
#ifndef RDMA_SIM_COMPAT_H
#define RDMA_SIM_COMPAT_H

#include <linux/dma-buf.h>
#include <linux/hrtimer.h>
#include <linux/mm.h>
#include <rdma/ib_umem.h>
#include <rdma/uverbs_ioctl.h>

#include "generated/features.h"

/* The last argument of create_cq, which is NULL for a kernel consumer. */
#ifdef SIM_HAVE_CREATE_CQ_BUNDLE
typedef struct uverbs_attr_bundle sim_create_cq_arg;

static inline struct ib_udata *sim_create_cq_udata(sim_create_cq_arg *arg)
{
	return arg ? &arg->driver_udata : NULL;
}
#else
typedef struct ib_udata sim_create_cq_arg;

static inline struct ib_udata *sim_create_cq_udata(sim_create_cq_arg *arg)
{
	return arg;
}
#endif

/* The last argument of reg_user_mr_dmabuf, which we do not need. */
#ifdef SIM_HAVE_REG_DMABUF_UDATA
typedef struct ib_udata sim_reg_dmabuf_arg;
#else
typedef struct uverbs_attr_bundle sim_reg_dmabuf_arg;
#endif

#ifndef SIM_HAVE_DMA_BUF_UNLOCKED
#define dma_buf_map_attachment_unlocked dma_buf_map_attachment
#define dma_buf_unmap_attachment_unlocked dma_buf_unmap_attachment
#endif

#ifdef SIM_HAVE_RESIZE_USER_CQ
typedef unsigned int sim_resize_cq_count;
#else
typedef int sim_resize_cq_count;
#define resize_user_cq resize_cq
#endif

/* Parameters that verbs have gained and that we do not need. Each follows another. */
#ifdef SIM_HAVE_COUNTER_PORT
#define SIM_AND_COUNTER_PORT , u32 port
#else
#define SIM_AND_COUNTER_PORT
#endif

/* It is always NULL, since the device has no verb that makes one. */
#ifdef SIM_HAVE_REG_MR_DMAH
#define SIM_AND_DMAH , struct ib_dmah *dmah
#else
#define SIM_AND_DMAH
#endif

/* The provider offers atomic writes whatever the kernel. */
#ifndef SIM_HAVE_ATOMIC_WRITE
#define IB_WR_ATOMIC_WRITE 15
#define IB_WC_ATOMIC_WRITE 9
#endif

#ifndef SIM_HAVE_UMEM_GET_VA
#define ib_umem_get_va ib_umem_get
#endif

#ifndef SIM_HAVE_ZAP_SPECIAL
#define zap_special_vma_range zap_vma_ptes
#endif

#ifndef SIM_HAVE_HRTIMER_SETUP
static inline void hrtimer_setup(struct hrtimer *timer,
				 enum hrtimer_restart (*function)(struct hrtimer *),
				 clockid_t clock, enum hrtimer_mode mode)
{
	hrtimer_init(timer, clock, mode);
	timer->function = function;
}
#endif

static inline struct ib_device *sim_alloc_ib_device(size_t size)
{
#ifdef SIM_HAVE_ALLOC_DEVICE_NET
	return _ib_alloc_device(size, &init_net);
#else
	return _ib_alloc_device(size);
#endif
}

/* The caller holds mmap_lock. Given @locked, a fault may drop it, and then clears that. */
static inline long sim_pin_remote_page(struct mm_struct *mm, unsigned long addr, unsigned int flags,
				       struct page **page, int *locked)
{
#ifdef SIM_HAVE_PIN_WITHOUT_VMAS
	return pin_user_pages_remote(mm, addr, 1, flags, page, locked);
#else
	return pin_user_pages_remote(mm, addr, 1, flags, page, NULL, locked);
#endif
}

#endif
