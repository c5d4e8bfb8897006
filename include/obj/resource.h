/* SPDX-License-Identifier: GPL-2.0-only */
/* The objects that the kernel tracks on a device. */
#ifndef OBJ_RESOURCE_H
#define OBJ_RESOURCE_H

#include "obj/object.h"

struct resource {
	struct schema schema;		/* its records' data is a struct object */
	const char *const *abbreviated; /* filters that take prefixes, in order; NULL ends them */
	struct object_table table;
};

#define ABBREVIATED(...) ((const char *const[]){ __VA_ARGS__, NULL })

extern const struct resource resource_qp, resource_cm_id, resource_cq, resource_mr, resource_pd,
	resource_ctx, resource_srq, resource_qp_counter, resource_mr_counters;

/* The QPs that are bound to an object of resource_qp_counter, as ranges. */
struct value counter_set_qps(const struct object *set);
/* What a record of resource_qp_counter says was sent and received; VALUE_UNKNOWN if it does not. */
void counter_set_bytes(const struct record *set, u64 *tx_bytes, u64 *rx_bytes);

const struct field *resource_id_field(const struct resource *resource);

#endif
