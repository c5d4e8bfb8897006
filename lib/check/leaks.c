// SPDX-License-Identifier: GPL-2.0-only
/* Does anyone hold objects that they should have let go? */
#include "base/clock.h"
#include "lib/check/checks.h"

static double seconds_watched(const struct facts *facts)
{
	return (double)facts->interval_ns * (facts->sample_count - 1) / NS_PER_SECOND;
}

bool check_qps_in_error(const struct usage *row, struct diagnosis *out)
{
	const struct facts *facts = out->facts;

	if (!has_lasting_errors(facts, row))
		return true;
	found(out, SEVERITY_WARNING,
	      "%llu of its %llu QPs are in state ERR, and their number did not fall in %.1f s; QPs of dead peers stay until it destroys them",
	      row->qps_in_error, row->objects[USAGE_QP], seconds_watched(facts));
	spare_node(out);
	figure(out, "qps_in_error", row->qps_in_error);
	if (row->kind == USAGE_PROCESS)
		advise(out,
		       "restart it, or have it destroy them; they are: rdma resource show qp pid %llu state ERR",
		       row->pid);
	else if (row->kind == USAGE_KERNEL)
		advise(out,
		       "see what the module says in dmesg; they are: rdma resource show qp comm %s state ERR",
		       row->name);
	else
		advise(out,
		       "as root on the host, find their owner: rdma resource show qp state ERR count by owner,tgid");
	return true;
}

bool check_growth(const struct usage *row, struct diagnosis *out)
{
	const struct facts *facts = out->facts;

	if (!has_growing_objects(facts, row))
		return true;
	found(out, SEVERITY_WARNING,
	      "its objects grew in each of %zu intervals, from %llu to %llu in %.1f s",
	      facts->sample_count - 1, usage_total_objects(usage_find(&facts->samples[0], row)),
	      usage_total_objects(row), seconds_watched(facts));
	spare_node(out);
	figure(out, "objects", usage_total_objects(row));
	if (row->kind == USAGE_PROCESS)
		advise(out,
		       "unless it is still starting, it leaks; see which kind: rdma usage pid %llu",
		       row->pid);
	else
		advise(out, "unless it is still connecting, it leaks; see which kind: rdma usage");
	return true;
}

static bool has_unattributed_memory_objects(const struct usage_report *sample)
{
	for (size_t i = 0; i < sample->count; i++) {
		const struct usage *row = sample->rows[i];

		for (enum usage_object kind = 0; kind < USAGE_OBJECTS; kind++)
			if (row->kind == USAGE_UNATTRIBUTED && kind != USAGE_CM_ID &&
			    row->objects[kind] && !row->unlisted[kind])
				return true;
	}
	return false;
}

/*
 * A process that is exiting looks the same, but not in two samples. Without the
 * contexts, so does one that lives on after the thread that made its objects.
 */
bool check_orphans(const struct usage *row, struct diagnosis *out)
{
	const struct facts *facts = out->facts;
	const struct usage *before = usage_find(&facts->samples[0], row);
	/* What it had registered itself would show in its own VmPin. */
	const bool is_foreign = row->mr_bytes && !row->memlock.pinned;
	const bool is_own = row->memlock.pinned && row->memlock.pinned != VALUE_UNKNOWN;

	if (is_own || row->mr_bytes == VALUE_UNKNOWN || (row->unlisted[USAGE_CTX] && !is_foreign))
		return true;
	if (row->kind == USAGE_UNATTRIBUTED && !row->unlisted[USAGE_OWNERS] &&
	    has_unattributed_memory_objects(&facts->samples[0]) &&
	    has_unattributed_memory_objects(last_sample(facts))) {
		found(out, SEVERITY_WARNING,
		      "%llu objects with %llu registered bytes have outlived their creators",
		      usage_total_objects(row), row->mr_bytes);
		spare_node(out);
		figure(out, "objects", usage_total_objects(row));
		figure(out, "mr_bytes", row->mr_bytes);
		advise(out,
		       "end the processes that inherited the device: fuser -v /dev/infiniband/uverbs*");
	} else if (before && before->inferred && row->inferred == usage_total_objects(row)) {
		found(out, is_foreign ? SEVERITY_WARNING : SEVERITY_NOTE,
		      "it keeps alive %llu objects with %llu registered bytes, whose creator has exited",
		      row->inferred, row->mr_bytes);
		spare_node(out);
		figure(out, "objects", row->inferred);
		figure(out, "mr_bytes", row->mr_bytes);
		advise(out, "if it inherited them by accident: kill %llu", row->pid);
	}
	return true;
}
