// SPDX-License-Identifier: GPL-2.0-only
/*
 * Each PROBE_NAME compiles only on a kernel that has the feature, whatever its version.
 * Kbuild tries them one by one, and defines SIM_HAVE_NAME for those that do. It first
 * compiles this file without any, so that no other failure is taken for an answer.
 */
#include <linux/dma-buf.h>
#include <linux/hrtimer.h>
#include <linux/mm.h>
#include <rdma/ib_umem.h>
#include <rdma/ib_verbs.h>

#define OP(name) (((struct ib_device_ops *)NULL)->name)

#define PROBE_ALLOC_DEVICE_NET _ib_alloc_device(0, NULL)
#define PROBE_ATOMIC_WRITE IB_WR_ATOMIC_WRITE
#define PROBE_COUNTER_INIT OP(counter_init)
#define PROBE_COUNTER_PORT OP(counter_unbind_qp)(NULL, 0)
#define PROBE_CREATE_CQ_BUNDLE                                                          \
	_Generic(OP(create_cq), int (*)(struct ib_cq *, const struct ib_cq_init_attr *, \
					struct uverbs_attr_bundle *) : 0)
#define PROBE_DMA_BUF_UNLOCKED (&dma_buf_map_attachment_unlocked)
#define PROBE_HRTIMER_SETUP (&hrtimer_setup)
#define PROBE_PIN_WITHOUT_VMAS pin_user_pages_remote(NULL, 0, 0, 0, NULL, NULL)
#define PROBE_REG_DMABUF_UDATA                                                                  \
	_Generic(OP(reg_user_mr_dmabuf), struct ib_mr * (*)(struct ib_pd *, u64, u64, u64, int, \
							    int, struct ib_udata *) : 0)
#define PROBE_REG_MR_DMAH OP(reg_user_mr)(NULL, 0, 0, 0, 0, NULL, NULL)
#define PROBE_RESIZE_USER_CQ OP(resize_user_cq)
#define PROBE_SRQ_FILL OP(fill_res_srq_entry)
#define PROBE_UMEM_GET_VA (&ib_umem_get_va)
#define PROBE_ZAP_SPECIAL (&zap_special_vma_range)

#ifdef PROBE
static_assert(sizeof(PROBE));
#endif
