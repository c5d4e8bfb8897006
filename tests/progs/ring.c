// SPDX-License-Identifier: GPL-2.0-only
/*
 * ring DEVICE RANK SIZE FILE
 *
 * One rank of a job in which each sends to the next and receives from the one before,
 * in step and without end. The ranks meet in FILE. It prints "ready" after the first round.
 */
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/verbs_endpoint.h"

#define MAX_RANKS 64
#define PAUSE_US 20000
#define MESSAGE_BYTES 64

struct board {
	atomic_int arrivals;
	struct card {
		struct ibv_gid_entry gid;
		uint32_t in_qpn, out_qpn;
	} cards[MAX_RANKS];
};

static struct board *open_board(const char *path)
{
	const int fd = open(path, O_RDWR | O_CREAT, 0600);
	struct board *board;

	EXPECT(fd >= 0 && !ftruncate(fd, sizeof(*board)));
	board = mmap(NULL, sizeof(*board), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	EXPECT(board != MAP_FAILED);
	close(fd);
	return board;
}

static void meet(struct board *board, int arrivals)
{
	board->arrivals++;
	while (board->arrivals < arrivals)
		usleep(PAUSE_US);
}

static void connect_to(struct endpoint *end, const struct card *card, uint32_t qpn)
{
	struct ibv_qp qp = { .qp_num = qpn };

	endpoint_connect(end, &(const struct endpoint){ .qp = &qp, .gid = card->gid });
}

/* Asleep, so that many ranks can share a processor. */
static void await_completion(const struct endpoint *end)
{
	struct ibv_cq *cq;
	void *context;

	EXPECT(!ibv_get_cq_event(end->channel, &cq, &context));
	ibv_ack_cq_events(cq, 1);
	endpoint_complete(end, IBV_WC_SUCCESS);
}

static void exchange(const struct endpoint *in, const struct endpoint *out)
{
	struct ibv_sge to = endpoint_sge(in, 0, MESSAGE_BYTES),
		       from = endpoint_sge(out, 0, MESSAGE_BYTES);
	struct ibv_send_wr send = endpoint_request(IBV_WR_SEND, &from, out);

	EXPECT(!ibv_req_notify_cq(in->cq, 0) && !ibv_req_notify_cq(out->cq, 0));
	endpoint_post_recv(in, &to, 1);
	endpoint_post(out, &send);
	await_completion(out);
	await_completion(in);
}

int main(int argc, char **argv)
{
	const struct card *before, *next;
	struct endpoint in, out;
	struct board *board;
	int rank, size;

	EXPECT(argc == 5);
	rank = (int)strtol(argv[2], NULL, 10);
	size = (int)strtol(argv[3], NULL, 10);
	EXPECT(rank >= 0 && rank < size && size <= MAX_RANKS);
	board = open_board(argv[4]);
	before = &board->cards[(rank + size - 1) % size];
	next = &board->cards[(rank + 1) % size];

	endpoint_open(&in, argv[1], IBV_QPT_RC);
	endpoint_open(&out, argv[1], IBV_QPT_RC);
	board->cards[rank] = (struct card){ in.gid, in.qp->qp_num, out.qp->qp_num };
	meet(board, size);
	connect_to(&in, before, before->out_qpn);
	connect_to(&out, next, next->in_qpn);
	meet(board, 2 * size);

	exchange(&in, &out);
	puts("ready");
	fflush(stdout);
	for (;;) {
		usleep(PAUSE_US);
		exchange(&in, &out);
	}
}
