// SPDX-License-Identifier: GPL-2.0-only
/* Usage and QP traffic by cgroup: the largest by name, and the rest as one. */
#include "base/array.h"
#include "base/error.h"
#include "usage/usage.h"
#include "rdma/export/scrape.h"

static const struct metric info = { "rdma_cgroup_info",
				    "The job that a cgroup's path reveals; always 1." };
static const struct metric objects = { "rdma_cgroup_objects",
				       "Objects of each kind that the cgroup holds." };
static const struct metric qps_in_error = { "rdma_cgroup_qps_in_error", "Its QPs in state ERR." };
static const struct metric registered = { "rdma_cgroup_registered_bytes",
					  "The lengths of its MRs, added up." };
static const struct metric pinned = { "rdma_cgroup_pinned_bytes",
				      "VmPin of its processes that use the device." };
static const struct metric headroom = { "rdma_cgroup_headroom",
					"How many more the rdma cgroup controller allows." };
static const struct metric tx_bytes = { "rdma_cgroup_transmit_bytes_total",
					"Bytes sent, in the counter sets of its QPs." };
static const struct metric rx_bytes = { "rdma_cgroup_receive_bytes_total",
					"Bytes received, in the counter sets of its QPs." };
static const struct metric folded = { "rdma_cgroups_folded",
				      "Cgroups beyond the limit, which add up to [other]." };
static const struct metric unlisted = {
	"rdma_cgroup_unlisted_info",
	"A kind of object that the kernel would not list, so that its series are missing; always 1."
};

static const char *const resources[CGROUP_RESOURCES] = {
	[CGROUP_HANDLES] = "hca_handle",
	[CGROUP_OBJECTS] = "hca_object",
};

/* The figures that still mean something when added up over changing members. */
static void add_holdings(struct exposition *metrics, const struct usage *row,
			 const struct label *labels)
{
	for (enum usage_object kind = 0; kind < USAGE_OBJECTS; kind++)
		exposition_add(metrics, &objects, LABEL(labels, "kind", usage_object_name(kind)),
			       row->objects[kind]);
	exposition_add(metrics, &qps_in_error, labels, row->qps_in_error);
	exposition_add(metrics, &registered, labels, row->mr_bytes);
	exposition_add(metrics, &pinned, labels, row->memlock.pinned);
}

static void add_exactly(u64 *sum, u64 part)
{
	*sum = *sum == VALUE_UNKNOWN || part == VALUE_UNKNOWN ? VALUE_UNKNOWN : *sum + part;
}

static void fold(struct usage *sum, const struct usage *row)
{
	for (enum usage_object kind = 0; kind < USAGE_OBJECTS; kind++)
		add_exactly(&sum->objects[kind], row->objects[kind]);
	add_exactly(&sum->qps_in_error, row->qps_in_error);
	add_exactly(&sum->mr_bytes, row->mr_bytes);
	add_known(&sum->memlock.pinned, row->memlock.pinned);
}

static void add_job(struct exposition *metrics, const struct job *job, const struct label *labels)
{
	const struct label container = { labels, "container_id", job->container };
	const struct label pod = { &container, "pod_uid", job->pod };

	if (*job->container || *job->pod || *job->slurm_job)
		exposition_add(metrics, &info, LABEL(&pod, "slurm_job", job->slurm_job), 1);
}

static const char *row_name(const struct usage *row)
{
	if (row->kind == USAGE_CGROUP)
		return row->name;
	return row->kind == USAGE_KERNEL ? "[kernel]" : "[unattributed]";
}

static void add_row(struct exposition *metrics, const struct usage *row, const struct label *device)
{
	const struct label *labels = LABEL(device, "cgroup", row_name(row));

	add_job(metrics, &row->job, labels);
	add_holdings(metrics, row, labels);
	for (enum cgroup_resource i = 0; i < CGROUP_RESOURCES; i++)
		exposition_add(metrics, &headroom, LABEL(labels, "resource", resources[i]),
			       row->cgroup_headroom[i]);
	exposition_add(metrics, &tx_bytes, labels, row->tx_bytes);
	exposition_add(metrics, &rx_bytes, labels, row->rx_bytes);
}

static void add_report(struct scrape *scrape, const struct usage_report *report,
		       const struct label *labels)
{
	struct usage other = { .memlock.pinned = VALUE_UNKNOWN };
	const u64 limit = scrape->cgroup_limit;
	u64 cgroups = 0;

	for (size_t i = 0; i < report->count; i++) {
		if (report->rows[i]->kind == USAGE_CGROUP && ++cgroups > limit)
			fold(&other, report->rows[i]);
		else
			add_row(&scrape->metrics, report->rows[i], labels);
	}
	if (cgroups > limit)
		add_holdings(&scrape->metrics, &other, LABEL(labels, "cgroup", "[other]"));
	exposition_add(&scrape->metrics, &folded, labels, max_u64(cgroups, limit) - limit);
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

int collect_cgroups(struct scrape *scrape, const struct device *device, const struct label *labels)
{
	const struct usage_query query = { BY_CGROUP, { device } };
	struct usage_report report;
	int err = usage_collect(scrape->session, &query, &report);

	/* Half a census would look like objects freed and counters reset. */
	if (!err) {
		add_report(scrape, &report, labels);
		err = add_gaps(scrape, &report, labels);
	}
	usage_report_free(&report);
	return err;
}
