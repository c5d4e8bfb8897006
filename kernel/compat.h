/* SPDX-License-Identifier: GPL-2.0-only */
/* Every difference between the supported kernels. */
#ifndef RDMA_SIM_COMPAT_H
#define RDMA_SIM_COMPAT_H

#include <linux/mm.h>
#include <linux/version.h>
#include <rdma/uverbs_ioctl.h>

/* The last argument of create_cq, which is NULL for a kernel consumer. */
#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 11, 0)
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

/* Older kernels ask a driver nothing about an SRQ. */
#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 7, 0)
#define SIM_HAVE_SRQ_FILL
#endif

/* The provider offers atomic writes whatever the kernel. */
#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 2, 0)
#define IB_WR_ATOMIC_WRITE 15
#define IB_WC_ATOMIC_WRITE 9
#endif

/* The caller holds mmap_lock, which is not dropped. */
static inline long sim_pin_remote_page(struct mm_struct *mm, unsigned long addr, unsigned int flags,
				       struct page **page)
{
#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 5, 0)
	return pin_user_pages_remote(mm, addr, 1, flags, page, NULL);
#else
	return pin_user_pages_remote(mm, addr, 1, flags, page, NULL, NULL);
#endif
}

#endif
