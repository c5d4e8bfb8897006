// SPDX-License-Identifier: GPL-2.0-only
/* What the samples show of an owner. It decides how many are taken, and then what is found. */
#include "health/facts.h"

/* A few are normal while connections close. */
#define MANY_QPS_IN_ERROR 16

/* A kind that only one of them knows is no growth. */
static bool has_grown(const struct usage *before, const struct usage *after)
{
	for (enum usage_object kind = 0; kind < USAGE_OBJECTS; kind++)
		if (before->objects[kind] == VALUE_UNKNOWN && after->objects[kind] != VALUE_UNKNOWN)
			return false;
	return usage_total_objects(after) > usage_total_objects(before);
}

bool has_growing_objects(const struct facts *facts, const struct usage *row)
{
	for (size_t i = 1; i < facts->sample_count; i++) {
		const struct usage *before = usage_find(&facts->samples[i - 1], row);
		const struct usage *after = usage_find(&facts->samples[i], row);

		if (!before || !after || !has_grown(before, after))
			return false;
	}
	return true;
}

bool has_lasting_errors(const struct facts *facts, const struct usage *row)
{
	u64 least = MANY_QPS_IN_ERROR;

	/* A count that ever falls shows that the program does clean up. */
	for (size_t i = 0; i < facts->sample_count; i++) {
		const struct usage *sample = usage_find(&facts->samples[i], row);

		if (!sample || sample->qps_in_error == VALUE_UNKNOWN ||
		    sample->qps_in_error < least)
			return false;
		least = sample->qps_in_error;
	}
	return true;
}
