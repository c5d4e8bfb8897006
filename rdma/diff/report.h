/* SPDX-License-Identifier: GPL-2.0-only */
/* Differences as records: the few hosts against the usual. */
#ifndef RDMA_DIFF_REPORT_H
#define RDMA_DIFF_REPORT_H

#include "rdma/diff/facets.h"

extern const struct schema difference_schema;

/* A record for each value but the usual one. @names are those of the hosts, by number. */
int report_facet(const struct facet *facet, const char *const *names, struct sink *sink);

#endif
