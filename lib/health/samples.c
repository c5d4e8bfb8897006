// SPDX-License-Identifier: GPL-2.0-only
/* Gathering who holds what, sample by sample, and the limits of their cgroups. */
#include <stdlib.h>

#include "base/array.h"
#include "base/error.h"
#include "lib/health/gather.h"
#include "obj/kept.h"

static int add_gap(struct facts *facts, const struct usage_gap *gap)
{
	if (gap->kind == USAGE_OWNERS)
		return facts_note(facts,
				  "the limits of those who hold some objects are unknown: %s",
				  gap->reason);
	/* Sizes matter only to orphans, and a host with GPUs would never be clear. */
	return gap->kind == USAGE_MR_BYTES ? 0 : facts_note(facts, "%s", gap->reason);
}

/* States change while counts do not. */
static bool must_see_states(const struct facts *facts)
{
	for (size_t i = 0; facts->sample_count && i < last_sample(facts)->count; i++)
		if (has_lasting_errors(facts, last_sample(facts)->rows[i]))
			return true;
	return false;
}

int facts_take_sample(struct session *session, const struct scope *scope, struct facts *facts)
{
	const struct usage_query query = { BY_PROCESS, *scope, facts_only_pid(facts),
					   .omits_traffic = true, .reuse = facts->reuse };
	struct usage_report *sample = &facts->samples[facts->sample_count];
	int err;

	if (must_see_states(facts))
		kept_forget(session);
	owners_forget(session);
	facts->sample_count++;
	err = facts_tolerate_removal(facts, scope, usage_collect(session, &query, sample));
	for (size_t i = 0; i < sample->gap_count && !err; i++)
		err = add_gap(facts, &sample->gaps[i]);
	return err ?: facts->process_count ? conns_look(&facts->conns, session) : 0;
}

bool facts_want_sample(const struct facts *facts)
{
	const struct usage_report *sample = last_sample(facts);

	for (size_t i = 0; facts->sample_count < MAX_SAMPLES && i < sample->count; i++)
		if (facts_cover(facts, sample->rows[i]->pid) &&
		    (has_growing_objects(facts, sample->rows[i]) ||
		     has_lasting_errors(facts, sample->rows[i])))
			return true;
	return facts->sample_count < 2;
}

static int note_lack_of_time(struct facts *facts)
{
	facts->topic = TOPIC_TIME;
	if (facts->sample_count > 1)
		return facts_note(
			facts,
			"the snapshot ends before a leak can be ruled out; take it without 'count'");
	return facts_note(facts,
			  "leaks and error counters need more than the one frame of this snapshot");
}

int gather_samples(struct session *session, const struct scope *scope, struct facts *facts)
{
	struct host *host = session->host;
	int err;

	facts->lacks_samples = !facts->interval_ns;
	if (facts->lacks_samples)
		return facts_take_sample(session, scope, facts);
	facts->interval_ns = host->interval ?: facts->interval_ns;
	facts->conns.detailed_pid = facts_only_pid(facts);
	err = facts_read_ports(session, scope, facts, &facts->first_ports);
	err = err ?: facts_take_sample(session, scope, facts);
	while (!err && facts_want_sample(facts)) {
		facts->lacks_samples = !host->wait_until(host,
							 host->now(host) + facts->interval_ns);
		if (facts->lacks_samples)
			return facts_tolerate(facts, host_take_gap(host)) ?:
									    note_lack_of_time(facts);
		err = facts_take_sample(session, scope, facts);
	}
	return err;
}

static bool is_same_limit(const struct cgroup_facts *a, const struct cgroup_facts *b)
{
	return a->device == b->device && a->resource == b->resource &&
	       a->limit.path_length == b->limit.path_length &&
	       !strncmp(a->path, b->path, a->limit.path_length);
}

static int add_limit(struct facts *facts, const struct cgroup_facts *limit)
{
	struct cgroup_facts *slot;

	if (limit->limit.headroom == VALUE_UNLIMITED)
		return 0;
	for (size_t i = 0; i < facts->cgroup_count; i++)
		if (is_same_limit(&facts->cgroups[i], limit))
			return 0;
	slot = array_add(facts->cgroups, facts->cgroup_count);
	if (!slot)
		return -ENOMEM;
	*slot = *limit;
	return 0;
}

static int add_cgroup(struct host *host, struct facts *facts, const char *path)
{
	struct cgroup_limit limits[CGROUP_RESOURCES];
	int err = 0;

	for (size_t i = 0; path && i < facts->device_count && !err; i++) {
		const struct device *device = facts->devices[i].device;

		err = facts_tolerate(facts, cgroup_limits_read(host, path, device->name, limits));
		/* A limit of 0 on a device that nobody wants is a policy, not a fault. */
		for (enum cgroup_resource kind = 0; kind < CGROUP_RESOURCES && !err; kind++)
			if (facts->process_count || limits[kind].current)
				err = add_limit(facts, &(const struct cgroup_facts){
							       path, device, kind, limits[kind] });
	}
	return err;
}

int gather_cgroups(struct session *session, const struct scope *scope, struct facts *facts)
{
	const struct usage_report *sample = last_sample(facts);
	int err = 0;

	array_for_each(process, facts->processes, facts->process_count)
		err = err   ?:
			      add_cgroup(session->host, facts,
					 task_cgroup(&session->tasks, process->pid));
	for (size_t i = 0; !facts->process_count && i < sample->count && !err; i++)
		err = add_cgroup(session->host, facts, sample->rows[i]->cgroup);
	return err;
}
