// SPDX-License-Identifier: GPL-2.0-only
/* Gathering the facts that take time: counters and usage, sample by sample. */
#include <stdlib.h>

#include "base/array.h"
#include "base/error.h"
#include "health/facts.h"
#include "obj/kept.h"
#include "sys/file.h"

static int add_unchecked(struct facts *facts, const char *reason)
{
	char *copy, **slot;

	for (size_t i = 0; i < facts->unchecked_count; i++)
		if (!strcmp(facts->unchecked[i], reason))
			return 0;
	copy = strdup(reason);
	slot = copy ? array_add(facts->unchecked, facts->unchecked_count) : NULL;
	if (!slot) {
		free(copy);
		return error_no_memory();
	}
	*slot = copy;
	return 0;
}

int facts_tolerate(struct facts *facts, int err)
{
	return is_refusal(err) ? add_unchecked(facts, error_reason()) : err;
}

int facts_tolerate_removal(struct facts *facts, const struct scope *scope, int err)
{
	return err == -ENODEV && !scope->device ? add_unchecked(facts, error_reason()) :
						  facts_tolerate(facts, err);
}

static int add_gap(struct facts *facts, const struct usage_gap *gap)
{
	if (gap->kind == USAGE_OWNERS)
		return facts_tolerate(
			facts,
			error_set(EOPNOTSUPP,
				  "the limits of those who hold some objects are unknown: %s",
				  gap->reason));
	/* Sizes matter only to orphans, and a host with GPUs would never be clear. */
	return gap->kind == USAGE_MR_BYTES ? 0 : add_unchecked(facts, gap->reason);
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
	const struct usage_query query = { BY_PROCESS, *scope, facts->pid, .omits_traffic = true,
					   .reuse = facts->reuse };
	struct usage_report *sample = &facts->samples[facts->sample_count];
	int err;

	if (must_see_states(facts))
		kept_forget(session);
	owners_forget(session);
	facts->sample_count++;
	err = facts_tolerate_removal(facts, scope, usage_collect(session, &query, sample));
	for (size_t i = 0; i < sample->gap_count && !err; i++)
		err = add_gap(facts, &sample->gaps[i]);
	return err ?: facts->pid ? conns_look(&facts->conns, session) : 0;
}

bool facts_want_sample(const struct facts *facts)
{
	const struct usage_report *sample = last_sample(facts);

	for (size_t i = 0; facts->sample_count < MAX_SAMPLES && i < sample->count; i++)
		if (has_growing_objects(facts, sample->rows[i]) ||
		    has_lasting_errors(facts, sample->rows[i]))
			return true;
	return facts->sample_count < 2;
}

static int take_samples(struct session *session, const struct scope *scope, struct facts *facts)
{
	struct host *host = session->host;
	int err =
		facts_tolerate_removal(facts, scope, ports_read(session, scope, &facts->first_ports)) ?:
			facts_take_sample(session, scope, facts);

	facts->interval_ns = host->interval ?: facts->interval_ns;
	while (!err && facts_want_sample(facts) && !facts->lacks_samples) {
		facts->lacks_samples = !host->wait_until(host,
							 host->now(host) + facts->interval_ns);
		if (!facts->lacks_samples)
			err = facts_take_sample(session, scope, facts);
		else if (facts->sample_count > 1)
			err = add_unchecked(
				facts,
				"the snapshot ends before a leak can be ruled out; take it without 'count'");
		else
			err = add_unchecked(
				facts,
				"leaks and error counters need more than the one frame of this snapshot");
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
			if (facts->pid || limits[kind].current)
				err = add_limit(facts, &(const struct cgroup_facts){
							       path, device, kind, limits[kind] });
	}
	return err;
}

static int gather_limits(struct session *session, struct facts *facts)
{
	const struct usage_report *sample = last_sample(facts);
	int err = 0;

	if (facts->pid) {
		memlock_read(session->host, facts->pid, &facts->memlock);
		return add_cgroup(session->host, facts, task_cgroup(&session->tasks, facts->pid));
	}
	for (size_t i = 0; i < sample->count && !err; i++)
		err = add_cgroup(session->host, facts, sample->rows[i]->cgroup);
	return err;
}

int facts_gather_setup(struct session *session, const struct scope *scope, struct facts *facts)
{
	const int err = facts_tolerate_removal(facts, scope,
					       ports_read(session, scope, &facts->last_ports));

	return err						   ?:
		       facts_gather_devices(session, scope, facts) ?:
		       facts_gather_ports(session, scope, facts);
}

/* Its files under /proc, through which we saw its /dev and /sys, go with it. */
static int check_process_lives(struct session *session, u32 pid)
{
	if (pid && file_status(session->host, &(struct stat){}, "/proc/%u/root", pid) == -ENOENT)
		return error_set(ESRCH, "process %u has ended", pid);
	return 0;
}

int facts_gather(struct session *session, const struct scope *scope, struct facts *facts)
{
	int err;

	facts->conns.detailed_pid = facts->pid;
	err = take_samples(session, scope, facts);
	err = err ?: facts_gather_setup(session, scope, facts);
	err = err ?: gather_limits(session, facts);
	if (!err && facts->pid)
		err = conns_end_host(&facts->conns, session) ?: conns_join(&facts->conns);
	facts->device = scope->device;
	kept_forget(session);
	return check_process_lives(session, facts->pid) ?:
		       err				?:
		       facts_tolerate(facts, host_take_gap(session->host));
}

void facts_free(struct facts *facts)
{
	conns_free(&facts->conns);
	while (facts->sample_count)
		usage_report_free(&facts->samples[--facts->sample_count]);
	while (facts->unchecked_count)
		free(facts->unchecked[--facts->unchecked_count]);
	free(facts->unchecked);
	ports_free(&facts->first_ports);
	ports_free(&facts->last_ports);
	gids_free(&facts->gid_tables);
	free(facts->devices);
	free(facts->ports);
	free(facts->gids);
	free(facts->cgroups);
}
