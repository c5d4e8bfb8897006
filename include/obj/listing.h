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
	bool is_timed;	/* as in struct question */
	bool tells_of_driver_qps; /* warn of those that it leaves out */
	u64 max_age; /* of a copy that may stand in for an unfiltered table; see kept.h */
};

/* All that one device has, in any order, and with the QPs that iproute2 leaves out. */
struct listing listing_of_all(struct session *session, const struct resource *resource,
			      const struct device *device);

/*
 * An object that exists from start to end is put exactly once. If that cannot
 * be established, all that was found is put and the listing fails. So it does,
 * after the other devices, if the kernel refuses to list one's: see is_refusal().
 */
int resource_list(struct session *session, const struct listing *listing, struct sink *sink);

#endif
