// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "lib/live/handles.h"

/* The kernel gives out the lowest free handle, so so many free ones in a row are the end. */
#define MAX_FREE_HANDLES (256 * 1024)

/* Returns -ENOENT or -EINVAL if @handle is not such an object. */
typedef int handle_fn(const struct round *round, u32 handle);

static int compare_handles(const void *a, const void *b)
{
	return compare_u64(*(const u32 *)a, *(const u32 *)b);
}

/* -EBUSY: its owner is destroying or changing it right now. */
static int unless_absent(int err)
{
	return err == -ENOENT || err == -EINVAL || err == -EBUSY ? 0 : err;
}

static int guess_handles(const struct round *round, u32 highest_known, handle_fn *ask)
{
	int err = 0;

	for (u32 handle = 0, misses = 0;
	     !err && (handle <= highest_known || misses < MAX_FREE_HANDLES); handle++) {
		err = ask(round, handle);
		misses = err == -ENOENT ? misses + 1 : 0;
		err = unless_absent(err);
	}
	return err;
}

/*
 * Call @ask once for each object of @type, in order of handle. Past the kernel's
 * list, the older ones are found by trying each number, if @may_guess.
 */
static int for_each_handle(const struct round *round, u16 type, handle_fn *ask, bool may_guess)
{
	const struct range wanted = round->question->ids;
	u32 handles[UVERBS_MAX_HANDLES];
	int count, err = 0;

	if (wanted.first == wanted.last && may_guess)
		return unless_absent(ask(round, wanted.first));
	count = uverbs_list_handles(&round->uverbs, type, handles);
	if (count <= 0)
		return count;
	qsort(handles, count, sizeof(*handles), compare_handles);
	if (count == UVERBS_MAX_HANDLES && may_guess)
		return guess_handles(round, handles[count - 1], ask);
	for (int i = 0; i < count && !err; i++)
		err = unless_absent(ask(round, handles[i]));
	return err;
}

static int query_pd(const struct round *round, u32 handle)
{
	const bool can_ask = has_own_queries(&round->question->node);
	u32 pdn = 0;
	const int err = can_ask ? uverbs_query_pd(&round->uverbs, handle, &pdn) : 0;
	const struct queried_pd pd = { handle, can_ask ? pdn : VALUE_UNKNOWN };

	put_bytes(round->answers, &pd, err ? 0 : sizeof(pd));
	return err;
}

int query_pds(const struct round *round)
{
	return for_each_handle(round, UVERBS_OBJECT_PD, query_pd,
			       has_own_queries(&round->question->node));
}

static int query_mr(const struct round *round, u32 handle)
{
	struct queried_mr mr;
	const int err = uverbs_query_mr(&round->uverbs, handle, &mr);

	put_bytes(round->answers, &mr, err ? 0 : sizeof(mr));
	return err;
}

int query_mrs(const struct round *round)
{
	return for_each_handle(round, UVERBS_OBJECT_MR, query_mr, true);
}

/* mlx5 has no query for a QP that only spreads packets over queues. */
static int query_qp(const struct round *round, u32 handle)
{
	struct queried_qp qp;
	const int err = uverbs_query_qp(&round->uverbs, handle, &qp);

	put_bytes(round->answers, &qp, err ? 0 : sizeof(qp));
	return err == -ENOSYS ? 0 : err;
}

int query_qps(const struct round *round)
{
	return for_each_handle(round, UVERBS_OBJECT_QP, query_qp, false);
}

static int count_objects(const struct round *round, u64 *objects)
{
	u32 handles[UVERBS_MAX_HANDLES];
	int err;

	for (int type = UVERBS_OBJECT_PD; type < UVERBS_OBJECT_ASYNC_EVENT; type++) {
		const int count = uverbs_list_handles(&round->uverbs, type, handles);

		/* -ENOENT: the driver has no such type. */
		if (count < 0 && count != -ENOENT)
			return count;
		objects[type] = count > 0 ? count : 0;
	}
	if (objects[UVERBS_OBJECT_MR] < UVERBS_MAX_HANDLES)
		return 0;
	err = query_mrs(round);
	objects[UVERBS_OBJECT_MR] = round->answers->length / sizeof(struct queried_mr);
	round->answers->length = 0;
	return err;
}

int query_context(const struct round *round)
{
	const struct uverbs_node *node = &round->question->node;
	struct queried_context context = { VALUE_UNKNOWN, VALUE_UNKNOWN };
	const u16 reply_size = node->is_sim ? sizeof(context.reply.ctxn) : sizeof(context.reply);
	int err = uverbs_query_context(&round->uverbs, &context,
				       has_own_queries(node) ? reply_size : 0);

	if (err == -EINVAL) /* the file is open, but has no context */
		return 0;
	if (!err || err == -EOPNOTSUPP || err == -EPROTONOSUPPORT)
		err = count_objects(round, context.objects);
	put_bytes(round->answers, &context, sizeof(context));
	return err;
}
