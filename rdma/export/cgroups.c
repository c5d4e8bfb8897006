// SPDX-License-Identifier: GPL-2.0-only
/* Usage and QP traffic by cgroup or by job: the largest by name, and the rest as one. */
#include <stdlib.h>

#include "base/array.h"
#include "base/error.h"
#include "usage/usage.h"
#include "rdma/export/scrape.h"

static const struct metric info = { "rdma_cgroup_info",
				    "The job that a cgroup's path reveals; always 1." };
static const struct metric folded = { "rdma_cgroups_folded",
				      "Cgroups beyond the limit, which add up to [other]." };
static const struct metric unlisted = {
	"rdma_cgroup_unlisted_info",
	"What is unknown, such as a kind that the kernel would not list, so that its series are missing; always 1."
};

static void add_job(struct exposition *metrics, const struct job *job, const struct label *labels)
{
	const struct label container = { labels, "container_id", job->container };
	const struct label pod = { &container, "pod_uid", job->pod };

	if (*job->container || *job->pod || *job->slurm_job)
		exposition_add(metrics, &info, LABEL(&pod, "slurm_job", job->slurm_job), 1);
}

static bool is_of_processes(const struct usage *row)
{
	return row->kind == USAGE_CGROUP || row->kind == USAGE_JOB;
}

static const char *row_name(const struct usage *row)
{
	if (is_of_processes(row))
		return row->name;
	return row->kind == USAGE_KERNEL ? "[kernel]" : "[unattributed]";
}

static void add_row(struct exposition *metrics, const struct usage *row, const struct label *device)
{
	const struct label *labels = LABEL(device, "cgroup", row_name(row));

	add_job(metrics, &row->job, labels);
	exposition_add_record(metrics, &(const struct record){ &usage_schema, row }, labels);
}

static int add_report(struct scrape *scrape, const struct usage_report *report,
		      const struct label *labels)
{
	struct record *others = calloc(report->count + 1, sizeof(*others));
	size_t cgroups = 0, count = 0;

	if (!others)
		return error_no_memory();
	for (size_t i = 0; i < report->count; i++) {
		if (is_of_processes(report->rows[i]) && ++cgroups > scrape->cgroup_limit)
			others[count++] = (struct record){ &usage_schema, report->rows[i] };
		else
			add_row(&scrape->metrics, report->rows[i], labels);
	}
	exposition_add_sum(&scrape->metrics, others, count, LABEL(labels, "cgroup", "[other]"));
	exposition_add(&scrape->metrics, &folded, labels, count);
	free(others);
	return 0;
}

/* What the kernel or the driver simply lacks is no failure to raise an alert for. */
static int add_gaps(struct scrape *scrape, const struct usage_report *report,
		    const struct label *labels)
{
	int err = 0;

	array_for_each(gap, report->gaps, report->gap_count) {
		const struct label kind = { labels, "kind", usage_object_name(gap->kind) };

		exposition_add(&scrape->metrics, &unlisted, LABEL(&kind, "reason", gap->reason), 1);
		if (!gap->is_lasting)
			err = error_set(EREMOTEIO, "%s", gap->reason);
	}
	return err;
}

/* A second look would move a snapshot on from its first frame, of which all other series tell. */
static bool shows_stalls(const struct scrape *scrape)
{
	return scrape->cgroup_limit && !scrape->session->host->interval;
}

int look_for_stalls(struct scrape *scrape)
{
	const struct scope all = {};

	if (!shows_stalls(scrape))
		return 0;
	return scrape->is_served ? stalls_update(&scrape->stalls, scrape->session, &all) :
				   stalls_measure(&scrape->stalls, scrape->session, &all);
}

int collect_cgroups(struct scrape *scrape, const struct device *device, const struct label *labels)
{
	const struct usage_query query = {
		scrape->is_by_job ? BY_JOB : BY_CGROUP,
		{ device },
		.reuse = scrape->stalls.has_copies ? REUSE_QPS : REUSE_NONE,
		.judge = shows_stalls(scrape) ? stalls_judge : NULL,
		.judge_context = &scrape->stalls,
	};
	struct usage_report report;
	int err = usage_collect(scrape->session, &query, &report);

	/* Half a report would look like objects freed and counters reset. */
	err = err ?: add_report(scrape, &report, labels) ?: add_gaps(scrape, &report, labels);
	usage_report_free(&report);
	return err;
}
