// SPDX-License-Identifier: GPL-2.0-only
/* Why `rdma trace wr` has nothing to show of a process that uses a device. */
#include "base/error.h"
#include "obj/listing.h"
#include "obj/owner.h"
#include "rdma/trace/wr.h"

#define BYPASSERS "as with UCX on mlx5 and traffic that a GPU starts"

struct census {
	struct sink sink;
	struct trace *trace;
	bool is_end;
	u64 count;
};

static int count_qp(struct sink *sink, const struct record *record)
{
	struct census *census = container_of(sink, struct census, sink);
	const struct wr_trace *state = census->trace->state;
	const struct object *qp = record->data;
	const u64 name[] = { qp->device->index, object_number(qp, RDMA_NLDEV_ATTR_RES_LQPN) };
	struct target *target;
	struct owner owner;
	struct sent *sent;
	const int err = owner_find(qp, &owner);

	if (err || !owner.pid || !trace_wants_process(census->trace, owner.pid))
		return err;
	census->count++;
	target = map_get(&state->targets, owner.pid);
	if (!target)
		return 0;
	sent = &target->sent[census->is_end];
	sent->qps += hash_bytes(object_number(qp, RDMA_NLDEV_ATTR_RES_STATE), name, sizeof(name));
	sent->psns += object_number(qp, RDMA_NLDEV_ATTR_RES_SQ_PSN);
	return 0;
}

/* What can be listed is enough. */
u64 silence_take_census(struct trace *trace, bool is_end)
{
	struct census census = { .sink.put = count_qp, .trace = trace, .is_end = is_end };
	struct session *session = &trace->cli->session;
	const struct listing listing = {
		.resource = &resource_qp,
		.scope = trace->words.scope,
		.any_order = true,
	};
	struct target *target;

	map_for_each(target, &((struct wr_trace *)trace->state)->targets)
		target->sent[is_end] = (struct sent){};
	resource_list(session, &listing, &census.sink);
	owners_forget(session);
	return census.count;
}

/* The same QPs, in the same states, have sent while we watched without a break. */
static bool has_sent_unseen(const struct trace *trace, const struct target *target)
{
	const struct sent *before = &target->sent[false], *after = &target->sent[true];

	return target->watched_since == trace->started_ns && trace->is_over &&
	       !((struct wr_trace *)trace->state)->had_break && before->qps == after->qps &&
	       before->psns != after->psns;
}

void silence_explain(struct trace *trace, const struct target *target)
{
	struct silences *silent = &((struct wr_trace *)trace->state)->silent;
	struct process_names *names = &silent->idle;

	/* With `dev` it may be busy on another device. */
	if (target->has_record || target->is_refused ||
	    (trace->words.scope.device && !trace->filter.pid && !target->sent[false].qps))
		return;
	if (!target->has_qp)
		names = &silent->without_qp;
	else if (!target->watched_since && !target->watched_ns)
		names = &silent->unwatched;
	else if (has_sent_unseen(trace, target))
		names = &silent->bypassing;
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
		"its QPs sent, but past the functions of libibverbs, " BYPASSERS);
	warn_of(&state->silent.without_qp,
		"no QP of libibverbs was found: it made none, or bypasses the library, " BYPASSERS);
	warn_of(&state->silent.idle, "no request was seen: it was idle while watched, "
				     "only receives, or bypasses libibverbs, " BYPASSERS);
	warn_of(&state->silent.unwatched, "the budget left no window for it; trace for longer");
}
