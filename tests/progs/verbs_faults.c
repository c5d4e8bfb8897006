// SPDX-License-Identifier: GPL-2.0-only
/*
 * verbs_faults DEVICE SCENE [ARGUMENT]: do what programs do wrong, and check that
 * the kernel objects. Prints a line of JSON with its pid and what it knows.
 */
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/verbs_endpoint.h"

#define MIB (1UL << 20)
#define NOBODY 65534
#define CROWD 48
#define RELAY 550
#define EMPTY_GID_INDEX 7
#define PATH_MASK                                                                       \
	(IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN | \
	 IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER)

static struct endpoint a, b;
static const char *device, *argument;

static struct ibv_mr *reg(void *start, size_t bytes)
{
	return ibv_reg_mr(a.pd, start, bytes, IBV_ACCESS_LOCAL_WRITE);
}

/* Beside the endpoint's MiB: nine small regions, a large one that is timed, and a hole. */
static void sizes(void)
{
	void *start = map_anonymous(32 * MIB);
	long long before;

	for (int i = 0; i < 9; i++)
		EXPECT(reg(start, 4096));
	before = now_ns();
	EXPECT(reg(start, 32 * MIB));
	printf(",\"large_ns\":%lld", now_ns() - before);
	EXPECT(!reg((void *)4096, 4096) && errno == EFAULT);
}

static void memlock(void)
{
	EXPECT(!setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){ 2 * MIB, 2 * MIB }) && !setuid(NOBODY));
	EXPECT(!reg(map_anonymous(3 * MIB / 2), 3 * MIB / 2) && errno == ENOMEM);
}

static void *join_crowd(void *barrier)
{
	struct ibv_comp_channel *channel = ibv_create_comp_channel(a.context);
	void *start = map_anonymous(4 * MIB), *context;
	struct ibv_cq *cq;

	pthread_barrier_wait(barrier);
	EXPECT(channel && reg(start, 4 * MIB));
	ibv_get_cq_event(channel, &cq, &context);
	return NULL;
}

/* Many threads register at once, and then wait for events while the argument is run. */
static void crowd(void)
{
	static pthread_barrier_t barrier;
	pthread_t thread;

	pthread_barrier_init(&barrier, NULL, CROWD);
	for (int i = 0; i < CROWD; i++)
		EXPECT(!pthread_create(&thread, NULL, join_crowd, &barrier));
	EXPECT(!system(argument)); /* NOLINT(cert-env33-c) */
}

/* One child after another registers once. */
static void relay(void)
{
	for (int i = 0, status; i < RELAY; i++) {
		if (!fork()) {
			struct ibv_mr *mr = reg(a.memory, 4096);

			_exit(!mr || ibv_dereg_mr(mr));
		}
		EXPECT(wait(&status) > 0 && !status);
	}
}

/* Within the cgroup whose cgroup.procs is the argument. */
static void cgroup(void)
{
	FILE *procs = fopen(argument, "w");
	int count = 0;

	EXPECT(procs && fputs("0", procs) >= 0 && !fclose(procs));
	while (count < 100 && reg(a.memory, 4096))
		count++;
	EXPECT(errno == EAGAIN);
	EXPECT(!ibv_alloc_pd(a.context) && errno == EAGAIN);
	printf(",\"granted\":%d", count);
}

static struct ibv_qp_attr path_to_self(void)
{
	return (struct ibv_qp_attr){
		.qp_state = IBV_QPS_RTR,
		.path_mtu = IBV_MTU_1024,
		.dest_qp_num = a.qp->qp_num,
		.ah_attr = endpoint_route(&a, &a),
	};
}

static void paths(void)
{
	struct ibv_qp_attr attr = path_to_self();

	attr.ah_attr.grh.sgid_index = 0;
	EXPECT(ibv_modify_qp(a.qp, &attr, PATH_MASK));
	attr.ah_attr.grh.sgid_index = EMPTY_GID_INDEX;
	EXPECT(ibv_modify_qp(a.qp, &attr, PATH_MASK));
	attr = path_to_self();
	attr.ah_attr.port_num = 9;
	EXPECT(ibv_modify_qp(a.qp, &attr, PATH_MASK));
	attr.qp_state = IBV_QPS_RTS;
	EXPECT(ibv_modify_qp(a.qp, &attr, IBV_QP_STATE));
	attr = (struct ibv_qp_attr){ .port_num = 8 };
	EXPECT(ibv_modify_qp(a.qp, &attr, IBV_QP_PORT));
	attr = path_to_self();
	attr.path_mtu = IBV_MTU_4096;
	printf(",\"takes_large_mtu\":%s", ibv_modify_qp(a.qp, &attr, PATH_MASK) ? "false" : "true");
}

static void connect_pair(void)
{
	endpoint_open(&b, device, IBV_QPT_RC);
	endpoint_connect_both(&a, &b);
	printf(",\"rqpn\":%u,\"sgid_index\":%u", b.qp->qp_num, a.gid.gid_index);
}

static void await_async(const struct endpoint *end, enum ibv_event_type type)
{
	struct ibv_async_event event;

	alarm(30);
	do {
		EXPECT(!ibv_get_async_event(end->context, &event));
		ibv_ack_async_event(&event);
	} while (event.event_type != type);
}

/* Many messages for a CQ that has room for few and is never polled. */
static void overrun(void)
{
	struct ibv_sge sge = endpoint_sge(&a, 0, 1);

	a.cq = ibv_create_cq(a.context, 1, NULL, NULL, 0);
	EXPECT(a.cq);
	endpoint_create_qp(&a, IBV_QPT_RC, NULL);
	connect_pair();
	for (int i = 0; i < ENDPOINT_DEPTH; i++)
		endpoint_post_recv(&a, &sge, 1);
	for (int i = 0; i < ENDPOINT_DEPTH; i++) {
		struct ibv_sge source = endpoint_sge(&b, 0, 1);
		struct ibv_send_wr wr = endpoint_request(IBV_WR_SEND, &source, &a), *bad;

		ibv_post_send(b.qp, &wr, &bad);
	}
	await_async(&a, IBV_EVENT_CQ_ERR);
}

static void wrong_rkey(void)
{
	struct ibv_sge sge = endpoint_sge(&a, 0, 1);
	struct ibv_send_wr wr;

	connect_pair();
	wr = endpoint_request(IBV_WR_RDMA_WRITE, &sge, &b);
	wr.wr.rdma.rkey++;
	endpoint_post(&a, &wr);
	await_async(&b, IBV_EVENT_QP_ACCESS_ERR);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} scenes[] = {
		{ "sizes", sizes },	{ "memlock", memlock },	     { "cgroup", cgroup },
		{ "paths", paths },	{ "connect", connect_pair }, { "overrun", overrun },
		{ "rkey", wrong_rkey }, { "crowd", crowd },	     { "relay", relay },
	};

	for (size_t i = 0; argc > 2 && i < ARRAY_SIZE(scenes); i++) {
		if (strcmp(argv[2], scenes[i].name) != 0)
			continue;
		device = argv[1];
		argument = argv[3];
		endpoint_open(&a, device, IBV_QPT_RC);
		printf("{\"scene\":\"%s\",\"ifname\":\"%s\",\"pid\":%d", argv[2], device, getpid());
		scenes[i].run();
		printf(",\"lqpn\":%u}\n", a.qp->qp_num);
		return 0;
	}
	errx(2, "usage: verbs_faults DEVICE SCENE [ARGUMENT]");
}
