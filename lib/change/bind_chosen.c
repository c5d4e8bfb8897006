// SPDX-License-Identifier: GPL-2.0-only
/*
 * Binding and unbinding the QPs of a process, a job, a cgroup or a whole port. These come
 * and go meanwhile, so we do what can be done, and a second run does the rest. Only a
 * process's are bound all or none.
 */
#include <stdio.h>
#include <stdlib.h>

#include "base/array.h"
#include "base/error.h"
#include "lib/change/bind.h"
#include "lib/change/chosen_qps.h"

/* So many new sets in a row are refused only when there are none left. */
#define MAX_REFUSED_SETS 16

struct work {
	struct session *session;
	const struct scope *port;
	struct sink *sink;
	struct chosen_qps qps;

	bool is_all_or_none;
	struct binding *made; /* for that case */
	size_t made_count;

	size_t failures, refused_sets;
	struct binding failed; /* the first */
	int failed_with;
};

/* Of the chosen QPs. */
struct run {
	const struct chosen_qp *first, *end;
};

static struct binding binding_of(const struct work *work, const struct chosen_qp *qp, u64 cntn)
{
	return (struct binding){ work->session, work->port->device, work->port->port, qp->lqpn,
				 cntn };
}

/* Take off the front of @rest, which is not empty, the QPs of one group or even one set. */
static struct run next_run(struct run *rest, bool of_one_set)
{
	const struct chosen_qp *first = rest->first;

	while (rest->first < rest->end && rest->first->group == first->group &&
	       (!of_one_set || rest->first->set == first->set))
		rest->first++;
	return (struct run){ first, rest->first };
}

static struct set_report report_on(const struct work *work, const struct chosen_qp *qp, u64 cntn)
{
	struct set_report report = set_report_empty(work->port, cntn);

	if (qp->group)
		report.owner = qp->group->owner;
	return report;
}

/* Returns @err if the other QPs would fare no better. */
static int note_failure(struct work *work, const struct binding *binding, int err)
{
	if (err == -EPERM || err == -ENODEV)
		return err;
	if ((err == -ENOENT && binding_qp_is_gone(binding)) || work->failures++)
		return 0;
	work->failed = *binding;
	work->failed_with = err;
	return 0;
}

static int explain_failures(const struct work *work, int (*why)(const struct binding *, int))
{
	char cause[MESSAGE_SIZE];
	const int err = work->failures ? why(&work->failed, work->failed_with) : 0;

	if (!err || work->failures == 1)
		return err;
	snprintf(cause, sizeof(cause), "%s", error_reason());
	return error_set(-err, "%s; %zu QPs in all were refused", cause, work->failures);
}

/* The kernel refuses a QP that is in one just as it does when it has no set left. */
static bool has_unreadable_set(const struct work *work)
{
	const struct known_set *set;

	for (size_t cursor = 0; (set = map_next(&work->qps.sets, &cursor));)
		if (!set->size)
			return true;
	return false;
}

static int note_refused_bind(struct work *work, const struct binding *binding, int refusal)
{
	const int err = note_failure(work, binding, refusal);

	work->refused_sets += refusal == -ENOMEM && binding->cntn == VALUE_UNKNOWN &&
			      !has_unreadable_set(work);
	if (err || !work->failures)
		return err;
	if (work->refused_sets == MAX_REFUSED_SETS)
		warning("the remaining QPs were not tried");
	return work->is_all_or_none || work->refused_sets == MAX_REFUSED_SETS ?
		       explain_failures(work, binding_why_not_made) :
		       0;
}

static int note_bind(struct work *work, const struct binding *binding)
{
	struct binding *slot = work->is_all_or_none ? array_add(work->made, work->made_count) :
						      NULL;

	work->refused_sets = 0;
	if (slot)
		*slot = *binding;
	return slot || !work->is_all_or_none ? 0 : -ENOMEM;
}

/* Bind QPs from the front of @unbound until the set is full, or has gone with its last QP. */
static int fill_set(struct work *work, struct set_report *report, struct run *unbound)
{
	int err = 0;

	for (; !err && unbound->first < unbound->end && report->added + report->kept < SET_MAX_QPS;
	     unbound->first++) {
		struct binding binding = binding_of(work, unbound->first, report->cntn);
		const int refusal = binding_make(&binding);

		if (refusal == -ENOENT && binding_set_is_gone(&binding))
			break;
		if (refusal)
			err = note_refused_bind(work, &binding, refusal);
		else
			err = note_bind(work, &binding) ?:
				      set_report_add(report, binding.lqpn, unbound->first->state);
		report->cntn = binding.cntn;
	}
	return err;
}

static int finish_set(struct work *work, struct set_report *report, int err)
{
	if (!err && report->cntn != VALUE_UNKNOWN)
		err = set_report_put(report, work->sink);
	free(report->waiting.list);
	return err;
}

/* A set that has others' QPs too, or that the kernel made for its own ends, gets no more. */
static int keep_set(struct work *work, struct run members, struct run *unbound)
{
	const struct known_set *set = members.first->set;
	struct set_report report = report_on(work, members.first, set->cntn);
	int err = 0;

	for (const struct chosen_qp *qp = members.first; qp < members.end && !err; qp++)
		err = set_report_keep(&report, qp->lqpn,
				      set->is_manual ? qp->state : VALUE_UNKNOWN);
	if (set->size > report.kept)
		warning("counter %u also counts %llu QPs of others", set->cntn,
			set->size - report.kept);
	if (!err && set->is_manual && set->size == report.kept)
		err = fill_set(work, &report, unbound);
	return finish_set(work, &report, err);
}

static int bind_group(struct work *work, struct run group)
{
	struct run unbound = { group.end, group.end };
	int err = 0;

	while (unbound.first > group.first && !unbound.first[-1].set)
		unbound.first--;
	group.end = unbound.first;
	while (!err && group.first < group.end)
		err = keep_set(work, next_run(&group, true), &unbound);
	while (!err && unbound.first < unbound.end) {
		struct set_report report = report_on(work, unbound.first, VALUE_UNKNOWN);

		err = finish_set(work, &report, fill_set(work, &report, &unbound));
	}
	return err;
}

static void warn_of_unowned(const struct work *work)
{
	if (work->qps.unowned)
		warning("QPs whose owner is unknown are left as they are: %zu", work->qps.unowned);
}

static int bind_groups(struct work *work, const struct qp_choice *choice)
{
	const struct chosen_qps *qps = &work->qps;
	int err = 0;

	warn_of_unowned(work);
	if (qps->portless)
		warning("QPs that have no port yet can be bound only later: %zu", qps->portless);
	if (!qps->count && !choice->all && (choice->pid || !qps->portless))
		return refuse_empty_choice(work->session, work->port, choice);
	if (!qps->count) {
		warn_without_qp_counters(work->session, work->port->device, "a bind");
		return 0;
	}
	for (struct run rest = { qps->list, qps->list + qps->count };
	     !err && rest.first < rest.end;) {
		const struct run group = next_run(&rest, false);

		err = group.first->group ? bind_group(work, group) : 0;
	}
	return err ?: explain_failures(work, binding_why_not_made);
}

int counter_bind_chosen(struct session *session, const struct scope *port,
			const struct qp_choice *choice, struct sink *sink)
{
	struct work work = { session, port, sink, .is_all_or_none = choice->pid };
	int err = binding_check_mode(session, port);

	err = err ?: chosen_qps_read(session, port, choice, &work.qps);
	err = err ?: bind_groups(&work, choice);
	if (err)
		bindings_undo(work.made, work.made_count);
	free(work.made);
	chosen_qps_free(&work.qps);
	return err;
}

/* If the kernel cannot tell the set's QPs, @qps are guesses. */
static int unbind_from(struct work *work, const struct known_set *set, struct run qps)
{
	struct set_report report = report_on(work, qps.first, set->cntn);
	int err = 0;

	report.added = report.kept = VALUE_UNKNOWN;
	report.removed = 0;
	for (const struct chosen_qp *qp = qps.first; qp < qps.end && !err; qp++) {
		const struct binding binding = binding_of(work, qp, set->cntn);
		const int refusal = binding_break(&binding);

		report.removed += !refusal;
		if (refusal && (set->size || refusal != -EINVAL))
			err = note_failure(work, &binding, refusal);
	}
	return err ?: report.removed ? set_report_put(&report, work->sink) : 0;
}

static int unbind_run(struct work *work, struct run qps)
{
	const struct known_set *set = qps.first->set;
	int err = 0;

	if (set)
		return unbind_from(work, set, qps);
	for (size_t cursor = 0; !err && (set = map_next(&work->qps.sets, &cursor));)
		err = set->size ? 0 : unbind_from(work, set, qps);
	return err;
}

static int unbind_groups(struct work *work, const struct qp_choice *choice)
{
	const struct chosen_qps *qps = &work->qps;
	int err;

	if (!choice->all && qps->sets.count)
		warn_of_unowned(work);
	if (!qps->count || !qps->sets.count)
		return 0;
	/* Or else a wrong guess could not be told from a refusal. */
	err = binding_check_mode(work->session, work->port);
	for (struct run rest = { qps->list, qps->list + qps->count };
	     !err && rest.first < rest.end;)
		err = unbind_run(work, next_run(&rest, true));
	return err ?: explain_failures(work, binding_why_not_broken);
}

int counter_unbind_chosen(struct session *session, const struct scope *port,
			  const struct qp_choice *choice, struct sink *sink)
{
	struct work work = { session, port, sink };
	const int err = chosen_qps_read(session, port, choice, &work.qps) ?:
				unbind_groups(&work, choice);

	chosen_qps_free(&work.qps);
	return err;
}
