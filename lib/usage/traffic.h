/* SPDX-License-Identifier: GPL-2.0-only */
/* One device's QP counter sets, charged to the rows that hold their QPs. */
#ifndef LIB_USAGE_TRAFFIC_H
#define LIB_USAGE_TRAFFIC_H

#include "usage/usage.h"

/* Set @rows and @device, and zero the rest. */
struct traffic {
	struct usage_rows *rows;
	const struct device *device;
	struct sink sink;
	struct map sets, set_of_qp; /* by cntn and by lqpn */
	struct held_qp *qps;
	size_t qp_count;
};

/* In this order. A failure to list the sets is returned as it is. */
int traffic_read_sets(struct traffic *traffic);
int traffic_add_qp(struct traffic *traffic, const struct object *qp, struct usage *row);
int traffic_charge(struct traffic *traffic);
void traffic_free(struct traffic *traffic);

#endif
