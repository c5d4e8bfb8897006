// SPDX-License-Identifier: GPL-2.0-only
#include "host/nldev.h"
#include "query/qp.h"
#include "tests/unit/unit.h"

#define RQPN 9

static struct qp_answer answer(u32 sq_psn)
{
	return (struct qp_answer){ .rqpn = RQPN,
				   .lqpn = VALUE_UNKNOWN,
				   .sample = { QP_STATE_RTS, sq_psn } };
}

static struct listed_qp listed(u32 lqpn, u32 before, u32 after)
{
	return (struct listed_qp){
		0, lqpn, RQPN, { QP_STATE_RTS, before }, { QP_STATE_RTS, after }
	};
}

static void expect(struct qp_answer *list, size_t count, struct listed_qp *qps, size_t qp_count,
		   const u64 *numbers)
{
	assert_int_equal(qp_answers_match(&(struct qp_answers){ list, count }, qps, qp_count, true),
			 0);
	for (size_t i = 0; i < count; i++)
		assert_int_equal(list[i].lqpn, numbers[i]);
}

static void psns_tell_apart_qps_whose_peers_have_one_number(void **state)
{
	struct qp_answer answers[] = { answer(150), answer(2), answer(70) };
	struct listed_qp qps[] = { listed(1, PSN_COUNT - 5, 5), listed(2, 70, 70),
				   listed(3, 100, 200) };

	expect(answers, 3, qps, 3, (const u64[]){ 3, 1, 2 });
}

static void qps_that_move_in_step_stay_unmatched(void **state)
{
	struct qp_answer answers[] = { answer(110), answer(130) };
	struct listed_qp qps[] = { listed(1, 100, 200), listed(2, 120, 220) };

	expect(answers, 2, qps, 2, (const u64[]){ VALUE_UNKNOWN, VALUE_UNKNOWN });
}

static void a_qp_that_came_later_is_not_the_one_that_answered(void **state)
{
	struct qp_answer answers[] = { answer(0) };
	struct listed_qp qps[] = { listed(2, 0, 0) };

	qps->before.state = NOT_TOLD;
	expect(answers, 1, qps, 1, (const u64[]){ VALUE_UNKNOWN });
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(psns_tell_apart_qps_whose_peers_have_one_number),
		cmocka_unit_test(qps_that_move_in_step_stay_unmatched),
		cmocka_unit_test(a_qp_that_came_later_is_not_the_one_that_answered),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
