// SPDX-License-Identifier: GPL-2.0-only
/*
 * The two ends of RDMA CM connections, with chosen delays and faults.
 *
 *   cm_peer accept|refuse ADDRESS PORT COUNT DELAY_MS COMMAND...
 *	Listen, run COMMAND, and answer COUNT requests, each after the delay.
 *   cm_peer connect|datagram ADDRESS PORT COUNT PATIENCE_MS [HOLD_MS]
 *	Connect COUNT times, many at once. Give up when nothing happens for so long.
 *
 * Each prints a line of JSON: its pid, the port, and what it has measured or met.
 */
#include <netdb.h>
#include <poll.h>
#include <rdma/rdma_cma.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/support.h"

#define TOS 104
#define RESOLVE_MS 1500
#define AT_ONCE 50
#define SERVER_PATIENCE_MS 60000
/* No QP has these numbers: the CM needs none to make a connection. */
#define FIRST_CLIENT_QPN 0x10000
#define FIRST_SERVER_QPN 0x20000

static struct rdma_event_channel *channel;
static struct sockaddr *address;
static const char *port;

static int number(const char *text)
{
	return strtol(text, NULL, 10);
}

static bool next_event(struct rdma_cm_event *copy, int patience_ms)
{
	struct pollfd fd = { channel->fd, POLLIN };
	struct rdma_cm_event *event;

	if (poll(&fd, 1, patience_ms) != 1)
		return false;
	EXPECT(!rdma_get_cm_event(channel, &event));
	*copy = *event;
	rdma_ack_cm_event(event);
	return true;
}

/* Returns the time from reading the request until the answer was on its way. */
static long long answer(struct rdma_cm_id *id, bool accepts, int delay_ms)
{
	static unsigned int qpn = FIRST_SERVER_QPN;
	struct rdma_conn_param param = { .qp_num = qpn++ };
	const long long start = now_ns();
	long long waited;

	if (delay_ms)
		usleep(delay_ms * 1000);
	waited = now_ns() - start;
	EXPECT(!(accepts ? rdma_accept(id, &param) : rdma_reject(id, NULL, 0)));
	if (!accepts)
		rdma_destroy_id(id);
	return waited;
}

static void serve(bool accepts, int count, int delay_ms, char **command)
{
	struct rdma_cm_event event;
	struct rdma_cm_id *listener;
	long long waited = 0;
	pid_t child;
	int status;

	EXPECT(!rdma_create_id(channel, &listener, NULL, RDMA_PS_TCP));
	EXPECT(!rdma_bind_addr(listener, address) && !rdma_listen(listener, 2 * AT_ONCE));
	EXPECT(!posix_spawnp(&child, command[0], NULL, NULL, command, environ));
	while (count) {
		EXPECT(next_event(&event, SERVER_PATIENCE_MS));
		if (event.event == RDMA_CM_EVENT_CONNECT_REQUEST) {
			waited = answer(event.id, accepts, delay_ms);
			count -= !accepts;
		} else if (event.event == RDMA_CM_EVENT_DISCONNECTED) {
			rdma_disconnect(event.id);
			rdma_destroy_id(event.id);
			count--;
		}
	}
	EXPECT(waitpid(child, &status, 0) == child && !status);
	printf("{\"role\":\"passive\",\"pid\":%d,\"port\":%s,\"waited_ns\":%lld}\n", getpid(), port,
	       waited);
}

struct client {
	enum rdma_port_space space;
	int hold_ms;
	int established;
	long long requested_at, request_ns; /* of the last connection */
};

/* Returns false if the attempt has failed at once. */
static bool start(const struct client *client)
{
	struct rdma_cm_id *id;

	EXPECT(!rdma_create_id(channel, &id, NULL, client->space));
	EXPECT(!rdma_set_option(id, RDMA_OPTION_ID, RDMA_OPTION_ID_TOS, &(uint8_t){ TOS }, 1));
	return !rdma_resolve_addr(id, NULL, address, RESOLVE_MS);
}

/* Returns false once the id is done with. */
static bool proceed(struct client *client, const struct rdma_cm_event *event)
{
	static unsigned int qpn = FIRST_CLIENT_QPN;

	switch (event->event) {
	case RDMA_CM_EVENT_ADDR_RESOLVED:
		EXPECT(!rdma_resolve_route(event->id, RESOLVE_MS));
		return true;
	case RDMA_CM_EVENT_ROUTE_RESOLVED:
		client->requested_at = now_ns();
		EXPECT(!rdma_connect(event->id, &(struct rdma_conn_param){ .qp_num = qpn++ }));
		return true;
	case RDMA_CM_EVENT_CONNECT_RESPONSE:
		client->request_ns = now_ns() - client->requested_at;
		client->established++;
		EXPECT(!rdma_establish(event->id));
		if (client->hold_ms)
			usleep(client->hold_ms * 1000);
		EXPECT(!rdma_disconnect(event->id));
		return true;
	default:
		rdma_destroy_id(event->id);
		return false;
	}
}

static void run_client(struct client *client, int count, int patience_ms)
{
	struct rdma_cm_event event;
	int open = 0;

	for (;;) {
		for (; count && open < AT_ONCE; count--)
			open += start(client);
		if (!open || !next_event(&event, patience_ms))
			break;
		open -= !proceed(client, &event);
	}
	printf("{\"role\":\"active\",\"pid\":%d,\"port\":%s,\"established\":%d,\"request_ns\":%lld}\n",
	       getpid(), port, client->established, client->request_ns);
}

int main(int argc, char **argv)
{
	const struct addrinfo hints = { .ai_flags = AI_NUMERICHOST | AI_NUMERICSERV };
	struct addrinfo *info;

	if (argc < 6)
		errx(2, "usage: cm_peer MODE ADDRESS PORT COUNT MILLISECONDS ...");
	port = argv[3];
	EXPECT(!getaddrinfo(argv[2], port, &hints, &info));
	address = info->ai_addr;
	channel = rdma_create_event_channel();
	EXPECT(channel);
	if (!strcmp(argv[1], "accept") || !strcmp(argv[1], "refuse")) {
		EXPECT(argc > 6);
		serve(!strcmp(argv[1], "accept"), number(argv[4]), number(argv[5]), argv + 6);
	} else {
		struct client client = {
			.space = strcmp(argv[1], "datagram") ? RDMA_PS_TCP : RDMA_PS_UDP,
			.hold_ms = argc > 6 ? number(argv[6]) : 0,
		};

		run_client(&client, number(argv[4]), number(argv[5]));
	}
	return 0;
}
