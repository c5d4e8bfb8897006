/* SPDX-License-Identifier: GPL-2.0-only */
/* What the kernel says of a device. */
#ifndef OBJ_DEVICE_H
#define OBJ_DEVICE_H

#include <sys/types.h>

#include "obj/object.h"

extern const struct schema device_schema;

/* "ib", "roce", "iw", "opa" or "usnic"; NULL if the kernel does not say. */
const char *device_protocol(const struct device *device);
bool device_speaks(const struct device *device, const char *protocol);
bool device_is_sim(const struct device *device);
/* Such a one serves only the subnet manager, on ports that another device has too. */
bool device_is_smi(const struct device *device);
int device_list(struct session *session, const struct scope *scope, struct sink *sink);

int device_uverbs(struct session *session, const struct device *device, struct uverbs_node *node);

/* Each is empty if the driver does not say. */
struct board {
	char id[128], hca_type[128];
};

void board_read(const struct session *session, const struct device *device, struct board *board);

struct device_limits {
	u64 pd, cq, qp, mr, srq;
	u64 cqe, qp_wr, sge, srq_wr, srq_sge,
		mr_size; /* of one object; older snapshots lack them */
};

/* Opens the device for a moment. If it cannot, that is a refusal, and @limits stay as they are. */
int device_read_limits(struct session *session, const struct device *device,
		       struct device_limits *limits);

#endif
