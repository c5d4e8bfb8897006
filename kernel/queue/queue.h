/* SPDX-License-Identifier: GPL-2.0-only */
/* Send and receive queues, which hand out checked, private copies of their entries. */
#ifndef RDMA_SIM_QUEUE_H
#define RDMA_SIM_QUEUE_H

#include "link/link.h"
#include "mem/mem.h"
#include "base/opcode.h"
#include "base/ring.h"

/* A send work request. Unless @status is success, only @wr_id may be used. */
struct sim_send {
	u64 wr_id;
	const struct sim_opcode *op;
	enum ib_wc_status status;
	u32 flags; /* IB_SEND_* */
	union {
		__be32 imm_data;
		u32 invalidate_rkey;
	};
	union {
		struct {
			u64 addr;
			u64 compare_add;
			u64 swap;
			u32 rkey;
		} remote;
		struct {
			struct sim_path path;
			u32 qpn;
			u32 qkey;
			u16 pkey_index; /* for QP 1 */
		} ud;
		struct sim_grant reg;
		struct sim_bind bind;
	};
	u32 remote_srqn; /* for XRC */
	u32 num_sge;
	u32 inline_length;
	/* Last, because a kernel ring has room only for as much as the QP allows. */
	union {
		struct ib_sge sge[SIM_MAX_SGE];
		u8 inline_data[SIM_MAX_INLINE];
	};
};

/* A receive work request, under the same rules. */
struct sim_recv {
	struct sim_recv *next; /* among those given back to an SRQ */
	u64 wr_id;
	const struct ib_pd *pd; /* of the queue, which need not be that of the QP */
	enum ib_wc_status status;
	u32 num_sge;
	struct ib_sge sge[SIM_MAX_SGE];
};

struct sim_sq {
	struct sim_ring *ring; /* consumed under the QP's requester lock */
	spinlock_t post_lock;  /* kernel producers */
	const struct ib_pd *pd;
	enum ib_qp_type type;
	u32 max_sge;
	u32 max_inline;
};

/* Knows no QP and locks both of its ends, so that several QPs can draw from one. */
struct sim_rq {
	struct sim_ring *ring;
	spinlock_t lock;
	const struct ib_pd *pd;
	u32 max_sge;
};

int sim_sq_init(struct sim_sq *sq, const struct ib_qp *qp, const struct ib_qp_cap *cap,
		struct ib_udata *udata);
int sim_sq_post(struct sim_sq *sq, const struct ib_send_wr *wr, bool flush,
		const struct ib_send_wr **bad_wr);
bool sim_sq_peek(const struct sim_sq *sq, struct sim_send *send);

struct sim_ring *sim_rq_create_ring(u32 max_wr, u32 max_sge, struct ib_udata *udata);
int sim_rq_init(struct sim_rq *rq, const struct ib_pd *pd, u32 max_wr, u32 max_sge,
		struct ib_udata *udata);
int sim_rq_post(struct sim_rq *rq, const struct ib_recv_wr *wr, const struct ib_recv_wr **bad_wr);
bool sim_rq_take(struct sim_rq *rq, struct sim_recv *recv);
void sim_rq_discard(struct sim_rq *rq);

#endif
