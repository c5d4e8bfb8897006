/* SPDX-License-Identifier: GPL-2.0-only */
/* What of a host is compared: each field of its tables that neither varies nor counts. */
#ifndef RDMA_DIFF_COMPARE_H
#define RDMA_DIFF_COMPARE_H

#include "obj/session.h"
#include "rdma/diff/facets.h"

/* A field of each device, which is off on a host that lacks it. */
#define FIELD_PRESENT "present"

/* What cannot be read is not compared, and is a failure after the rest has been added. */
int compare_host(struct facets *facets, u32 host, struct session *session);

#endif
