// SPDX-License-Identifier: GPL-2.0-only
/*
 * sim_query PID FD
 *
 * Borrows another process's command FD, and prints as JSON what rdma_sim says
 * about its context and PDs.
 */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/pidfd.h>

#include "common/support.h"
#include "common/uverbs_call.h"
#include "kernel/rdma_sim_abi.h"

#define HANDLES_TRIED 64

static void print_context(int fd)
{
	uint32_t vectors = 0, ctxn = UINT32_MAX;
	uint64_t support = 0;
	struct ib_uverbs_attr attrs[] = {
		OUTPUT_ATTR(UVERBS_ATTR_QUERY_CONTEXT_NUM_COMP_VECTORS, vectors),
		OUTPUT_ATTR(UVERBS_ATTR_QUERY_CONTEXT_CORE_SUPPORT, support),
		OUTPUT_ATTR(RDMA_SIM_ATTR_QUERY_CONTEXT_RESP_CTXN, ctxn),
	};

	/* Without the driver's own attribute, and with it. */
	for (uint16_t count = 2; count <= 3; count++)
		if (uverbs_call(fd, UVERBS_OBJECT_DEVICE, UVERBS_METHOD_QUERY_CONTEXT, attrs,
				count))
			err(1, "cannot query the context");
	printf("\"ctxn\":%u,\"comp_vectors\":%u,\"core_support\":%lu", ctxn, vectors, support);
}

static void print_pds(int fd)
{
	const char *separator = "";

	for (uint32_t handle = 0; handle < HANDLES_TRIED; handle++) {
		uint32_t pdn = UINT32_MAX;
		struct ib_uverbs_attr attrs[] = {
			{ .attr_id = RDMA_SIM_ATTR_QUERY_PD_HANDLE, .data = handle },
			OUTPUT_ATTR(RDMA_SIM_ATTR_QUERY_PD_RESP_PDN, pdn),
		};
		int error = uverbs_call(fd, UVERBS_OBJECT_PD, RDMA_SIM_METHOD_PD_QUERY, attrs, 2);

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
