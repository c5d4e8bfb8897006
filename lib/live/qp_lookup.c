// SPDX-License-Identifier: GPL-2.0-only
/*
 * The end of a long table of QPs, without dumping up to it.
 *
 * QP numbers are reused, so having found as many as the kernel counted proves
 * nothing by itself: a new QP may stand in for one that lies far ahead. We believe
 * it only where a new QP gets the next number in turn, of a table at rest, whose count
 * is the same each time we ask, and that has nothing for a long way behind the last QP.
 * In any doubt the dump goes on.
 */
#include "lib/live/walk.h"

#define RECOUNTS 3     /* on the way; each walks all of the device's tables */
#define MARGIN_SHARE 8 /* of the count: so many numbers behind the last must be free */

/* A port's QPs 0 and 1 are filed under its number, above all others. */
#define PORT_SHIFT 24
#define LAST_FILED_PORT 255

static int take_count(struct span reply, void *count)
{
	struct span entries = attr_payload(span_find(reply, RDMA_NLDEV_ATTR_RES_SUMMARY));

	for (const struct nlattr *entry; (entry = span_next(&entries));) {
		const struct span kind = attr_payload(entry);

		if (!strcmp(span_string(kind, RDMA_NLDEV_ATTR_RES_SUMMARY_ENTRY_NAME), "qp"))
			*(u64 *)count = span_number(kind, RDMA_NLDEV_ATTR_RES_SUMMARY_ENTRY_CURR,
						    VALUE_UNKNOWN);
	}
	return 0;
}

/* A failure only costs the shortcut. */
static u64 count_qps(const struct walk *walk, bool with_driver_qps)
{
	const struct question question = { SOURCE_SUMMARY, walk->question->device,
					   .with_driver_qps = with_driver_qps };
	u64 count = VALUE_UNKNOWN;

	get_reply(&question, take_count, &count);
	return count;
}

u64 walk_count_qps(const struct walk *walk)
{
	if (!walk->question->has_cyclic_qp_numbers || walk->next > 1 || walk->end < ID_END)
		return VALUE_UNKNOWN;
	return count_qps(walk, walk->question->with_driver_qps);
}

static bool is_at_rest(const struct walk *walk)
{
	return count_qps(walk, walk->question->with_driver_qps) == walk->qp_count;
}

static int take_management_qps(struct walk *walk)
{
	const u32 last = min_u64(walk->question->device->port_count, LAST_FILED_PORT);
	int result = 0;

	for (u32 port = 1; port <= last && !result; port++) {
		walk->port = port;
		walk->next = (u64)port << PORT_SHIFT;
		result = walk_look_up(walk, walk->next + 2, UINT64_MAX);
	}
	return result;
}

static int pass_over(struct span attrs, void *context)
{
	return 0;
}

/* Their turn comes last, but the others can only be counted without them. */
static int count_management_qps(struct walk *walk, u64 *count)
{
	struct walk trial = *walk;
	int result;

	trial.take = pass_over;
	result = take_management_qps(&trial);
	walk->lookups = trial.lookups;
	*count = trial.found - walk->found;
	return result;
}

/* Returns WALK_BLOCKED unless it has found just @wanted, in a table that stayed at rest. */
static int find_exactly(struct walk *walk, u64 wanted, u64 end, u64 max_misses)
{
	const u64 stretch = wanted / RECOUNTS + 1;
	int result = 0;

	while (!result && walk->found < wanted) {
		walk->expected = min_u64(walk->found + stretch, wanted);
		result = walk_look_up(walk, end, max_misses);
		if (!result && (walk->found < walk->expected || !is_at_rest(walk)))
			result = WALK_BLOCKED;
	}
	/* One more would be one too many. */
	walk->expected = wanted + 1;
	result = result ?: walk_look_up(walk, BIT(PORT_SHIFT), wanted / MARGIN_SHARE);
	walk->expected = VALUE_UNKNOWN;
	return result ?: walk->found == wanted && is_at_rest(walk) ? 0 : WALK_BLOCKED;
}

static int take_the_rest(struct walk *walk, u64 end, u64 max_misses)
{
	const u64 with_driver_qps = count_qps(walk, true);
	u64 management;
	int result;

	if (with_driver_qps == VALUE_UNKNOWN || walk->next >= end || !is_at_rest(walk))
		return WALK_BLOCKED;
	/* Then this kernel hides none, or there are none to hide. */
	walk->shows_driver_qps |= with_driver_qps == walk->qp_count;
	result = count_management_qps(walk, &management);
	if (result || management > walk->qp_count)
		return result ?: WALK_BLOCKED;
	result = find_exactly(walk, walk->qp_count - management, end, max_misses) ?:
			 take_management_qps(walk);
	if (!result)
		walk->next = walk->end;
	return result;
}

int walk_look_up_qps(struct walk *walk, u64 end, u64 max_misses)
{
	const int result = take_the_rest(walk, min_u64(end, BIT(PORT_SHIFT)), max_misses);

	/* The dump must now read again what we did, so one try is enough. */
	walk->qp_count = VALUE_UNKNOWN;
	return result;
}
