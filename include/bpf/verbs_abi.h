/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The beginnings of libibverbs's structs in a 64-bit process. Programs have them compiled
 * in, so they never change. BPF cannot include the library's header; wr_functions.c
 * checks these against it.
 */
#ifndef BPF_VERBS_ABI_H
#define BPF_VERBS_ABI_H

#include <linux/types.h>

#define USER_DEVICE_NAME_OFFSET 24
#define USER_CQ_CAPACITY_OFFSET 28
#define USER_SEND_SIGNALED 2
#define USER_WC_RECV 128
#define USER_WC_BYTES 48

/* A mutex and a condition variable, which lie before these, have a size for each machine. */
#if defined(__TARGET_ARCH_arm64) || defined(__aarch64__)
#define USER_LOCK_BYTES 96
#else
#define USER_LOCK_BYTES 88
#endif
#define USER_QP_REQUEST_OFFSET (80 + USER_LOCK_BYTES)
#define USER_CQ_CURRENT_OFFSET (40 + USER_LOCK_BYTES)

struct user_qp {
	__u64 context, qp_context, pd, send_cq, recv_cq, srq;
	__u32 handle, qp_num, state;
};

/* Of struct ibv_qp_ex: the request that is being built. */
struct user_qp_request {
	__u64 wr_id;
	__u32 wr_flags;
};

/* Of struct ibv_cq_ex: the completion that the poll stands at. */
struct user_cq_current {
	__u32 comp_mask, status;
	__u64 wr_id;
};

struct user_send_wr {
	__u64 wr_id, next, sg_list;
	__u32 num_sge, opcode, send_flags;
};

/* Both struct ibv_sge and struct ibv_data_buf, whose length is under 4 GiB. */
struct user_buffer {
	__u64 addr;
	__u32 length, rest;
};

struct user_wc {
	__u64 wr_id;
	__u32 status, opcode, vendor_err, byte_len, imm_data, qp_num;
};

#endif
