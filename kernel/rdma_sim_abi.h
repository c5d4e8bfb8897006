/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What rdma_sim adds to the uverbs and netlink interfaces; user space includes
 * this too. All is in host byte order, and a struct only ever grows at its end.
 */
#ifndef RDMA_SIM_ABI_H
#define RDMA_SIM_ABI_H

#include <linux/types.h>
#include <rdma/ib_user_ioctl_cmds.h>

#define RDMA_SIM_FIRST_ID (1U << UVERBS_ID_NS_SHIFT)

/* Added to UVERBS_METHOD_QUERY_CONTEXT. */
enum rdma_sim_query_context_attrs {
	RDMA_SIM_ATTR_QUERY_CONTEXT_RESP_CTXN = RDMA_SIM_FIRST_ID, /* __u32, optional */
};

/* Added to UVERBS_OBJECT_PD. The method and its attributes are numbered as mlx5's. */
enum rdma_sim_pd_methods {
	RDMA_SIM_METHOD_PD_QUERY = RDMA_SIM_FIRST_ID,
};

enum rdma_sim_query_pd_attrs {
	RDMA_SIM_ATTR_QUERY_PD_HANDLE = RDMA_SIM_FIRST_ID,
	RDMA_SIM_ATTR_QUERY_PD_RESP_PDN, /* __u32 */
};

/*
 * The rings are those of <rdma/rdma_user_rxe.h>, which has no XRC. A request of an XRC
 * initiator names the remote SRQ in this member of its struct rxe_send_wqe.
 */
#define RDMA_SIM_WQE_REMOTE_SRQN dma.reserved

/* Why a QP is in ERR or SQE. */
enum rdma_sim_err_cause {
	RDMA_SIM_ERR_NONE,
	RDMA_SIM_ERR_MODIFY,   /* its owner moved it there */
	RDMA_SIM_ERR_SEND,     /* a send request failed */
	RDMA_SIM_ERR_RECV,     /* a receive request failed */
	RDMA_SIM_ERR_REFUSED,  /* it refused a request of its peer */
	RDMA_SIM_ERR_CQ,       /* one of its CQs overran */
	RDMA_SIM_ERR_INJECTED, /* through debugfs */
};

/* What follows is the content of RDMA_NLDEV_ATTR_RES_RAW. */

struct rdma_sim_raw_ring {
	__u32 capacity;
	__u32 slot_bytes;
	__u32 producer; /* both indices run from 0 to capacity */
	__u32 consumer;
};

struct rdma_sim_raw_qp {
	__u32 qpn;
	__u32 dest_qpn;
	__u32 pdn; /* this and the next two are 0 where an XRC QP has no such object */
	__u32 send_cqn;
	__u32 recv_cqn;
	__u32 sq_psn;
	__u32 rq_psn;
	__u32 qkey;
	__u32 access;	/* enum ib_uverbs_access_flags */
	__u32 cntn;	/* the set that it counts into now; 0 for the port's own */
	__u32 path_mtu; /* bytes; 0 until it is set */
	__u32 port;
	__u8 type;  /* enum ib_uverbs_qp_type; 0 for SMI and 1 for GSI */
	__u8 state; /* as enum ibv_qp_state */
	__u8 err_cause;
	__u8 err_status; /* as enum ibv_wc_status; 0 unless the cause is a request */
	__u8 timeout;
	__u8 retry_cnt;
	__u8 rnr_retry;
	__u8 min_rnr_timer;
	__u8 retries; /* spent on the oldest request */
	__u8 rnr_retries;
	__u8 has_path; /* the next three are valid */
	__u8 sgid_index;
	__u8 sgid[16];
	__u8 dgid[16];
	struct rdma_sim_raw_ring sq;
	struct rdma_sim_raw_ring rq; /* zero with an SRQ, and for XRC */
	__u16 dlid;		     /* 0 on RoCE, and until the QP is connected */
	__u16 pkey;
	__u8 sl;
	__u8 reserved[3];
};

enum rdma_sim_cq_armed {
	RDMA_SIM_CQ_UNARMED,
	RDMA_SIM_CQ_ARMED_SOLICITED,
	RDMA_SIM_CQ_ARMED_NEXT,
};

struct rdma_sim_raw_cq {
	__u32 cqn;
	__u8 armed;
	__u8 overrun;
	__u8 reserved[2];
	struct rdma_sim_raw_ring ring;
};

struct rdma_sim_raw_srq {
	__u32 srqn;
	__u32 pdn;
	__u32 max_sge;
	__u32 limit; /* 0 unless it is armed */
	struct rdma_sim_raw_ring ring;
	__u32 xrc_srqn; /* by which initiators name it; 0 unless it is for XRC */
};

enum rdma_sim_mr_kind {
	RDMA_SIM_MR_PINNED,
	RDMA_SIM_MR_ON_DEMAND,
	RDMA_SIM_MR_PEER,
	RDMA_SIM_MR_FAST_REG,
	RDMA_SIM_MR_DMA,
	RDMA_SIM_MR_DMABUF,
};

struct rdma_sim_raw_mr {
	__aligned_u64 iova; /* 0 for a kernel consumer's */
	__aligned_u64 length;
	__u32 key;
	__u32 access; /* enum ib_uverbs_access_flags */
	__u32 page_size;
	__u32 windows;
	__u8 kind;
	__u8 valid;
	__u8 reserved[6];
};

#endif
