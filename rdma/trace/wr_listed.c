// SPDX-License-Identifier: GPL-2.0-only
/* The QPs that netlink lists, to hold against those that `rdma trace wr` has seen. */
#include "rdma/trace/wr.h"

u64 qp_key(u32 device_index, u32 number)
{
	return (u64)device_index << 32 | number;
}

u64 listed_key(const struct object *qp)
{
	return qp_key(qp->device->index, object_number(qp, RDMA_NLDEV_ATTR_RES_LQPN));
}

int list_qps(struct trace *trace, struct sink *sink)
{
	const struct listing listing = {
		.resource = &resource_qp,
		.scope = trace->words.scope,
		.any_order = true,
	};

	return resource_list(&trace->cli->session, &listing, sink);
}
