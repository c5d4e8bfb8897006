// SPDX-License-Identifier: GPL-2.0-only
/* What the doctor finds at one look. */
#include <stdlib.h>

#include "base/array.h"
#include "base/error.h"
#include "check/check.h"
#include "rdma/export/scrape.h"

static const struct metric total = { "rdma_findings", "What 'rdma doctor' finds at one look." };
static const struct metric by_check = { "rdma_check_findings",
					"The same for each check and device that has any." };

static u64 key_of(const struct finding *finding)
{
	const u64 hash = hash_bytes(finding->severity, finding->check, strlen(finding->check));

	return hash_bytes(hash, finding->subject.device, strlen(finding->subject.device));
}

static int add_findings(struct exposition *metrics, const struct diagnosis *diagnosis)
{
	u64 totals[SEVERITIES] = {}, *count;
	struct map counts = {};
	int err = 0;

	array_for_each(finding, diagnosis->findings, diagnosis->count) {
		totals[finding->severity]++;
		count = map_get_or_add(&counts, key_of(finding), sizeof(*count));
		if (count)
			++*count;
		else
			err = -ENOMEM;
	}
	for (enum severity i = 0; i < SEVERITIES; i++)
		exposition_add(metrics, &total,
			       LABEL(NULL, "severity", names_lookup(&severity_names, i)),
			       totals[i]);
	array_for_each(finding, diagnosis->findings, diagnosis->count) {
		const struct label device = { NULL, "device", finding->subject.device };
		const struct label check = { &device, "check", finding->check };

		count = map_remove(&counts, key_of(finding));
		if (count)
			exposition_add(metrics, &by_check,
				       LABEL(&check, "severity",
					     names_lookup(&severity_names, finding->severity)),
				       *count);
		free(count);
	}
	map_clear(&counts, free);
	return err;
}

/* What takes two looks is for the alerts on counters, which have all scrapes to go by. */
int collect_findings(struct scrape *scrape, const struct device *device, const struct label *labels)
{
	struct facts facts = { .reuse = REUSE_ALL };
	struct diagnosis diagnosis = {};
	int err = facts_gather(scrape->session, &(const struct scope){}, &facts);

	err = err ?: diagnose(&facts, &diagnosis) ?: add_findings(&scrape->metrics, &diagnosis);
	diagnosis_free(&diagnosis);
	facts_free(&facts);
	return err;
}
