// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <string.h>

#include "base/error.h"
#include "base/writer.h"
#include "loader/bpf_measures.h"

#define for_each_measure(measure, measures) \
	for (const struct probe_measure *(measure) = (measures)->list; (measure)->what; (measure)++)

/* The next hook of "a|b|c", or NULL after the last. */
static struct hook *next_alternative(const struct measures *measures, const char **rest)
{
	const char *name = *rest + strspn(*rest, "|");
	const size_t length = strcspn(name, "|");

	*rest = name + length;
	return length ? hooks_find(&measures->hooks, name, length) : NULL;
}

/* Why the first has failed if all have, or else NULL. */
static const char *failure_of_all(const struct measures *measures, const char *alternatives)
{
	const char *failure = NULL;

	for (const struct hook *hook; (hook = next_alternative(measures, &alternatives));) {
		if (!*hook->failure)
			return NULL;
		failure = failure ?: hook->failure;
	}
	return failure;
}

static bool is_asked_for(const struct measures *measures, const struct probe_measure *measure)
{
	return (!measure->is_wanted || *measure->is_wanted) &&
	       (!measure->is_if_loaded || module_is_loaded(measure->module)) &&
	       (!measure->unless || layout_gap(&measures->findings, measure->unless));
}

/* Completes "because ...", and is empty if the measure may work. */
struct obstacle {
	char text[192];
};

static struct obstacle obstacle_to(const struct measures *measures,
				   const struct probe_measure *measure)
{
	const char *reason = layout_gap(&measures->findings, measure->needs);
	struct obstacle obstacle;

	for (const char *const *hook = measure->hooks; hook && *hook && !reason; hook++)
		reason = failure_of_all(measures, *hook);
	if (module_is_loaded(measure->module))
		snprintf(obstacle.text, sizeof(obstacle.text), "%s", reason ?: "");
	else
		snprintf(obstacle.text, sizeof(obstacle.text), "%s is not loaded", measure->module);
	return obstacle;
}

static bool is_missing(const struct measures *measures, const struct probe_measure *measure)
{
	return is_asked_for(measures, measure) && *obstacle_to(measures, measure).text;
}

static bool is_possible(const struct measures *measures, const struct probe_measure *measure)
{
	return is_asked_for(measures, measure) && !*obstacle_to(measures, measure).text;
}

typedef int hook_fn(struct hooks *hooks, struct hook *hook);

static int for_each_hook(struct measures *measures, const struct probe_measure *measure,
			 hook_fn *visit)
{
	int err = 0;

	for (const char *const *entry = measure->hooks; entry && *entry && !err; entry++) {
		const char *rest = *entry;

		for (struct hook *hook; !err && (hook = next_alternative(measures, &rest));)
			err = visit(&measures->hooks, hook);
	}
	return err;
}

static int refuse(const struct measures *measures, const struct probe_measure *measure)
{
	const char *gap = layout_gap(&measures->findings, measure->unless);

	return error_set(ENOENT, "cannot trace %s, because %s%s%s", measure->what, gap ?: "",
			 gap ? " and " : "", obstacle_to(measures, measure).text);
}

static int check_enough(const struct measures *measures)
{
	const struct probe_measure *first_missing = NULL;
	bool has_main = false;

	for_each_measure(measure, measures) {
		if (measure->rank < MEASURE_MAIN || !is_asked_for(measures, measure))
			continue;
		if (is_possible(measures, measure))
			has_main = true;
		else if (measure->rank == MEASURE_ESSENTIAL)
			return refuse(measures, measure);
		else
			first_missing = first_missing ?: measure;
	}
	return first_missing && !has_main ? refuse(measures, first_missing) : 0;
}

static int want(struct hooks *hooks, struct hook *hook)
{
	hook->is_wanted = !*hook->failure;
	return 0;
}

int measures_choose(struct measures *measures)
{
	for_each_measure(measure, measures)
		if (is_possible(measures, measure))
			for_each_hook(measures, measure, want);
	return check_enough(measures);
}

static int drop(struct hooks *hooks, struct hook *hook)
{
	hook_drop(hook);
	return 0;
}

int measures_attach(struct measures *measures)
{
	for_each_measure(measure, measures) {
		const int err = is_possible(measures, measure) ?
					for_each_hook(measures, measure, hook_attach) :
					0;

		if (err)
			return err;
		if (is_missing(measures, measure))
			for_each_hook(measures, measure, drop);
	}
	return check_enough(measures);
}

static bool is_missing_for(const struct measures *measures, const struct probe_measure *measure,
			   const struct obstacle *obstacle)
{
	return is_asked_for(measures, measure) &&
	       !strcmp(obstacle_to(measures, measure).text, obstacle->text);
}

/* Unless an earlier measure's line has done so, name all that @first's obstacle costs. */
static void warn_of(const struct measures *measures, const struct probe_measure *first)
{
	const struct obstacle obstacle = obstacle_to(measures, first);
	struct writer names = WRITER_TO_MEMORY;

	for_each_measure(measure, measures) {
		if (!is_missing_for(measures, measure, &obstacle))
			continue;
		if (measure < first)
			return;
		put_format(&names, "%s%s", measure > first ? "; " : "", measure->what);
	}
	warning("not traced: %s, because %s", writer_string(&names) ?: first->what, obstacle.text);
	writer_free(&names);
}

bool measures_lack_source(const struct measures *measures)
{
	for_each_measure(measure, measures) {
		if (measure->rank != MEASURE_DETAIL && is_missing(measures, measure))
			return true;
	}
	return false;
}

void measures_warn(const struct measures *measures)
{
	for_each_measure(measure, measures)
		if (is_missing(measures, measure))
			warn_of(measures, measure);
}
