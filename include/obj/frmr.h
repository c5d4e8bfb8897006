/* SPDX-License-Identifier: GPL-2.0-only */
/* The kernel's pools of fast-registration MRs. */
#ifndef OBJ_FRMR_H
#define OBJ_FRMR_H

#include "obj/listing.h"

/* Pools have no id, so only the schema and the filters of this are of use. */
extern const struct resource resource_frmr_pools;

int frmr_list(struct session *session, const struct listing *listing, struct sink *sink);
/* Put the kernel's answer @err to a request about pools into words. */
int frmr_refusal(const struct device *device, int err);

#endif
