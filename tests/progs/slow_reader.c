// SPDX-License-Identifier: GPL-2.0-only
/*
 * slow_reader DEVICE ROUNDS MILLISECONDS
 *
 * In each round a message raises a completion event, and the program sleeps
 * before it reads the channel. It prints, as JSON Lines, the least and the most
 * that its own clock allows for the time from the event to the read. The
 * sender's CQ is busy-polled.
 */
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/verbs_endpoint.h"

static void one_round(const struct endpoint *sender, const struct endpoint *reader, int delay_ms)
{
	struct ibv_sge from = endpoint_sge(sender, 0, 8), to = endpoint_sge(reader, 0, 8);
	struct ibv_send_wr wr = endpoint_request(IBV_WR_SEND, &from, reader);
	struct pollfd channel = { .fd = reader->channel->fd, .events = POLLIN };
	long long posted, raised, woken;
	struct ibv_cq *cq;
	void *context;

	endpoint_post_recv(reader, &to, 1);
	EXPECT(!ibv_req_notify_cq(reader->cq, 0));
	posted = now_ns();
	endpoint_post(sender, &wr);
	EXPECT(poll(&channel, 1, -1) == 1);
	raised = now_ns();
	usleep(delay_ms * 1000);
	woken = now_ns();
	EXPECT(!ibv_get_cq_event(reader->channel, &cq, &context));
	printf("{\"pid\":%d,\"least\":%lld,\"most\":%lld}\n", getpid(), woken - raised,
	       now_ns() - posted);
	ibv_ack_cq_events(cq, 1);
	endpoint_complete(reader, IBV_WC_SUCCESS);
	endpoint_complete(sender, IBV_WC_SUCCESS);
}

int main(int argc, char **argv)
{
	struct endpoint sender, reader;

	if (argc != 4)
		errx(2, "usage: slow_reader DEVICE ROUNDS MILLISECONDS");
	endpoint_open(&sender, argv[1], IBV_QPT_RC);
	endpoint_open(&reader, argv[1], IBV_QPT_RC);
	endpoint_connect_both(&sender, &reader);
	for (int rounds = atoi(argv[2]); rounds > 0; rounds--)
		one_round(&sender, &reader, atoi(argv[3]));
	return 0;
}
