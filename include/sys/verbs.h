/* SPDX-License-Identifier: GPL-2.0-only */
/* What only the verbs library can ask a device, since each driver opens differently. */
#ifndef SYS_VERBS_H
#define SYS_VERBS_H

#include "base/types.h"

struct device_limits {
	u64 pd, cq, qp, mr, srq;
};

/* Opens the device for a moment. If it cannot, it warns and leaves @limits alone. */
void verbs_device_limits(const char *device, struct device_limits *limits);

#endif
