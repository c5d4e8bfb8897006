/* SPDX-License-Identifier: GPL-2.0-only */
/* How many objects of each kind a device has, and may have. */
#ifndef OBJ_SUMMARY_H
#define OBJ_SUMMARY_H

#include "obj/resource.h"

/* A record for each device, with how many objects of each kind it has, and may have. */
int resource_summary(struct session *session, const struct scope *scope, bool with_driver_qps,
		     struct sink *sink);

/* Each is VALUE_UNKNOWN where the kernel does not say. */
struct tally {
	u64 count, max;
};

int resource_tally(struct session *session, const struct device *device,
		   const struct resource *resource, bool with_driver_qps, struct tally *tally);

/* For output that leaves out the driver's own types of QP, as iproute2's does. */
void warn_of_driver_qps(struct session *session, const struct device *device);

#endif
