// SPDX-License-Identifier: GPL-2.0-only
/* What a usage report cannot know, since the kernel would not list it. */
#include <stdlib.h>

#include "base/array.h"
#include "base/error.h"
#include "base/writer.h"
#include "usage/usage.h"

int usage_add_gap(struct usage_report *report, const struct device *device, enum usage_object kind,
		  int err)
{
	struct usage_gap new = { device, kind, err == -EOPNOTSUPP,
				 .reason = strdup(error_reason()) };
	struct usage_gap *slot = new.reason ? array_add(report->gaps, report->gap_count) : NULL;

	if (!slot) {
		free(new.reason);
		return error_no_memory();
	}
	for (const struct usage_gap *earlier = report->gaps; earlier < slot; earlier++)
		new.is_repeat |= !strcmp(earlier->reason, new.reason);
	*slot = new;
	return 0;
}

/* Whoever has nothing else on a device has none of that kind there either. */
void usage_mark_rows(const struct usage_report *report, const struct device *device,
		     bool has_counter_sets)
{
	array_for_each(gap, report->gaps, report->gap_count) {
		for (size_t i = 0; gap->device == device && i < report->count; i++) {
			struct usage *row = report->rows[i];

			if (row->last_device != device)
				continue;
			row->unlisted[gap->kind] = gap->reason;
			row->traffic_is_partial |= gap->kind == USAGE_COUNTER ||
						   (gap->kind == USAGE_QP && has_counter_sets);
		}
	}
}

void usage_drop_partial_sums(struct usage *row)
{
	for (enum usage_object kind = 0; kind < USAGE_OBJECTS; kind++)
		if (row->unlisted[kind])
			row->objects[kind] = VALUE_UNKNOWN;
	if (row->unlisted[USAGE_QP])
		row->qps_in_error = VALUE_UNKNOWN;
	if (row->unlisted[USAGE_MR])
		row->mr_bytes = VALUE_UNKNOWN;
	if (row->traffic_is_partial)
		row->tx_bytes = row->rx_bytes = VALUE_UNKNOWN;
}

void usage_warn_of_gaps(const struct usage_report *report)
{
	struct writer reasons = WRITER_TO_MEMORY;

	array_for_each(gap, report->gaps, report->gap_count)
		if (!gap->is_repeat)
			put_format(&reasons, "%s%s", reasons.length ? "; " : "", gap->reason);
	if (report->gap_count)
		warning("who holds some objects is unknown: %s", writer_string(&reasons));
	writer_free(&reasons);
}
