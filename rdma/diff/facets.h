/* SPDX-License-Identifier: GPL-2.0-only */
/* For each field of each subject, the values that hosts have, and which hosts have each. */
#ifndef RDMA_DIFF_FACETS_H
#define RDMA_DIFF_FACETS_H

#include "base/map.h"
#include "record/record.h"

struct variant {
	const struct facet *facet;
	bool is_present;
	struct item item; /* a number or a text */
	u32 *hosts;	  /* their numbers, rising */
	size_t host_count;
};

struct facet {
	char *subject, *field;
	struct variant **variants; /* in order of appearance */
	size_t variant_count;
	size_t host_count; /* that have the subject at all */
	u32 last_host;
};

/* Zeroed, it is empty. */
struct facets {
	struct facet **list; /* in order of appearance */
	size_t count;
	struct map by_name, variants;
};

/* @item is NULL if the field is absent. For one value, @host never falls. */
int facets_add(struct facets *facets, u32 host, const char *subject, const char *field,
	       const struct item *item);
/* The most common; of equals, the first. */
const struct variant *facet_usual(const struct facet *facet);
void facets_free(struct facets *facets);

#endif
