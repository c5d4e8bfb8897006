/* SPDX-License-Identifier: GPL-2.0-only */
/* Printing a diagnosis. */
#ifndef RDMA_DOCTOR_REPORT_H
#define RDMA_DOCTOR_REPORT_H

#include "check/check.h"

struct report_options {
	bool folds;	/* many findings of one kind become one record */
	bool lists_all; /* the checks that found nothing get a record too */
};

extern const struct schema finding_schema;

/* The worst first. */
int report_put(const struct diagnosis *diagnosis, struct report_options options, struct sink *sink);

#endif
