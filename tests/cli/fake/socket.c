// SPDX-License-Identifier: GPL-2.0-only
/* The calls that the linker's --wrap sends here instead of to libmnl and libc. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/map.h"
#include "tests/cli/fake/fake.h"

typeof(mnl_socket_open2) __wrap_mnl_socket_open2;
typeof(mnl_socket_close) __wrap_mnl_socket_close;
typeof(mnl_socket_get_fd) __wrap_mnl_socket_get_fd;
typeof(mnl_socket_setsockopt) __wrap_mnl_socket_setsockopt;
typeof(mnl_socket_bind) __wrap_mnl_socket_bind;
typeof(mnl_socket_sendto) __wrap_mnl_socket_sendto;
typeof(mnl_socket_recvfrom) __wrap_mnl_socket_recvfrom;
typeof(recvmmsg) __wrap_recvmmsg;

static struct map sockets; /* by descriptor */
int (*datagram_tap)(const void *bytes, size_t length);

static int fail(int code)
{
	errno = code;
	return -1;
}

struct mnl_socket *__wrap_mnl_socket_open2(int bus, int flags)
{
	const char *path = getenv("FAKE_SCENE");
	struct fake_socket *socket;
	static bool is_loaded;
	int fd;

	if (!path) {
		errno = EPROTONOSUPPORT;
		return NULL;
	}
	if (!is_loaded)
		scene_load(path);
	is_loaded = true;
	/* Like a socket, it takes a descriptor and swallows what is written to it. */
	fd = open("/dev/null", O_RDWR | O_CLOEXEC);
	if (fd < 0)
		return NULL;
	socket = calloc(1, sizeof(*socket));
	socket->fd = fd;
	socket->bus = bus;
	map_put(&sockets, fd, socket);
	return (struct mnl_socket *)socket;
}

static void drop_first(struct fake_socket *socket)
{
	struct datagram *datagram = socket->first;

	socket->first = datagram->next;
	writer_free(&datagram->bytes);
	free(datagram);
}

int __wrap_mnl_socket_close(struct mnl_socket *handle)
{
	struct fake_socket *socket = (struct fake_socket *)handle;

	while (socket->first)
		drop_first(socket);
	map_remove(&sockets, socket->fd);
	close(socket->fd);
	free(socket->dump);
	free(socket);
	return 0;
}

int __wrap_mnl_socket_get_fd(const struct mnl_socket *handle)
{
	return ((const struct fake_socket *)handle)->fd;
}

int __wrap_mnl_socket_setsockopt(const struct mnl_socket *handle, int type, void *value,
				 socklen_t length)
{
	return 0;
}

int __wrap_mnl_socket_bind(struct mnl_socket *handle, unsigned int groups, pid_t pid)
{
	((struct fake_socket *)handle)->is_subscribed = groups & BIT(3);
	return 0;
}

ssize_t __wrap_mnl_socket_sendto(const struct mnl_socket *handle, const void *bytes, size_t length)
{
	struct fake_socket *socket = (struct fake_socket *)handle;
	struct span requests = { bytes, length };
	const struct nlmsghdr *request;

	while ((request = span_next_message(&requests))) {
		if (socket->bus == NETLINK_ROUTE)
			kernel_route(socket, request);
		else
			kernel_receive(socket, request);
	}
	return length;
}

/* Where the kernel would block for ever, this fails. */
static ssize_t receive(struct fake_socket *socket, void *buffer, size_t room)
{
	int error = !socket->first && socket->is_subscribed ? kernel_notify(socket) : 0;
	size_t length;

	if (!socket->first)
		return fail(error ?: EAGAIN);
	length = socket->first->bytes.length;
	error = datagram_tap ? datagram_tap(socket->first->bytes.data, length) : 0;
	if (error)
		return fail(error);
	memcpy(buffer, socket->first->bytes.data, min_u64(length, room));
	drop_first(socket);
	socket->room = max_u64(socket->room, room);
	if (socket->dump)
		kernel_continue_dump(socket);
	return length > room ? fail(ENOSPC) : (ssize_t)length;
}

ssize_t __wrap_mnl_socket_recvfrom(const struct mnl_socket *handle, void *buffer, size_t room)
{
	return receive((struct fake_socket *)handle, buffer, room);
}

int __wrap_recvmmsg(int fd, struct mmsghdr *datagrams, unsigned int count, int flags,
		    struct timespec *timeout)
{
	for (unsigned int i = 0; i < count; i++) {
		const struct iovec *buffer = datagrams[i].msg_hdr.msg_iov;
		const ssize_t length = receive(map_get(&sockets, fd), buffer->iov_base,
					       buffer->iov_len);

		if (length < 0)
			return i ? (int)i : -1;
		datagrams[i].msg_len = length;
	}
	return count;
}
