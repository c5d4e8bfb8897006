// SPDX-License-Identifier: GPL-2.0-only
/*
 * sim_flood DEVICE PEER_DEVICE [KILLS]
 *
 * Two processes write to, read from and send to each other without pause.
 * With KILLS, so many pairs lose one process to SIGKILL; without, "ready" is
 * printed and the caller breaks the connection. Whoever is left must find out.
 */
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/verbs_endpoint.h"

#define MESSAGE_BYTES 65536
#define WARM_UP 20 /* completions */
#define PATIENCE_SECONDS 120

enum stage {
	STARTING,
	OPEN,
	CONNECTED
};

/* What one process shows to the other and to their parent. */
struct side {
	struct endpoint end;
	struct ibv_qp qp;
	struct ibv_mr mr;
	_Atomic enum stage stage;
	atomic_uint completions;
};

static void meet(struct side *own, const struct side *peer, enum stage stage)
{
	own->stage = stage;
	while (peer->stage < stage)
		usleep(1000);
}

/* Returns how many it posted. A full queue refuses a request, which is no failure here. */
static unsigned int post_more(const struct endpoint *end, const struct endpoint *peer,
			      unsigned int turn)
{
	static const enum ibv_wr_opcode opcodes[] = { IBV_WR_RDMA_WRITE, IBV_WR_RDMA_READ,
						      IBV_WR_SEND };
	struct ibv_sge sge = endpoint_sge(end, 0, MESSAGE_BYTES);
	struct ibv_send_wr send = endpoint_request(opcodes[turn % 3], &sge, peer), *bad_send;
	struct ibv_recv_wr recv = { .sg_list = &sge, .num_sge = 1 }, *bad_recv;

	return !ibv_post_recv(end->qp, &recv, &bad_recv) +
	       !ibv_post_send(end->qp, &send, &bad_send);
}

static bool is_alive(const struct endpoint *end, struct side *own)
{
	struct ibv_qp_init_attr init;
	struct ibv_qp_attr attr;
	struct ibv_wc wc;

	while (ibv_poll_cq(end->cq, 1, &wc) == 1) {
		if (wc.status != IBV_WC_SUCCESS)
			return false;
		own->completions++;
	}
	return !ibv_query_qp(end->qp, &attr, IBV_QP_STATE, &init);
}

static pid_t start(const char *device, struct side *own, const struct side *peer)
{
	struct endpoint end;
	pid_t pid = fork();

	EXPECT(pid >= 0);
	if (pid)
		return pid;

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	endpoint_open(&end, device, IBV_QPT_RC);
	own->qp = *end.qp;
	own->mr = *end.mr;
	own->end = end;
	own->end.qp = &own->qp;
	own->end.mr = &own->mr;
	meet(own, peer, OPEN);
	endpoint_connect(&end, &peer->end);
	meet(own, peer, CONNECTED);
	/* A slot is free before its completion is polled, so full queues could overrun the CQ. */
	for (unsigned int turn = 0, posted = 0; is_alive(&end, own); turn++)
		if (posted - own->completions + 2 <= (unsigned int)end.cq->cqe)
			posted += post_more(&end, &peer->end, turn);
	exit(0);
}

static int status_of(pid_t pid)
{
	int status;

	EXPECT(waitpid(pid, &status, 0) == pid);
	return status;
}

static void run_pair(char **devices, bool kill_one)
{
	struct side *sides = mmap(NULL, 2 * sizeof(*sides), PROT_READ | PROT_WRITE,
				  MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	pid_t victim, survivor;

	EXPECT(sides != MAP_FAILED);
	alarm(PATIENCE_SECONDS);
	victim = start(devices[0], &sides[0], &sides[1]);
	survivor = start(devices[1], &sides[1], &sides[0]);
	while (sides[0].completions < WARM_UP || sides[1].completions < WARM_UP) {
		EXPECT(!waitpid(-1, NULL, WNOHANG));
		usleep(1000);
	}
	if (kill_one)
		kill(victim, SIGKILL);
	else
		puts("ready");
	EXPECT(status_of(victim) == (kill_one ? SIGKILL : 0));
	EXPECT(status_of(survivor) == 0);
}

int main(int argc, char **argv)
{
	if (argc != 3 && argc != 4)
		errx(2, "usage: sim_flood DEVICE PEER_DEVICE [KILLS]");
	setlinebuf(stdout);
	for (int pairs = argc == 4 ? atoi(argv[3]) : 1; pairs > 0; pairs--)
		run_pair(argv + 1, argc == 4);
	return 0;
}
