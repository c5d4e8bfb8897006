// SPDX-License-Identifier: GPL-2.0-only
/* What the samples show of a process. It decides how many are taken, and then what is found. */
#include "health/facts.h"

/* A few are normal while connections close. */
#define MANY_QPS_IN_ERROR 16

const struct usage *sample_find(const struct usage_report *sample, u64 pid)
{
	for (size_t i = 0; i < sample->count; i++)
		if (sample->rows[i]->kind == USAGE_PROCESS && sample->rows[i]->pid == pid)
			return sample->rows[i];
	return NULL;
}

bool has_growing_objects(const struct facts *facts, const struct usage *row)
{
	for (size_t i = 1; i < facts->sample_count; i++) {
		const struct usage *before = sample_find(&facts->samples[i - 1], row->pid);
		const struct usage *after = sample_find(&facts->samples[i], row->pid);

		if (!before || !after || usage_total_objects(after) <= usage_total_objects(before))
			return false;
	}
	return true;
}

bool has_lasting_errors(const struct facts *facts, const struct usage *row)
{
	u64 least = MANY_QPS_IN_ERROR;

	/* A count that ever falls shows that the program does clean up. */
	for (size_t i = 0; i < facts->sample_count; i++) {
		const struct usage *sample = sample_find(&facts->samples[i], row->pid);

		if (!sample || sample->qps_in_error == VALUE_UNKNOWN ||
		    sample->qps_in_error < least)
			return false;
		least = sample->qps_in_error;
	}
	return true;
}
