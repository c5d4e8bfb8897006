// SPDX-License-Identifier: GPL-2.0-only
/*
 * sim_query PID FD
 *
 * Borrows another process's command FD, and prints as JSON what rdma_sim says
 * about its context and PDs.
 */
#include <errno.h>
#include <rdma/ib_user_ioctl_verbs.h>
#include <rdma/rdma_user_ioctl_cmds.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/pidfd.h>

#include "common/verbs_endpoint.h"
#include "kernel/rdma_sim_abi.h"

#define MAX_ATTRS 3
#define HANDLES_TRIED 64
#define OUTPUT(id, variable)                                                               \
	{                                                                                  \
		.attr_id = (id), .len = sizeof(variable), .data = (uintptr_t) & (variable) \
	}

static int call(int fd, uint16_t object, uint16_t method, const struct ib_uverbs_attr *attrs,
		uint16_t count)
{
	union {
		struct ib_uverbs_ioctl_hdr hdr;
		char room[sizeof(struct ib_uverbs_ioctl_hdr) + MAX_ATTRS * sizeof(*attrs)];
	} request = { .hdr = { .length = sizeof(request.hdr) + count * sizeof(*attrs),
			       .object_id = object,
			       .method_id = method,
			       .num_attrs = count,
			       .driver_id = RDMA_DRIVER_RXE } };

	memcpy(request.room + sizeof(request.hdr), attrs, count * sizeof(*attrs));
	return ioctl(fd, RDMA_VERBS_IOCTL, &request) ? errno : 0;
}

static void print_context(int fd)
{
	uint32_t vectors = 0, ctxn = UINT32_MAX;
	uint64_t support = 0;
	const struct ib_uverbs_attr attrs[] = {
		OUTPUT(UVERBS_ATTR_QUERY_CONTEXT_NUM_COMP_VECTORS, vectors),
		OUTPUT(UVERBS_ATTR_QUERY_CONTEXT_CORE_SUPPORT, support),
		OUTPUT(RDMA_SIM_ATTR_QUERY_CONTEXT_RESP_CTXN, ctxn),
	};

	/* Without the driver's own attribute, and with it. */
	for (uint16_t count = 2; count <= 3; count++)
		if (call(fd, UVERBS_OBJECT_DEVICE, UVERBS_METHOD_QUERY_CONTEXT, attrs, count))
			err(1, "cannot query the context");
	printf("\"ctxn\":%u,\"comp_vectors\":%u,\"core_support\":%lu", ctxn, vectors, support);
}

static void print_pds(int fd)
{
	const char *separator = "";

	for (uint32_t handle = 0; handle < HANDLES_TRIED; handle++) {
		uint32_t pdn = UINT32_MAX;
		const struct ib_uverbs_attr attrs[] = {
			{ .attr_id = RDMA_SIM_ATTR_QUERY_PD_HANDLE, .data = handle },
			OUTPUT(RDMA_SIM_ATTR_QUERY_PD_RESP_PDN, pdn),
		};
		int error = call(fd, UVERBS_OBJECT_PD, RDMA_SIM_METHOD_PD_QUERY, attrs, 2);

		/* The handle is free, or that of another type. */
		if (error == ENOENT || error == EINVAL)
			continue;
		EXPECT(!error);
		printf("%s%u", separator, pdn);
		separator = ",";
	}
}

int main(int argc, char **argv)
{
	int fd;

	if (argc != 3)
		errx(2, "usage: sim_query PID FD");
	fd = pidfd_getfd(pidfd_open(atoi(argv[1]), 0), atoi(argv[2]), 0);
	if (fd < 0)
		err(1, "cannot borrow the FD");
	printf("{");
	print_context(fd);
	printf(",\"pdns\":[");
	print_pds(fd);
	puts("]}");
	return 0;
}
