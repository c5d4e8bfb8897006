/* SPDX-License-Identifier: GPL-2.0-only */
/* From a table of objects to a listing: choose objects, and put them in iproute2's order. */
#ifndef OBJ_LISTING_H
#define OBJ_LISTING_H

#include "obj/resource.h"
#include "record/filter.h"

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

#endif
