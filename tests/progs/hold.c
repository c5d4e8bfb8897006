// SPDX-License-Identifier: GPL-2.0-only
/*
 * hold DEV STEP...: make RDMA objects, print "ready", and keep them until killed.
 *
 *   pd=N  cq=N  srq=N       N more of these; one PD and one CQ come first anyway
 *   mw=N  ah=N              N memory windows, or address handles
 *   mr=N[,EVERY]            N MRs, with only one id in EVERY left in use
 *   qp=N[,TYPE[,STATE]]     rc, uc or ud; reset, init (default), rtr, rts or err
 *   skip-qp=N               use up N QP numbers
 *   srq-qp=N[,EVERY]        QPs on the last SRQ, with only one number in EVERY
 *   listen=ADDRESS,PORT     a listening cm_id
 *   bound=N,ADDRESS         N cm_ids that are bound to the address, on ports from 20000
 *   workers=N               N children, each with a context and a QP of its own
 *   gid=INDEX               the source GID of the QPs that follow; 1 by default
 *   peer=GID                connect the QPs that follow to that GID, and not to our own
 *   name=COMM               rename the thread
 *   thread                  take the remaining steps in a new thread
 *   brief-thread            the same, but that thread ends before we are ready
 *   open                    only now open the device, and make the first PD and CQ
 *   heirs=N                 once ready, leave everything to N forked children
 *   unheard                 a QP that keeps sending to itself, and has no buffer
 *   leak                    once ready, make a PD every 10 ms
 *   byte-mr=N               N MRs of one byte
 *   churn=qp|mr             once ready, make and destroy these without end
 *
 * On SIGUSR1 it destroys its last CQ.
 */
#include <arpa/inet.h>
#include <err.h>
#include <infiniband/verbs.h>
#include <netdb.h>
#include <pthread.h>
#include <rdma/rdma_cma.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#define CHURN_DEPTH 64
#define FIRST_BOUND_PORT 20000
#define RNR_RETRY_FOREVER 7
#define RNR_TIMER_10_MS 20
#define IPV4_GID_INDEX 1

static struct ibv_device **device;
static struct ibv_context *context;
static struct ibv_pd *pd;
static struct ibv_cq *cq;
static struct ibv_srq *srq;
static int gid_index = IPV4_GID_INDEX;
static const char *peer;
static char buffer[4096] __attribute__((aligned(4096)));

static void *made(void *object, const char *what)
{
	if (!object)
		err(1, "cannot make %s", what);
	return object;
}

static struct ibv_mr *make_mr(void)
{
	return made(ibv_reg_mr(pd, buffer, sizeof(buffer),
			       IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_READ),
		    "an MR");
}

static struct ibv_qp *make_qp(enum ibv_qp_type type, struct ibv_srq *shared)
{
	struct ibv_qp_init_attr attr = {
		.send_cq = cq,
		.recv_cq = cq,
		.srq = shared,
		.cap = { 1, 1, 1, 1 },
		.qp_type = type,
	};

	return made(ibv_create_qp(pd, &attr), "a QP");
}

static struct ibv_ah_attr route_to_self(void)
{
	struct ibv_ah_attr route = { .is_global = 1, .port_num = 1 };

	route.grh.sgid_index = gid_index;
	if (ibv_query_gid(context, 1, gid_index, &route.grh.dgid))
		err(1, "cannot read a GID");
	return route;
}

static void move_qp(struct ibv_qp *qp, enum ibv_qp_state state, int mask)
{
	struct ibv_qp_attr attr = {
		.qp_state = state,
		.port_num = 1,
		.path_mtu = IBV_MTU_1024,
		.dest_qp_num = qp->qp_num,
		.rq_psn = 200,
		.sq_psn = 200,
		.rnr_retry = RNR_RETRY_FOREVER,
		.min_rnr_timer = RNR_TIMER_10_MS,
	};

	if (mask & IBV_QP_AV)
		attr.ah_attr = route_to_self();
	if (peer && inet_pton(AF_INET6, peer, &attr.ah_attr.grh.dgid) != 1)
		errx(2, "bad GID %s", peer);
	if (ibv_modify_qp(qp, &attr, IBV_QP_STATE | mask))
		err(1, "cannot move a QP to state %d", state);
}

/* A connected QP is its own peer. */
static void bring_qp(struct ibv_qp *qp, const char *state)
{
	const bool rc = qp->qp_type == IBV_QPT_RC, ud = qp->qp_type == IBV_QPT_UD;
	const int path = IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN;
	const int responder = IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER;
	const int requester = IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
			      IBV_QP_MAX_QP_RD_ATOMIC;

	if (!strcmp(state, "reset"))
		return;
	move_qp(qp, IBV_QPS_INIT,
		IBV_QP_PKEY_INDEX | IBV_QP_PORT | (ud ? IBV_QP_QKEY : IBV_QP_ACCESS_FLAGS));
	if (!strcmp(state, "err")) {
		move_qp(qp, IBV_QPS_ERR, 0);
	} else if (!strcmp(state, "rtr") || !strcmp(state, "rts")) {
		move_qp(qp, IBV_QPS_RTR, (ud ? 0 : path) | (rc ? responder : 0));
		if (!strcmp(state, "rts"))
			move_qp(qp, IBV_QPS_RTS, IBV_QP_SQ_PSN | (rc ? requester : 0));
	} else if (strcmp(state, "init") != 0) {
		errx(2, "unknown QP state %s", state);
	}
}

static enum ibv_qp_type qp_type(const char *name)
{
	if (!strcmp(name, "rc"))
		return IBV_QPT_RC;
	if (!strcmp(name, "uc"))
		return IBV_QPT_UC;
	if (!strcmp(name, "ud"))
		return IBV_QPT_UD;
	errx(2, "unknown QP type %s", name);
}

static void listen_on(const char *address, const char *port)
{
	const struct addrinfo hints = { .ai_flags = AI_NUMERICHOST, .ai_socktype = SOCK_STREAM };
	struct addrinfo *found;
	struct rdma_cm_id *id;

	if (getaddrinfo(address, port, &hints, &found))
		errx(2, "bad address %s", address);
	if (rdma_create_id(NULL, &id, NULL, RDMA_PS_TCP) || rdma_bind_addr(id, found->ai_addr) ||
	    rdma_listen(id, 1))
		err(1, "cannot listen on %s", address);
	freeaddrinfo(found);
}

/* They share a channel, and so a descriptor. */
static void bind_next_port(const char *address)
{
	static struct rdma_event_channel *channel;
	static uint16_t port = FIRST_BOUND_PORT;
	struct sockaddr_in local = { AF_INET, htons(port++) };
	struct rdma_cm_id *id;

	channel = channel ?: made(rdma_create_event_channel(), "a channel");
	if (!address || !inet_aton(address, &local.sin_addr))
		errx(2, "bad address");
	if (rdma_create_id(channel, &id, NULL, RDMA_PS_TCP) ||
	    rdma_bind_addr(id, (struct sockaddr *)&local))
		err(1, "cannot bind to %s", address);
}

static void make_one(const char *kind, const char *second, const char *third)
{
	struct ibv_srq_init_attr srq_attr = { .attr = { .max_wr = 1, .max_sge = 1 } };
	long wasted = second ? atol(second) - 1 : 0;

	if (!strcmp(kind, "pd")) {
		pd = made(ibv_alloc_pd(context), "a PD");
	} else if (!strcmp(kind, "cq")) {
		cq = made(ibv_create_cq(context, 1, NULL, NULL, 0), "a CQ");
	} else if (!strcmp(kind, "srq")) {
		srq = made(ibv_create_srq(pd, &srq_attr), "an SRQ");
	} else if (!strcmp(kind, "mw")) {
		made(ibv_alloc_mw(pd, IBV_MW_TYPE_1), "an MW");
	} else if (!strcmp(kind, "ah")) {
		struct ibv_ah_attr route = route_to_self();

		made(ibv_create_ah(pd, &route), "an AH");
	} else if (!strcmp(kind, "mr")) {
		for (make_mr(); wasted > 0; wasted--)
			ibv_dereg_mr(make_mr());
	} else if (!strcmp(kind, "byte-mr")) {
		made(ibv_reg_mr(pd, buffer, 1, 0), "an MR");
	} else if (!strcmp(kind, "qp")) {
		bring_qp(make_qp(qp_type(second ?: "rc"), NULL), third ?: "init");
	} else if (!strcmp(kind, "skip-qp")) {
		ibv_destroy_qp(make_qp(IBV_QPT_RC, NULL));
	} else if (!strcmp(kind, "bound")) {
		bind_next_port(second);
	} else if (!strcmp(kind, "srq-qp")) {
		for (make_qp(IBV_QPT_RC, srq); wasted > 0; wasted--)
			make_qp(IBV_QPT_RC, NULL);
	} else {
		errx(2, "unknown step %s", kind);
	}
}

static void announce(void)
{
	puts("ready");
	fflush(stdout);
}

static void churn(bool qps)
{
	void *objects[CHURN_DEPTH];

	announce();
	for (;;) {
		for (int i = 0; i < CHURN_DEPTH; i++)
			objects[i] = qps ? (void *)make_qp(IBV_QPT_RC, NULL) : make_mr();
		for (int i = 0; i < CHURN_DEPTH; i++)
			if (qps ? ibv_destroy_qp(objects[i]) : ibv_dereg_mr(objects[i]))
				err(1, "cannot destroy an object");
	}
}

static void send_unheard(void)
{
	struct ibv_send_wr wr = { .opcode = IBV_WR_SEND }, *bad;
	struct ibv_qp *qp = make_qp(IBV_QPT_RC, NULL);

	bring_qp(qp, "rts");
	if (ibv_post_send(qp, &wr, &bad))
		errx(1, "cannot post a send");
}

static void leak(void)
{
	announce();
	for (;; usleep(10000))
		make_one("pd", NULL, NULL);
}

static void leave_to_heirs(long count)
{
	for (; count > 0; count--) {
		pid_t heir = fork();

		if (heir < 0)
			err(1, "cannot fork");
		if (!heir)
			for (;;)
				pause();
	}
	announce();
	_exit(0);
}

static void open_device(void)
{
	context = made(ibv_open_device(*device), "a context");
	make_one("pd", NULL, NULL);
	make_one("cq", NULL, NULL);
}

/* Under emulation that is far quicker than starting as many programs. */
static void start_worker(void)
{
	int ready[2];
	char byte = 0;
	pid_t worker;

	if (pipe(ready) || (worker = fork()) < 0)
		err(1, "cannot fork");
	if (!worker) {
		close(context->cmd_fd);
		open_device();
		make_one("qp", NULL, NULL);
		if (write(ready[1], &byte, 1) != 1)
			err(1, "cannot tell the parent");
		for (;;)
			pause();
	}
	close(ready[1]);
	if (read(ready[0], &byte, 1) != 1)
		errx(1, "a worker failed");
	close(ready[0]);
}

static void destroy_last_cq(int number)
{
	ibv_destroy_cq(cq); /* NOLINT(bugprone-signal-handler,cert-sig30-c): it only ever waits */
}

static void take_step(char *step)
{
	const char *kind = strsep(&step, "=");
	const char *first = strsep(&step, strcmp(kind, "name") ? "," : "") ?: "";
	const char *second = strsep(&step, ",");

	if (!strcmp(kind, "name"))
		prctl(PR_SET_NAME, first);
	else if (!strcmp(kind, "gid"))
		gid_index = atoi(first);
	else if (!strcmp(kind, "peer"))
		peer = first;
	else if (!strcmp(kind, "listen"))
		listen_on(first, second);
	else if (!strcmp(kind, "open"))
		open_device();
	else if (!strcmp(kind, "unheard"))
		send_unheard();
	else if (!strcmp(kind, "leak"))
		leak();
	else if (!strcmp(kind, "heirs"))
		leave_to_heirs(atol(first));
	else if (!strcmp(kind, "workers"))
		for (long count = atol(first); count > 0; count--)
			start_worker();
	else if (!strcmp(kind, "churn"))
		churn(!strcmp(first, "qp"));
	else
		for (long count = atol(first); count > 0; count--)
			make_one(kind, second, step);
}

static void *take_steps_and_end(void *steps)
{
	for (char **step = steps; *step; step++)
		take_step(*step);
	return NULL;
}

static bool starts_thread(const char *step)
{
	return !strcmp(step, "thread") || !strcmp(step, "brief-thread");
}

static void *take_steps(void *steps)
{
	pthread_t thread;
	char **step;

	for (step = steps; *step && !starts_thread(*step); step++)
		take_step(*step);
	if (!*step) {
		announce();
	} else if (!strcmp(*step, "thread")) {
		if (pthread_create(&thread, NULL, take_steps, step + 1))
			errx(1, "cannot start a thread");
	} else {
		if (pthread_create(&thread, NULL, take_steps_and_end, step + 1))
			errx(1, "cannot start a thread");
		pthread_join(thread, NULL);
		announce();
	}
	for (;;)
		pause();
}

int main(int argc, char **argv)
{
	bool opens_later = false;

	device = made(ibv_get_device_list(NULL), "a device list");
	if (argc < 2)
		errx(2, "usage: hold DEV STEP...");
	while (*device && strcmp(ibv_get_device_name(*device), argv[1]) != 0)
		device++;
	if (!*device)
		errx(1, "no device %s", argv[1]);
	for (int i = 2; i < argc; i++)
		opens_later |= !strcmp(argv[i], "open");
	if (!opens_later)
		open_device();
	signal(SIGUSR1, destroy_last_cq);
	take_steps(argv + 2);
	return 0;
}
