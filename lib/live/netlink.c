// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <sys/socket.h>

#include "base/error.h"
#include "live/netlink.h"
#include "lib/live/netlink_log.h"

/* A queued reply is charged its buffer and some bookkeeping. */
#define REPLY_CHARGE (NETLINK_REPLY_SIZE / 2 + 1024)

struct netlink {
	struct mnl_socket *socket;
	netlink_protocol *protocol; /* for the log */
	u32 sequence;		    /* of the last request; 0 takes notifications */
	size_t batch_limit;	    /* replies that the socket's queue holds; 0 until needed */
	struct span unread;	    /* of the last datagram */
	/* Pages that no reply reaches cost nothing. */
	_Alignas(struct nlmsghdr) char buffer[NETLINK_BATCH_SIZE * NETLINK_REPLY_SIZE];
};

static int refuse_open(int bus, int code)
{
	if (bus != NETLINK_RDMA)
		return error_errno(code, "cannot open a netlink socket");
	if (code == EPROTONOSUPPORT)
		return error_set(code,
				 "this kernel has no RDMA support loaded: "
				 "run 'modprobe ib_core', or boot a kernel with CONFIG_INFINIBAND");
	return error_errno(code, "cannot open the RDMA netlink socket");
}

int netlink_open(struct netlink **netlink, int bus)
{
	struct mnl_socket *socket = mnl_socket_open2(bus, SOCK_CLOEXEC);
	int on = 1;

	if (!socket)
		return refuse_open(bus, errno);
	*netlink = malloc(sizeof(**netlink));
	if (!*netlink) {
		mnl_socket_close(socket);
		return error_no_memory();
	}
	memset(*netlink, 0, offsetof(struct netlink, buffer));
	(*netlink)->socket = socket;
	(*netlink)->protocol = bus == NETLINK_RDMA ? nldev_protocol : route_protocol;
	/* Both only improve errors, so a kernel may lack them. */
	mnl_socket_setsockopt(socket, NETLINK_CAP_ACK, &on, sizeof(on));
	mnl_socket_setsockopt(socket, NETLINK_EXT_ACK, &on, sizeof(on));
	return 0;
}

void netlink_close(struct netlink *netlink)
{
	if (!netlink)
		return;
	mnl_socket_close(netlink->socket);
	free(netlink);
}

static int send_bytes(struct netlink *netlink, const void *bytes, size_t length)
{
	netlink->unread.length = 0;
	netlink_log_sent(netlink->protocol, netlink->socket, (struct span){ bytes, length });
	if (mnl_socket_sendto(netlink->socket, bytes, length) < 0)
		return error_errno(errno, "cannot send to the kernel");
	return 0;
}

static int send_request(struct netlink *netlink, struct request *request, u16 flags)
{
	if (request->overflowed)
		return error_set(E2BIG, "the request is too large for the kernel");
	request->header.nlmsg_flags = NLM_F_REQUEST | flags;
	request->header.nlmsg_seq = ++netlink->sequence;
	return send_bytes(netlink, request->bytes, request->header.nlmsg_len);
}

static int receive(struct netlink *netlink, size_t room)
{
	ssize_t length;

	do
		length = mnl_socket_recvfrom(netlink->socket, netlink->buffer, room);
	while (length < 0 && errno == EINTR);
	if (length < 0)
		return error_errno(errno, "cannot receive from the kernel");
	netlink->unread = (struct span){ netlink->buffer, length };
	netlink_log_received(netlink->protocol, netlink->socket, netlink->unread);
	return 0;
}

static int final_status(const struct nlmsghdr *message)
{
	const int code = message_errno(message);
	const char *reason = message_reason(message);

	if (!code)
		return 0;
	if (code == EPERM)
		return error_set(EPERM, "%s: this needs CAP_NET_ADMIN on the host; run it as root",
				 strerror(code));
	return reason ? error_set(code, "%s: %s", strerror(code), reason) :
			error_set(code, "%s", strerror(code));
}

int netlink_next(struct netlink *netlink, size_t room, struct span *payload)
{
	for (;;) {
		const int err = netlink->unread.length ? 0 : receive(netlink, room);
		const struct nlmsghdr *message;

		if (err)
			return err;
		message = span_next_message(&netlink->unread);
		if (!message)
			return malformed_message();
		/* Not by type: some replies have another command's. */
		if (message->nlmsg_seq != netlink->sequence)
			continue;
		if (message->nlmsg_type == NLMSG_ERROR || message->nlmsg_type == NLMSG_DONE)
			return final_status(message);
		*payload = message_payload(message);
		return 1;
	}
}

int netlink_get(struct netlink *netlink, struct request *request, struct span *reply)
{
	int result = send_request(netlink, request, 0);

	if (result)
		return result;
	result = netlink_next(netlink, NETLINK_REPLY_SIZE, reply);
	return result > 0 ? 0 : result ?: malformed_message();
}

int netlink_set(struct netlink *netlink, struct request *request)
{
	int result = send_request(netlink, request, NLM_F_ACK);
	struct span reply;

	if (result)
		return result;
	while ((result = netlink_next(netlink, NETLINK_REPLY_SIZE, &reply)) > 0)
		;
	return result;
}

int netlink_start_dump(struct netlink *netlink, struct request *request)
{
	return send_request(netlink, request, NLM_F_DUMP);
}

/* The kernel drops replies that the socket's queue cannot hold. */
static size_t batch_limit(struct netlink *netlink)
{
	const int fd = mnl_socket_get_fd(netlink->socket);
	int size = NETLINK_BATCH_SIZE * REPLY_CHARGE;
	socklen_t length = sizeof(size);

	if (!netlink->batch_limit) {
		setsockopt(fd, SOL_SOCKET, SO_RCVBUF, &size, length);
		getsockopt(fd, SOL_SOCKET, SO_RCVBUF, &size, &length);
		netlink->batch_limit = max_u64(size / REPLY_CHARGE, 1);
	}
	return netlink->batch_limit;
}

/* Each of a batch of look-ups has its own part of the buffer. */
struct slot {
	struct lookup *lookup;
	char *room;
};

static size_t lookup_length(const struct request *request)
{
	return request->header.nlmsg_len + NLA_HDRLEN + sizeof(u32);
}

static int send_lookups(struct netlink *netlink, const struct request *request, u16 id_attr,
			const struct slot *slots, size_t count)
{
	const size_t length = lookup_length(request);
	const struct nlattr id = { NLA_HDRLEN + sizeof(u32), id_attr };
	char *scratch = slots[0].room;

	for (size_t i = 0; i < count; i++) {
		struct nlmsghdr *message = (struct nlmsghdr *)(scratch + i * length);
		char *tail = mempcpy(message, request->bytes, request->header.nlmsg_len);

		message->nlmsg_len = length;
		message->nlmsg_flags = NLM_F_REQUEST;
		message->nlmsg_seq = ++netlink->sequence;
		memcpy(mempcpy(tail, &id, sizeof(id)), &slots[i].lookup->id, sizeof(u32));
	}
	return send_bytes(netlink, scratch, count * length);
}

static int read_reply(const struct mmsghdr *datagram, u32 sequence, struct lookup *lookup)
{
	struct span bytes = { datagram->msg_hdr.msg_iov->iov_base, datagram->msg_len };
	const struct nlmsghdr *message = span_next_message(&bytes);

	if (!message || message->nlmsg_seq != sequence)
		return malformed_message();
	lookup->error = message->nlmsg_type == NLMSG_ERROR ? message_errno(message) ?: EBADMSG : 0;
	lookup->reply = message_payload(message);
	return 0;
}

/* The kernel has answered every request by the time that sending returns. */
static int receive_lookups(struct netlink *netlink, const struct slot *slots, size_t count)
{
	struct mmsghdr datagrams[NETLINK_BATCH_SIZE];
	struct iovec buffers[NETLINK_BATCH_SIZE];
	int received, err = 0;

	for (size_t i = 0; i < count; i++) {
		buffers[i] = (struct iovec){ slots[i].room, NETLINK_REPLY_SIZE };
		datagrams[i].msg_hdr = (struct msghdr){ .msg_iov = &buffers[i], .msg_iovlen = 1 };
	}
	received = recvmmsg(mnl_socket_get_fd(netlink->socket), datagrams, count, MSG_DONTWAIT,
			    NULL);
	for (size_t i = 0; debug_is_on() && i < count && (int)i < received; i++)
		netlink_log_received(netlink->protocol, netlink->socket,
				     (struct span){ buffers[i].iov_base, datagrams[i].msg_len });
	if (received < (int)count)
		return error_errno(received < 0 ? errno : ENOBUFS,
				   "cannot receive from the kernel");
	for (size_t i = 0; i < count && !err; i++)
		err = read_reply(&datagrams[i], netlink->sequence - (count - 1 - i),
				 slots[i].lookup);
	return err;
}

int netlink_look_up(struct netlink *netlink, const struct request *request, u16 id_attr,
		    struct lookup *lookups, size_t count)
{
	const size_t most = min_u64(batch_limit(netlink),
				    NETLINK_REPLY_SIZE / lookup_length(request));
	struct slot slots[NETLINK_BATCH_SIZE];
	size_t open = 0;
	int err = 0;

	for (size_t i = 0; i < count; i++)
		if (lookups[i].error == EAGAIN)
			slots[open++] = (struct slot){ &lookups[i],
						       netlink->buffer + i * NETLINK_REPLY_SIZE };
	for (size_t done = 0, step; done < open && !err; done += step) {
		step = min_u64(open - done, most);
		err = send_lookups(netlink, request, id_attr, slots + done, step) ?:
			      receive_lookups(netlink, slots + done, step);
	}
	return err;
}

int netlink_subscribe(struct netlink *netlink, int group)
{
	if (mnl_socket_bind(netlink->socket, BIT(group - 1), MNL_SOCKET_AUTOPID))
		return error_errno(errno, "cannot listen to RDMA events");
	return 0;
}
