// SPDX-License-Identifier: GPL-2.0-only
#include "host/question.h"

u64 object_table_id(const struct object_table *table, struct span attrs)
{
	const u64 id = span_number(attrs, table->id_attr, ID_END);

	/* Every port has its own QPs 0 and 1. The kernel keeps 8 bits of the port. */
	if (table->command == RDMA_NLDEV_CMD_RES_QP_GET && id <= 1 &&
	    span_number(attrs, RDMA_NLDEV_ATTR_RES_TYPE, QP_TYPE_DRIVER) <= QP_TYPE_GSI)
		return (u32)(id | span_number(attrs, RDMA_NLDEV_ATTR_PORT_INDEX, 0) << 24);
	return id;
}
