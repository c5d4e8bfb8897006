// SPDX-License-Identifier: GPL-2.0-only
/*
 * A reply is known by its peer's number. Peers on different hosts often have the
 * same, and then the reply's PSNs must lie between those of two listings.
 */
#include <stdlib.h>

#include "base/error.h"
#include "query/qp.h"

/* The answers and the QPs that share a device and a peer's number. */
struct group {
	struct qp_answer **answers;
	const struct listed_qp *qps;
	size_t answer_count, qp_count;
};

static u64 key_of_answer(const struct qp_answer *answer)
{
	return (u64)answer->device_index << 32 | answer->rqpn;
}

static u64 key_of_qp(const struct listed_qp *qp)
{
	return (u64)qp->device_index << 32 | qp->rqpn;
}

static int compare_answers(const void *a, const void *b)
{
	return compare_u64(key_of_answer(*(struct qp_answer *const *)a),
			   key_of_answer(*(struct qp_answer *const *)b));
}

static int compare_qps(const void *a, const void *b)
{
	return compare_u64(key_of_qp(a), key_of_qp(b));
}

static bool lies_between(u32 psn, u32 first, u32 last)
{
	return psn_step(first, psn) <= psn_step(first, last);
}

static bool fits(const struct qp_answer *answer, const struct listed_qp *qp)
{
	const struct qp_sample *sample = &answer->sample;

	if (qp->before.state == NOT_TOLD)
		return true;
	return (sample->state == qp->before.state || sample->state == qp->after.state) &&
	       lies_between(sample->sq_psn, qp->before.sq_psn, qp->after.sq_psn) &&
	       lies_between(sample->rq_psn, qp->before.rq_psn, qp->after.rq_psn);
}

static const struct listed_qp *only_fitting_qp(const struct group *group,
					       const struct qp_answer *answer)
{
	const struct listed_qp *found = NULL;

	for (size_t i = 0; i < group->qp_count; i++) {
		if (!fits(answer, &group->qps[i]))
			continue;
		if (found)
			return NULL;
		found = &group->qps[i];
	}
	return found;
}

static size_t count_fitting_answers(const struct group *group, const struct listed_qp *qp)
{
	size_t count = 0;

	for (size_t i = 0; i < group->answer_count; i++)
		count += fits(group->answers[i], qp);
	return count;
}

static void match(struct qp_answer *answer, const struct listed_qp *qp)
{
	answer->lqpn = qp->lqpn;
	answer->path.has_retries &= qp->is_reliable;
	answer->path.has_rnr_timer &= qp->is_reliable;
}

/* A QP that the first listing lacks may be younger than the answers. */
static void match_group(const struct group *group, bool has_two_listings)
{
	if (group->answer_count == 1 && group->qp_count == 1) {
		if (!has_two_listings || group->qps->before.state != NOT_TOLD)
			match(group->answers[0], group->qps);
		return;
	}
	for (size_t i = 0; i < group->answer_count; i++) {
		const struct listed_qp *qp = only_fitting_qp(group, group->answers[i]);

		if (qp && qp->before.state != NOT_TOLD && count_fitting_answers(group, qp) == 1)
			match(group->answers[i], qp);
	}
}

static void match_sorted(struct qp_answer **answers, size_t answer_count,
			 const struct listed_qp *qps, size_t qp_count, bool has_two_listings)
{
	for (size_t a = 0, q = 0; a < answer_count;) {
		const u64 key = key_of_answer(answers[a]);
		struct group group;

		while (q < qp_count && key_of_qp(&qps[q]) < key)
			q++;
		group = (struct group){ &answers[a], &qps[q] };
		for (; a < answer_count && key_of_answer(answers[a]) == key; a++)
			group.answer_count++;
		for (; q < qp_count && key_of_qp(&qps[q]) == key; q++)
			group.qp_count++;
		match_group(&group, has_two_listings);
	}
}

int qp_answers_match(struct qp_answers *answers, struct listed_qp *qps, size_t count,
		     bool has_two_listings)
{
	struct qp_answer **sorted;

	if (!answers->count || !count)
		return 0;
	sorted = calloc(answers->count, sizeof(*sorted));
	if (!sorted)
		return error_no_memory();
	for (size_t i = 0; i < answers->count; i++)
		sorted[i] = &answers->list[i];
	qsort(sorted, answers->count, sizeof(*sorted), compare_answers);
	qsort(qps, count, sizeof(*qps), compare_qps);
	match_sorted(sorted, answers->count, qps, count, has_two_listings);
	free(sorted);
	return 0;
}
