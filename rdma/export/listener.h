/* SPDX-License-Identifier: GPL-2.0-only */
/* The server's listening socket. */
#ifndef RDMA_EXPORT_LISTENER_H
#define RDMA_EXPORT_LISTENER_H

#include "base/writer.h"

/* On PORT, :PORT, IPV4:PORT or [IPV6]:PORT; the first two are loopback. Returns the socket. */
int listener_open(const char *endpoint);
/* Write the ADDRESS:PORT that @fd has, which for port 0 the kernel chose. */
void listener_describe(int fd, struct writer *out);

#endif
