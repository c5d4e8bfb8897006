/* SPDX-License-Identifier: GPL-2.0-only */
/* The objects that the kernel tracks on a device, and how to list them. */
#ifndef OBJ_RESOURCE_H
#define OBJ_RESOURCE_H

#include "obj/object.h"
#include "record/filter.h"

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

struct listing {
	const struct resource *resource;
	struct scope scope;
	struct filter filter;
	bool with_driver_qps;
	bool raw;	/* the driver's context in place of the fields, where there is one */
	bool any_order; /* not port by port, which takes a buffer */
};

/*
 * An object that exists from start to end is put exactly once. If that cannot
 * be established, all that was found is put and the listing fails. So it does,
 * after the other devices, if the kernel refuses to list one's: see is_refusal().
 */
int resource_list(struct session *session, const struct listing *listing, struct sink *sink);

/* A record for each device, with how many objects of each kind it has, and may have. */
int resource_summary(struct session *session, const struct scope *scope, bool with_driver_qps,
		     struct sink *sink);

/* Each is VALUE_UNKNOWN where the kernel does not say. */
struct tally {
	u64 count, max;
};

int resource_tally(struct session *session, const struct device *device,
		   const struct resource *resource, struct tally *tally);

#endif
