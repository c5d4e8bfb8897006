// SPDX-License-Identifier: GPL-2.0-only
/*
 * The kernel's replies. After the first line come datagrams, each behind a u16
 * of its length, whatever was asked. Their sequence numbers count from that of
 * the request, so 0 is right. A length of 0xffNN makes the read fail with NN.
 */
#include <stdlib.h>
#include <sys/socket.h>

#include "tests/fuzz/fuzz.h"

#define FIRST_ERROR 0xff01

void __asan_poison_memory_region(const volatile void *start, size_t size);
void __asan_unpoison_memory_region(const volatile void *start, size_t size);

struct mnl_socket {
	int fd;
	u32 sequence; /* of the last request */
};

static struct span replies;
static const struct mnl_socket *last_sender;

static void shift_sequences(struct span datagram, u32 sequence)
{
	struct nlmsghdr *message;

	while ((message = (struct nlmsghdr *)span_next_message(&datagram)))
		message->nlmsg_seq += sequence;
}

int take_datagram(struct span *input, struct span *datagram)
{
	const size_t head = min_u64(sizeof(u16), input->length);
	u16 length = 0;
	int error;

	memcpy(&length, input->data, head);
	error = head < sizeof(u16) ? EIO : length >= FIRST_ERROR ? (u8)length : 0;
	*datagram = (struct span){ input->data + head,
				   error ? 0 : min_u64(length, input->length - head) };
	input->data += head + datagram->length;
	input->length -= head + datagram->length;
	return error;
}

static ssize_t receive(void *buffer, size_t room, u32 sequence)
{
	struct span datagram;
	const int error = take_datagram(&replies, &datagram);

	if (error || datagram.length > room)
		return fail_with(error ?: ENOSPC);
	datagram.data = memcpy(buffer, datagram.data, datagram.length);
	shift_sequences(datagram, sequence);
	return datagram.length;
}

FAKE(struct mnl_socket *, mnl_socket_open2, int bus, int flags)
{
	struct mnl_socket *socket = calloc(1, sizeof(*socket));

	socket->fd = descriptor_open();
	return socket;
}

FAKE(int, mnl_socket_close, struct mnl_socket *socket)
{
	descriptor_close(socket->fd);
	free(socket);
	return 0;
}

FAKE(int, mnl_socket_get_fd, const struct mnl_socket *socket)
{
	return socket->fd;
}

FAKE(int, mnl_socket_setsockopt, const struct mnl_socket *socket, int type, void *value,
     socklen_t length)
{
	return 0;
}

FAKE(int, mnl_socket_bind, struct mnl_socket *socket, unsigned int groups, pid_t pid)
{
	return 0;
}

FAKE(ssize_t, mnl_socket_sendto, const struct mnl_socket *socket, const void *bytes, size_t length)
{
	struct span requests = { bytes, length };
	const struct nlmsghdr *request;

	while ((request = span_next_message(&requests)))
		((struct mnl_socket *)socket)->sequence = request->nlmsg_seq;
	if (requests.length)
		finding("a request is malformed");
	last_sender = socket;
	return length;
}

FAKE(ssize_t, mnl_socket_recvfrom, const struct mnl_socket *socket, void *buffer, size_t room)
{
	ssize_t length;

	__asan_unpoison_memory_region(buffer, room);
	length = receive(buffer, room, socket->sequence);
	/* The buffer is far larger than a datagram, so reading past one would go unnoticed. */
	if (length >= 0)
		__asan_poison_memory_region((char *)buffer + length, room - length);
	return length;
}

FAKE(int, recvmmsg, int fd, struct mmsghdr *datagrams, unsigned int count, int flags,
     struct timespec *timeout)
{
	for (unsigned int i = 0; i < count; i++) {
		const struct iovec *buffer = datagrams[i].msg_hdr.msg_iov;
		const ssize_t length = receive(buffer->iov_base, buffer->iov_len,
					       last_sender->sequence - (count - 1 - i));

		if (length < 0)
			return i ? (int)i : -1;
		datagrams[i].msg_len = length;
	}
	return count;
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	replies = (struct span){ (const char *)data, size };
	run_command(take_command(&replies), (struct span){}, make_up_host());
	return 0;
}
