// SPDX-License-Identifier: GPL-2.0-only
/*
 * Work requests in every shape, for `rdma trace wr`.
 *
 *   posts shapes DEV   post each shape on a QP of its own, and print what that should show
 *   posts late DEV     the same, but have some QPs first, and wait for SIGUSR1
 *   posts preempted DEV  after SIGUSR1 post on two threads, of which one preempts the other
 *   posts staggered DEV  post five with one wr_id, one by one, and then reap them
 *   posts swap DEV     after SIGUSR1 change a function as mlx5 does; post after another
 *   posts churn DEV    make more QPs than the table holds, one at a time, each with one write
 *   posts ping DEV...  one write at a time on each device, for ever
 *   posts bypass DEV   the same, past the functions that the context points to
 */
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "common/verbs_endpoint.h"

#define ROUNDS 20
#define PREEMPTIONS 1000
#define CHURNED_QPS 3000
#define CHAIN 5
#define THREADS 3
#define BAD_KEY 0x5555
#define MAX_DEVICES 4

/* A QP that is connected to itself, and what has been done with it. */
struct loop {
	struct endpoint end;
	struct ibv_cq_ex *cq;
	unsigned int requests, bytes, timed;
	const char *error;
};

static const char *device;

static void open_loop(struct loop *loop)
{
	*loop = (struct loop){};
	endpoint_open(&loop->end, device, IBV_QPT_RC);
	loop->end.timeout = 20; /* threads that spin keep rxe's worker from the one CPU */
	endpoint_connect(&loop->end, &loop->end);
}

static void remake_qp(struct loop *loop, struct ibv_qp_init_attr_ex init)
{
	init.send_cq = init.recv_cq = loop->cq ? ibv_cq_ex_to_cq(loop->cq) : loop->end.cq;
	init.cap = (struct ibv_qp_cap){ ENDPOINT_DEPTH, 1, ENDPOINT_SGES, 1, ENDPOINT_INLINE };
	init.qp_type = IBV_QPT_RC;
	init.pd = loop->end.pd;
	init.comp_mask |= IBV_QP_INIT_ATTR_PD;
	loop->end.qp = ibv_create_qp_ex(loop->end.context, &init);
	EXPECT(loop->end.qp);
	endpoint_move(&loop->end, &loop->end, IBV_QPS_INIT);
	endpoint_connect(&loop->end, &loop->end);
}

static struct ibv_qp_ex *extend_qp(struct loop *loop)
{
	remake_qp(loop,
		  (struct ibv_qp_init_attr_ex){
			  .comp_mask = IBV_QP_INIT_ATTR_SEND_OPS_FLAGS,
			  .send_ops_flags = IBV_QP_EX_WITH_RDMA_WRITE | IBV_QP_EX_WITH_RDMA_READ,
		  });
	return ibv_qp_to_qp_ex(loop->end.qp);
}

static struct ibv_qp_ex *open_extended(struct loop *loop)
{
	open_loop(loop);
	loop->cq = ibv_create_cq_ex(loop->end.context, &(struct ibv_cq_init_attr_ex){ .cqe = 64 });
	EXPECT(loop->cq);
	return extend_qp(loop);
}

static void report(const char *shape, const struct loop *loop)
{
	printf("{\"shape\":\"%s\",\"ifname\":\"%s\",\"lqpn\":%u,\"requests\":%u,\"bytes\":%u,"
	       "\"timed\":%u,\"errors\":{%s}}\n",
	       shape, device, loop->end.qp->qp_num, loop->requests, loop->bytes, loop->timed,
	       loop->error ?: "");
}

static void reap(struct loop *loop, unsigned int count)
{
	for (unsigned int i = 0; i < count; i++)
		endpoint_complete(&loop->end, IBV_WC_SUCCESS);
	loop->timed += count;
}

/* Writes of two buffers each, all with one wr_id. Returns how many the QP took. */
static unsigned int post_chain(struct loop *loop, unsigned int length, unsigned int flags,
			       unsigned int last_flags)
{
	struct ibv_sge sges[] = { endpoint_sge(&loop->end, 4096, 100),
				  endpoint_sge(&loop->end, 8192, 23) };
	struct ibv_send_wr chain[4 * ENDPOINT_DEPTH], *refused = NULL;

	for (unsigned int i = 0; i < length; i++) {
		chain[i] = endpoint_request(IBV_WR_RDMA_WRITE, sges, &loop->end);
		chain[i].num_sge = 2;
		chain[i].send_flags = i + 1 < length ? flags : last_flags;
		chain[i].next = i + 1 < length ? &chain[i + 1] : NULL;
	}
	if (ibv_post_send(loop->end.qp, chain, &refused))
		length = refused - chain;
	loop->requests += length;
	loop->bytes += length * (sges[0].length + sges[1].length);
	return length;
}

static void run_chains(const char *shape, struct loop *loop)
{
	for (int round = 0; round < ROUNDS; round++) {
		EXPECT(post_chain(loop, CHAIN, 0, IBV_SEND_SIGNALED) == CHAIN);
		reap(loop, 1);
	}
	report(shape, loop);
}

static void *chains(void *shape)
{
	struct loop loop;

	open_loop(&loop);
	run_chains(shape, &loop);
	return NULL;
}

static void threads(void)
{
	pthread_t list[THREADS];

	for (int i = 0; i < THREADS; i++)
		EXPECT(!pthread_create(&list[i], NULL, chains, (void *)"thread"));
	for (int i = 0; i < THREADS; i++)
		pthread_join(list[i], NULL);
}

static void *post_only(void *loop)
{
	EXPECT(post_chain(loop, CHAIN, IBV_SEND_SIGNALED, IBV_SEND_SIGNALED) == CHAIN);
	return NULL;
}

/* Several threads post to one QP, and yet another polls. */
static void shared_qp(void)
{
	struct loop loop, copies[THREADS];
	pthread_t list[THREADS];

	open_loop(&loop);
	for (int i = 0; i < THREADS; i++) {
		copies[i] = loop;
		EXPECT(!pthread_create(&list[i], NULL, post_only, &copies[i]));
	}
	reap(&loop, THREADS * CHAIN);
	for (int i = 0; i < THREADS; i++) {
		pthread_join(list[i], NULL);
		loop.requests += copies[i].requests, loop.bytes += copies[i].bytes;
	}
	report("shared QP", &loop);
}

static void signals_all(void)
{
	struct loop loop;

	open_loop(&loop);
	remake_qp(&loop, (struct ibv_qp_init_attr_ex){ .sq_sig_all = 1 });
	for (int round = 0; round < ROUNDS; round++)
		reap(&loop, post_chain(&loop, CHAIN, 0, 0));
	report("signals all", &loop);
}

static void refused(void)
{
	struct loop loop;

	open_loop(&loop);
	for (int round = 0; round < 3; round++) {
		const unsigned int taken = post_chain(&loop, 4 * ENDPOINT_DEPTH, IBV_SEND_SIGNALED,
						      IBV_SEND_SIGNALED);

		EXPECT(taken < 4 * ENDPOINT_DEPTH);
		reap(&loop, taken);
	}
	report("refused", &loop);
}

/* The receives have the sends' wr_id, and must not pass for them. */
static void sends(void)
{
	struct ibv_send_wr wr;
	struct ibv_sge sge;
	struct loop loop;

	open_loop(&loop);
	sge = endpoint_sge(&loop.end, 0, 1000);
	wr = endpoint_request(IBV_WR_SEND, &sge, &loop.end);
	for (; loop.requests < ROUNDS; loop.requests++, loop.bytes += sge.length, loop.timed--) {
		endpoint_post_recv(&loop.end, &sge, 1);
		endpoint_post(&loop.end, &wr);
		reap(&loop, 2);
	}
	report("sends", &loop);
}

/* What rxe makes of a bad key depends on the kernel. */
static void note_failure(struct loop *loop, enum ibv_wc_status status)
{
	static const char *const errors[] = {
		[IBV_WC_LOC_QP_OP_ERR] = "\"LOC_QP_OP_ERR\":1",
		[IBV_WC_LOC_PROT_ERR] = "\"LOC_PROT_ERR\":1",
		[IBV_WC_WR_FLUSH_ERR] = "\"WR_FLUSH_ERR\":1",
	};

	if (status >= ARRAY_SIZE(errors) || !errors[status])
		errx(1, "a bad key gave \"%s\"", ibv_wc_status_str(status));
	loop->error = errors[status];
}

static void bad_key(void)
{
	struct ibv_wc wc;
	struct ibv_send_wr wr;
	struct ibv_sge sge;
	struct loop loop;

	open_loop(&loop);
	sge = (struct ibv_sge){ (u64)loop.end.memory, 8, BAD_KEY };
	wr = endpoint_request(IBV_WR_RDMA_WRITE, &sge, &loop.end);
	wr.send_flags = 0;
	endpoint_post(&loop.end, &wr);
	while (!ibv_poll_cq(loop.end.cq, 1, &wc))
		continue;
	note_failure(&loop, wc.status);
	loop.requests = 1, loop.bytes = sge.length;
	report("bad key", &loop);
}

static void build_write(struct loop *loop, struct ibv_qp_ex *qp, u64 id, unsigned int flags)
{
	qp->wr_id = id;
	qp->wr_flags = flags;
	ibv_wr_rdma_write(qp, loop->end.mr->rkey, (u64)loop->end.memory);
}

/*
 * Returns the status of the last. The provider loses its place if ibv_next_poll() finds
 * nothing, so that is for sim, which has completed a request when the post returns.
 */
static enum ibv_wc_status reap_extended(struct ibv_cq_ex *cq, unsigned int count)
{
	while (count) {
		if (ibv_start_poll(cq, &(struct ibv_poll_cq_attr){}))
			continue;
		while (--count && !strncmp(device, "sim", 3))
			EXPECT(!ibv_next_poll(cq));
		ibv_end_poll(cq);
	}
	return cq->status;
}

static void batches(void)
{
	struct loop loop;
	struct ibv_qp_ex *qp = open_extended(&loop);
	const struct ibv_sge sges[] = { endpoint_sge(&loop.end, 4096, 1),
					endpoint_sge(&loop.end, 8192, 20) };
	const struct ibv_data_buf texts[] = { { loop.end.memory, 3 }, { loop.end.memory, 40 } };

	for (int round = 0; round < ROUNDS; round++) {
		ibv_wr_start(qp);
		build_write(&loop, qp, 1, IBV_SEND_SIGNALED);
		ibv_wr_set_sge(qp, sges[0].lkey, sges[0].addr, 9999);
		ibv_wr_abort(qp);

		ibv_wr_start(qp);
		build_write(&loop, qp, 1, IBV_SEND_SIGNALED);
		ibv_wr_set_sge(qp, sges[0].lkey, sges[0].addr, 500);
		build_write(&loop, qp, 1, 0);
		ibv_wr_set_sge_list(qp, 2, sges);
		build_write(&loop, qp, 2, IBV_SEND_INLINE);
		ibv_wr_set_inline_data(qp, loop.end.memory, 6);
		build_write(&loop, qp, 1, IBV_SEND_SIGNALED | IBV_SEND_INLINE);
		ibv_wr_set_inline_data_list(qp, 2, texts);
		EXPECT(!ibv_wr_complete(qp));
		EXPECT(reap_extended(loop.cq, 2) == IBV_WC_SUCCESS);
		loop.requests += 4, loop.bytes += 500 + 21 + 6 + 43, loop.timed += 2;
	}
	report("batches", &loop);
}

static void post_one(struct loop *loop, struct ibv_qp_ex *qp, u64 id, unsigned int flags, u32 lkey)
{
	ibv_wr_start(qp);
	build_write(loop, qp, id, flags);
	ibv_wr_set_sge(qp, lkey, (u64)loop->end.memory, 8);
	EXPECT(!ibv_wr_complete(qp));
	loop->requests++, loop->bytes += 8;
}

/* Two QPs on one extended CQ can be told apart by their wr_ids, until they use the same. */
static void shared_cq(void)
{
	struct loop first, second;
	struct ibv_qp_ex *qps[] = { open_extended(&first), (second = first, extend_qp(&second)) };

	for (u64 id = 0; id < ROUNDS; id++) {
		post_one(&first, qps[0], id, IBV_SEND_SIGNALED, first.end.mr->lkey);
		post_one(&second, qps[1], id ? id + ROUNDS : id, IBV_SEND_SIGNALED,
			 first.end.mr->lkey);
		EXPECT(reap_extended(first.cq, 2) == IBV_WC_SUCCESS);
	}
	first.timed = second.timed = ROUNDS - 1;
	post_one(&first, qps[0], 99, 0, BAD_KEY);
	note_failure(&first, reap_extended(first.cq, 1));
	report("shared CQ", &first);
	report("shared CQ", &second);
}

static void shapes(void)
{
	bad_key();
	chains((void *)"chains");
	threads();
	shared_qp();
	signals_all();
	refused();
	sends();
	batches();
	shared_cq();
}

static void say_ready(void)
{
	puts("ready");
	fflush(stdout);
}

static void await_signal(void)
{
	static bool is_ready;
	sigset_t go;

	sigemptyset(&go);
	sigaddset(&go, SIGUSR1);
	sigprocmask(SIG_BLOCK, &go, NULL);
	if (!is_ready)
		say_ready();
	is_ready = true;
	EXPECT(sigwaitinfo(&go, NULL) == SIGUSR1);
}

static void run_cycle(const char *shape, struct loop *loop, unsigned int period)
{
	struct ibv_sge sge = endpoint_sge(&loop->end, 4096, 8);
	struct ibv_send_wr wr = endpoint_request(IBV_WR_RDMA_WRITE, &sge, &loop->end);

	for (; loop->requests < 2 * ROUNDS; loop->requests++, loop->bytes += sge.length) {
		struct ibv_wc wc;

		wr.wr_id = loop->requests % period;
		endpoint_post(&loop->end, &wr);
		while (!ibv_poll_cq(loop->end.cq, 1, &wc))
			continue;
		EXPECT(wc.status == IBV_WC_SUCCESS);
		loop->timed++;
	}
	report(shape, loop);
}

static void late(void)
{
	struct loop constant, kinds, slots;

	open_extended(&constant);
	open_loop(&constant);
	open_loop(&kinds);
	open_loop(&slots);
	await_signal();
	run_chains("early", &constant);
	run_cycle("early", &kinds, 3);
	run_cycle("slots", &slots, ENDPOINT_DEPTH);
	shapes();
}

static void churn(void)
{
	struct loop loop;

	open_loop(&loop);
	for (int i = 0; i < CHURNED_QPS; i++) {
		reap(&loop, post_chain(&loop, 1, 0, IBV_SEND_SIGNALED));
		EXPECT(!ibv_destroy_qp(loop.end.qp));
		remake_qp(&loop, (struct ibv_qp_init_attr_ex){});
	}
}

static atomic_bool has_preempted_enough;

/* Only for sim: it would keep rxe's worker from the CPU. */
static void *preempt(void *loop)
{
	EXPECT(!pthread_setschedparam(pthread_self(), SCHED_FIFO, &(struct sched_param){ 1 }));
	for (int round = 0; round < PREEMPTIONS; round++) {
		usleep(500);
		reap(loop, post_chain(loop, 1, 0, IBV_SEND_SIGNALED));
	}
	has_preempted_enough = true;
	return NULL;
}

static void preempted(void)
{
	struct loop first, second;
	pthread_t thread;

	open_loop(&first);
	open_loop(&second);
	await_signal();
	EXPECT(!pthread_create(&thread, NULL, preempt, &second));
	while (!has_preempted_enough)
		reap(&first, post_chain(&first, CHAIN, IBV_SEND_SIGNALED, IBV_SEND_SIGNALED));
	pthread_join(thread, NULL);
	report("preempted", &first);
	report("preempting", &second);
}

static void staggered(void)
{
	struct loop loop;

	open_loop(&loop);
	for (int i = 0; i < CHAIN; i++)
		post_chain(&loop, 1, 0, IBV_SEND_SIGNALED);
	reap(&loop, CHAIN);
}

static void swap(void)
{
	struct loop loop;
	struct ibv_qp_ex *qp = open_extended(&loop);
	const typeof(qp->wr_complete) real = qp->wr_complete;

	endpoint_restart(&loop.end);
	/* Any other function of the provider's will do, since it is never called. */
	memcpy(&qp->wr_complete, &loop.end.context->ops.post_srq_recv, sizeof(qp->wr_complete));
	await_signal();
	qp->wr_complete = real;
	endpoint_connect(&loop.end, &loop.end);
	await_signal();
	post_one(&loop, qp, 1, IBV_SEND_SIGNALED, loop.end.mr->lkey);
	EXPECT(reap_extended(loop.cq, ++loop.timed) == IBV_WC_SUCCESS);
	report("swapped", &loop);
}

static int post_nothing(struct ibv_qp *qp, struct ibv_send_wr *wr, struct ibv_send_wr **refused)
{
	errx(1, "a decoy was called");
}

static int poll_nothing(struct ibv_cq *cq, int room, struct ibv_wc *wc)
{
	errx(2, "a decoy was called");
}

static _Noreturn void ping(char **devices, int count, bool bypasses)
{
	struct ibv_context_ops ops[MAX_DEVICES];
	struct loop loops[MAX_DEVICES];

	for (int i = 0; i < count; i++) {
		device = devices[i];
		open_loop(&loops[i]);
		ops[i] = loops[i].end.context->ops;
		if (bypasses) {
			loops[i].end.context->ops.post_send = post_nothing;
			loops[i].end.context->ops.poll_cq = poll_nothing;
		}
	}
	say_ready();
	for (u64 id = 0;; id++) {
		struct endpoint *end = &loops[id % count].end;
		struct ibv_sge sge = endpoint_sge(end, 4096, 64);
		struct ibv_send_wr wr = endpoint_request(IBV_WR_RDMA_WRITE, &sge, end), *bad;
		struct ibv_wc wc;

		wr.wr_id = id;
		EXPECT(!ops[id % count].post_send(end->qp, &wr, &bad));
		while (!ops[id % count].poll_cq(end->cq, 1, &wc))
			continue;
		EXPECT(wc.status == IBV_WC_SUCCESS && wc.wr_id == id);
	}
}

int main(int argc, char **argv)
{
	EXPECT(argc >= 3 && argc - 2 <= MAX_DEVICES);
	device = argv[2];
	if (!strcmp(argv[1], "shapes"))
		shapes();
	else if (!strcmp(argv[1], "late"))
		late();
	else if (!strcmp(argv[1], "preempted"))
		preempted();
	else if (!strcmp(argv[1], "staggered"))
		staggered();
	else if (!strcmp(argv[1], "churn"))
		churn();
	else if (!strcmp(argv[1], "swap"))
		swap();
	else
		ping(argv + 2, argc - 2, !strcmp(argv[1], "bypass"));
	return 0;
}
