// SPDX-License-Identifier: GPL-2.0-only
/* The percentiles of each phase, and failures by peer and reason. */
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "rdma/trace/cm.h"
#include "record/histogram.h"

/* Past this many, further peers are counted together, so that memory stays bounded. */
#define MAX_FAILURES 4096

struct failure {
	struct cause {
		char peer[INET6_ADDRSTRLEN];
		struct cm_verdict verdict;
	} cause;
	u64 count;
	struct item items[4];
};

struct phase_row {
	const char *type, *name;
	u64 time_ns;
	struct histogram histogram;
};

struct summary_row {
	const char *type;
	u64 time_ns, attempts, lost;
	struct value outcomes, failures;
};

static const struct probe_table times = { "times", sizeof(u32), sizeof(struct histogram) };
static const struct probe_table lost = { "lost", sizeof(u32), sizeof(u64) };

static bool is_same(const struct cause *a, const struct cause *b)
{
	return !strcmp(a->peer, b->peer) && a->verdict.outcome == b->verdict.outcome &&
	       !strcmp(a->verdict.reason, b->verdict.reason);
}

static int count_failure(struct map *failures, const struct cause *cause)
{
	const char *reason = cause->verdict.reason;
	u64 key = hash_bytes(hash_bytes(0, reason, strlen(reason)), cause->peer,
			     strlen(cause->peer));
	struct failure *failure;

	while ((failure = map_get(failures, key)) && !is_same(&failure->cause, cause))
		key++;
	if (failure) {
		failure->count++;
		return 0;
	}
	if (failures->count >= MAX_FAILURES && strcmp(cause->peer, "other") != 0)
		return count_failure(failures, &(struct cause){ "other", cause->verdict });
	failure = map_get_or_add(failures, key, sizeof(*failure));
	if (!failure)
		return -ENOMEM;
	*failure = (struct failure){ *cause, 1 };
	return 0;
}

int cm_summary_add(struct cm_summary *summary, const struct cm_attempt *attempt)
{
	struct cause cause = {};

	cm_judge(attempt, &cause.verdict);
	summary->outcomes[cause.verdict.outcome]++;
	if (cause.verdict.outcome == OUTCOME_ESTABLISHED)
		return 0;
	cm_format_address(&attempt->identity.dst, cause.peer);
	return count_failure(&summary->failures, &cause);
}

static const struct field phase_fields[] = {
	{ "type", KIND_TEXT, MEMBER(struct phase_row, type), .flags = FIELD_JSON_ONLY },
	{ "time_ns", KIND_UINT, MEMBER(struct phase_row, time_ns), .flags = FIELD_JSON_ONLY },
	{ "phase", KIND_TEXT, MEMBER(struct phase_row, name) },
	{ "duration_ns", KIND_OBJECT, MEMBER(struct phase_row, histogram),
	  .get = histogram_get_percentiles, .before = "" },
	{ "histogram_ns", KIND_LIST, MEMBER(struct phase_row, histogram),
	  .get = histogram_get_buckets, .flags = FIELD_JSON_ONLY },
};

static int put_phase(struct cm_summary *summary, struct trace *trace, u32 measure)
{
	static const struct schema schema = SCHEMA("trace cm phase", phase_fields, member_get);
	struct phase_row row = { "phase", cm_measure_names[measure], clock_now() };
	struct histogram total;
	const int err = probe_lookup(trace->probe, &times, &measure, &total);

	if (err)
		return err;
	row.histogram = total;
	histogram_subtract(&row.histogram, &summary->reported[measure]);
	summary->reported[measure] = total;
	return histogram_count(&row.histogram) ? trace_put(trace, &schema, &row, row.time_ns) : 0;
}

static bool get_items(const struct field *field, const void *data, struct value *value)
{
	*value = *(const struct value *)(data + field->member.offset);
	return value->count;
}

static const struct field summary_fields[] = {
	{ "type", KIND_TEXT, MEMBER(struct summary_row, type), .flags = FIELD_JSON_ONLY },
	{ "time_ns", KIND_UINT, MEMBER(struct summary_row, time_ns), .flags = FIELD_JSON_ONLY },
	{ "attempts", KIND_UINT, MEMBER(struct summary_row, attempts) },
	{ "outcomes", KIND_OBJECT, MEMBER(struct summary_row, outcomes), .get = get_items,
	  .before = "" },
	{ "lost", KIND_UINT, MEMBER(struct summary_row, lost) },
	{ "failures", KIND_LIST, MEMBER(struct summary_row, failures), .get = get_items,
	  .before = "\n", .separator = "\n" },
};

static struct item describe_failure(struct failure *failure)
{
	const struct cause *cause = &failure->cause;
	struct item *items = failure->items;

	items[0] = (struct item){ "count", KIND_UINT, .value.num = failure->count };
	items[1] = (struct item){ "peer", KIND_TEXT, .value.text = cause->peer };
	items[2] = (struct item){ "outcome", KIND_TEXT,
				  .value.text = cm_outcome_names[cause->verdict.outcome] };
	items[3] = (struct item){ "reason", KIND_PROSE, .value.text = cause->verdict.reason };
	return (struct item){ NULL,
			      KIND_OBJECT,
			      { .items = items, .count = ARRAY_SIZE(failure->items) } };
}

/* The most frequent first. */
static int compare_failures(const void *left, const void *right)
{
	const struct item *a = ((const struct item *)left)->value.items;
	const struct item *b = ((const struct item *)right)->value.items;

	return compare_u64(b[0].value.num, a[0].value.num)	?:
		       strcmp(a[1].value.text, b[1].value.text) ?:
		       strcmp(a[3].value.text, b[3].value.text);
}

static int put_summary(const struct cm_summary *summary, struct trace *trace, u64 lost_attempts)
{
	static const struct schema schema = SCHEMA("trace cm summary", summary_fields, member_get);
	struct item outcomes[OUTCOMES];
	struct item *failures = calloc(summary->failures.count + 1, sizeof(*failures));
	struct summary_row row = { "summary", clock_now(), .lost = lost_attempts,
				   .outcomes.items = outcomes, .failures.items = failures };
	struct failure *failure;
	size_t cursor = 0;
	int err;

	if (!failures)
		return error_no_memory();
	for (size_t i = 0; i < OUTCOMES; i++) {
		row.attempts += summary->outcomes[i];
		if (summary->outcomes[i])
			outcomes[row.outcomes.count++] = (struct item){
				cm_outcome_names[i], KIND_UINT, .value.num = summary->outcomes[i]
			};
	}
	while ((failure = map_next(&summary->failures, &cursor)))
		failures[row.failures.count++] = describe_failure(failure);
	qsort(failures, row.failures.count, sizeof(*failures), compare_failures);
	err = row.attempts || row.lost ? trace_put(trace, &schema, &row, row.time_ns) : 0;
	free(failures);
	return err;
}

int cm_summary_report(struct cm_summary *summary, struct trace *trace)
{
	u64 lost_attempts;
	int err = probe_lookup(trace->probe, &lost, &(u32){ 0 }, &lost_attempts);

	for (u32 measure = 0; !err && measure < CM_MEASURES; measure++)
		err = put_phase(summary, trace, measure);
	if (err)
		return err;
	err = put_summary(summary, trace, lost_attempts - summary->reported_lost);
	summary->reported_lost = lost_attempts;
	memset(summary->outcomes, 0, sizeof(summary->outcomes));
	map_clear(&summary->failures, free);
	return err;
}

void cm_summary_free(struct cm_summary *summary)
{
	map_clear(&summary->failures, free);
}
