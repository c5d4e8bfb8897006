// SPDX-License-Identifier: GPL-2.0-only
#include <arpa/inet.h>
#include <unistd.h>

#include "base/error.h"
#include "base/parse.h"
#include "rdma/export/listener.h"

union address {
	struct sockaddr any;
	struct sockaddr_in v4;
	struct sockaddr_in6 v6;
};

static bool parse_host(const char *text, size_t length, u16 port, union address *address)
{
	char host[INET6_ADDRSTRLEN + 2] = "";

	if (length >= sizeof(host))
		return false;
	memcpy(host, text, length);
	if (length && host[0] == '[' && host[length - 1] == ']') {
		host[length - 1] = '\0';
		address->v6 = (struct sockaddr_in6){ AF_INET6, htons(port) };
		return inet_pton(AF_INET6, host + 1, &address->v6.sin6_addr) == 1;
	}
	address->v4 = (struct sockaddr_in){ AF_INET, htons(port), { htonl(INADDR_LOOPBACK) } };
	return !length || inet_pton(AF_INET, host, &address->v4.sin_addr) == 1;
}

static int parse_endpoint(const char *text, union address *address)
{
	const char *colon = strrchr(text, ':');
	u64 port;
	const int err = parse_number("port", colon ? colon + 1 : text, 0, UINT16_MAX, &port);

	if (err || parse_host(text, colon ? colon - text : 0, port, address))
		return err;
	return error_set(EINVAL, "bad address in '%s': expected PORT, IPV4:PORT or [IPV6]:PORT",
			 text);
}

int listener_open(const char *endpoint)
{
	union address address = {};
	int fd, err = parse_endpoint(endpoint, &address);

	if (err)
		return err;
	fd = socket(address.any.sa_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	if (fd >= 0 && !setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)) &&
	    !bind(fd, &address.any, sizeof(address)) && !listen(fd, SOMAXCONN))
		return fd;
	err = error_errno(errno, "cannot listen on %s", endpoint);
	if (fd >= 0)
		close(fd);
	return err;
}

void listener_describe(int fd, struct writer *out)
{
	union address address = {};
	char host[INET6_ADDRSTRLEN];

	getsockname(fd, &address.any, &(socklen_t){ sizeof(address) });
	if (address.any.sa_family == AF_INET6)
		put_format(out, "[%s]:%u",
			   inet_ntop(AF_INET6, &address.v6.sin6_addr, host, sizeof(host)),
			   ntohs(address.v6.sin6_port));
	else
		put_format(out, "%s:%u",
			   inet_ntop(AF_INET, &address.v4.sin_addr, host, sizeof(host)),
			   ntohs(address.v4.sin_port));
}
