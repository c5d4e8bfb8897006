// SPDX-License-Identifier: GPL-2.0-only
#include "host/queried.h"
#include "lib/snapshot/keys.h"

/* cxgb4 has keys among its fields. These two are known to have none; rdma_sim is among them. */
bool driver_fields_are_safe(struct span uverbs)
{
	const u64 driver = span_number(uverbs, RDMA_NLDEV_ATTR_UVERBS_DRIVER_ID, 0);

	return driver == RDMA_DRIVER_MLX5 || driver == RDMA_DRIVER_RXE;
}

static bool may_hold_key(u16 type, bool keeps_driver_fields)
{
	switch (type) {
	case RDMA_NLDEV_ATTR_RES_RKEY:
	case RDMA_NLDEV_ATTR_RES_LKEY:
	case RDMA_NLDEV_ATTR_RES_LOCAL_DMA_LKEY:
	case RDMA_NLDEV_ATTR_RES_UNSAFE_GLOBAL_RKEY:
	case RDMA_NLDEV_ATTR_RES_RAW:
		return true;
	case RDMA_NLDEV_ATTR_DRIVER:
		return !keeps_driver_fields;
	default:
		return type >= NLDEV_ATTR_COUNT;
	}
}

static void put_mr(struct writer *writer, struct span entry)
{
	struct queried_mr mr = {};

	memcpy(&mr, entry.data, min_u64(entry.length, sizeof(mr)));
	mr.lkey = mr.rkey = VALUE_UNKNOWN;
	put_bytes(writer, &mr, sizeof(mr));
}

void put_without_keys(struct writer *writer, const struct question *question, struct span entry,
		      bool keeps_driver_fields)
{
	const struct nlattr *attr;

	if (question->source == SOURCE_QUERY && !strcmp(question->name, "mr")) {
		put_mr(writer, entry);
	} else if (question->source != SOURCE_OBJECTS) {
		put_bytes(writer, entry.data, entry.length);
	} else {
		while ((attr = span_next(&entry)))
			if (!may_hold_key(attr_type(attr), keeps_driver_fields))
				put_bytes(writer, attr, entry.data - (const char *)attr);
	}
}
