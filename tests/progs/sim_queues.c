// SPDX-License-Identifier: GPL-2.0-only
/*
 * sim_queues DEVICE PEER_DEVICE CHECK...
 *
 * Checks SRQs, CQs, multicast and QP states between two endpoints, a and b. Silent if all is well.
 */
#include <errno.h>
#include <poll.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

#include "common/verbs_checks.h"

#define MESSAGE_BYTES 8
#define MULTICAST_QPN 0xffffff
#define PATIENCE_MS 30000

static struct endpoint a, b;

static bool is_readable(int fd, int timeout_ms)
{
	struct pollfd wanted = { .fd = fd, .events = POLLIN };

	return poll(&wanted, 1, timeout_ms) == 1;
}

static bool has_event(const struct endpoint *end)
{
	return is_readable(end->context->async_fd, 0);
}

static struct ibv_async_event take_event(const struct endpoint *end, enum ibv_event_type type)
{
	struct ibv_async_event event;

	EXPECT(is_readable(end->context->async_fd, PATIENCE_MS));
	EXPECT(!ibv_get_async_event(end->context, &event));
	if (event.event_type != type)
		errx(1, "got the event \"%s\", not \"%s\"", ibv_event_type_str(event.event_type),
		     ibv_event_type_str(type));
	ibv_ack_async_event(&event);
	return event;
}

static bool has_completion(const struct endpoint *end)
{
	struct ibv_wc wc;

	return ibv_poll_cq(end->cq, 1, &wc);
}

static int move(const struct endpoint *end, enum ibv_qp_state state, int mask)
{
	struct ibv_qp_attr attr = { .qp_state = state, .en_sqd_async_notify = 1 };

	return ibv_modify_qp(end->qp, &attr, IBV_QP_STATE | mask);
}

static void post(enum ibv_wr_opcode opcode, uint64_t id)
{
	struct ibv_sge sge = endpoint_sge(&a, 0, MESSAGE_BYTES);
	struct ibv_send_wr wr = endpoint_request(opcode, &sge, &b);

	wr.wr_id = id;
	endpoint_post(&a, &wr);
}

static void post_recv(const struct endpoint *end)
{
	struct ibv_sge sge = endpoint_sge(end, 0, GRH_BYTES + MESSAGE_BYTES);

	endpoint_post_recv(end, &sge, 1);
}

static void post_shared(struct ibv_srq *srq, const struct ibv_mr *mr, uint64_t first, uint64_t last)
{
	struct ibv_sge sge = { (uintptr_t)mr->addr, MESSAGE_BYTES, mr->lkey };
	struct ibv_recv_wr wr = { .sg_list = &sge, .num_sge = 1 }, *bad;

	for (wr.wr_id = first; wr.wr_id <= last; wr.wr_id++)
		EXPECT(!ibv_post_srq_recv(srq, &wr, &bad));
}

/* Gives b a QP on a new SRQ that holds the requests 1 to 3. */
static struct ibv_srq *share_receives(struct ibv_mr *mr)
{
	struct ibv_srq_init_attr init = { .attr = { .max_wr = 3, .max_sge = 1 } };
	struct ibv_srq *srq = ibv_create_srq(mr->pd, &init);

	EXPECT(srq);
	post_shared(srq, mr, 1, 3);
	endpoint_create_qp(&b, IBV_QPT_RC, srq);
	endpoint_connect_both(&a, &b);
	return srq;
}

static void send_consumes(uint64_t id)
{
	struct ibv_wc wc;

	memset(b.memory, 0, MESSAGE_BYTES);
	post(IBV_WR_SEND, 0);
	endpoint_complete(&a, IBV_WC_SUCCESS);
	wc = endpoint_complete(&b, IBV_WC_SUCCESS);
	EXPECT(wc.wr_id == id && wc.qp_num == b.qp->qp_num);
	EXPECT(!memcmp(a.memory, b.memory, MESSAGE_BYTES));
}

static void check_srq_limit(void)
{
	struct ibv_srq *srq = share_receives(b.mr);
	struct ibv_srq_attr attr = { .srq_limit = 4 };

	EXPECT(ibv_modify_srq(srq, &attr, IBV_SRQ_LIMIT) == EINVAL);
	attr.srq_limit = 2;
	EXPECT(!ibv_modify_srq(srq, &attr, IBV_SRQ_LIMIT));
	send_consumes(1);
	EXPECT(!has_event(&b) && !ibv_query_srq(srq, &attr) && attr.srq_limit == 2);
	send_consumes(2);
	EXPECT(take_event(&b, IBV_EVENT_SRQ_LIMIT_REACHED).element.srq == srq);
	send_consumes(3);
	EXPECT(!has_event(&b) && !ibv_query_srq(srq, &attr) && attr.srq_limit == 0);
}

static void check_srq_resize(void)
{
	struct ibv_srq *srq = share_receives(b.mr);
	struct ibv_srq_attr attr = { .max_wr = 1 };

	send_consumes(1);
	post_shared(srq, b.mr, 4, 4); /* wraps round */
	EXPECT(ibv_modify_srq(srq, &attr, IBV_SRQ_MAX_WR) == EINVAL);
	attr.max_wr = 20;
	EXPECT(!ibv_modify_srq(srq, &attr, IBV_SRQ_MAX_WR));
	EXPECT(!ibv_query_srq(srq, &attr) && attr.max_wr >= 20);
	post_shared(srq, b.mr, 5, 21);
	for (uint64_t id = 2; id <= 21; id++)
		send_consumes(id);
}

/* The SRQ is in a PD of its own, which is the one that its keys must have. */
static void check_srq_last_wqe(void)
{
	struct ibv_mr *mr = ibv_reg_mr(ibv_alloc_pd(b.context), b.memory, MESSAGE_BYTES,
				       IBV_ACCESS_LOCAL_WRITE);
	struct ibv_srq *srq;

	EXPECT(mr);
	srq = share_receives(mr);
	send_consumes(1);
	EXPECT(!move(&b, IBV_QPS_ERR, 0) && !move(&b, IBV_QPS_ERR, 0));
	EXPECT(take_event(&b, IBV_EVENT_QP_LAST_WQE_REACHED).element.qp == b.qp);
	EXPECT(!has_event(&b) && !has_completion(&b));

	endpoint_create_qp(&a, IBV_QPT_RC, NULL);
	endpoint_create_qp(&b, IBV_QPT_RC, srq);
	endpoint_connect_both(&a, &b);
	send_consumes(2);
}

static void use_cq(int entries, int vector)
{
	a.cq = ibv_create_cq(a.context, entries, NULL, a.channel, vector);
	EXPECT(a.cq);
	endpoint_create_qp(&a, IBV_QPT_RC, NULL);
	endpoint_connect_both(&a, &b);
}

static void write_range(uint64_t first, uint64_t last)
{
	for (uint64_t id = first; id <= last; id++)
		post(IBV_WR_RDMA_WRITE, id);
}

static void complete_range(uint64_t first, uint64_t last)
{
	for (uint64_t id = first; id <= last; id++)
		EXPECT(endpoint_complete(&a, IBV_WC_SUCCESS).wr_id == id);
}

static void check_cq_resize(void)
{
	use_cq(3, 0);
	write_range(1, 3);
	complete_range(1, 2);
	write_range(4, 5); /* wraps round */
	EXPECT(ibv_resize_cq(a.cq, 2) == EINVAL);
	EXPECT(!ibv_resize_cq(a.cq, 12) && a.cq->cqe >= 12);
	write_range(6, 14);
	complete_range(3, 13);
	EXPECT(!ibv_resize_cq(a.cq, 1) && a.cq->cqe == 1);
	complete_range(14, 14);
	EXPECT(!has_completion(&a) && !has_event(&a));
}

static void check_cq_overrun(void)
{
	use_cq(3, 0);
	write_range(1, a.cq->cqe + 1);
	EXPECT(take_event(&a, IBV_EVENT_CQ_ERR).element.cq == a.cq);
	EXPECT(take_event(&a, IBV_EVENT_QP_FATAL).element.qp == a.qp);
	EXPECT(endpoint_state(&a) == IBV_QPS_ERR);
	complete_range(1, a.cq->cqe);
	EXPECT(!has_completion(&a));
}

static void check_cq_vectors(void)
{
	int vectors = a.context->num_comp_vectors;

	EXPECT(vectors == sysconf(_SC_NPROCESSORS_CONF));
	EXPECT(!ibv_create_cq(a.context, 1, NULL, NULL, vectors));
	use_cq(1, vectors - 1);
	EXPECT(!ibv_req_notify_cq(a.cq, 0));
	write_range(1, 1);
	EXPECT(is_readable(a.channel->fd, PATIENCE_MS));
}

static void check_sqd(void)
{
	endpoint_connect_both(&a, &b);
	EXPECT(!move(&a, IBV_QPS_SQD, IBV_QP_EN_SQD_ASYNC_NOTIFY));
	take_event(&a, IBV_EVENT_SQ_DRAINED);
	write_range(1, 2);
	EXPECT(!has_completion(&a) && !move(&a, IBV_QPS_RTS, 0));
	complete_range(1, 2);
	EXPECT(!move(&a, IBV_QPS_SQD, 0) && !has_event(&a));
}

/* The send has begun, and waits for a buffer; the write behind it has not. */
static void check_sqd_draining(void)
{
	struct ibv_qp_init_attr init;
	struct ibv_qp_attr attr;

	endpoint_connect_both(&a, &b);
	post(IBV_WR_SEND, 1);
	write_range(2, 2);
	EXPECT(!move(&a, IBV_QPS_SQD, IBV_QP_EN_SQD_ASYNC_NOTIFY));
	EXPECT(!ibv_query_qp(a.qp, &attr, IBV_QP_STATE, &init) && attr.sq_draining);
	EXPECT(!has_event(&a) && move(&a, IBV_QPS_RTS, 0) == EINVAL);

	post_recv(&b);
	take_event(&a, IBV_EVENT_SQ_DRAINED);
	complete_range(1, 1);
	EXPECT(!has_completion(&a) && !move(&a, IBV_QPS_RTS, 0));
	complete_range(2, 2);
}

static void send_datagram(const struct endpoint *from, struct ibv_ah_attr route, uint32_t qpn,
			  uint32_t length, enum ibv_wc_status status)
{
	struct ibv_sge sge = endpoint_sge(from, ENDPOINT_BYTES / 2, length);
	struct ibv_send_wr wr = endpoint_request(IBV_WR_SEND, &sge, from);

	wr.wr.ud.ah = ibv_create_ah(from->pd, &route);
	EXPECT(wr.wr.ud.ah);
	wr.wr.ud.remote_qpn = qpn;
	wr.wr.ud.remote_qkey = ENDPOINT_QKEY;
	endpoint_post(from, &wr);
	endpoint_complete(from, status);
}

static void check_sqe(void)
{
	struct ibv_ah_attr there = endpoint_route(&a, &b), back = endpoint_route(&b, &a);

	endpoint_connect_both(&a, &b);
	post_recv(&a);
	post_recv(&b);
	send_datagram(&a, there, b.qp->qp_num, 4097, IBV_WC_LOC_LEN_ERR);
	EXPECT(endpoint_state(&a) == IBV_QPS_SQE);
	send_datagram(&a, there, b.qp->qp_num, MESSAGE_BYTES, IBV_WC_WR_FLUSH_ERR);

	send_datagram(&b, back, a.qp->qp_num, MESSAGE_BYTES, IBV_WC_SUCCESS);
	endpoint_complete(&a, IBV_WC_SUCCESS);
	EXPECT(!move(&a, IBV_QPS_RTS, 0));
	send_datagram(&a, there, b.qp->qp_num, MESSAGE_BYTES, IBV_WC_SUCCESS);
	endpoint_complete(&b, IBV_WC_SUCCESS);
}

static void check_flush(void)
{
	endpoint_connect_both(&a, &b);
	post_recv(&a);
	post(IBV_WR_SEND, 1);
	write_range(2, 2);
	EXPECT(!move(&a, IBV_QPS_ERR, 0));
	EXPECT(endpoint_complete(&a, IBV_WC_WR_FLUSH_ERR).wr_id == 1);
	EXPECT(endpoint_complete(&a, IBV_WC_WR_FLUSH_ERR).wr_id == 2);
	EXPECT(endpoint_complete(&a, IBV_WC_WR_FLUSH_ERR).wr_id == 0);
	EXPECT(move(&a, IBV_QPS_RTS, 0) == EINVAL);

	post_recv(&b);
	EXPECT(!move(&b, IBV_QPS_RESET, 0) && !has_completion(&b));
}

static void check_not_enabled(void)
{
	struct ibv_qp_attr attr = { .qp_access_flags = IBV_ACCESS_REMOTE_READ };

	endpoint_connect_both(&a, &b);
	EXPECT(!ibv_modify_qp(b.qp, &attr, IBV_QP_ACCESS_FLAGS));
	write_range(1, 1);
	endpoint_complete(&a, IBV_WC_REM_INV_REQ_ERR);
	take_event(&b, IBV_EVENT_QP_REQ_ERR);
	EXPECT(endpoint_state(&b) == IBV_QPS_ERR);
}

/* The sender's completion comes last, so by then every member has its copy. */
static bool hears(const struct endpoint *end)
{
	return has_completion(end) &&
	       !memcmp(end->memory + GRH_BYTES, a.memory + ENDPOINT_BYTES / 2, MESSAGE_BYTES);
}

static void send_to_group(const union ibv_gid *group)
{
	struct ibv_ah_attr route = endpoint_route(&a, &b);

	route.grh.dgid = *group;
	send_datagram(&a, route, MULTICAST_QPN, MESSAGE_BYTES, IBV_WC_SUCCESS);
}

static void check_multicast(void)
{
	const union ibv_gid group = { .raw = { [10] = 0xff, 0xff, 239, 0, 0, 1 } };
	const union ibv_gid other = { .raw = { [10] = 0xff, 0xff, 239, 0, 0, 2 } };
	struct endpoint c;

	endpoint_open(&c, ibv_get_device_name(a.context->device), IBV_QPT_UD);
	endpoint_connect_both(&a, &b);
	endpoint_connect(&c, &a);
	for (int i = 0; i < 3; i++) {
		post_recv(&b);
		post_recv(&c);
	}
	EXPECT(!ibv_attach_mcast(b.qp, &group, 0) && !ibv_attach_mcast(b.qp, &group, 1));
	EXPECT(!ibv_attach_mcast(c.qp, &group, 0) && !ibv_attach_mcast(c.qp, &other, 0));
	send_to_group(&group);
	EXPECT(hears(&b) && hears(&c) && !has_completion(&b) && !has_completion(&c));
	send_to_group(&other);
	EXPECT(!has_completion(&b) && hears(&c));

	EXPECT(!ibv_detach_mcast(b.qp, &group, 0) && !ibv_detach_mcast(c.qp, &group, 0));
	send_to_group(&group);
	EXPECT(hears(&b) && !has_completion(&c));
}

static const struct verbs_check checks[] = {
	{ "srq-limit", IBV_QPT_RC, check_srq_limit },
	{ "srq-resize", IBV_QPT_RC, check_srq_resize },
	{ "srq-last-wqe", IBV_QPT_RC, check_srq_last_wqe },
	{ "cq-resize", IBV_QPT_RC, check_cq_resize },
	{ "cq-overrun", IBV_QPT_RC, check_cq_overrun },
	{ "cq-vectors", IBV_QPT_RC, check_cq_vectors },
	{ "sqd", IBV_QPT_RC, check_sqd },
	{ "sqd-draining", IBV_QPT_RC, check_sqd_draining },
	{ "sqe", IBV_QPT_UD, check_sqe },
	{ "flush", IBV_QPT_RC, check_flush },
	{ "not-enabled", IBV_QPT_RC, check_not_enabled },
	{ "multicast", IBV_QPT_UD, check_multicast },
	{},
};

int main(int argc, char **argv)
{
	verbs_checks_run(argc, argv, checks, &a, &b);
	return 0;
}
