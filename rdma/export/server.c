// SPDX-License-Identifier: GPL-2.0-only
/*
 * The HTTP server, in one thread. libmicrohttpd's own time-out starts anew with
 * every byte, so the deadlines are kept here.
 */
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "rdma/export/listener.h"
#include "rdma/export/mhd.h"
#include "rdma/export/scrape.h"

#define MAX_CLIENTS 64
#define REQUEST_BYTES ((size_t)16 * 1024)
#define REQUEST_NS (5 * NS_PER_SECOND)
#define RESPONSE_NS (30 * NS_PER_SECOND)
#define REUSE_NS NS_PER_SECOND
#define NS_PER_MS 1000000

struct client {
	struct MHD_Connection *connection; /* NULL in a free slot */
	u64 deadline;
};

struct server {
	struct scrape *scrape;
	struct client clients[MAX_CLIENTS];
	u64 time_scraping;
	struct MHD_Response *metrics; /* of the last scrape */
	unsigned int metrics_status;
	u64 scraped_at;
	bool is_fresh; /* requests that are ready together share one scrape */
};

/* It stands still during a scrape, when no client can be heard. */
static u64 client_clock(const struct server *server)
{
	return clock_now() - server->time_scraping;
}

/* With NULL, finds a free slot. */
static struct client *find_client(struct server *server, const struct MHD_Connection *connection)
{
	for (size_t i = 0; i < MAX_CLIENTS; i++)
		if (server->clients[i].connection == connection)
			return &server->clients[i];
	return NULL;
}

static struct client *next_due(struct server *server)
{
	struct client *first = NULL;

	for (struct client *client = server->clients; client < server->clients + MAX_CLIENTS;
	     client++)
		if (client->connection && (!first || client->deadline < first->deadline))
			first = client;
	return first;
}

static int socket_of(struct MHD_Connection *connection)
{
	return mhd.get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
}

/* The library then reads the end of the stream, and cleans up. */
static struct client *cut_off(struct client *client)
{
	shutdown(socket_of(client->connection), SHUT_RDWR);
	client->connection = NULL;
	return client;
}

/* A newcomer always gets a slot, so that idle connections cannot lock a scraper out. */
static void track(void *context, struct MHD_Connection *connection, void **unused,
		  enum MHD_ConnectionNotificationCode event)
{
	struct server *server = context;
	struct client *client;

	if (event == MHD_CONNECTION_NOTIFY_STARTED) {
		client = find_client(server, NULL) ?: cut_off(next_due(server));
		*client = (struct client){ connection, client_clock(server) + REQUEST_NS };
	} else if ((client = find_client(server, connection))) {
		client->connection = NULL;
	}
}

static struct MHD_Response *make_response(const char *text)
{
	struct MHD_Response *response = mhd.create_response_from_buffer(strlen(text), (void *)text,
									MHD_RESPMEM_MUST_COPY);

	if (response) {
		mhd.add_response_header(response, "Content-Type", PROMETHEUS_CONTENT_TYPE);
		mhd.add_response_header(response, "Allow", "GET, HEAD");
		mhd.add_response_header(response, "Connection", "close");
	}
	return response;
}

static enum MHD_Result reply(struct MHD_Connection *connection, unsigned int status,
			     const char *text)
{
	struct MHD_Response *response = make_response(text);
	enum MHD_Result result;

	if (!response)
		return MHD_NO;
	result = mhd.queue_response(connection, status, response);
	mhd.destroy_response(response);
	return result;
}

static void read_metrics(struct server *server)
{
	struct writer text = WRITER_TO_MEMORY;
	const u64 start = clock_now();

	server->metrics_status = MHD_HTTP_OK;
	if (scrape_run(server->scrape, &text)) {
		server->metrics_status = MHD_HTTP_SERVICE_UNAVAILABLE;
		writer_free(&text);
		put_format(&text, "%s\n", error_message());
	}
	if (server->metrics)
		mhd.destroy_response(server->metrics);
	server->metrics = make_response(writer_string(&text));
	writer_free(&text);
	server->time_scraping += clock_now() - start;
	server->scraped_at = clock_now();
	server->is_fresh = server->metrics;
}

/*
 * A client that has given up looks like one that has only finished sending, as `nc -N`
 * does. Those that queued up behind a scrape get its result, which costs nothing.
 */
static bool needs_scrape(const struct server *server, struct MHD_Connection *connection)
{
	struct pollfd peer = { .fd = socket_of(connection), .events = POLLRDHUP };

	if (server->is_fresh)
		return false;
	return !server->metrics || clock_now() - server->scraped_at > REUSE_NS ||
	       poll(&peer, 1, 0) <= 0;
}

static bool has_body(struct MHD_Connection *connection)
{
	const char *length = mhd.lookup_connection_value(connection, MHD_HEADER_KIND,
							 "Content-Length");

	return (length && strcmp(length, "0") != 0) ||
	       mhd.lookup_connection_value(connection, MHD_HEADER_KIND, "Transfer-Encoding");
}

/* Called once the headers are in. Answering now means that no body is ever read. */
static enum MHD_Result answer(void *context, struct MHD_Connection *connection, const char *path,
			      const char *method, const char *version, const char *body,
			      size_t *body_size, void **unused)
{
	struct server *server = context;
	struct client *client = find_client(server, connection);

	if (!client)
		return MHD_NO;
	if (strcmp(method, "GET") != 0 && strcmp(method, "HEAD") != 0)
		return reply(connection, MHD_HTTP_METHOD_NOT_ALLOWED, "Use GET.\n");
	if (has_body(connection))
		return reply(connection, MHD_HTTP_BAD_REQUEST, "A request has no body.\n");
	if (strcmp(path, "/metrics") != 0)
		return reply(connection, strcmp(path, "/") ? MHD_HTTP_NOT_FOUND : MHD_HTTP_OK,
			     "The metrics are at /metrics.\n");

	if (needs_scrape(server, connection))
		read_metrics(server);
	if (!server->metrics)
		return MHD_NO;
	client->deadline = client_clock(server) + RESPONSE_NS;
	return mhd.queue_response(connection, server->metrics_status, server->metrics);
}

/* Returns the milliseconds until the next deadline, or -1 if there is none. */
static int cut_off_overdue(struct server *server)
{
	const u64 now = client_clock(server);
	struct client *client;

	while ((client = next_due(server)) && client->deadline <= now)
		cut_off(client);
	return client ? (int)((client->deadline - now) / NS_PER_MS) + 1 : -1;
}

static int serve(struct server *server, struct MHD_Daemon *daemon)
{
	while (mhd.run_wait(daemon, cut_off_overdue(server)) == MHD_YES)
		server->is_fresh = false;
	return error_errno(errno, "cannot wait for requests");
}

/* Nothing needs saving. But a container's first process ignores what it does not handle. */
static void stop(int signal_number)
{
	_exit(EXIT_SUCCESS);
}

static int announce(int fd, struct writer *out)
{
	put_string(out, "serving http://");
	listener_describe(fd, out);
	put_string(out, "/metrics\n");
	return writer_flush(out);
}

int scrape_serve(struct scrape *scrape, const char *endpoint, struct writer *out)
{
	struct server server = { scrape };
	struct MHD_Daemon *daemon;
	const int fd = mhd_load() ?: listener_open(endpoint);
	int err;

	if (fd < 0)
		return fd;
	/* The library's limit leaves room for connections that are cut off but not yet closed. */
	daemon = mhd.start_daemon(MHD_NO_FLAG, 0, NULL, NULL, answer, &server,
				  MHD_OPTION_LISTEN_SOCKET, fd, MHD_OPTION_CONNECTION_LIMIT,
				  2 * MAX_CLIENTS, MHD_OPTION_CONNECTION_MEMORY_LIMIT,
				  REQUEST_BYTES, MHD_OPTION_NOTIFY_CONNECTION, track, &server,
				  MHD_OPTION_END);
	if (!daemon) {
		close(fd);
		return error_set(EIO, "libmicrohttpd cannot serve on %s", endpoint);
	}
	signal(SIGPIPE, SIG_IGN);
	signal(SIGINT, stop);
	signal(SIGTERM, stop);
	err = announce(fd, out) ?: serve(&server, daemon);
	mhd.stop_daemon(daemon);
	if (server.metrics)
		mhd.destroy_response(server.metrics);
	return err;
}
