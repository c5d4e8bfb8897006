// SPDX-License-Identifier: GPL-2.0-only
/* What a usage report cannot know, and why. */
#include <stdlib.h>

#include "base/array.h"
#include "base/error.h"
#include "base/writer.h"
#include "sys/capability.h"
#include "usage/usage.h"

const char *usage_add_gap(struct usage_report *report, const struct device *device,
			  enum usage_object kind, int err)
{
	struct usage_gap new = { device, kind, err == -EOPNOTSUPP }, *slot;

	array_for_each(earlier, report->gaps, report->gap_count) {
		if (strcmp(earlier->reason, error_reason()) != 0)
			continue;
		if (earlier->device == device && earlier->kind == kind)
			return earlier->reason;
		new.is_repeat = true;
	}
	new.reason = strdup(error_reason());
	slot = new.reason ? array_add(report->gaps, report->gap_count) : NULL;
	if (!slot) {
		free(new.reason);
		error_no_memory();
		return NULL;
	}
	*slot = new;
	return new.reason;
}

int usage_add_row_gap(struct usage_report *report, struct usage *row, const struct device *device,
		      enum usage_object kind, int err)
{
	row->unlisted[kind] = usage_add_gap(report, device, kind, err);
	return row->unlisted[kind] ? 0 : -ENOMEM;
}

/* Whoever has nothing else on a device has none of that kind there either. */
void usage_mark_rows(const struct usage_report *report, const struct device *device)
{
	array_for_each(gap, report->gaps, report->gap_count) {
		if (gap->device != device || gap->kind >= USAGE_LISTINGS)
			continue;
		for (size_t i = 0; i < report->count; i++)
			if (report->rows[i]->last_device == device)
				report->rows[i]->unlisted[gap->kind] = gap->reason;
	}
}

static int explain_unattributed(struct host *host, const struct usage_report *report,
				const struct usage *row)
{
	if (!usage_total_objects(row))
		return 0;
	if (row->unlisted[USAGE_OWNERS])
		return error_set(EOPNOTSUPP, "%s", row->unlisted[USAGE_OWNERS]);
	if (!in_host_pid_namespace(host))
		return error_set(EOPNOTSUPP, "their owners may lie outside this pid namespace");
	if (!has_host_capability(host, CAP_SYS_PTRACE))
		return error_set(EOPNOTSUPP,
				 "other users' open files are hidden without CAP_SYS_PTRACE");
	if (report->met_unreadable)
		return error_set(EREMOTEIO, "not all that tells of them could be read");
	return 0;
}

static int explain_no_qps(const struct usage *row)
{
	if (!row->devx_device || row->unlisted[USAGE_QP])
		return 0;
	return error_set(
		EOPNOTSUPP,
		"the kernel lists no QP of some who have MRs on %s; it never lists those made through DEVX, as by UCX",
		row->devx_device->name);
}

static void drop_partial_sums(const struct usage_report *report, struct usage *row)
{
	for (enum usage_object kind = 0; kind < USAGE_OBJECTS; kind++)
		if (row->unlisted[kind])
			row->objects[kind] = VALUE_UNKNOWN;
	if (row->unlisted[USAGE_QP])
		row->qps_in_error = VALUE_UNKNOWN;
	if (row->unlisted[USAGE_QP] || row->unlisted[USAGE_STALLS])
		row->stalled_qps = VALUE_UNKNOWN;
	if (row->unlisted[USAGE_MR] || row->unlisted[USAGE_MR_BYTES])
		row->mr_bytes = VALUE_UNKNOWN;
	if (row->unlisted[USAGE_LIMITS])
		row->cgroup_headroom[CGROUP_HANDLES] = row->cgroup_headroom[CGROUP_OBJECTS] =
			VALUE_UNKNOWN;
	if (row->pinned_is_partial)
		row->memlock.pinned = VALUE_UNKNOWN;
	if (!report->has_counter_sets || row->unlisted[USAGE_QP] || row->unlisted[USAGE_COUNTER])
		row->uncounted_qps = VALUE_UNKNOWN;
	if (!row->set_count || row->uncounted_qps)
		row->tx_bytes = row->rx_bytes = row->errors = VALUE_UNKNOWN;
}

int usage_finish_row(struct session *session, struct usage_report *report, struct usage *row)
{
	const bool is_unattributed = row->kind == USAGE_UNATTRIBUTED;
	int err = is_unattributed ? explain_unattributed(session->host, report, row) :
				    explain_no_qps(row);

	if (err && is_unattributed)
		err = usage_add_row_gap(report, row, row->last_device, USAGE_OWNERS, err);
	else if (err)
		err = usage_add_row_gap(report, row, row->devx_device, USAGE_QP, err);
	drop_partial_sums(report, row);
	return err;
}

static void warn_of_uncounted(const struct usage_report *report)
{
	u64 qps = 0;

	for (size_t i = 0; i < report->count; i++)
		if (report->rows[i]->set_count && report->rows[i]->uncounted_qps != VALUE_UNKNOWN)
			qps += report->rows[i]->uncounted_qps;
	if (qps)
		warning("some traffic is unknown, since not all QPs of its row are counted (%llu are not); see 'rdma statistic qp bind link DEV/PORT all'",
			qps);
}

void usage_warn_of_gaps(const struct usage_report *report)
{
	struct writer reasons = WRITER_TO_MEMORY;

	array_for_each(gap, report->gaps, report->gap_count) {
		if (gap->is_repeat || gap->kind == USAGE_OWNERS || gap->kind == USAGE_STALLS)
			continue;
		if (gap->kind >= USAGE_LISTINGS)
			warning("%s", gap->reason);
		else
			put_format(&reasons, "%s%s", reasons.length ? "; " : "", gap->reason);
	}
	if (reasons.length)
		warning("who holds some objects is unknown: %s", writer_string(&reasons));
	writer_free(&reasons);
	warn_of_uncounted(report);
}
