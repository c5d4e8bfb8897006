// SPDX-License-Identifier: GPL-2.0-only
/*
 * sim_traffic DEVICE
 *
 * Makes two RC QPs in INIT and prints their numbers. Then it obeys its input,
 * answering each line with "done": "connect", or "send|write|read BYTES" from
 * the first QP.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/verbs_endpoint.h"

static struct endpoint a, b;

static void transfer(enum ibv_wr_opcode opcode, const char *bytes)
{
	struct ibv_sge local = endpoint_sge(&a, 0, strtoul(bytes, NULL, 10));
	struct ibv_sge dest = endpoint_sge(&b, 0, ENDPOINT_BYTES);
	struct ibv_send_wr wr = endpoint_request(opcode, &local, &b);

	if (opcode == IBV_WR_SEND)
		endpoint_post_recv(&b, &dest, 1);
	endpoint_post(&a, &wr);
	endpoint_complete(&a, IBV_WC_SUCCESS);
	if (opcode == IBV_WR_SEND)
		endpoint_complete(&b, IBV_WC_SUCCESS);
}

static void obey(char *line)
{
	const char *verb = strsep(&line, " \n");

	if (!line)
		errx(2, "unfinished line");
	if (!strcmp(verb, "connect")) {
		endpoint_connect(&a, &b);
		endpoint_connect(&b, &a);
	} else if (!strcmp(verb, "send")) {
		transfer(IBV_WR_SEND, line);
	} else if (!strcmp(verb, "write")) {
		transfer(IBV_WR_RDMA_WRITE, line);
	} else if (!strcmp(verb, "read")) {
		transfer(IBV_WR_RDMA_READ, line);
	} else {
		errx(2, "unknown command %s", verb);
	}
}

int main(int argc, char **argv)
{
	char line[64];

	if (argc != 2)
		errx(2, "usage: sim_traffic DEVICE");
	setlinebuf(stdout);
	endpoint_open(&a, argv[1], IBV_QPT_RC);
	endpoint_open(&b, argv[1], IBV_QPT_RC);
	printf("%u %u\n", a.qp->qp_num, b.qp->qp_num);

	while (fgets(line, sizeof(line), stdin)) {
		obey(line);
		puts("done");
	}
	return 0;
}
