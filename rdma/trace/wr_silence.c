// SPDX-License-Identifier: GPL-2.0-only
/* Why `rdma trace wr` has nothing to show of a process that uses a device. */
#include "base/error.h"
#include "obj/owner.h"
#include "rdma/trace/wr.h"

#define BYPASSERS "as with UCX on mlx5 and traffic that a GPU starts"

struct listed_qp {
	u64 psn, state;
	u32 pid;
	bool has_sent, has_record;
};

typedef int listed_fn(struct trace *trace, const struct object *qp, struct target *target);

struct census {
	struct sink sink;
	struct trace *trace;
	listed_fn *take; /* may be NULL */
	u64 count;
};

static int count_qp(struct sink *sink, const struct record *record)
{
	struct census *census = container_of(sink, struct census, sink);
	const struct wr_trace *state = census->trace->state;
	struct target *target;
	struct owner owner;
	const int err = owner_find(record->data, &owner);

	if (err || !owner.pid || !trace_wants_process(census->trace, owner.pid))
		return err;
	census->count++;
	target = map_get(&state->targets, owner.pid);
	if (!target || !census->take)
		return 0;
	target->is_listed = true;
	return census->take(census->trace, record->data, target);
}

/* What can be listed is enough. */
static u64 take_census(struct trace *trace, listed_fn *take)
{
	struct census census = { { .put = count_qp }, trace, take };

	list_qps(trace, &census.sink);
	owners_forget(&trace->cli->session);
	return census.count;
}

u64 silence_count_qps(struct trace *trace)
{
	return take_census(trace, NULL);
}

static struct listed_qp describe(const struct object *qp, const struct target *target)
{
	return (struct listed_qp){ object_number(qp, RDMA_NLDEV_ATTR_RES_SQ_PSN),
				   object_number(qp, RDMA_NLDEV_ATTR_RES_STATE),
				   target->owner.pid };
}

static int keep_qp(struct trace *trace, const struct object *qp, struct target *target)
{
	struct wr_trace *state = trace->state;
	struct listed_qp *kept = map_get_or_add(&state->listed, listed_key(qp), sizeof(*kept));

	if (!kept)
		return -ENOMEM;
	*kept = describe(qp, target);
	return 0;
}

void silence_begin(struct trace *trace)
{
	take_census(trace, keep_qp);
}

void silence_note_record(struct wr_trace *state, const struct wr_summary *summary)
{
	struct listed_qp *kept = map_get(&state->listed,
					 qp_key(summary->stats.device.index, summary->qp_number));

	if (kept)
		kept->has_record = true;
}

/* A change of state may set the PSN too. */
static int compare_qp(struct trace *trace, const struct object *qp, struct target *target)
{
	const struct wr_trace *state = trace->state;
	struct listed_qp *before = map_get(&state->listed, listed_key(qp));
	const struct listed_qp now = describe(qp, target);

	if (before)
		before->has_sent = before->pid == now.pid && before->state == now.state &&
				   before->psn != now.psn;
	return 0;
}

void silence_end(struct trace *trace)
{
	take_census(trace, compare_qp);
}

/* A break in the watch would explain it too, and so would a full table. */
void silence_judge(struct trace *trace)
{
	const struct wr_trace *state = trace->state;
	const struct listed_qp *qp;
	struct losses losses;

	if (state->had_break || probe_losses(trace->probe, &losses, &(u64){ 0 }) ||
	    losses.table_full)
		return;
	map_for_each(qp, &state->listed) {
		struct target *target = map_get(&state->targets, qp->pid);

		if (qp->has_sent && !qp->has_record && target &&
		    target->watched_since == trace->started_ns)
			target->has_bypassed = true;
	}
}

void silence_explain(struct trace *trace, const struct target *target)
{
	struct silences *silent = &((struct wr_trace *)trace->state)->silent;
	const bool may_be_elsewhere = trace->words.scope.device && !trace->filter.pid &&
				      !target->is_listed;
	struct process_names *names = &silent->idle;

	if (target->has_bypassed)
		names = &silent->bypassing;
	else if (target->has_record || target->is_refused || may_be_elsewhere)
		return;
	else if (!target->has_qp)
		names = &silent->without_qp;
	else if (!target->watched_since && !target->watched_ns)
		names = &silent->unwatched;
	process_names_add(names, &target->owner);
	trace->has_explained = true;
}

static void warn_of(const struct process_names *names, const char *trouble)
{
	struct writer text = WRITER_TO_MEMORY;

	put_process_names(&text, names);
	if (names->count)
		warning("%s: %s", writer_string(&text) ?: "", trouble);
	writer_free(&text);
}

void silence_warn(const struct wr_trace *state)
{
	warn_of(&state->silent.bypassing,
		"a QP sent, but no request was seen: it worked off earlier ones, "
		"or bypasses libibverbs, " BYPASSERS);
	warn_of(&state->silent.without_qp,
		"no QP of libibverbs was found: it made none, or bypasses the library, " BYPASSERS);
	warn_of(&state->silent.idle, "no request was seen: it was idle while watched, "
				     "only receives, or bypasses libibverbs, " BYPASSERS);
	warn_of(&state->silent.unwatched, "the budget left no window for it; trace for longer");
}
