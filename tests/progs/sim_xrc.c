// SPDX-License-Identifier: GPL-2.0-only
/*
 * sim_xrc DEVICE CHECK... [-- COMMAND...]
 *
 * Checks XRC. The rxe provider has none, so this writes the commands and fills the
 * rings itself. Silent if all is well.
 */
#include <errno.h>
#include <fcntl.h>
#include <rdma/rdma_user_rxe.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/memory_check.h"
#include "common/uverbs_call.h"
#include "kernel/rdma_sim_abi.h"

#define NO_FILE (-1)
#define DEPTH 4
#define PAYLOAD 64

#define COMMAND(end, name, request, reply)                                         \
	uverbs_write((end)->context->cmd_fd, IB_USER_VERBS_CMD_##name, &(request), \
		     sizeof(request), &(reply), sizeof(reply))

/* The driver's part follows the core's. */
#define REPLY_TO(verb)                                                   \
	union {                                                          \
		uint64_t words[(sizeof(struct ib_uverbs_##verb##_resp) + \
				sizeof(struct rxe_##verb##_resp)) /      \
			       8];                                       \
		struct ib_uverbs_##verb##_resp core;                     \
	}

struct xrc_srq {
	const struct endpoint *end; /* whose PD and CQ it has */
	struct rxe_queue_buf *ring;
	uint32_t number;
	uint32_t handle;
};

/* Copies of endpoints, with QPs that libibverbs has not made but can modify. */
static struct endpoint initiator, target;
static struct ibv_qp initiator_qp, target_qp;
static struct rxe_queue_buf *send_ring;
static struct {
} no_reply;

static struct rxe_queue_buf *map_ring(const struct endpoint *end, struct mminfo where)
{
	void *ring = mmap(NULL, where.size, PROT_READ | PROT_WRITE, MAP_SHARED,
			  end->context->cmd_fd, (off_t)where.offset);

	EXPECT(ring != MAP_FAILED);
	return ring;
}

static void *next_slot(struct rxe_queue_buf *ring)
{
	return memset(ring->data + ((size_t)ring->producer_index << ring->log2_elem_size), 0,
		      1UL << ring->log2_elem_size);
}

static void produce(struct rxe_queue_buf *ring, struct rxe_dma_info *list, struct ibv_sge sge)
{
	list->num_sge = 1;
	list->length = sge.length;
	list->sge[0] = (struct rxe_sge){ sge.addr, sge.length, sge.lkey };
	__atomic_store_n(&ring->producer_index, (ring->producer_index + 1) & ring->index_mask,
			 __ATOMIC_RELEASE);
}

/* Those who open one file get one domain. */
static uint32_t open_domain(const struct endpoint *end, int fd)
{
	struct ib_uverbs_open_xrcd_resp reply = {};
	const struct ib_uverbs_open_xrcd request = { (uintptr_t)&reply, fd, O_CREAT };

	EXPECT(!COMMAND(end, OPEN_XRCD, request, reply));
	return reply.xrcd_handle;
}

static struct xrc_srq create_srq(const struct endpoint *end, uint32_t domain)
{
	REPLY_TO(create_srq) reply = {};
	const struct rxe_create_srq_resp *driver = (const void *)(&reply.core + 1);
	const struct ib_uverbs_create_xsrq request = {
		.response = (uintptr_t)&reply,
		.srq_type = IBV_SRQT_XRC,
		.pd_handle = end->pd->handle,
		.max_wr = DEPTH,
		.max_sge = 1,
		.xrcd_handle = domain,
		.cq_handle = end->cq->handle,
	};

	EXPECT(!COMMAND(end, CREATE_XSRQ, request, reply));
	return (struct xrc_srq){ end, map_ring(end, driver->mi), reply.core.srqn,
				 reply.core.srq_handle };
}

/* @parent is a PD's handle, or for a target a domain's. Returns where the send queue is. */
static struct mminfo create_qp(struct endpoint *end, struct ibv_qp *qp, enum ibv_qp_type type,
			       uint32_t parent)
{
	REPLY_TO(create_qp) reply = {};
	const struct rxe_create_qp_resp *driver = (const void *)(&reply.core + 1);
	const struct ib_uverbs_create_qp request = {
		.response = (uintptr_t)&reply,
		.pd_handle = parent,
		.send_cq_handle = end->cq->handle,
		.max_send_wr = DEPTH,
		.max_send_sge = 1,
		.qp_type = type,
	};

	EXPECT(!COMMAND(end, CREATE_QP, request, reply));
	*qp = (struct ibv_qp){
		.context = end->context,
		.handle = reply.core.qp_handle,
		.qp_num = reply.core.qpn,
		.qp_type = type,
	};
	end->qp = qp;
	endpoint_move(end, end, IBV_QPS_INIT);
	return driver->sq_mi;
}

static void connect_to_domain(uint32_t domain)
{
	initiator = visitor;
	initiator.rnr_retry = 1;
	target = owner;
	send_ring = map_ring(&initiator, create_qp(&initiator, &initiator_qp, IBV_QPT_XRC_SEND,
						   visitor.pd->handle));
	create_qp(&target, &target_qp, IBV_QPT_XRC_RECV, domain);
	endpoint_connect_both(&initiator, &target);
}

/* @memory is the endpoint whose region a one-sided request names. */
static void transfer(enum ibv_wr_opcode opcode, uint32_t srqn, const struct endpoint *memory,
		     enum ibv_wc_status status)
{
	struct rxe_send_wqe *wqe = next_slot(send_ring);

	wqe->wr.opcode = opcode;
	wqe->wr.send_flags = IBV_SEND_SIGNALED;
	wqe->wr.wr.rdma.remote_addr = (uintptr_t)memory->memory;
	wqe->wr.wr.rdma.rkey = memory->mr->rkey;
	wqe->RDMA_SIM_WQE_REMOTE_SRQN = srqn;
	produce(send_ring, &wqe->dma, endpoint_sge(&initiator, 0, PAYLOAD));
	EXPECT(!endpoint_ring_doorbell(&initiator));
	endpoint_complete(&initiator, status);
}

static void send_to(const struct xrc_srq *srq)
{
	static uint8_t filling;
	struct rxe_recv_wqe *wqe = next_slot(srq->ring);
	struct ibv_wc wc;

	memset(initiator.memory, ++filling, PAYLOAD);
	produce(srq->ring, &wqe->dma, endpoint_sge(srq->end, 0, PAYLOAD));
	transfer(IBV_WR_SEND, srq->number, srq->end, IBV_WC_SUCCESS);
	wc = endpoint_complete(srq->end, IBV_WC_SUCCESS);
	EXPECT(wc.byte_len == PAYLOAD && wc.qp_num == target_qp.qp_num);
	EXPECT(!memcmp(srq->end->memory, initiator.memory, PAYLOAD));
}

static int destroy_qp(const struct endpoint *end, uint32_t handle)
{
	struct ib_uverbs_destroy_qp_resp reply;
	const struct ib_uverbs_destroy_qp request = { (uintptr_t)&reply, handle };

	return COMMAND(end, DESTROY_QP, request, reply);
}

static void open_another(struct endpoint *end)
{
	endpoint_open(end, ibv_get_device_name(owner.context->device), IBV_QPT_RC);
}

/* One connection serves two contexts, each with its own SRQ, CQ and PD. */
static void check_transfers(void)
{
	const int file = memfd_create("domain", 0);
	const uint32_t domain = open_domain(&owner, file);
	struct xrc_srq ours = create_srq(&owner, domain), theirs;
	struct endpoint other;

	open_another(&other);
	theirs = create_srq(&other, open_domain(&other, file));
	connect_to_domain(domain);
	send_to(&ours);
	send_to(&theirs);
	observe();

	memset(initiator.memory, 'w', PAYLOAD);
	transfer(IBV_WR_RDMA_WRITE, theirs.number, &other, IBV_WC_SUCCESS);
	EXPECT(other.memory[PAYLOAD - 1] == 'w');
	memset(owner.memory, 'r', PAYLOAD);
	transfer(IBV_WR_RDMA_READ, ours.number, &owner, IBV_WC_SUCCESS);
	EXPECT(initiator.memory[PAYLOAD - 1] == 'r');
	transfer(IBV_WR_RDMA_WRITE, ours.number, &other, IBV_WC_REM_ACCESS_ERR);
	EXPECT(other.memory[0] == 'w' && endpoint_state(&target) == IBV_QPS_ERR);
}

static void check_refusals(void)
{
	const uint32_t domain = open_domain(&owner, NO_FILE);
	const struct xrc_srq foreign = create_srq(&owner, open_domain(&owner, NO_FILE));
	const struct xrc_srq srq = create_srq(&owner, domain);
	const struct ib_uverbs_close_xrcd close_domain = { domain };
	struct ib_uverbs_destroy_srq_resp reply;
	const struct ib_uverbs_destroy_srq destroy_srq = { (uintptr_t)&reply, srq.handle };

	connect_to_domain(domain);
	EXPECT(!endpoint_ring_doorbell(&target));
	transfer(IBV_WR_SEND, foreign.number, &owner, IBV_WC_REM_INV_REQ_ERR);
	connect_to_domain(domain);
	transfer(IBV_WR_SEND, srq.number, &owner, IBV_WC_RNR_RETRY_EXC_ERR);
	connect_to_domain(domain);
	send_to(&srq);
	EXPECT(COMMAND(&owner, CLOSE_XRCD, close_domain, no_reply) == EBUSY);
	EXPECT(!COMMAND(&owner, DESTROY_SRQ, destroy_srq, reply));
	transfer(IBV_WR_SEND, srq.number, &owner, IBV_WC_REM_INV_REQ_ERR);
}

/* A target lives until the last of those who have opened it lets go. */
static void check_shared_target(void)
{
	const int file = memfd_create("domain", 0);
	struct ib_uverbs_create_qp_resp opened = {};
	struct ib_uverbs_open_qp request = { (uintptr_t)&opened, .qp_type = IBV_QPT_XRC_RECV };
	struct endpoint other;
	struct xrc_srq srq;

	open_another(&other);
	connect_to_domain(open_domain(&owner, file));
	request.pd_handle = open_domain(&other, file);
	request.qpn = target_qp.qp_num;
	srq = create_srq(&other, request.pd_handle);
	EXPECT(!COMMAND(&other, OPEN_QP, request, opened));

	EXPECT(!destroy_qp(&owner, target_qp.handle));
	send_to(&srq);
	EXPECT(!destroy_qp(&other, opened.qp_handle));
	transfer(IBV_WR_SEND, srq.number, &other, IBV_WC_RETRY_EXC_ERR);
}

int main(int argc, char **argv)
{
	static const struct memory_check checks[] = {
		{ "transfers", check_transfers },
		{ "refusals", check_refusals },
		{ "shared-target", check_shared_target },
		{},
	};

	return run_memory_checks(argc, argv, checks);
}
