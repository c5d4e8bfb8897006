/* SPDX-License-Identifier: GPL-2.0-only */
/* The frame of a program that runs named checks, each between two fresh endpoints. */
#ifndef TESTS_VERBS_CHECKS_H
#define TESTS_VERBS_CHECKS_H

#include "verbs_endpoint.h"

struct verbs_check {
	const char *name; /* NULL ends a table */
	enum ibv_qp_type type;
	void (*run)(void);
};

/* Takes DEVICE PEER_DEVICE CHECK... The endpoints start in INIT, with noise in their memory. */
void verbs_checks_run(int argc, char **argv, const struct verbs_check *checks, struct endpoint *a,
		      struct endpoint *b);

#endif
